package web

import (
	"context"
	"io"

	"h5fuse/internal/content"
)

const (
	// A few replies at a time get a buffer of largeCopyBytes. Others take io.Copy's, which is slower.
	largeCopies, largeCopyBytes = 16, 512 << 10
	// borrowers write straight from the cache. A client that stalls keeps that part from being evicted, so they are few.
	borrowers = 2
)

// copyTurns bound the memory that replies take for their speed. Nobody waits for one.
type copyTurns struct {
	// buffers has a place for each, which is filled when it is first needed.
	buffers chan []byte
	loans   chan struct{}
}

func newCopyTurns() copyTurns {
	turns := copyTurns{make(chan []byte, largeCopies), make(chan struct{}, borrowers)}
	for range largeCopies {
		turns.buffers <- nil
	}
	return turns
}

// fileReply is a reply that sends one open file.
type fileReply struct {
	*reply
	ctx    context.Context
	turns  copyTurns
	file   content.Content
	reader *io.SectionReader // of the file
}

// ReadFrom is how http.ServeContent sends a file, or one range of it.
func (r fileReply) ReadFrom(from io.Reader) (written int64, err error) {
	if limited, isLimited := from.(*io.LimitedReader); isLimited && limited.R == io.Reader(r.reader) {
		written, err = r.lend(limited)
		if err != nil || limited.N == 0 {
			return written, err
		}
	}
	copied, err := r.copy(from)
	return written + copied, err
}

// lend sends as much as the cache will lend. A load that fails is left for the copy to meet.
func (r fileReply) lend(rest *io.LimitedReader) (written int64, err error) {
	select {
	case r.turns.loans <- struct{}{}:
		defer func() { <-r.turns.loans }()
	default:
		return 0, nil
	}
	start, _ := r.reader.Seek(0, io.SeekCurrent) // which cannot fail
	for rest.N > 0 {
		n, err := r.writeLoan(start+written, min(rest.N, largeCopyBytes))
		if err != nil {
			return written, err
		}
		if n == 0 {
			break
		}
		written += n
		rest.N -= n
	}
	_, err = r.reader.Seek(start+written, io.SeekStart)
	return written, err
}

func (r fileReply) writeLoan(offset, size int64) (written int64, _ error) {
	const leastPieceBytes = 32 << 10 // each takes a system call
	loan := r.file.Borrow(offset, size)
	if loan == nil {
		return 0, nil
	}
	defer loan.Release()
	pieces, failure := loan.Wait(r.ctx)
	if isUsable := failure == nil && int64(len(pieces))*leastPieceBytes <= size; !isUsable {
		return 0, nil
	}
	for _, piece := range pieces {
		if _, err := r.Write(piece); err != nil {
			return 0, err
		}
		written += int64(len(piece))
	}
	return written, nil
}

func (r fileReply) copy(from io.Reader) (int64, error) {
	select {
	case buffer := <-r.turns.buffers:
		if buffer == nil {
			buffer = make([]byte, largeCopyBytes)
		}
		defer func() { r.turns.buffers <- buffer }()
		return io.CopyBuffer(r.reply, from, buffer)
	default:
		return io.Copy(r.reply, from)
	}
}

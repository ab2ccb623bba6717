package decode

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

const (
	// streamReadBytes of a stored chunk are read at a time, which suits a server too.
	streamReadBytes = 4 << 20
	// streamPieceBytes are expanded or unshuffled at a time, and stay in the processor's cache.
	streamPieceBytes = 256 << 10
)

// Stream decodes chunks that are too large for memory, in two stages. Expand undoes the compression
// into other storage, and Read gives any part of the chunk from there.
type Stream struct {
	chunkBytes   int64
	compressor   int
	elementBytes int  // of the shuffle, or 1
	innerSum     bool // a checksum lies beneath the shuffle, as netCDF puts it
	outerSum     bool // one follows the compressed bytes
}

// Stream returns nil unless the filters that mask leaves are deflate or zstd, with at most the usual
// shuffle and checksum.
func (p *Pipeline) Stream(mask uint32) *Stream {
	var rest []Filter
	for i, f := range p.filters {
		if !skips(mask, i) && !quantises(f) {
			rest = append(rest, f)
		}
	}
	take := func(id int) (taken *Filter) {
		if len(rest) > 0 && rest[0].ID == id {
			taken, rest = &rest[0], rest[1:]
		}
		return taken
	}
	s := &Stream{chunkBytes: int64(p.chunkBytes), elementBytes: 1, innerSum: take(idFletcher32) != nil}
	var err error
	if shuffle := take(idShuffle); shuffle != nil {
		s.elementBytes, err = shuffleElementSize(shuffle.Params)
	}
	if take(idDeflate) != nil {
		s.compressor = idDeflate
	} else if take(idZstd) != nil {
		s.compressor = idZstd
	}
	if s.outerSum = take(idFletcher32) != nil; err != nil || s.elementBytes > streamPieceBytes || s.compressor == 0 || len(rest) > 0 {
		return nil
	}
	return s
}

func sumBytes(present bool) int64 {
	if present {
		return checksumBytes
	}
	return 0
}

// ExpandedBytes is the most that Expand writes.
func (s *Stream) ExpandedBytes() int64 { return s.chunkBytes + sumBytes(s.innerSum) }

// Expand returns how much it wrote, once every checksum is right. Like Decode, it lets the
// chunk end after the needed bytes. Errors of src and dst come back as they are.
func (s *Stream) Expand(dst interface {
	io.ReaderAt
	io.WriterAt
}, src *io.SectionReader, needed int64) (int64, error) {
	stored := &summedReader{src: src, size: src.Size() - sumBytes(s.outerSum)}
	size, err := s.decompress(io.NewOffsetWriter(dst, 0), bufio.NewReaderSize(stored, streamReadBytes))
	if stored.err != nil {
		return 0, stored.err
	} else if err != nil {
		return 0, err
	} else if err := checkSize(int(size), int(s.ExpandedBytes()), int(s.chunkBytes-needed)); err != nil {
		return 0, filterError(s.compressor, err)
	}
	if s.outerSum {
		err = stored.verify()
	}
	if s.innerSum && err == nil {
		err = (&summedReader{src: unshuffled{dst, size, s.elementBytes}, size: size - checksumBytes}).verify()
	}
	return size, err
}

// decompress stops once it knows the data to be too long.
func (s *Stream) decompress(dst io.Writer, src io.Reader) (size int64, err error) {
	var expanded io.ReadCloser
	if s.compressor == idDeflate {
		expanded, err = zlib.NewReader(src)
	} else if decoder, failure := zstd.NewReader(src, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(max(2*s.chunkBytes, 128<<20)))); failure == nil {
		expanded = decoder.IOReadCloser()
	} else {
		err = failure
	}
	if err == nil {
		defer expanded.Close()
	}
	out, piece := bufio.NewWriterSize(dst, streamPieceBytes), make([]byte, 64<<10)
	for err == nil {
		var n int
		n, err = expanded.Read(piece)
		if size += int64(n); size > s.ExpandedBytes() {
			return size, nil
		} else if _, err := out.Write(piece[:n]); err != nil {
			return 0, err
		}
	}
	if !errors.Is(err, io.EOF) {
		return 0, filterError(s.compressor, fmt.Errorf("%w: %s", errCorrupt, err.Error()))
	}
	return size, out.Flush()
}

// Read fills dst from an offset in the chunk, given what Expand wrote.
func (s *Stream) Read(dst []byte, offset int64, expanded io.ReaderAt, size int64) error {
	n := max(0, min(int64(len(dst)), size-sumBytes(s.innerSum)-offset))
	clear(dst[n:])
	_, err := unshuffled{expanded, size, s.elementBytes}.ReadAt(dst[:n], offset)
	return err
}

// unshuffled reads size shuffled bytes in their proper order.
type unshuffled struct {
	src          io.ReaderAt
	size         int64
	elementBytes int
}

func (u unshuffled) ReadAt(dst []byte, offset int64) (done int, err error) {
	width := int64(u.elementBytes)
	count := u.size / width
	var buffer []byte
	for width > 1 && done < len(dst) && offset < count*width {
		first := offset / width
		n := min(count-first, streamPieceBytes/width, int64(len(dst)-done)/width+2)
		if buffer == nil {
			buffer = make([]byte, 2*n*width)
		}
		planes, elements := buffer[:n*width], buffer[n*width:][:n*width]
		for plane := range width {
			if _, err := u.src.ReadAt(planes[plane*n:][:n], plane*count+first); err != nil {
				return done, err
			}
		}
		unshuffle(elements, planes, u.elementBytes)
		copied := copy(dst[done:], elements[offset%width:])
		done, offset = done+copied, offset+int64(copied)
	}
	if done == len(dst) {
		return done, nil
	}
	n, err := u.src.ReadAt(dst[done:], offset) // bytes after the last whole element were never moved
	return done + n, err
}

// summedReader reads the first size bytes of src in order, and sums them.
type summedReader struct {
	src          io.ReaderAt
	size, offset int64
	sum          uint32
	err          error // of src
}

func (r *summedReader) Read(dst []byte) (int, error) {
	if r.offset >= r.size {
		return 0, io.EOF
	}
	dst = dst[:min(int64(len(dst))&^1, r.size-r.offset)] // the sum is of pairs
	if n, err := r.src.ReadAt(dst, r.offset); n < len(dst) {
		r.err = err
		return 0, err
	}
	r.sum, r.offset = extendFletcher32(r.sum, dst), r.offset+int64(len(dst))
	return len(dst), nil
}

// verify reads to the end, and compares the checksum that follows.
func (r *summedReader) verify() error {
	var trailer [checksumBytes]byte
	if _, err := bufio.NewReaderSize(r, streamPieceBytes).Discard(int(r.size - r.offset)); err != nil {
		return err
	} else if n, err := r.src.ReadAt(trailer[:], r.size); n < len(trailer) {
		return err
	} else if err := compareChecksum(r.sum, trailer); err != nil {
		return filterError(idFletcher32, err)
	}
	return nil
}

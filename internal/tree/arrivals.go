package tree

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"h5fuse/internal/fault"
	"h5fuse/internal/source"
	"h5fuse/internal/task"
)

// probeBytes are looked through at a time for what has been written.
const probeBytes = 1 << 20

// ErrNotFollowable means that a node is not a whole dataset.
var ErrNotFollowable = errors.New("only a whole dataset can be followed, since a slice or a view keeps its shape")

// Arrivals reads a followed dataset from its start, and waits for each row. It ends once no writer holds
// the file or a source. It must be closed.
type Arrivals struct {
	ctx     context.Context
	content *liveContent
	waiting func(error)
	probe   []byte

	offset, arrived int64
	complete        bool // nothing more will arrive
	searched        *liveVersion
}

// OpenArrivals tells waiting of each error that it waits to pass.
func OpenArrivals(ctx context.Context, node Node, waiting func(error)) (*Arrivals, error) {
	d, ok := node.(*followedDataset)
	if !ok {
		return nil, ErrNotFollowable
	}
	content, err := d.open(ctx)
	return &Arrivals{ctx: ctx, content: content, waiting: waiting, probe: make([]byte, probeBytes)}, err
}

// Close implements io.Closer.
func (a *Arrivals) Close() error { return a.content.Close() }

// Read implements io.Reader.
func (a *Arrivals) Read(dst []byte) (int, error) {
	for {
		n, err := a.readArrived(dst)
		if a.offset += int64(n); n > 0 || errors.Is(err, io.EOF) {
			return n, err
		} else if err != nil {
			if !a.mayPass(err) {
				return 0, err
			}
			a.waiting(err)
			a.arrived, a.complete = a.offset, false
		}
		if err := task.Sleep(a.ctx, source.PollInterval); err != nil {
			return 0, err
		}
	}
}

func (a *Arrivals) readArrived(dst []byte) (int, error) {
	if a.offset == a.arrived && !a.complete {
		if err := a.advance(); err != nil || a.offset == a.arrived && !a.complete {
			return 0, err
		}
	}
	if a.offset == a.arrived {
		return 0, io.EOF
	}
	n, err := a.readSome(dst[:min(int64(len(dst)), a.arrived-a.offset)], a.offset)
	if a.complete && a.isWritten() { // the read has met a source that has just arrived
		a.arrived, a.complete = a.offset, false
		return 0, nil
	} else if errors.Is(err, io.EOF) {
		return 0, errOverwritten
	}
	return n, err
}

func isMissing(err error) bool {
	return slices.ContainsFunc(fault.AdviceOn(err), func(a fault.Advice) bool { return a.Remedy == fault.FillMissing })
}

// mayPass is true while the writer may mend an error, and of a source that is still to come.
func (a *Arrivals) mayPass(err error) bool {
	if errors.Is(err, errOverwritten) || errors.Is(err, source.ErrReplaced) || errors.Is(err, errGone) || errors.Is(err, errRegrown) || !mayPass(err) {
		return false
	}
	return isMissing(err) && errors.Is(err, fs.ErrNotExist) || a.isWritten() || !a.complete && errors.Is(err, source.ErrStale)
}

// isWritten allows for the gap between two files of a series.
func (a *Arrivals) isWritten() bool {
	v := a.content.current()
	return v.dataset.object.Incomplete || v.dataset.group.follower().Any(func(file source.Activity) bool {
		return file.Mark != source.Closed || v.data.Composite() && file.IsBusy()
	})
}

// advance finds out how far the data has arrived.
func (a *Arrivals) advance() error {
	if err := a.content.refresh(a.ctx, 0, a.offset == 0, false); err != nil {
		return err
	} else if !a.isWritten() {
		// What was flushed before the writer left is in the next version for certain.
		if err := task.Sleep(a.ctx, source.PollInterval); err != nil {
			return err
		} else if err := a.content.refresh(a.ctx, 0, a.offset == 0, false); err != nil {
			return err
		} else if a.content.Size() < a.offset {
			return errOverwritten
		} else if !a.isWritten() {
			a.arrived, a.complete = a.content.Size(), true
			return nil
		}
	}
	v := a.content.current()
	if v == a.searched {
		return nil
	}
	end, err := a.endOfWritten(v)
	if a.arrived = max(a.offset, end); a.arrived == a.offset {
		a.searched = v
	}
	return err
}

// endOfWritten holds back the rows at the end that the writer may have yet to get to, or to finish.
// Beyond such rows it looks ever further ahead, and last at the end.
func (a *Arrivals) endOfWritten(v *liveVersion) (int64, error) {
	size := v.stream.Size()
	var first error
	for ahead := int64(0); a.offset < size; ahead = max(probeBytes, 2*ahead) {
		from := max(a.offset, min(a.offset+ahead, size-probeBytes))
		n, err := a.readSome(a.probe[:min(probeBytes, size-from)], from)
		if written := int64(v.written(a.probe[:n], from)); written > 0 && v.finishedBy(from+written) > a.offset {
			return v.finishedBy(from + written), nil
		} else if ahead == 0 {
			first = err
		}
		if from+probeBytes >= size || err != nil {
			break
		}
	}
	return 0, first
}

// finishedBy is the end of the rows that must be whole, if there is data up to an offset. A row that was
// there before it was written may be filled piece by piece; one that is appended comes with its data.
func (v *liveVersion) finishedBy(offset int64) int64 {
	d, size := v.dataset, v.stream.Size()
	if v.fill == nil || len(d.Shape()) == 0 {
		return offset
	}
	row := size / d.Shape()[0]
	start := (offset - 1) / row * row
	if start+row-offset < int64(d.ElementType().Size) || start+row == size && d.object.MayGrowAlong(0) {
		return start + row
	}
	return start
}

// written is the length of data without the fill, or the empty lines, at its end.
func (v *liveVersion) written(data []byte, offset int64) int {
	if !v.dataset.IsText() {
		return v.fill.written(data, offset)
	} else if text := bytes.TrimRight(data, "\n"); len(text) > 0 {
		return min(len(text)+1, len(data))
	}
	return 0
}

// readSome stops where a source ends that has more to come.
func (a *Arrivals) readSome(dst []byte, offset int64) (done int, err error) {
	for piece := len(dst); piece > 0 && done < len(dst); piece /= 2 {
		var n int
		if n, err = a.content.ReadAt(a.ctx, dst[done:][:min(piece, len(dst)-done)], offset+int64(done)); n > 0 {
			done, piece = done+n, 2*piece
		} else if !isMissing(err) {
			break
		}
	}
	if done > 0 {
		return done, nil
	}
	return 0, err
}

// Await is Find, but waits while the path ends in a link to a file or an object that has yet to arrive.
func Await(ctx context.Context, root Dir, path string) (Node, error) {
	for {
		node, err := Find(ctx, root, path)
		if missing, ok := errors.AsType[*MissingError](err); !ok || !strings.HasPrefix(missing.Name, danglingPrefix) {
			return node, err
		} else if err := task.Sleep(ctx, 5*source.PollInterval); err != nil {
			return nil, err
		}
	}
}

package live

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/source"
	"h5fuse/internal/task"
	"h5fuse/internal/tree"
)

// ErrNotFollowable means that a node is neither a whole dataset nor a whole join.
var ErrNotFollowable = errors.New("only a whole dataset or join can be followed, since a slice or a view keeps its shape")

// Await is tree.Find, but waits while the path ends in a link or a join whose file has yet to arrive.
func Await(ctx context.Context, root tree.Dir, path string) (tree.Node, error) {
	for {
		node, err := tree.Find(ctx, root, path)
		missing, isMissing := errors.AsType[*tree.MissingError](err)
		if !catalog.IsPending(err) && (!isMissing || !catalog.IsUnresolved(missing.Name)) {
			return node, err
		}
		if err := task.Sleep(ctx, 5*source.PollInterval); err != nil {
			return nil, err
		}
	}
}

// Arrivals reads a followed array from its start, and waits for each row. It ends once no writer holds any
// of its files and no member is still to come. It must be closed.
type Arrivals struct {
	ctx     context.Context
	file    *file
	waiting func(error)
	probe   []byte

	offset, arrived int64
	// isSettled says that arrived is the end of files which no writer held.
	isSettled bool
	// searched is a version in which nothing has arrived past offset.
	searched *version
}

// OpenArrivals tells waiting of each error that it waits to pass.
func OpenArrivals(ctx context.Context, node tree.Node, waiting func(error)) (*Arrivals, error) {
	growing, ok := node.(*growingFile)
	if !ok {
		return nil, ErrNotFollowable
	}
	opened, err := openGrowing(ctx, growing.path)
	if err != nil {
		return nil, err
	}
	return &Arrivals{ctx: ctx, file: opened, waiting: waiting, probe: make([]byte, probeBytes)}, nil
}

// Close implements io.Closer.
func (a *Arrivals) Close() error { return a.file.Close() }

// Read implements io.Reader.
func (a *Arrivals) Read(dst []byte) (int, error) {
	for {
		n, err := a.readArrived(dst)
		a.offset += int64(n)
		if n > 0 || errors.Is(err, io.EOF) {
			return n, err
		}
		if err != nil && !a.mayPass(err) {
			return 0, err
		}
		if err != nil {
			a.waiting(err)
			a.lookAgain()
		}
		if err := task.Sleep(a.ctx, source.PollInterval); err != nil {
			return 0, err
		}
	}
}

func (a *Arrivals) lookAgain() {
	a.arrived = a.offset
	a.isSettled = false
}

// readArrived returns neither bytes nor an error if there is nothing new.
func (a *Arrivals) readArrived(dst []byte) (int, error) {
	if a.offset == a.arrived && !a.hasEnded() {
		if err := a.advance(); err != nil {
			return 0, err
		}
	}
	if a.hasEnded() {
		return 0, io.EOF
	}
	if a.offset == a.arrived {
		return 0, nil
	}
	n, err := a.readSome(dst[:min(int64(len(dst)), a.arrived-a.offset)], a.offset)
	if a.isSettled && a.file.current().isBeingWritten() { // the read has met a source that has just arrived
		a.lookAgain()
		return 0, nil
	}
	if errors.Is(err, io.EOF) {
		return 0, array.ErrCutOff
	}
	return n, err
}

func (a *Arrivals) hasEnded() bool {
	return a.isSettled && a.offset == a.file.Size() && a.file.current().array.Outlook() == array.Complete
}

func isMissing(err error) bool {
	return slices.ContainsFunc(fault.AdviceOn(err), func(a fault.Advice) bool { return a.Remedy == fault.FillMissing })
}

// finalErrors say that what the reader has had no longer holds.
var finalErrors = []error{array.ErrCutOff, array.ErrGone, array.ErrRegrown, array.ErrShifted, source.ErrReplaced}

// mayPass is true while a writer may mend an error, and of a source that is still to come.
func (a *Arrivals) mayPass(err error) bool {
	if !mayPass(err) || slices.ContainsFunc(finalErrors, func(final error) bool { return errors.Is(err, final) }) {
		return false
	}
	if isMissing(err) && errors.Is(err, fs.ErrNotExist) {
		return true
	}
	return a.file.current().isBeingWritten() || !a.isSettled && errors.Is(err, source.ErrStale)
}

// advance finds out how far the data has arrived.
func (a *Arrivals) advance() error {
	a.isSettled = false
	if err := a.refresh(); err != nil {
		return err
	}
	if !a.file.current().isBeingWritten() {
		if err := a.settle(); err != nil || a.isSettled {
			return err
		}
	}
	v := a.file.current()
	if v == a.searched {
		return nil
	}
	end, err := a.endOfWritten(v)
	a.arrived = max(a.offset, end)
	if a.arrived == a.offset {
		a.searched = v
	}
	return err
}

func (a *Arrivals) refresh() error {
	return a.file.refresh(a.ctx, refreshing{startsAgain: a.offset == 0})
}

// settle takes all of the array to have arrived, if its writers have left for good.
func (a *Arrivals) settle() error {
	// What was flushed before the writer left is in the next version for certain.
	if err := task.Sleep(a.ctx, source.PollInterval); err != nil {
		return err
	}
	if err := a.refresh(); err != nil {
		return err
	}
	if a.file.Size() < a.offset {
		return array.ErrCutOff
	}
	if !a.file.current().isBeingWritten() {
		a.arrived = a.file.Size()
		a.isSettled = true
	}
	return nil
}

// readSome stops where a source ends that has more to come.
func (a *Arrivals) readSome(dst []byte, offset int64) (int, error) {
	var err error
	done := 0
	for piece := len(dst); piece > 0 && done < len(dst); {
		var n int
		n, err = a.file.ReadAt(a.ctx, dst[done:][:min(piece, len(dst)-done)], offset+int64(done))
		done += n
		if n > 0 {
			continue
		}
		if !isMissing(err) {
			break
		}
		piece /= 2
	}
	if done > 0 {
		return done, nil
	}
	return 0, err
}

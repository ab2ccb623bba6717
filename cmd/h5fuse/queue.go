package main

import (
	"context"
	"fmt"
	"io"
	"iter"
	"path"

	"golang.org/x/sync/semaphore"

	"h5fuse/internal/content"
	"h5fuse/internal/task"
	"h5fuse/internal/tree"
)

const (
	// pathsAhead are opened while an earlier one is being written.
	pathsAhead = 64
	// maxBytesAhead of them are loaded, within a quarter of the cache.
	maxBytesAhead = 128 << 20
)

// openedPath is a file that is open, or why it is not.
type openedPath struct {
	path    string
	content content.Content
	stream  func(context.Context, io.Writer) error // in place of content, for a view that is made as it is written
	isText  bool
	err     error

	opened chan struct{} // closed once the fields above are set
	weight int64
}

// pathQueue opens paths side by side, starts to load them in order, and hands them out in order.
type pathQueue struct {
	tasks      *task.Group
	ready      chan *openedPath
	room       *semaphore.Weighted
	bytesAhead int64
}

// openInOrder returns a queue that must be closed.
func openInOrder(root tree.Dir, paths iter.Seq2[string, error], cacheBytes int64) *pathQueue {
	bytesAhead := min(maxBytesAhead, cacheBytes/4)
	q := &pathQueue{task.NewGroup(), make(chan *openedPath, pathsAhead/2), semaphore.NewWeighted(bytesAhead), bytesAhead}
	opening := make(chan *openedPath, pathsAhead/2)
	go q.startOpening(root, paths, opening) // outside the group, since nothing can interrupt a wait for stdin
	q.tasks.Go(func(ctx context.Context) { q.startLoading(ctx, opening) })
	return q
}

func (q *pathQueue) startOpening(root tree.Dir, paths iter.Seq2[string, error], opening chan<- *openedPath) {
	defer close(opening)
	for name, err := range paths {
		file := &openedPath{path: path.Join("/", name), err: err, opened: make(chan struct{})}
		if !q.tasks.Go(func(ctx context.Context) {
			defer close(file.opened)
			if file.err == nil {
				file.err = task.Guard(func() error { return file.open(ctx, root) })
			}
		}) || !send(q.tasks.Context(), opening, file) {
			return
		}
	}
}

func (file *openedPath) open(ctx context.Context, root tree.Dir) error {
	node, err := find(ctx, root, file.path)
	if err != nil {
		return err
	}
	regular, ok := node.(tree.File)
	if !ok && node.IsView() {
		return fmt.Errorf("%s is a directory; name a file in it, or open it in a mount", file.path)
	}
	if !ok {
		return fmt.Errorf("%s is a group; name a dataset, as listed by h5fuse ls", file.path)
	} else if file.isText, file.stream = regular.IsText(), tree.StreamOf(node); file.stream != nil {
		return nil
	} else if file.content, err = regular.Open(ctx); err != nil {
		return fmt.Errorf("%s: %w", file.path, err)
	}
	return nil
}

func (q *pathQueue) startLoading(ctx context.Context, opening <-chan *openedPath) {
	defer close(q.ready)
	for {
		var file *openedPath
		select {
		case file = <-opening:
		case <-ctx.Done():
		}
		if file == nil {
			return
		} else if <-file.opened; file.content != nil {
			// A large file leaves room for the start of the next.
			if file.weight = min(file.content.Size(), q.bytesAhead/2); q.room.Acquire(ctx, file.weight) != nil {
				return
			}
			file.content.ExpectScan()
		}
		if !send(ctx, q.ready, file) {
			return
		}
	}
}

func send(ctx context.Context, to chan<- *openedPath, file *openedPath) bool {
	select {
	case to <- file:
		return true
	case <-ctx.Done():
		return false
	}
}

// each passes on the files until something fails. It calls idle before it waits for one.
func (q *pathQueue) each(idle func() error, use func(*openedPath) error) error {
	for {
		if len(q.ready) == 0 {
			if err := idle(); err != nil {
				return err
			}
		}
		file, more := <-q.ready
		if !more {
			return nil
		} else if file.err != nil {
			return file.err
		}
		err := use(file)
		if file.content != nil {
			_ = file.content.Close() // nothing was written
		}
		if q.room.Release(file.weight); err != nil {
			return err
		}
	}
}

// close leaves the files that were not handed out to be closed with their source.
func (q *pathQueue) close() { q.tasks.Close() }

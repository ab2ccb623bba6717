// Package text presents tables and metadata as text.
package text

import (
	"context"
	"errors"
	"io"

	"h5fuse/internal/content"
	"h5fuse/internal/keep"
	"h5fuse/internal/table"
	"h5fuse/internal/view"
	"h5fuse/mapper"
)

// maxQueuedBytes of blocks are rendered ahead of one that is being written.
const maxQueuedBytes = 16 << 20

// file is a table as text. Only rendering tells where its lines lie, so the first to open it renders
// it all. That keeps where each block starts, and as many of the blocks as a shelf takes.
type file struct {
	engine *mapper.Engine
	load   func(context.Context) (*table.Table, dialect, error)
	layout content.Shared[*layout]
	index  keep.Once[*index]
}

func newFile(engine *mapper.Engine, load func(context.Context) (*table.Table, dialect, error)) view.File {
	f := &file{engine: engine, load: load}
	return view.File{Size: view.UnknownSize, Open: f.open, Bound: f.bound, Stream: f.stream}
}

// renderer is one reader's way to the blocks of a file. It must be closed.
type renderer struct {
	*layout
	reader *table.Reader
	engine *mapper.Engine
	hold   io.Closer
}

func (f *file) newRenderer(ctx context.Context, scans bool) (*renderer, error) {
	reader := table.NewReader(scans)
	shared, hold, err := f.layout.Acquire(ctx, func(ctx context.Context) (*layout, error) {
		t, d, err := f.load(ctx)
		if err != nil {
			return nil, err
		}
		return newLayout(ctx, reader, t, d)
	})
	if err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	return &renderer{shared, reader, f.engine, hold}, nil
}

func (r *renderer) Close() error { return errors.Join(r.reader.Close(), r.hold.Close()) }

func (f *file) stream(ctx context.Context, out io.Writer) error {
	r, err := f.newRenderer(ctx, true)
	if err != nil {
		return err
	}
	defer r.Close()
	if _, err := out.Write(r.header); err != nil {
		return err
	}
	q := r.newQueue(ctx, nil, func(done *rendering) error {
		_, err := out.Write(*done.text)
		return err
	})
	return q.finish(r.eachBlock(ctx, q.add))
}

// index is where the blocks of a file lie, after its header.
type index struct {
	starts    []int64 // and then the end
	firstRows []int64 // and then the number of rows
	parts     map[int64]*rowPart
	maxCost   int64
	shelf     *mapper.Shelf
}

func (r *renderer) newIndex() *index {
	return &index{starts: []int64{0}, parts: map[int64]*rowPart{}, shelf: r.engine.NewShelf()}
}

func (x *index) count() int64            { return int64(len(x.starts) - 1) }
func (x *index) start(block int64) int64 { return x.starts[block] }

func (x *index) add(done *rendering) error {
	if done.part != nil {
		x.parts[x.count()] = done.part
	}
	x.starts = append(x.starts, x.start(x.count())+done.size)
	x.firstRows = append(x.firstRows, done.First)
	x.maxCost = max(x.maxCost, done.Cost)
	return nil
}

func (x *index) block(number int64) block {
	first := x.firstRows[number]
	if part := x.parts[number]; part != nil {
		return block{table.Span{First: first, Count: 1}, part}
	}
	return block{Span: table.Span{First: first, Count: x.firstRows[number+1] - first}}
}

func (f *file) measure(ctx context.Context) (*index, error) {
	r, err := f.newRenderer(ctx, true)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	x := r.newIndex()
	q := r.newQueue(ctx, x.shelf.Offer, x.add)
	if err := q.finish(r.eachBlock(ctx, q.add)); err != nil {
		return nil, err
	}
	x.firstRows = append(x.firstRows, r.Rows)
	return x, nil
}

func (f *file) open(ctx context.Context) (content.Content, error) {
	x, err := f.index.Get(ctx, f.measure)
	if err != nil {
		return nil, err
	}
	r, err := f.newRenderer(ctx, false)
	if err != nil {
		return nil, err
	}
	render := func(ctx context.Context, number int64, dst []byte) error {
		text, err := r.appendBlock(ctx, dst[:0:len(dst)], x.block(number))
		if err != nil {
			return err
		}
		if len(text) != len(dst) {
			return table.ErrChanged
		}
		copy(dst, text) // it has moved if the last value asked for more room than it took
		return nil
	}
	body, err := f.engine.Compute(ctx, mapper.Blocks{
		Count:        x.count(),
		Start:        x.start,
		WorkingBytes: r.workingBytes(x.maxCost),
		IsExpensive:  true,
		Render:       render,
		Shelf:        x.shelf,
	})
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return content.Closing(content.Prefixed(content.Bytes(r.header), body), r), nil
}

package table

import (
	"context"
	"errors"
	"io/fs"
	"sync"

	"h5fuse/internal/content"
	"h5fuse/internal/keep"
)

// Reader is the datasets that one reader of a table has open. Each is opened when it is first needed.
type Reader struct {
	scans bool // all will be read in order

	mu     sync.Mutex
	arrays map[Dataset]*keep.Once[openArray]
	wholes map[*taken]*keep.Once[Cells]
	open   []content.Content
	closed bool
}

type openArray struct {
	raw     content.Content
	offsets content.Content // nil if the elements have one size
	longest int64
}

// NewReader takes whether all rows will be read in order. The reader must be closed.
func NewReader(scans bool) *Reader {
	return &Reader{scans: scans, arrays: map[Dataset]*keep.Once[openArray]{}, wholes: map[*taken]*keep.Once[Cells]{}}
}

func onceFor[K comparable, V any](r *Reader, all map[K]*keep.Once[V], key K) *keep.Once[V] {
	r.mu.Lock()
	defer r.mu.Unlock()
	if all[key] == nil {
		all[key] = &keep.Once[V]{}
	}
	return all[key]
}

func (r *Reader) array(ctx context.Context, d Dataset) (openArray, error) {
	return onceFor(r, r.arrays, d).Get(ctx, func(ctx context.Context) (a openArray, err error) {
		if a.raw, err = r.adopt(d.Open(ctx)); err != nil || d.ElementType().Flat() {
			return a, err
		}
		a.offsets, a.longest, err = d.OpenOffsets(ctx)
		a.offsets, err = r.adopt(a.offsets, err)
		return a, err
	})
}

func (r *Reader) adopt(opened content.Content, err error) (content.Content, error) {
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed { // a block was being rendered ahead
		return nil, errors.Join(fs.ErrClosed, opened.Close())
	} else if r.open = append(r.open, opened); r.scans {
		opened.ExpectScan()
	}
	return opened, nil
}

// Close closes the datasets.
func (r *Reader) Close() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, opened := range r.open {
		err = errors.Join(err, opened.Close())
	}
	r.open, r.closed = nil, true
	return err
}

// Rows are a stretch of a table, whose columns share what they read. They must be released.
type Rows struct {
	reader       *Reader
	ctx          context.Context
	First, Count int64
	raw          map[Dataset][]byte
	buffers      []*[]byte
}

// Rows reads nothing yet.
func (r *Reader) Rows(ctx context.Context, first, count int64) *Rows {
	return &Rows{reader: r, ctx: ctx, First: first, Count: count, raw: map[Dataset][]byte{}}
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// buffer has undefined content.
func (r *Rows) buffer(size int64) []byte {
	buffer := buffers.Get().(*[]byte)
	if r.buffers = append(r.buffers, buffer); int64(cap(*buffer)) < size {
		*buffer = make([]byte, size)
	}
	return (*buffer)[:size]
}

func (r *Rows) read(from content.Content, offset, size int64) ([]byte, error) {
	data := r.buffer(size)
	return data, content.ReadFull(r.ctx, from, data, offset)
}

// Release gives up the memory of the cells that were read.
func (r *Rows) Release() {
	for _, buffer := range r.buffers {
		buffers.Put(buffer)
	}
}

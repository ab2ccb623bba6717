package table

import (
	"context"
	"errors"
	"io/fs"
	"math/bits"
	"sync"

	"h5fuse/internal/content"
	"h5fuse/internal/keep"
)

// Reader is the datasets that one reader of a table has open. Each is opened when it is first
// needed. It is safe for concurrent use.
type Reader struct {
	scans bool

	mu         sync.Mutex
	datasets   map[Dataset]*keep.Once[openDataset]
	opened     []content.Content
	categories map[digest]*heldCategories
	closed     bool
}

type openDataset struct {
	raw     content.Content
	offsets content.Content // nil if the elements have one size
	longest int64
}

// NewReader takes whether all rows will be read in order. The reader must be closed.
func NewReader(scans bool) *Reader {
	return &Reader{scans: scans, datasets: map[Dataset]*keep.Once[openDataset]{}, categories: map[digest]*heldCategories{}}
}

func (r *Reader) dataset(ctx context.Context, d Dataset) (openDataset, error) {
	r.mu.Lock()
	once := r.datasets[d]
	if once == nil {
		once = &keep.Once[openDataset]{}
		r.datasets[d] = once
	}
	r.mu.Unlock()
	return once.Get(ctx, func(ctx context.Context) (openDataset, error) { return r.open(ctx, d) })
}

func (r *Reader) open(ctx context.Context, d Dataset) (openDataset, error) {
	raw, err := d.Open(ctx)
	if err != nil {
		return openDataset{}, err
	}
	if err := r.adopt(raw); err != nil {
		return openDataset{}, err
	}
	if d.ElementType().Flat() {
		return openDataset{raw: raw}, nil
	}
	offsets, longest, err := d.OpenOffsets(ctx)
	if err != nil {
		return openDataset{}, err
	}
	return openDataset{raw, offsets, longest}, r.adopt(offsets)
}

// adopt has Close close some content.
func (r *Reader) adopt(opened content.Content) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed { // a block was being rendered ahead
		return errors.Join(fs.ErrClosed, opened.Close())
	}
	r.opened = append(r.opened, opened)
	if r.scans {
		opened.ExpectScan()
	}
	return nil
}

// Close closes the datasets.
func (r *Reader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var err error
	for _, opened := range r.opened {
		err = errors.Join(err, opened.Close())
	}
	for _, held := range r.categories {
		categories.release(held)
	}
	r.opened = nil
	r.categories = nil
	r.closed = true
	return err
}

// Rows are a stretch of a table, whose columns share what they read. They are for one goroutine,
// and must be released.
type Rows struct {
	First, Count int64
	// CodesOnly spares a column that has a Dictionary the looking up of its texts.
	CodesOnly bool

	ctx    context.Context
	reader *Reader
	// elements are whole, for all the members of a compound.
	elements     map[Dataset][]byte
	elementBytes int64
	buffers      []*[]byte
	children     []*Rows
}

// Rows reads nothing yet.
func (r *Reader) Rows(ctx context.Context, first, count int64) *Rows {
	return &Rows{First: first, Count: count, ctx: ctx, reader: r}
}

// child is other rows, which are released with these.
func (r *Rows) child(first, count int64) *Rows {
	child := r.reader.Rows(r.ctx, first, count)
	r.children = append(r.children, child)
	return child
}

// buffers has a pool for each power of two, so that a small request never holds a large buffer.
var buffers [64]sync.Pool

func sizeClass(size int64) int { return bits.Len64(uint64(max(1, size) - 1)) }

// Buffer has undefined content, and is valid until the rows are released.
func (r *Rows) Buffer(size int64) []byte {
	class := sizeClass(size)
	buffer, ok := buffers[class].Get().(*[]byte)
	if !ok {
		buffer = new(make([]byte, 1<<class))
	}
	r.buffers = append(r.buffers, buffer)
	return (*buffer)[:size]
}

func (r *Rows) read(from content.Section, offset, size int64) ([]byte, error) {
	data := r.Buffer(size)
	return data, content.ReadFull(r.ctx, from, data, offset)
}

// Release gives up the memory of the cells that were read.
func (r *Rows) Release() {
	for _, buffer := range r.buffers {
		buffers[sizeClass(int64(len(*buffer)))].Put(buffer)
	}
	for _, child := range r.children {
		child.Release()
	}
}

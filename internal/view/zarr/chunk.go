package zarr

import (
	"context"
	"encoding/binary"
	"slices"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/table"
	"h5fuse/internal/view"
)

// maxStringChunkBytes of strings make a chunk, which a client decodes in one piece.
const maxStringChunkBytes = 4 << 30

var errStringChunkTooLong = fault.New(fault.Unsupported, "the strings of one Zarr chunk are past the limit of 4 GiB; use the raw file and .offsets")

// ChunkType is that of the elements of Chunk: Zarr's records have no padding.
func ChunkType(t *dtype.Type) *dtype.Type {
	if !t.Structured() || !t.Flat() {
		return t
	}
	return t.FlatMembers()
}

// Chunk is a slice as an uncompressed chunk of a shape, filled up with an element or with zeros.
func Chunk(d table.Dataset, shape []int64, fill []byte) view.File {
	grid := newChunkGrid(d.Shape(), shape)
	if !d.ElementType().Flat() {
		c := &stringChunk{dataset: d, grid: grid}
		return view.File{Size: view.UnknownSize, Open: c.open}
	}
	c := newFlatChunk(d.ElementType(), grid, fill)
	return view.File{Size: grid.count() * c.packedBytes, Open: content.Derived(d.Open, c.open)}
}

// chunkGrid is a box of elements at the start of a chunk, which may be larger. Both shapes have an
// extra first axis of 1, so that a scalar needs no care.
type chunkGrid struct{ box, chunk []int64 }

func newChunkGrid(box, chunk []int64) chunkGrid {
	return chunkGrid{append([]int64{1}, box...), append([]int64{1}, chunk...)}
}

func (g chunkGrid) count() int64 {
	count := int64(1)
	for _, length := range g.chunk {
		count *= length
	}
	return count
}

func (g chunkGrid) isFull() bool { return slices.Equal(g.box, g.chunk) }

// boxedBefore counts the box's elements that come before one of the chunk's.
func (g chunkGrid) boxedBefore(element int64) int64 {
	var before int64
	stride := int64(1)
	for axis := len(g.chunk) - 1; axis >= 0; axis-- {
		index := element
		if axis > 0 {
			index = element % g.chunk[axis]
			element /= g.chunk[axis]
		}
		if index >= g.box[axis] { // past the box, whatever the later axes say
			index = g.box[axis]
			before = 0
		}
		before += index * stride
		stride *= g.box[axis]
	}
	return before
}

// eachRun cuts a range of the chunk into elements of the box, each run followed by some that are padding.
func (g chunkGrid) eachRun(first, end int64, use func(boxed, padding int64)) {
	width := g.chunk[len(g.chunk)-1]
	for first < end {
		next := min(end, first-first%width+width)
		boxed := g.boxedBefore(next) - g.boxedBefore(first)
		use(boxed, next-first-boxed)
		first = next
	}
}

// stringChunk has the encoding vlen-utf8: the count, and then each string after its length.
type stringChunk struct {
	dataset table.Dataset
	grid    chunkGrid
	layout  content.Shared[*table.Counted]
}

func (c *stringChunk) open(ctx context.Context) (content.Content, error) {
	reader := table.NewReader(false)
	layout, hold, err := c.layout.Acquire(ctx, c.measure)
	if err != nil {
		return nil, err
	}
	count := binary.LittleEndian.AppendUint32(nil, uint32(layout.Count()))
	encoded := content.Concat(content.Bytes(count), layout.Section(reader))
	return content.Closing(content.Computed(encoded), reader, hold), nil
}

func (c *stringChunk) measure(ctx context.Context) (*table.Counted, error) {
	columns, err := table.Columns(c.dataset, "")
	if err != nil {
		return nil, fault.Required(err)
	}
	reader := table.NewReader(true)
	defer reader.Close()
	extent, err := columns[0].Extent(ctx, reader)
	if err != nil {
		return nil, err
	}
	cost, err := extent.Cost(ctx, reader, 0, c.dataset.Count())
	if err != nil {
		return nil, err
	}
	if cost-c.dataset.Count()*table.SliceBytes+4*c.grid.count() > maxStringChunkBytes {
		return nil, errStringChunkTooLong
	}
	return table.NewCounted(ctx, reader, columns[0], c.grid.count(), c.grid.boxedBefore)
}

package zarr

import (
	"context"
	"encoding/binary"
	"slices"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/table"
	"h5fuse/internal/view"
)

// ChunkType is that of the elements of Chunk: Zarr's records have no padding.
func ChunkType(t *dtype.Type) *dtype.Type {
	if !t.Structured() || !t.Flat() {
		return t
	}
	return t.FlatMembers()
}

// zarrChunk is a box of elements at the start of a larger one.
type zarrChunk struct {
	of          table.Dataset
	box, chunk  []int64
	from, to    *dtype.Type
	fill        []byte
	isRewritten bool
}

// Chunk is a slice as an uncompressed chunk of a shape, filled up with an element or with zeros.
func Chunk(d table.Dataset, chunk []int64, fill []byte) view.File {
	c := &zarrChunk{of: d, box: append([]int64{1}, d.Shape()...), chunk: append([]int64{1}, chunk...), from: d.ElementType(), to: ChunkType(d.ElementType())}
	if !c.from.Flat() {
		return view.File{Size: view.UnknownSize, Open: c.openStrings}
	}
	c.isRewritten = c.from.Structured() || c.from.Class == dtype.String && (c.from.Size > 1 || c.from.SpacePadded)
	if c.fill = make([]byte, c.to.Size); len(fill) == c.from.Size {
		c.rewrite(c.fill, fill)
	}
	return view.File{Size: c.count() * int64(c.to.Size), Open: content.Derived(d.Open, func(_ context.Context, raw content.Content) (content.Content, error) {
		if raw.ExpectScan(); !c.isRewritten && slices.Equal(c.box, c.chunk) {
			return raw, nil
		}
		return content.Computed(content.Records(int64(c.to.Size), c.count(), func(ctx context.Context, dst []byte, first int64) error { return c.read(ctx, raw, dst, first) }), raw), nil
	})}
}

func (c *zarrChunk) count() int64 {
	count := int64(1)
	for _, n := range c.chunk {
		count *= n
	}
	return count
}

// boxedBefore counts the box's elements that come before one of the chunk's.
func (c *zarrChunk) boxedBefore(element int64) (before int64) {
	for axis, below := len(c.chunk)-1, int64(1); axis >= 0; axis, below = axis-1, below*c.box[axis] {
		position := element
		if axis > 0 {
			position, element = element%c.chunk[axis], element/c.chunk[axis]
		}
		if position >= c.box[axis] {
			position, before = c.box[axis], 0
		}
		before += position * below
	}
	return before
}

// eachRun cuts a range of the chunk into elements of the box, each run followed by some that are not.
func (c *zarrChunk) eachRun(first, end int64, use func(boxed, padding int64)) {
	for width := c.chunk[len(c.chunk)-1]; first < end; {
		next := min(end, first-first%width+width)
		boxed := c.boxedBefore(next) - c.boxedBefore(first)
		use(boxed, next-first-boxed)
		first = next
	}
}

func (c *zarrChunk) read(ctx context.Context, raw content.Content, dst []byte, first int64) error {
	from, to := int64(c.from.Size), int64(c.to.Size)
	end := first + int64(len(dst))/to
	src := make([]byte, (c.boxedBefore(end)-c.boxedBefore(first))*from)
	if err := content.ReadFull(ctx, raw, src, c.boxedBefore(first)*from); err != nil {
		return err
	}
	c.eachRun(first, end, func(boxed, padding int64) {
		if !c.isRewritten {
			copy(dst, src[:boxed*from])
		}
		for i := int64(0); c.isRewritten && i < boxed; i++ {
			c.rewrite(dst[i*to:], src[i*from:][:from])
		}
		dst, src = dst[boxed*to:], src[boxed*from:]
		for range padding {
			dst = dst[copy(dst, c.fill):]
		}
	})
	return nil
}

// rewrite packs a compound, and pads strings with the zeros that dst has.
func (c *zarrChunk) rewrite(dst, element []byte) {
	members := c.from.Members
	if !c.from.Structured() {
		members = []dtype.Member{{Type: c.from}}
	}
	for _, member := range members {
		value := element[member.Offset:][:member.Type.Size]
		if member.Type.Class == dtype.String {
			value = member.Type.Text(value)
		}
		copy(dst, value)
		dst = dst[member.Type.Size:]
	}
}

// openStrings has the encoding vlen-utf8: the count, and then each string after its length.
func (c *zarrChunk) openStrings(ctx context.Context) (content.Content, error) {
	r := table.NewReader(true)
	defer r.Close()
	all := r.Rows(ctx, 0, c.of.Count())
	defer all.Release()
	var found table.Cells
	if all.Count > 0 {
		column, err := table.Columns(c.of, "")
		if err != nil {
			return nil, err
		}
		if found, err = column[0].Read(all); err != nil {
			return nil, err
		}
	}
	out := binary.LittleEndian.AppendUint32(nil, uint32(c.count()))
	c.eachRun(0, c.count(), func(boxed, padding int64) {
		for _, text := range found.Texts[:boxed] {
			out = table.AppendCounted(out, text)
		}
		out, found.Texts = append(out, make([]byte, 4*padding)...), found.Texts[boxed:]
	})
	return content.Computed(content.Bytes(out)), nil
}

package zarr

import (
	"context"
	"slices"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/keep"
	"h5fuse/internal/table"
)

// keptLengthBytes is for the lengths of the long strings that one reader has lately been in.
const keptLengthBytes = 64 << 10

// flatChunk has elements of one size. It packs compounds, and pads strings with NULs as NumPy does.
type flatChunk struct {
	grid chunkGrid
	// members has the whole element if that is no compound.
	members                  []dtype.Member
	storedBytes, packedBytes int64
	isRewritten              bool
	fill                     []byte // as stored, or nil for zeros
}

func newFlatChunk(t *dtype.Type, grid chunkGrid, fill []byte) *flatChunk {
	c := &flatChunk{grid: grid, members: t.Members, storedBytes: int64(t.Size)}
	if !t.Structured() {
		c.members = []dtype.Member{{Type: t}}
	}
	for _, member := range c.members {
		if int64(member.Offset) != c.packedBytes || needsRepadding(member.Type) {
			c.isRewritten = true
		}
		c.packedBytes += int64(member.Type.Size)
	}
	if c.packedBytes != c.storedBytes {
		c.isRewritten = true
	}
	if len(fill) == t.Size {
		c.fill = fill
	}
	return c
}

// needsRepadding is true of strings that may have more than NULs after their text.
func needsRepadding(t *dtype.Type) bool {
	return t.Class == dtype.String && (t.SpacePadded || t.Terminated && t.Size > 1)
}

func (c *flatChunk) open(_ context.Context, raw content.Content) (content.Content, error) {
	raw.ExpectScan()
	if !c.isRewritten && c.grid.isFull() {
		return raw, nil
	}
	if max(c.storedBytes, c.packedBytes) > content.MaxRecordBytes {
		lengths := keep.NewMap[stringKey](keep.NewBudget(keptLengthBytes), func(int64) int64 { return 0 })
		large := largeElements{c, raw, lengths}
		return content.Computed(content.LargeRecords(c.packedBytes, c.grid.count(), large.read), raw), nil
	}
	fill := make([]byte, c.packedBytes)
	if c.fill != nil {
		c.rewrite(fill, c.fill)
	}
	read := func(ctx context.Context, dst []byte, first int64) error { return c.read(ctx, raw, fill, dst, first) }
	return content.Computed(content.Records(c.packedBytes, c.grid.count(), read), raw), nil
}

// read goes in batches, since elements may be far larger as stored than as packed.
func (c *flatChunk) read(ctx context.Context, raw content.Section, fill, dst []byte, first int64) error {
	end := first + int64(len(dst))/c.packedBytes
	perBatch := min(end-first, content.MaxRecordBytes/c.storedBytes)
	buffer := make([]byte, perBatch*c.storedBytes)
	for ; first < end; first += perBatch {
		batchEnd := min(end, first+perBatch)
		firstBoxed := c.grid.boxedBefore(first)
		stored := buffer[:(c.grid.boxedBefore(batchEnd)-firstBoxed)*c.storedBytes]
		if err := content.ReadFull(ctx, raw, stored, firstBoxed*c.storedBytes); err != nil {
			return err
		}
		c.grid.eachRun(first, batchEnd, func(boxed, padding int64) {
			c.pack(dst, stored[:boxed*c.storedBytes])
			dst = dst[boxed*c.packedBytes:]
			stored = stored[boxed*c.storedBytes:]
			for range padding {
				dst = dst[copy(dst, fill):]
			}
		})
	}
	return nil
}

func (c *flatChunk) pack(dst, elements []byte) {
	if !c.isRewritten {
		copy(dst, elements)
		return
	}
	for element := range slices.Chunk(elements, int(c.storedBytes)) {
		c.rewrite(dst, element)
		dst = dst[c.packedBytes:]
	}
}

// rewrite packs one element, and pads strings with the zeros that dst has.
func (c *flatChunk) rewrite(dst, element []byte) {
	for _, member := range c.members {
		value := element[member.Offset:][:member.Type.Size]
		if needsRepadding(member.Type) {
			value = member.Type.Text(value)
		}
		copy(dst, value)
		dst = dst[member.Type.Size:]
	}
}

// largeElements does what flatChunk.read does, but never holds a whole element.
type largeElements struct {
	*flatChunk
	raw     content.Section
	lengths *keep.Map[stringKey, int64]
}

type stringKey struct {
	element int64
	member  int
}

func (l largeElements) read(ctx context.Context, dst []byte, element, offset int64) error {
	stored := l.stored(element)
	for i, member := range l.members {
		size := int64(member.Type.Size)
		if offset >= size {
			offset -= size
			continue
		}
		value, err := l.packed(ctx, stored, stringKey{element, i})
		if err != nil {
			return err
		}
		n := min(int64(len(dst)), size-offset)
		if err := content.ReadFull(ctx, value, dst[:n], offset); err != nil {
			return err
		}
		dst = dst[n:]
		offset = 0
		if len(dst) == 0 {
			break
		}
	}
	return nil
}

// stored is one of the chunk's elements, from the dataset or else the fill.
func (l largeElements) stored(element int64) content.Section {
	before := l.grid.boxedBefore(element)
	if l.grid.boxedBefore(element+1) > before {
		return content.Slice(l.raw, before*l.storedBytes, l.storedBytes)
	}
	if l.fill != nil {
		return content.Bytes(l.fill)
	}
	return content.Zeros(l.storedBytes)
}

// packed is one member of a stored element, as the chunk has it.
func (l largeElements) packed(ctx context.Context, element content.Section, key stringKey) (content.Section, error) {
	member := l.members[key.member]
	value := content.Slice(element, int64(member.Offset), int64(member.Type.Size))
	if !needsRepadding(member.Type) {
		return value, nil
	}
	length, err := l.lengths.Get(ctx, key, func(ctx context.Context) (int64, error) {
		return table.TextLength(ctx, value, member.Type)
	})
	if err != nil {
		return nil, err
	}
	return content.Concat(content.Slice(value, 0, length), content.Zeros(value.Size()-length)), nil
}

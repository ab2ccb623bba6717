package layout

import (
	"context"
	"encoding/binary"
	"sort"

	"h5fuse/cache"
	"h5fuse/mapper/internal/schedule"
)

const offsetBytes = 8

// offsets is the store of where each element of a Variable starts, and where the last ends.
type offsets struct {
	plain
	of *Variable
}

// Offsets returns the n+1 little-endian int64 positions of n measured elements, their size in bytes,
// and the size of the longest element.
func (v *Variable) Offsets() (positions Store, size, longest int64) {
	return offsets{of: v}, (v.count + 1) * offsetBytes, v.longest
}

func (o offsets) Read(ctx context.Context, dst []byte, offset int64) error {
	last := o.of.count * offsetBytes
	if offset+int64(len(dst)) > last {
		copyOverlap(dst, offset, binary.LittleEndian.AppendUint64(nil, uint64(o.of.measured.offset)), last)
	}
	return o.of.env.readBlocks(ctx, dst, offset, o.eachBlock)
}

// eachBlock passes on the blocks that hold a range, each with its start. The last offset is in none.
func (o offsets) eachBlock(offset, size int64, use func(request schedule.Request, start int64)) {
	blocks := o.of.blocks
	startOf := func(block int) int64 { return blocks[block].element * offsetBytes }
	first := sort.Search(len(blocks), func(i int) bool { return startOf(i) > offset }) - 1
	for i := first; i < len(blocks)-1 && startOf(i) < offset+size; i++ {
		key := o.of.offsetsKey
		key.Index = int64(i)
		use(schedule.Request{Key: key, Size: int(startOf(i+1) - startOf(i)), Parts: 1, Loader: o}, startOf(i))
	}
}

func (o offsets) Prepare(_ context.Context, block int64, _ cache.Parts) (schedule.Load, error) {
	from, format := o.of.blocks[block], o.of.format
	format.SizesOnly = true
	return schedule.Load{Gate: o.of.gate, Fill: func(ctx context.Context, parts cache.Parts, dst []byte) map[int]error {
		_, sizes, err := o.of.source.render(ctx, from.element, int64(len(dst)/offsetBytes), format, o.of.longest)
		for i, size := range sizes {
			binary.LittleEndian.PutUint64(dst[i*offsetBytes:], uint64(from.offset))
			from.offset += size
		}
		return schedule.FailAll(parts, err)
	}}, nil
}

package mapper

import (
	"encoding/binary"
	"sort"

	"h5fuse/cache"
)

const offsetBytes = 8

// offsets is the store of where each element of a variable store starts, and where the last ends.
type offsets struct {
	uncached
	of  *variable
	key cache.Key
}

// Offsets returns n+1 little-endian int64 positions in a dataset of n elements that differ in size,
// and the size of the longest element.
func (d *Dataset) Offsets() (positions *Dataset, longest int64, err error) {
	if _, err := d.Size(); err != nil {
		return nil, 0, err
	}
	v := d.variable
	return &Dataset{engine: d.engine, size: (v.count + 1) * offsetBytes, store: offsets{of: v, key: v.offsetsKey}}, v.longest, nil
}

func (o offsets) read(dst []byte, offset int64) error {
	blocks, end := o.of.blocks, offset+int64(len(dst))
	place := func(from []byte, start int64) int {
		return copy(dst[max(0, start-offset):], from[max(0, offset-start):])
	}
	if last := o.of.count * offsetBytes; end > last {
		place(binary.LittleEndian.AppendUint64(nil, uint64(o.of.measured.offset)), last)
	}
	f := fetch{engine: o.of.engine}
	i := sort.Search(len(blocks), func(i int) bool { return blocks[i].element*offsetBytes > offset }) - 1
	for ; i < len(blocks)-1 && blocks[i].element*offsetBytes < end; i++ {
		want := wanted{key: o.key, size: int(blocks[i+1].element-blocks[i].element) * offsetBytes, parts: 1, loader: o}
		want.key.Index = int64(i)
		start := blocks[i].element * offsetBytes
		f.get(want, func(block []byte) int { return place(block, start) })
	}
	return f.wait()
}

func (o offsets) prepare(block int64, _ cache.Parts) (load, error) {
	from, format := o.of.blocks[block], o.of.format
	format.SizesOnly = true
	return load{gate: o.of.gate, run: func(parts cache.Parts, dst []byte) map[int]error {
		_, sizes, err := o.of.source.render(from.element, int64(len(dst)/offsetBytes), format, o.of.longest)
		for i, size := range sizes {
			binary.LittleEndian.PutUint64(dst[i*offsetBytes:], uint64(from.offset))
			from.offset += size
		}
		return failAll(parts, err)
	}}, nil
}

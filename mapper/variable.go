package mapper

import (
	"fmt"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"h5fuse/cache"
	"h5fuse/decode"
	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
)

const (
	// A block is cached, and fails, as a whole. It ends at either limit.
	blockBytes    = 256 << 10
	blockElements = 16 << 10
	// lengthBatch stored lengths are fetched at a time.
	lengthBatch = 64 << 10
	// An estimate stops after so many elements, or so many bytes rendered from the heap.
	estimateElements = 32 << 20
	estimateBytes    = 32 << 20
	// Measuring takes time for each element, written or not, so their number is tied to the file's size.
	freeElements        = 16 << 20
	elementsPerFileByte = 64
)

// variable is the store of elements that differ in size. They must be measured before they are read.
type variable struct {
	engine          *Engine
	source          elements
	count           int64
	class           dtype.Class
	key, offsetsKey cache.Key
	swap            decode.TypeMap
	gate            *gate

	mu       sync.Mutex // held while measuring; nothing below changes once done is set
	done     atomic.Bool
	format   hdf5.Format
	blocks   []boundary // where each starts, and once done where the last ends
	measured boundary
	batch    int64
	longest  int64
}

type boundary struct{ element, offset int64 }

func (o opening) newVariable(source elements, count int64) (*variable, error) {
	if limit := freeElements + elementsPerFileByte*o.ref.File.Info().Size; count > limit {
		return nil, fmt.Errorf("%d variable-length elements are past the limit of %d for a file of this size", count, limit)
	}
	e, t := o.engine, o.object.Types.Converted
	v := &variable{
		engine: e, source: source, count: count, class: t.Class, gate: e.helperGate(), blocks: []boundary{{}}, batch: 1,
		key: cache.Key{Variant: e.newVariant()}, offsetsKey: cache.Key{Variant: e.newVariant()},
		format: hdf5.Format{StoredLengths: !hdf5.IsJSON(t), StoredTypes: e.options.StoredTypes},
	}
	if t.Class == dtype.Sequence && !hdf5.IsJSON(t) && !e.options.StoredTypes {
		v.swap = swapsOf(t.Base)
	}
	return v, nil
}

// measure goes on to the end if complete is set. Otherwise it may stop early, and extrapolate.
func (v *variable) measure(complete bool) (size int64, exact bool, err error) {
	if v.done.Load() {
		return v.measured.offset, true, nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for v.measured.element < v.count {
		if !complete && (v.measured.element >= estimateElements || !v.format.StoredLengths && v.measured.offset >= estimateBytes) {
			return int64(min(maxSize, float64(v.measured.offset)/float64(v.measured.element)*float64(v.count))), false, nil
		}
		if err := v.measureBatch(); err != nil {
			return 0, false, err
		}
	}
	if !v.done.Load() {
		v.blocks = append(v.blocks, v.measured)
		v.done.Store(true)
	}
	return v.measured.offset, true, nil
}

func (v *variable) measureBatch() error {
	format := v.format
	if format.SizesOnly = true; format.StoredLengths {
		v.batch = lengthBatch
	}
	_, sizes, err := v.source.render(v.measured.element, min(v.batch, v.count-v.measured.element), format, 0)
	if err != nil {
		return fmt.Errorf("elements from %d: %w", v.measured.element, err)
	}
	if v.measured.element == 0 && v.class == dtype.VarString && format.StoredLengths && v.lengthsCountTerminators(sizes) {
		v.format.StoredLengths, v.batch = false, 1
		return nil
	}
	start := v.measured.offset
	for _, size := range sizes {
		if last := v.blocks[len(v.blocks)-1]; v.measured.element > last.element &&
			(v.measured.offset+size-last.offset > blockBytes || v.measured.element-last.element == blockElements) {
			v.blocks = append(v.blocks, v.measured)
		}
		v.measured, v.longest = boundary{v.measured.element + 1, v.measured.offset + size}, max(v.longest, size)
	}
	// Rendering has no sizes to go by, so batches grow only while they stay small.
	v.batch = max(1, min(2*v.batch, blockElements, v.batch*4*blockBytes/max(1, v.measured.offset-start)))
	return nil
}

// lengthsCountTerminators reads the first strings, to learn whether their writer stored a NUL
// inside the length, as some do. Such strings can only be measured by reading them.
func (v *variable) lengthsCountTerminators(stored []int64) bool {
	n, total := 0, int64(0)
	for ; n < min(len(stored), blockElements) && total+stored[n] <= blockBytes; n++ {
		total += stored[n]
	}
	if n == 0 {
		return false
	}
	_, found, err := v.source.render(0, int64(n), hdf5.Format{SizesOnly: true}, total)
	return err == nil && !slices.Equal(found, stored[:n]) // an error is for a read to report
}

// eachBlock passes on the blocks that hold a range, each with its offset.
func (v *variable) eachBlock(offset, size int64, use func(want wanted, start int64)) {
	i := sort.Search(len(v.blocks), func(i int) bool { return v.blocks[i].offset > offset }) - 1
	for ; v.blocks[i].offset < offset+size; i++ {
		want := wanted{key: v.key, size: int(v.blocks[i+1].offset - v.blocks[i].offset), parts: 1, loader: v}
		if want.key.Index = int64(i); want.size > 0 {
			use(want, v.blocks[i].offset)
		}
	}
}

func (v *variable) read(dst []byte, offset int64) error {
	f := fetch{engine: v.engine}
	v.eachBlock(offset, int64(len(dst)), func(want wanted, start int64) {
		f.get(want, func(block []byte) int { return copy(dst[max(0, start-offset):], block[max(0, offset-start):]) })
	})
	return f.wait()
}

func (v *variable) prefetch(offset, size int64) {
	v.eachBlock(offset, size, func(want wanted, _ int64) { v.engine.prefetch(want) })
}

func (v *variable) pace() pace {
	return pace{stride: max(blockBytes, v.longest), memory: max(blockBytes, v.longest)}
}

func (v *variable) prepare(block int64, _ cache.Parts) (load, error) {
	from, to := v.blocks[block], v.blocks[block+1]
	return load{gate: v.gate, bytes: to.offset - from.offset, run: func(parts cache.Parts, dst []byte) map[int]error {
		rendered, _, err := v.source.render(from.element, to.element-from.element, v.format, int64(len(dst)))
		if err == nil && len(rendered) != len(dst) {
			err = fmt.Errorf("they were measured as %d bytes, and are now %d", len(dst), len(rendered))
		}
		if err != nil {
			return failAll(parts, fmt.Errorf("elements %d to %d: %w", from.element, to.element-1, err))
		}
		copy(dst, rendered)
		v.swap.Apply(dst)
		return nil
	}}, nil
}

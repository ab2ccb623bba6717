package layout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"sync/atomic"

	"h5fuse/cache"
	"h5fuse/decode"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/task"
	"h5fuse/mapper/internal/geometry"
	"h5fuse/mapper/internal/schedule"
)

const (
	// A block is cached, and fails, as a whole. It ends at either limit.
	blockBytes    = 256 << 10
	blockElements = 16 << 10
	// lengthBatch stored lengths are fetched at a time.
	lengthBatch = 64 << 10
)

// Variable is the store of elements that differ in size. They must be measured before they are read.
type Variable struct {
	plain
	env             *Env
	source          Elements
	count           int64
	class           dtype.Class
	key, offsetsKey cache.Key
	swap            decode.TypeMap
	gate            *schedule.Gate

	measuring chan struct{} // a lock; nothing below changes once done is set
	done      atomic.Bool
	format    hdf5.Format
	blocks    []boundary // where each starts, and once done where the last ends
	measured  boundary
	batch     int64
	longest   int64
	filled    int64 // one past the last element that is not empty
}

type boundary struct{ element, offset int64 }

// Variable takes count elements of a type, the gate for rendering them, and the swap for the items of sequences.
func (e *Env) Variable(source Elements, count int64, t *dtype.Type, gate *schedule.Gate, storedTypes bool, swap decode.TypeMap) *Variable {
	return &Variable{
		env: e, source: source, count: count, class: t.Class, swap: swap, gate: gate,
		key: cache.Key{Variant: e.newVariant()}, offsetsKey: cache.Key{Variant: e.newVariant()},
		measuring: make(chan struct{}, 1), blocks: []boundary{{}}, batch: 1,
		format: hdf5.Format{StoredLengths: !hdf5.IsJSON(t), StoredTypes: storedTypes},
	}
}

// Continue, before any other use, takes over what was measured of an earlier version of a dataset that
// is being appended to. That leaves out the empty elements at its end, which may have been written since.
func (v *Variable) Continue(earlier *Variable) {
	if !earlier.done.Load() || earlier.count > v.count || earlier.class != v.class {
		return
	}
	kept := sort.Search(len(earlier.blocks)-1, func(i int) bool { return earlier.blocks[i].element >= earlier.filled })
	if kept > 1 {
		v.blocks, v.format, v.longest = slices.Clip(earlier.blocks[:kept]), earlier.format, earlier.longest
		v.measured = v.blocks[kept-1]
	}
}

// Measure returns the size of all elements together. After an error it goes on from where it stopped.
func (v *Variable) Measure(ctx context.Context) (int64, error) {
	if v.done.Load() {
		return v.measured.offset, nil
	}
	select {
	case v.measuring <- struct{}{}:
		defer func() { <-v.measuring }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	for v.measured.element < v.count {
		if err := v.measureBatch(ctx); err != nil {
			return 0, fmt.Errorf("elements from %d: %w", v.measured.element, err)
		}
	}
	if !v.done.Load() {
		v.blocks = append(v.blocks, v.measured)
		v.done.Store(true)
	}
	return v.measured.offset, nil
}

func (v *Variable) measureBatch(ctx context.Context) error {
	format := v.format
	if format.SizesOnly = true; format.StoredLengths {
		v.batch = lengthBatch
	}
	_, sizes, err := v.source.render(ctx, v.measured.element, min(v.batch, v.count-v.measured.element), format, 0)
	if err != nil {
		return err
	}
	if v.measured.element == 0 && v.class == dtype.VarString && format.StoredLengths {
		if counted, err := v.lengthsCountTerminators(ctx, sizes); fault.IsTransient(err) { // damage is for a read to report
			return err
		} else if counted {
			v.format.StoredLengths, v.batch = false, 1
			return nil
		}
	}
	start := v.measured.offset
	for _, size := range sizes {
		if last := v.blocks[len(v.blocks)-1]; v.measured.element > last.element &&
			(v.measured.offset+size-last.offset > blockBytes || v.measured.element-last.element == blockElements) {
			v.blocks = append(v.blocks, v.measured)
		}
		v.measured, v.longest = boundary{v.measured.element + 1, v.measured.offset + size}, max(v.longest, size)
		if size > 1 || size > 0 && v.class == dtype.Sequence {
			v.filled = v.measured.element
		}
	}
	// Rendering has no sizes to go by, so batches grow only while they stay small.
	v.batch = max(1, min(2*v.batch, blockElements, v.batch*4*blockBytes/max(1, v.measured.offset-start)))
	return nil
}

// lengthsCountTerminators reads the first strings, to learn whether their writer stored a NUL
// inside the length, as some do. Such strings can only be measured by reading them.
func (v *Variable) lengthsCountTerminators(ctx context.Context, stored []int64) (bool, error) {
	n, total := 0, int64(0)
	for ; n < min(len(stored), blockElements) && total+stored[n] <= blockBytes; n++ {
		total += stored[n]
	}
	if n == 0 {
		return false, nil
	}
	_, found, err := v.source.render(ctx, 0, int64(n), hdf5.Format{SizesOnly: true}, total)
	return err == nil && !slices.Equal(found, stored[:n]), err
}

// eachBlock passes on the blocks that hold a range, each with its offset.
func (v *Variable) eachBlock(offset, size int64, use func(request schedule.Request, start int64)) {
	i := sort.Search(len(v.blocks), func(i int) bool { return v.blocks[i].offset > offset }) - 1
	for ; v.blocks[i].offset < offset+size; i++ {
		request := schedule.Request{Key: v.key, Size: int(v.blocks[i+1].offset - v.blocks[i].offset), Parts: 1, Loader: v}
		if request.Key.Index = int64(i); request.Size > 0 {
			use(request, v.blocks[i].offset)
		}
	}
}

// copyOverlap copies what dst, at offset, has of a block at start.
func copyOverlap(dst []byte, offset int64, block []byte, start int64) int {
	return copy(dst[max(0, start-offset):], block[max(0, offset-start):])
}

// readBlocks fills dst from blocks that differ in size. eachBlock passes on those of a range, with their starts.
func (e *Env) readBlocks(ctx context.Context, dst []byte, offset int64, eachBlock func(offset, size int64, use func(schedule.Request, int64))) error {
	fetch := e.NewFetch()
	eachBlock(offset, int64(len(dst)), func(request schedule.Request, start int64) {
		fetch.Get(ctx, request, func(block []byte) int { return copyOverlap(dst, offset, block, start) })
	})
	return fetch.Wait()
}

// Read implements Store.
func (v *Variable) Read(ctx context.Context, dst []byte, offset int64) error {
	var long task.Fan
	err := v.env.readBlocks(ctx, dst, offset, func(offset, size int64, use func(schedule.Request, int64)) {
		v.eachBlock(offset, size, func(request schedule.Request, start int64) {
			if !v.isLong(request) {
				use(request, start)
				return
			}
			from, to := max(offset, start), min(offset+size, start+int64(request.Size))
			long.Go(func() error { return v.readLong(ctx, request, dst[from-offset:to-offset], from-start) })
		})
	})
	return cmp.Or(long.Wait(), err)
}

// Prefetch implements Store.
func (v *Variable) Prefetch(ctx context.Context, offset, size int64) {
	v.eachBlock(offset, size, func(request schedule.Request, _ int64) {
		if !v.isLong(request) {
			v.env.Prefetch(ctx, request)
		}
	})
}

// AheadCost implements Store.
func (v *Variable) AheadCost(context.Context) schedule.AheadCost {
	largest := max(blockBytes, v.longest)
	if v.swap.Identity() {
		largest = min(largest, longElementBytes)
	}
	return schedule.AheadCost{Row: geometry.Row{OutBytes: largest, CachedBytes: largest}}
}

// Prepare implements schedule.Loader.
func (v *Variable) Prepare(_ context.Context, block int64, _ cache.Parts) (schedule.Load, error) {
	from, to := v.blocks[block], v.blocks[block+1]
	return schedule.Load{Gate: v.gate, Bytes: to.offset - from.offset, Traits: cache.Traits{Cheap: v.source.isCheap()}, Fill: func(ctx context.Context, parts cache.Parts, dst []byte) map[int]error {
		rendered, _, err := v.source.render(ctx, from.element, to.element-from.element, v.format, int64(len(dst)))
		if err == nil && len(rendered) != len(dst) {
			err = fmt.Errorf("they were measured as %d bytes, and are now %d", len(dst), len(rendered))
		}
		if err != nil {
			return schedule.FailAll(parts, fmt.Errorf("elements %d to %d: %w", from.element, to.element-1, err))
		}
		copy(dst, rendered)
		v.swap.Apply(dst)
		return nil
	}}, nil
}

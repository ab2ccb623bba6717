package hdf5

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"h5fuse/internal/fault"
	"h5fuse/internal/source"
)

// extents works out the shapes of virtual datasets that grow with their sources. libhdf5 would look
// for those by rules of its own, and take a namesake for a file that is refused.
type extents struct {
	resolver *Resolver
	known    map[Ref][]int64
}

// grow fails only if a source cannot be had for now. A source that a server refuses makes the object
// unreadable. Other faults are for a read to report.
func (x *extents) grow(ctx context.Context, ref Ref, object *Object, depth int) error {
	if !object.Grows || depth > MaxVirtualDepth {
		return nil
	} else if shape, known := x.known[ref]; known {
		object.Shape = shape
		return nil
	}
	x.known[ref] = object.Shape
	storage, err := x.resolver.Storage(ctx, ref)
	if err != nil {
		return passing(err)
	}
	sources, arrived := x.resolver.Sources(ref), slices.Repeat([]int64{MaxBytes}, len(object.Shape))
	written := false
	object.Given = make([]int64, len(storage.Mappings))
	for i, m := range storage.Mappings {
		axis := m.Virtual.UnlimitedAxis()
		if axis < 0 || axis >= len(object.Shape) {
			continue
		}
		count, held, err := x.positionsGiven(ctx, sources, i, m, depth)
		if fault.IsTransient(err) {
			return err
		}
		if source.IsRefused(err) { // the shape is unknown until the server gives way
			*object = Object{Problem: fault.Of(err), Incomplete: true}
			return nil
		}
		object.Given[i] = count
		missing, along := err != nil && count == 0, m.Virtual.Stripes[axis]
		object.Incomplete, written = object.Incomplete || missing, written || held
		if object.Shape[axis] = max(object.Shape[axis], along.extentOf(count)); held || missing {
			arrived[axis] = min(arrived[axis], along.extentOf(count+1)-1)
		}
	}
	// Where one writer is ahead of another, the shape ends before the first position that is still to come.
	for axis := 0; written && axis < len(arrived); axis++ {
		object.Shape[axis] = min(object.Shape[axis], arrived[axis])
	}
	if _, err := Product(int64(max(object.Types.Stored.Size, object.Types.Converted.Size)), object.Shape); err != nil {
		*object = Object{Problem: fault.Of(err)}
	}
	return nil
}

// passing drops an error unless it says nothing of the file.
func passing(err error) error {
	if fault.IsTransient(err) {
		return err
	}
	return nil
}

// positionsGiven counts those along its unlimited axis that a mapping has sources for, and reports
// whether a writer holds the last of those.
func (x *extents) positionsGiven(ctx context.Context, sources *Sources, number int, m Mapping, depth int) (count int64, held bool, _ error) {
	if m.IsSeries() {
		return x.positionsInSeries(ctx, sources, number, m, depth)
	}
	ref, err := sources.Find(ctx, m, 0)
	if err != nil {
		return 0, false, err
	}
	shape, err := x.shapeOf(ctx, ref, depth)
	if err != nil {
		return 0, false, err
	}
	axis := m.Source.UnlimitedAxis()
	if axis >= len(shape) {
		return 0, false, fmt.Errorf("the source has no axis %d", axis)
	}
	return m.Source.Stripes[axis].CountBelow(shape[axis]), isHeld(ref), nil
}

func isHeld(ref Ref) bool {
	writer := ref.File.Info().Writer
	return writer != nil && writer.Latest().Mark != source.Closed
}

func (x *extents) shapeOf(ctx context.Context, ref Ref, depth int) ([]int64, error) {
	objects, err := x.resolver.Metadata.Objects(ctx, ref.File, []uint64{ref.Addr})
	if err != nil {
		return nil, err
	}
	err = x.grow(ctx, ref, &objects[0], depth+1)
	return objects[0].Shape, err
}

func (x *extents) positionsInSeries(ctx context.Context, sources *Sources, number int, m Mapping, depth int) (count int64, held bool, _ error) {
	blocks, last, err := x.seriesEnd(ctx, sources, number, m)
	axis := m.Virtual.UnlimitedAxis()
	perBlock := m.Virtual.Stripes[axis].Block
	count, overflow := Product(blocks, []int64{perBlock})
	if held = blocks > 0 && isHeld(last); held && axis == 0 && !fault.IsTransient(err) {
		shape, err := x.shapeOf(ctx, last, depth)
		if err != nil {
			return count - perBlock, true, err
		} else if len(shape) == len(m.Virtual.Stripes) && m.Source.All {
			count -= max(0, perBlock-shape[0])
		} else if len(shape) == len(m.Virtual.Stripes) && len(m.Source.Stripes) > 0 {
			count -= max(0, perBlock-m.Source.Stripes[0].CountBelow(shape[0]))
		}
	}
	return count, held, errors.Join(err, overflow)
}

// seriesEnd counts a series' sources, and says why there is no further one. For a followed dataset it
// starts from the last that it found before.
func (x *extents) seriesEnd(ctx context.Context, sources *Sources, number int, m Mapping) (blocks int64, last Ref, err error) {
	if sources.dataset.File.Info().IsFollowed() {
		reached, err := x.resolver.series.Get(ctx, revisionOf(sources.dataset), func(context.Context) (*sync.Map, error) { return &sync.Map{}, nil })
		if err != nil {
			return 0, Ref{}, err
		}
		defer func() { reached.Store(number, blocks) }()
		if before, _ := reached.Load(number); before != nil && before.(int64) > 1 {
			if last, err = sources.Find(ctx, m, before.(int64)-1); err == nil {
				blocks = before.(int64)
			}
		}
	}
	for ; blocks <= MaxMappings && m.SourceOf(blocks) != m.SourceOf(blocks+1); blocks++ {
		found, err := sources.Find(ctx, m, blocks)
		if err != nil {
			return blocks, last, err
		}
		last = found
	}
	return blocks, last, nil
}

// CountBelow is how many positions an unlimited stripe selects in an axis of that length.
func (s Stripe) CountBelow(extent int64) int64 {
	past := max(0, extent-s.Start)
	if s.Block < 1 || s.Stride <= s.Block {
		return past
	}
	return past/s.Stride*s.Block + min(s.Block, past%s.Stride)
}

// extentOf is the shortest axis in which an unlimited stripe selects count positions.
func (s Stripe) extentOf(count int64) int64 {
	if count == 0 {
		return 0
	} else if s.Block < 1 || s.Stride <= s.Block {
		return min(s.Start, MaxBytes) + count
	}
	skipped, err := Product(s.Stride-s.Block, []int64{(count - 1) / s.Block})
	if err != nil {
		return MaxBytes + 1
	}
	return min(s.Start, MaxBytes) + count + skipped
}

// Package arrival works out how much of a growing dataset its writer has really stored.
//
// A dataset's new shape can reach the file before its new chunks do, and a writer can stall in between
// for any length of time. The rows would then read as fill. So new rows are held back until their chunks
// are there, or until the shape grows again, which shows that the writer has moved on and left them so.
package arrival

import (
	"context"
	"slices"
	"sort"
)

// Box is the elements from one corner up to another.
type Box struct{ From, To []int64 }

// Chunks answers questions about the chunks that touch a box.
type Chunks interface {
	// FirstUnwritten returns the least index along an axis at which a chunk that is not in the file
	// starts, or else the box's end.
	FirstUnwritten(ctx context.Context, box Box, axis int) (int64, error)
	// EndOfData returns the least index along an axis from which one of the chunks may lack its data, or
	// else the box's end. The box is one chunk thick.
	EndOfData(ctx context.Context, box Box, axis int) (int64, error)
}

// Dataset is a chunked dataset whose writer holds the file.
type Dataset struct {
	Chunks
	Shape, Chunk []int64
	// Outdated says that the index may still lead to an earlier form of a chunk, which lacks the new rows.
	Outdated bool
}

// Settled is the part of a shape that needs no look at its chunks, given the shapes that were stored
// and shown before.
func Settled(shape, storedBefore, shownBefore []int64) []int64 {
	settled := slices.Clone(shownBefore)
	if !slices.Equal(shape, storedBefore) {
		settled = slices.Clone(storedBefore)
	}
	for axis := range settled {
		settled[axis] = min(settled[axis], shape[axis])
	}
	return settled
}

// Since returns the shape whose data has arrived, which includes a settled one.
func (d Dataset) Since(ctx context.Context, settled []int64) ([]int64, error) {
	arrived := slices.Clone(d.Shape)
	for axis := range arrived {
		end, err := d.along(ctx, arrived, axis, settled[axis])
		if err != nil {
			return nil, err
		}
		arrived[axis] = end
	}
	return arrived, nil
}

// AtFirstSight is Since for a dataset that was not seen before, and that may be growing along some axes.
// It takes all before the last written chunks for settled.
func (d Dataset) AtFirstSight(ctx context.Context, mayGrow func(axis int) bool) ([]int64, error) {
	arrived := slices.Clone(d.Shape)
	for axis := range arrived {
		if !mayGrow(axis) {
			continue
		}
		start, err := d.startOfLastWritten(ctx, arrived, axis)
		if err != nil {
			return nil, err
		}
		end, err := d.along(ctx, arrived, axis, start)
		if err != nil {
			return nil, err
		}
		arrived[axis] = end
	}
	return arrived, nil
}

// startOfLastWritten bisects, as a dataset that was made large in advance has many unwritten chunks.
func (d Dataset) startOfLastWritten(ctx context.Context, shape []int64, axis int) (start int64, err error) {
	thickness := d.Chunk[axis]
	isUnwritten := func(layer int) bool {
		if err != nil {
			return true
		}
		box := between(shape, axis, int64(layer)*thickness, int64(layer+1)*thickness)
		var first int64
		first, err = d.FirstUnwritten(ctx, box, axis)
		return first < box.To[axis]
	}
	if slices.Contains(shape, 0) {
		return 0, nil
	}
	last := int((shape[axis] - 1) / thickness)
	if isUnwritten(last) {
		last = max(0, sort.Search(last, isUnwritten)-1)
	}
	return int64(last) * thickness, err
}

// along returns how far an axis of a shape has arrived, from an index on.
func (d Dataset) along(ctx context.Context, shape []int64, axis int, from int64) (int64, error) {
	if from == shape[axis] || slices.Contains(shape, 0) {
		return shape[axis], nil
	}
	end, err := d.FirstUnwritten(ctx, between(shape, axis, from, shape[axis]), axis)
	if err != nil || end <= from {
		return from, err
	}
	thickness := d.Chunk[axis]
	if !d.Outdated || thickness == 1 {
		return end, nil
	}
	// The chunks that the last whole flush ended in are the outdated ones. They are the first of the
	// new ones, or, if we have missed some flushes, the last that the index has.
	for _, layer := range slices.Compact([]int64{from / thickness, (end - 1) / thickness}) {
		box := between(shape, axis, layer*thickness, (layer+1)*thickness)
		dataEnd, err := d.EndOfData(ctx, box, axis)
		if err != nil {
			return from, err
		}
		if dataEnd < box.To[axis] {
			return max(from, dataEnd), nil
		}
	}
	return end, nil
}

// between is the part of a shape that lies between two indexes of an axis.
func between(shape []int64, axis int, from, to int64) Box {
	box := Box{make([]int64, len(shape)), slices.Clone(shape)}
	box.From[axis] = from
	box.To[axis] = min(to, shape[axis])
	return box
}

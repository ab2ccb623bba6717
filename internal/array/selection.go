package array

import (
	"slices"

	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/mapper"
)

// newAxis stands in selection.axes for an axis that None has added.
const newAxis = -1

// selection is what NumPy's basic indexing keeps of an array.
type selection struct {
	ranges []mapper.Range // one for each of the array's axes
	shape  []int64
	axes   []int // the array's axis for each of shape's, or newAxis
}

func wholeRanges(shape []int64) []mapper.Range {
	ranges := make([]mapper.Range, len(shape))
	for axis, length := range shape {
		ranges[axis] = mapper.Range{Step: 1, Count: length}
	}
	return ranges
}

func everything(shape []int64) selection {
	s := selection{ranges: wholeRanges(shape), shape: shape, axes: make([]int, len(shape))}
	for axis := range shape {
		s.axes[axis] = axis
	}
	return s
}

func countOf(ranges []mapper.Range) int64 {
	count := int64(1)
	for _, r := range ranges {
		count *= r.Count
	}
	return count
}

// boundsOf is the least shape that holds some ranges, none of which is empty.
func boundsOf(ranges ...mapper.Range) []int64 {
	shape := make([]int64, len(ranges))
	for axis, r := range ranges {
		shape[axis] = 1 + max(r.Start, r.Start+(r.Count-1)*r.Step)
	}
	return shape
}

// compose returns the indexes of outer that inner picks.
func compose(outer, inner mapper.Range) mapper.Range {
	if inner.Count == 0 {
		return mapper.Range{Step: 1}
	}
	picked := mapper.Range{Start: outer.Start + inner.Start*outer.Step, Step: 1, Count: inner.Count}
	if inner.Count > 1 {
		picked.Step = outer.Step * inner.Step
	}
	return picked
}

// box keeps a range of each of the selection's axes. An axis that None has added must be kept whole.
func (s selection) box(ranges []mapper.Range) selection {
	result := selection{ranges: slices.Clone(s.ranges), shape: make([]int64, len(ranges)), axes: s.axes}
	for i, r := range ranges {
		result.shape[i] = r.Count
		if axis := s.axes[i]; axis != newAxis {
			result.ranges[axis] = compose(s.ranges[axis], r)
		}
	}
	return result
}

func (s selection) index(index pathexpr.Index) (selection, error) {
	terms, err := expand(index, len(s.shape))
	if err != nil {
		return selection{}, err
	}
	result := selection{ranges: slices.Clone(s.ranges), shape: []int64{}}
	next := 0 // of s's axes
	for _, term := range terms {
		if _, isNew := term.(pathexpr.NewAxis); isNew {
			result.shape = append(result.shape, 1)
			result.axes = append(result.axes, newAxis)
			continue
		}
		picked, err := rangeOf(term, next, s.shape[next])
		if err != nil {
			return selection{}, err
		}
		axis := s.axes[next]
		next++
		if axis == newAxis && picked.Count == 0 {
			return selection{}, fault.Absent("an axis that None added cannot be emptied")
		}
		if axis != newAxis {
			result.ranges[axis] = compose(s.ranges[axis], picked)
		}
		if _, keepsAxis := term.(pathexpr.Slice); keepsAxis {
			result.shape = append(result.shape, picked.Count)
			result.axes = append(result.axes, axis)
		}
	}
	return result, nil
}

// expand puts a full slice for each axis that an ellipsis, or the end of the index, stands for.
func expand(index pathexpr.Index, rank int) (pathexpr.Index, error) {
	var terms pathexpr.Index
	used, gap := 0, -1
	for _, term := range index {
		switch term.(type) {
		case pathexpr.Ellipsis:
			gap = len(terms)
			continue
		case pathexpr.Integer, pathexpr.Slice:
			used++
		}
		terms = append(terms, term)
	}
	if used > rank {
		return nil, fault.Absent("%d indices are too many for %d axes", used, rank)
	}
	if gap < 0 {
		gap = len(terms)
	}
	return slices.Insert(terms, gap, slices.Repeat(pathexpr.Index{pathexpr.Slice{}}, rank-used)...), nil
}

// rangeOf applies an Integer or a Slice to an axis of a length.
func rangeOf(term pathexpr.Term, axis int, length int64) (mapper.Range, error) {
	if slice, ok := term.(pathexpr.Slice); ok {
		return sliceRange(slice, length), nil
	}
	index := int64(term.(pathexpr.Integer))
	if index < -length || index >= length {
		return mapper.Range{}, fault.Absent("axis %d: index %d is out of range for a length of %d", axis, index, length)
	}
	if index < 0 {
		index += length
	}
	return mapper.Range{Start: index, Step: 1, Count: 1}, nil
}

// sliceRange follows Python's slice.indices.
func sliceRange(slice pathexpr.Slice, length int64) mapper.Range {
	step := slice.Step
	if step == 0 {
		step = 1
	}
	lowest, highest := int64(0), length
	start, stop := lowest, highest
	if step < 0 {
		lowest, highest = -1, length-1
		start, stop = highest, lowest
	}
	clamp := func(end int64) int64 {
		if end < 0 {
			return max(lowest, end+length)
		}
		return min(highest, end)
	}
	if slice.Start != nil {
		start = clamp(*slice.Start)
	}
	if slice.Stop != nil {
		stop = clamp(*slice.Stop)
	}
	distance, stride := stop-start, step
	if step < 0 {
		distance, stride = -distance, -step
	}
	if distance <= 0 {
		return mapper.Range{Step: 1}
	}
	return mapper.Range{Start: start, Step: step, Count: (distance-1)/stride + 1}
}

// RangeOf applies an index to one axis of a length, which it must not add to.
func RangeOf(index pathexpr.Index, length int64) (mapper.Range, error) {
	s, err := everything([]int64{length}).index(index)
	if err != nil {
		return mapper.Range{}, err
	}
	if len(s.shape) > 1 {
		return mapper.Range{}, fault.Absent("a table has one axis of rows")
	}
	return s.ranges[0], nil
}

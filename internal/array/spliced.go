package array

import (
	"context"
	"slices"

	"h5fuse/mapper"
)

// spliced is slices of one array end to end, along an axis that has coordinates of its own. Its input is
// never selected.
type spliced struct {
	wrapper
	axis        int
	runs        []mapper.Range
	coordinates *Array
}

// Splice keeps some runs of an axis, one after another, and gives the result other coordinates there.
// The axis must not be one that None has added.
func (a *Array) Splice(axis int, runs []mapper.Range, coordinates *Array) *Array {
	whole, current := a.unselected()
	kind := spliced{axis: current.axes[axis], coordinates: coordinates}
	for _, run := range runs {
		kind.runs = append(kind.runs, compose(current.ranges[kind.axis], run))
	}
	result := kind.over([]*Array{whole})
	next := selection{ranges: slices.Clone(current.ranges), shape: slices.Clone(current.shape), axes: current.axes}
	next.shape[axis] = result.shape[kind.axis]
	next.ranges[kind.axis] = mapper.Range{Step: 1, Count: next.shape[axis]}
	return result.selecting(next)
}

func (s spliced) over(inputs []*Array) *Array {
	s.of = inputs[0]
	k := s.of.key.With("spliced").And(s.coordinates.key).WithNumbers(int64(s.axis))
	shape := slices.Clone(s.of.shape)
	shape[s.axis] = 0
	for _, run := range s.runs {
		k = k.WithNumbers(run.Start, run.Step, run.Count)
		shape[s.axis] += run.Count
	}
	return &Array{env: s.of.env, key: k, shape: shape, types: s.of.types, kind: s}
}

func (s spliced) open(_ context.Context, part mapper.Part) (*mapper.Dataset, error) {
	var pieces []mapper.Piece
	var start int64
	for _, run := range s.runs {
		own := overlap(part.Ranges[s.axis], start, start+run.Count)
		if own.Count > 0 && countOf(part.Ranges) > 0 {
			pieces = append(pieces, s.of.piece(part, s.axis, compose(run, own)))
		}
		start += run.Count
	}
	return s.of.join(pieces, part, s.axis), nil
}

func (s spliced) axes(ctx context.Context) ([]Axis, error) {
	axes, err := s.of.Axes(ctx)
	if err != nil {
		return nil, err
	}
	axis := &axes[s.axis]
	axis.Indexes = mapper.Range{Step: 1, Count: s.coordinates.Count()}
	axis.IsSelfDescribing = false
	axis.AllCoordinates = func(context.Context) (*Array, error) { return s.coordinates, nil }
	return axes, nil
}

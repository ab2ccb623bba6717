package array

import (
	"context"

	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/mapper"
)

// ErrNull is for whatever needs a shape, and is asked of a dataset without one.
var ErrNull = fault.Absent("a null dataset has no shape")

// selected is some of an array's elements. Its input is never selected itself.
type selected struct {
	wrapper
	selection selection
}

// Index applies a basic index of NumPy's.
func (a *Array) Index(index pathexpr.Index) (*Array, error) {
	if a.shape == nil {
		return nil, ErrNull
	}
	whole, current := a.unselected()
	next, err := current.index(index)
	if err != nil {
		return nil, err
	}
	return whole.selecting(next), nil
}

// Box keeps a range of each axis. The ranges must lie inside the shape.
func (a *Array) Box(ranges ...mapper.Range) *Array {
	whole, current := a.unselected()
	return whole.selecting(current.box(ranges))
}

// Head keeps no more than so many indexes of the first axis.
func (a *Array) Head(length int64) *Array {
	if len(a.shape) == 0 || a.shape[0] <= length {
		return a
	}
	ranges := wholeRanges(a.shape)
	ranges[0].Count = length
	return a.Box(ranges...)
}

// Unselected is the array that a selects from, or else a itself.
func (a *Array) Unselected() *Array {
	if kind, ok := a.kind.(selected); ok {
		return kind.of
	}
	return a
}

// OfUnselected derives an array of the same shape from Unselected, and selects from that as a does.
func (a *Array) OfUnselected(derive func(*Array) (*Array, error)) (*Array, error) {
	derived, err := derive(a.Unselected())
	if err != nil {
		return nil, err
	}
	if kind, ok := a.kind.(selected); ok {
		return derived.selecting(kind.selection), nil
	}
	return derived, nil
}

func (a *Array) unselected() (*Array, selection) {
	if kind, ok := a.kind.(selected); ok {
		return kind.of, kind.selection
	}
	return a, everything(a.shape)
}

func (a *Array) selecting(s selection) *Array {
	k := a.key.With("selected")
	for _, r := range s.ranges {
		k = k.WithNumbers(r.Start, r.Step, r.Count)
	}
	for _, axis := range s.axes {
		k = k.WithNumbers(int64(axis))
	}
	return &Array{env: a.env, key: k, shape: s.shape, types: a.types, kind: selected{wrapper{a}, s}}
}

func (s selected) open(ctx context.Context, part mapper.Part) (*mapper.Dataset, error) {
	part.Ranges = s.selection.box(part.Ranges).ranges
	return s.of.kind.open(ctx, part)
}

func (s selected) axes(ctx context.Context) ([]Axis, error) {
	whole, err := s.of.Axes(ctx)
	if err != nil {
		return nil, err
	}
	axes := UnnamedAxes(s.selection.shape)
	for i, axis := range s.selection.axes {
		if axis != newAxis {
			axes[i] = whole[axis]
			axes[i].Indexes = compose(whole[axis].Indexes, s.selection.ranges[axis])
		}
	}
	return axes, nil
}

func (s selected) over(inputs []*Array) *Array { return inputs[0].selecting(s.selection) }

// WithAllAxes has the same elements. It gets back each axis that an index has dropped, and loses those that None has added.
func (a *Array) WithAllAxes() *Array {
	whole, current := a.unselected()
	if whole == a {
		return a
	}
	return whole.Box(current.ranges...)
}

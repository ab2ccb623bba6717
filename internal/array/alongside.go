package array

import (
	"context"
	"slices"
)

// Siblings finds another array of a join, by its path from the group of the array that asks. It returns nil
// if the join has none there.
type Siblings func(ctx context.Context, path string) (*Array, error)

// WithSiblings is the same array, as one that stands for all the members of a join.
func (a *Array) WithSiblings(siblings Siblings) *Array {
	return &Array{env: a.env, key: a.key, shape: a.shape, types: a.types, kind: a.kind, siblings: siblings}
}

// Siblings is nil unless the array comes from a join. Those of any other are in its dataset's own file.
func (a *Array) Siblings() Siblings {
	for a.siblings == nil {
		derived, ok := a.kind.(derivation)
		if !ok {
			return nil
		}
		a = derived.first()
	}
	return a.siblings
}

// NoSiblings is for a join whose members share nothing else.
func NoSiblings(context.Context, string) (*Array, error) { return nil, nil }

// Base is the array before anything was picked from it.
func (a *Array) Base() *Array {
	switch kind := a.kind.(type) {
	case selected:
		return kind.of.Base()
	case spliced:
		return kind.of.Base()
	}
	return a
}

// Alongside picks from another array what a has picked from its Base. It takes, for each of the other's axes, the
// one of the Base that it is. It returns the same for the result and a.
func (a *Array) Alongside(other *Array, shared []int) (*Array, []int) {
	switch kind := a.kind.(type) {
	case selected:
		other, shared = kind.of.Alongside(other, shared)
		return kind.selection.alongside(other, shared)
	case spliced:
		other, shared = kind.of.Alongside(other, shared)
		if axis := slices.Index(shared, kind.axis); axis >= 0 {
			other = other.Splice(axis, kind.runs, kind.coordinates)
		}
	}
	return other, shared
}

func (s selection) alongside(other *Array, shared []int) (*Array, []int) {
	whole, current := other.unselected()
	next := selection{ranges: slices.Clone(current.ranges), shape: []int64{}}
	var kept []int
	for i, axis := range shared {
		own := current.axes[i]
		next.ranges[own] = compose(current.ranges[own], s.ranges[axis])
		if at := slices.Index(s.axes, axis); at >= 0 {
			next.shape = append(next.shape, s.ranges[axis].Count)
			next.axes = append(next.axes, own)
			kept = append(kept, at)
		}
	}
	return whole.selecting(next), kept
}

// DroppedAxes are those of which an integer index has kept one element.
func (a *Array) DroppedAxes(ctx context.Context) ([]Axis, error) {
	whole, s := a.unselected()
	axes, err := whole.Axes(ctx)
	var dropped []Axis
	for i, axis := range axes {
		if !slices.Contains(s.axes, i) {
			axis.Indexes = compose(axis.Indexes, s.ranges[i])
			dropped = append(dropped, axis)
		}
	}
	return dropped, err
}

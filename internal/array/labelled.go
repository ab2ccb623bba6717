package array

import (
	"context"
	"slices"

	"h5fuse/mapper"
)

// labelled is an array with other axes than its own.
type labelled struct {
	wrapper
	given []Axis
}

// WithAxes takes one for each of the array's. The bytes are the same.
func (a *Array) WithAxes(axes []Axis) *Array {
	return &Array{env: a.env, key: a.key.With("labelled"), shape: a.shape, types: a.types, kind: labelled{wrapper{a}, axes}}
}

func (l labelled) open(ctx context.Context, part mapper.Part) (*mapper.Dataset, error) {
	return l.of.kind.open(ctx, part)
}

func (l labelled) axes(context.Context) ([]Axis, error) { return slices.Clone(l.given), nil }
func (l labelled) over(inputs []*Array) *Array          { return inputs[0].WithAxes(l.given) }

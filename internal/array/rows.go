package array

import (
	"context"
	"slices"

	"h5fuse/internal/dtype"
	"h5fuse/mapper"
)

// rows is a flat array whose last axis has become part of its elements. The bytes are the same.
type rows struct {
	wrapper
	row *dtype.Type
}

// Rows takes a flat array whose last axis is short and not empty, and has one axis less.
func (a *Array) Rows() *Array {
	last, element := len(a.shape)-1, a.types.Served
	t := &dtype.Type{Class: dtype.Array, Size: int(a.shape[last]) * element.Size, Base: element, Dims: a.shape[last:]}
	return &Array{env: a.env, key: a.key.With("rows"), shape: a.shape[:last:last], types: Types{t, t}, kind: rows{wrapper{a}, t}}
}

func (r rows) open(ctx context.Context, part mapper.Part) (*mapper.Dataset, error) {
	ranges := slices.Concat(part.Ranges, wholeRanges(r.row.Dims))
	data, err := r.of.kind.open(ctx, mapper.Part{Ranges: ranges})
	if err != nil {
		return nil, err
	}
	return pickMember(data, r.row, part.Member), nil
}

func (r rows) axes(ctx context.Context) ([]Axis, error) {
	axes, err := r.of.Axes(ctx)
	if err != nil {
		return nil, err
	}
	return axes[:len(axes)-1], nil
}

func (r rows) fill(ctx context.Context) ([]byte, error) {
	element, err := r.of.Fill(ctx)
	return slices.Repeat(element, int(r.row.Dims[0])), err
}

func (r rows) over(inputs []*Array) *Array { return inputs[0].Rows() }

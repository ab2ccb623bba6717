package array

import (
	"context"
	"slices"

	"h5fuse/internal/dtype"
	"h5fuse/mapper"
)

// characters is an array of single characters, read as strings along its last axis. The bytes are the same.
type characters struct{ wrapper }

// HoldsCharacters is true of what netCDF's type char gives: strings of one byte, along a last axis.
func (a *Array) HoldsCharacters() bool {
	const longest = 1 << 20
	t, rank := a.types.Served, len(a.shape)
	return t.Class == dtype.String && t.Size == 1 && rank > 0 && a.shape[rank-1] > 0 && a.shape[rank-1] <= longest
}

// Strings takes an array that HoldsCharacters, and has one axis less.
func (a *Array) Strings() *Array {
	last := len(a.shape) - 1
	t := &dtype.Type{Class: dtype.String, Size: int(a.shape[last])}
	return &Array{env: a.env, key: a.key.With("strings"), shape: a.shape[:last:last], types: Types{t, t}, kind: characters{wrapper{a}}}
}

func (c characters) open(ctx context.Context, part mapper.Part) (*mapper.Dataset, error) {
	part.Ranges = slices.Concat(part.Ranges, wholeRanges(c.of.shape[len(part.Ranges):]))
	return c.of.kind.open(ctx, part)
}

func (c characters) axes(ctx context.Context) ([]Axis, error) {
	axes, err := c.of.Axes(ctx)
	if err != nil {
		return nil, err
	}
	return axes[:len(axes)-1], nil
}

func (c characters) fill(context.Context) ([]byte, error) { return nil, nil }
func (c characters) over(inputs []*Array) *Array          { return inputs[0].Strings() }

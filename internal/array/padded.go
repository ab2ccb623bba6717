package array

import (
	"context"
	"slices"

	"h5fuse/mapper"
)

// padded is a flat array that goes on with its fill value along the first axis.
type padded struct {
	wrapper
	length int64
}

// Pad lengthens the first axis of a flat array.
func (a *Array) Pad(length int64) *Array {
	if length <= a.Length() {
		return a
	}
	shape := slices.Clone(a.shape)
	shape[0] = length
	k := a.key.With("padded").WithNumbers(length)
	return &Array{env: a.env, key: k, shape: shape, types: a.types, kind: padded{wrapper{a}, length}}
}

func (p padded) open(ctx context.Context, part mapper.Part) (*mapper.Dataset, error) {
	fill, err := p.of.Fill(ctx)
	if err != nil {
		return nil, err
	}
	fill = partOfFill(fill, p.of.types.Served, part.Member)
	t := p.of.types.at(part.Member).Served
	rows, others := part.Ranges[0], part.Ranges[1:]

	var pieces []mapper.Piece
	storedRows := overlap(rows, 0, p.of.Length())
	if storedRows.Count*countOf(others) > 0 {
		pieces = append(pieces, p.of.piece(storedRows, part))
	}
	if count := (rows.Count - storedRows.Count) * countOf(others); count > 0 {
		padding := p.of.env.engine.Repeat(fill, count*int64(t.Size))
		open := func(context.Context) (*mapper.Dataset, error) { return padding, nil }
		pieces = append(pieces, mapper.Piece{Name: p.of.Path(), Count: count, Open: open})
	}
	if rows.Step < 0 {
		slices.Reverse(pieces)
	}
	return p.of.env.engine.Join(pieces, t), nil
}

func (p padded) axes(ctx context.Context) ([]Axis, error) {
	axes, err := p.of.Axes(ctx)
	if err != nil {
		return nil, err
	}
	axes[0].Indexes.Count = p.length
	return axes, nil
}

func (p padded) over(inputs []*Array) *Array { return inputs[0].Pad(p.length) }

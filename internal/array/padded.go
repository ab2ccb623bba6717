package array

import (
	"context"
	"slices"

	"h5fuse/internal/dtype"
	"h5fuse/mapper"
)

// padded is an array that goes on with its fill value along one axis.
type padded struct {
	wrapper
	axis   int
	length int64
}

// CanPad is true of flat arrays, and of strings, which go on empty.
func (a *Array) CanPad() bool { return a.IsFlat() || a.types.Served.Class == dtype.VarString }

// Pad lengthens an axis of an array that CanPad.
func (a *Array) Pad(axis int, length int64) *Array {
	if length <= a.shape[axis] {
		return a
	}
	shape := slices.Clone(a.shape)
	shape[axis] = length
	k := a.key.With("padded").WithNumbers(int64(axis), length)
	return &Array{env: a.env, key: k, shape: shape, types: a.types, kind: padded{wrapper{a}, axis, length}}
}

func (p padded) open(ctx context.Context, part mapper.Part) (*mapper.Dataset, error) {
	wanted := part.Ranges[p.axis]
	if countOf(part.Ranges) == 0 {
		return p.of.join(nil, part, p.axis), nil
	}
	var pieces []mapper.Piece
	own := overlap(wanted, 0, p.of.shape[p.axis])
	if own.Count > 0 {
		pieces = append(pieces, p.of.piece(part, p.axis, own))
	}
	if length := wanted.Count - own.Count; length > 0 {
		padding, err := p.padding(ctx, part.Member, countOf(part.Ranges)/wanted.Count*length)
		if err != nil {
			return nil, err
		}
		open := func(context.Context) (*mapper.Dataset, error) { return padding, nil }
		pieces = append(pieces, mapper.Piece{Name: p.of.Path, Length: length, Open: open})
	}
	return p.of.join(pieces, part, p.axis), nil
}

func (p padded) padding(ctx context.Context, member []string, count int64) (*mapper.Dataset, error) {
	engine := p.of.env.engine
	if !p.of.IsFlat() {
		return engine.RepeatText("", count), nil
	}
	fill, err := p.of.Fill(ctx)
	if err != nil {
		return nil, err
	}
	t := p.of.types.at(member).Served
	return engine.Repeat(partOfFill(fill, p.of.types.Served, member), count*int64(t.Size)), nil
}

func (p padded) axes(ctx context.Context) ([]Axis, error) {
	axes, err := p.of.Axes(ctx)
	if err != nil {
		return nil, err
	}
	axes[p.axis].Indexes.Count = p.length
	return axes, nil
}

func (p padded) over(inputs []*Array) *Array { return inputs[0].Pad(p.axis, p.length) }

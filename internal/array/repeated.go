package array

import (
	"context"
	"slices"

	"h5fuse/mapper"
)

// heldRowBytes of a row that is repeated are read once, and then served from memory.
const heldRowBytes = 64 << 10

// repeated is an array several times over, along a new first axis.
type repeated struct {
	wrapper
	times int64
}

// Repeat gives the array a new first axis, with all of itself at each index.
func (a *Array) Repeat(times int64) *Array {
	k := a.key.With("repeated").WithNumbers(times)
	return &Array{env: a.env, key: k, shape: slices.Concat([]int64{times}, a.shape), types: a.types, kind: repeated{wrapper{a}, times}}
}

func (r repeated) open(ctx context.Context, part mapper.Part) (*mapper.Dataset, error) {
	times := part.Ranges[0].Count
	if countOf(part.Ranges) == 0 {
		return r.of.join(nil, part, 0), nil
	}
	row := r.of.part(mapper.Part{Ranges: part.Ranges[1:], Member: part.Member})
	if times == 1 {
		return row.NewData(ctx)
	}
	if size := row.Count() * int64(row.types.Served.Size); row.IsFlat() && size <= heldRowBytes {
		data, err := row.ReadAll(ctx)
		if err != nil {
			return nil, err
		}
		return r.of.env.engine.Repeat(data, times*size), nil
	}
	piece := mapper.Piece{Name: r.of.Path, Length: 1, Open: row.sharedData}
	return r.of.join(slices.Repeat([]mapper.Piece{piece}, int(times)), part, 0), nil
}

func (r repeated) axes(ctx context.Context) ([]Axis, error) {
	axes, err := r.of.Axes(ctx)
	return slices.Concat(UnnamedAxes([]int64{r.times}), axes), err
}

func (r repeated) over(inputs []*Array) *Array { return inputs[0].Repeat(r.times) }

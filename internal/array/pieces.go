package array

import (
	"context"
	"slices"

	"h5fuse/mapper"
)

// part is some ranges of the array, or of one of its members.
func (a *Array) part(part mapper.Part) *Array {
	box := a.Box(part.Ranges...)
	if part.Member == nil {
		return box
	}
	return box.Member(part.Member)
}

// piece is a part of the array, with another range for one axis.
func (a *Array) piece(part mapper.Part, axis int, own mapper.Range) mapper.Piece {
	return mapper.Piece{Name: a.Path, Length: own.Count, Open: func(ctx context.Context) (*mapper.Dataset, error) {
		ranges := slices.Clone(part.Ranges)
		ranges[axis] = own
		return a.part(mapper.Part{Ranges: ranges, Member: part.Member}).sharedData(ctx)
	}}
}

// join takes pieces with the array's type, in the order of rising indexes, which together make up a part.
func (a *Array) join(pieces []mapper.Piece, part mapper.Part, axis int) *mapper.Dataset {
	if part.Ranges[axis].Step < 0 {
		slices.Reverse(pieces)
	}
	shape := make([]int64, len(part.Ranges))
	for i, r := range part.Ranges {
		shape[i] = r.Count
	}
	types := a.types.at(part.Member)
	if types.Served.Flat() {
		return a.env.engine.Join(pieces, shape, axis, types.Served)
	}
	return a.env.engine.Join(pieces, shape, axis, types.Converted)
}

// overlap returns the indexes of a range that lie from start to before end, counted from start.
func overlap(r mapper.Range, start, end int64) mapper.Range {
	// stepsTo counts the range's indexes that come before it crosses a boundary.
	stepsTo := func(boundary int64) int64 {
		distance, stride := boundary-r.Start, r.Step
		if stride < 0 {
			distance, stride = 1-distance, -stride
		}
		return min(r.Count, (max(0, distance)+stride-1)/stride)
	}
	entry, exit := stepsTo(start), stepsTo(end)
	if r.Step < 0 {
		entry, exit = exit, entry
	}
	return mapper.Range{Start: r.Start + entry*r.Step - start, Step: r.Step, Count: exit - entry}
}

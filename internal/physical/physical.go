// Package physical turns stored numbers into the values that they stand for, by what the conventions say
// of them. Each member of a join is unpacked by its own attributes.
package physical

import (
	"context"
	"fmt"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
	"h5fuse/internal/convention"
	"h5fuse/internal/keep"
	"h5fuse/internal/key"
)

// Unpacker is safe for concurrent use.
type Unpacker struct {
	conventions convention.Set
	// These are kept for joins, whose files would otherwise all be opened again at each lookup.
	meanings *keep.Map[key.Key, []*Meaning]
	unpacked *keep.Map[key.Key, *array.Array]
}

// NewUnpacker takes the budget for what it keeps of joins.
func NewUnpacker(conventions convention.Set, budget *keep.Budget) *Unpacker {
	return &Unpacker{
		conventions: conventions,
		meanings:    keep.NewMap[key.Key](budget, footprintOfMeanings),
		unpacked:    keep.NewMap[key.Key](budget, (*array.Array).Footprint),
	}
}

// Values are floats, with NaN for what is missing. Times count in the units of a join's first member.
func (u *Unpacker) Values(ctx context.Context, a *array.Array) (*array.Array, error) {
	if a.Shape() == nil {
		return nil, array.ErrNull
	}
	if a.IsMapped() {
		return a, nil
	}
	return a.OfUnselected(func(whole *array.Array) (*array.Array, error) {
		if whole.Members() == nil {
			return u.unpack(ctx, whole)
		}
		unpack := func(ctx context.Context) (*array.Array, error) { return u.unpack(ctx, whole) }
		return u.unpacked.Get(ctx, whole.Key().With(whole.Path()), unpack)
	})
}

// Served is the array itself, or its values if its stored numbers are withheld.
func (u *Unpacker) Served(ctx context.Context, a *array.Array) (*array.Array, error) {
	if a.Withheld() == nil {
		return a, nil
	}
	return u.Values(ctx, a)
}

func (u *Unpacker) unpack(ctx context.Context, whole *array.Array) (*array.Array, error) {
	parts := whole.Parts()
	meanings, err := u.meaningsOf(ctx, parts)
	if err != nil {
		return nil, err
	}
	packings := make([]*cf.Packing, len(parts))
	err = catalog.InParallel(whole.Origin(), len(parts), func(i int) (err error) {
		packings[i], err = packingOf(ctx, parts[i], meanings[i])
		return naming(parts, i, err)
	})
	if err != nil {
		return nil, err
	}
	if err := unify(packings, parts, meanings); err != nil {
		return nil, err
	}
	next := 0
	return whole.ReplaceParts(func(part *array.Array) *array.Array {
		mapped := part.Map(packings[next], meanings[next].consumed)
		next++
		return mapped
	}), nil
}

// naming says which of several parts an error is about.
func naming(parts []*array.Array, i int, err error) error {
	if err == nil || len(parts) == 1 {
		return err
	}
	return fmt.Errorf("%s: %w", parts[i].Path(), err)
}

func packingOf(ctx context.Context, part *array.Array, meaning *Meaning) (*cf.Packing, error) {
	var fill []byte
	if cf.HasPacking(part.ElementType()) && cf.DependsOnFill(meaning.attributes, part.ElementType()) {
		var err error
		fill, err = part.Fill(ctx)
		if err != nil {
			return nil, err
		}
	}
	return cf.PackingOf(meaning.attributes, part.ElementType(), fill)
}

// unify changes the packings so that all lead to one type, and to the first one's units.
func unify(packings []*cf.Packing, parts []*array.Array, meanings []*Meaning) error {
	for i, meaning := range meanings {
		if meaning.units() == meanings[0].units() {
			continue
		}
		factor, addend, ok := meaning.into(meanings[0])
		if !ok {
			return unitsDiffer(parts, meanings, i)
		}
		packings[i] = packings[i].Then(factor, addend)
	}
	isWide := func(p *cf.Packing) bool { return p.Type().Size == 8 }
	if slices.ContainsFunc(packings, isWide) {
		for i, packing := range packings {
			if !isWide(packing) {
				packings[i] = packing.Then(1, 0)
			}
		}
	}
	return nil
}

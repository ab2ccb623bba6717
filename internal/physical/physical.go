// Package physical turns stored numbers into the values that they stand for, by what the conventions say
// of them. Each member of a join is unpacked by its own attributes.
package physical

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
	"h5fuse/internal/convention"
	"h5fuse/internal/fault"
	"h5fuse/internal/keep"
	"h5fuse/internal/key"
)

// Unpacker is safe for concurrent use.
type Unpacker struct {
	conventions convention.Set
	// derived are kept for joins, each lookup of which would otherwise go through all members.
	derived *keep.Map[key.Key, *array.Array]
}

// NewUnpacker takes the budget for what it keeps of joins.
func NewUnpacker(conventions convention.Set, budget *keep.Budget) *Unpacker {
	return &Unpacker{conventions, keep.NewMap[key.Key](budget, (*array.Array).Footprint)}
}

// parts are those of a whole array, each with its meaning.
type parts struct {
	whole    *array.Array
	arrays   []*array.Array
	meanings []*Meaning
}

func (u *Unpacker) partsOf(ctx context.Context, whole *array.Array) (*parts, error) {
	p := &parts{whole: whole, arrays: whole.Parts()}
	p.meanings = make([]*Meaning, len(p.arrays))
	err := catalog.InParallel(whole.Origin(), len(p.arrays), func(i int) (err error) {
		p.meanings[i], err = u.Meaning(ctx, p.arrays[i])
		return p.naming(i, err)
	})
	return p, err
}

// naming says which of several parts an error is about.
func (p *parts) naming(i int, err error) error {
	if err == nil || len(p.arrays) == 1 {
		return err
	}
	return fmt.Errorf("%s: %w", p.arrays[i].Path(), err)
}

// replace builds the whole again from what derive makes of each part.
func (p *parts) replace(derive func(i int, part *array.Array) *array.Array) *array.Array {
	i := -1
	return p.whole.ReplaceParts(func(part *array.Array) *array.Array {
		i++
		return derive(i, part)
	})
}

// derive makes something of the whole array that a selects from, and selects from that. How must differ for
// each kind of result.
func (u *Unpacker) derive(ctx context.Context, a *array.Array, how string, derive func(*parts) (*array.Array, error)) (*array.Array, error) {
	return a.OfUnselected(func(whole *array.Array) (*array.Array, error) {
		build := func(ctx context.Context) (*array.Array, error) {
			p, err := u.partsOf(ctx, whole)
			if err != nil {
				return nil, err
			}
			return derive(p)
		}
		if whole.Members() == nil {
			return build(ctx)
		}
		return u.derived.Get(ctx, whole.Key().With(whole.Path()).With(how), build)
	})
}

// Values are floats, with NaN for what is missing. The times of a join count from the epoch of its first
// member, in a unit that is fine enough for all.
func (u *Unpacker) Values(ctx context.Context, a *array.Array) (*array.Array, error) {
	if a.Shape() == nil {
		return nil, array.ErrNull
	}
	if a.IsMapped() {
		return a, nil
	}
	return u.derive(ctx, a, "values", (*parts).unpack)
}

func (p *parts) unpack() (*array.Array, error) {
	packings := make([]*cf.Packing, len(p.arrays))
	for i, meaning := range p.meanings {
		if meaning.packingErr != nil {
			return nil, p.naming(i, meaning.packingErr)
		}
		packings[i] = meaning.packing
	}
	common, err := p.commonClock()
	if err != nil {
		return nil, err
	}
	for i := range common.conversions {
		packings[i] = packings[i].Then(float64(common.conversions[i].factor), float64(common.conversions[i].addend))
	}
	isWide := func(packing *cf.Packing) bool { return packing.Type().Size == 8 }
	anyIsWide := slices.ContainsFunc(packings, isWide)
	return p.replace(func(i int, part *array.Array) *array.Array {
		packing := packings[i]
		if anyIsWide && !isWide(packing) {
			packing = packing.Then(1, 0)
		}
		return part.Map(packing, array.Restatement{Consumed: p.meanings[i].consumed, Added: common.attributes})
	}), nil
}

// Compare takes a join of numbers, and withholds the stored ones if the members differ in their type, or mean
// different things by them. It fails if their physical values cannot be joined either.
func (u *Unpacker) Compare(ctx context.Context, join *array.Array) (*array.Array, error) {
	if !HasNumbers(join.ElementType()) {
		return join, nil
	}
	p, err := u.partsOf(ctx, join)
	if err != nil {
		return nil, err
	}
	if _, err := p.commonClock(); err != nil {
		return nil, err
	}
	hasValues := cf.HasPacking(join.ElementType())
	for i, part := range p.arrays {
		difference := p.meanings[i].Difference(p.meanings[0])
		if hasValues && part.ElementType().Code() != join.ElementType().Code() {
			difference = fmt.Sprintf("the type %s, and not %s", part.ElementType().NumPy(), join.ElementType().NumPy())
		}
		if difference == "" {
			continue
		}
		reason := fmt.Sprintf("%s has %s as %s has, so their stored numbers cannot be joined", part.Path(), difference, p.arrays[0].Path())
		if !hasValues {
			return nil, errors.New(reason)
		}
		return join.Withhold(fault.Absent("%s; add .cf for their values", reason)), nil
	}
	return join, nil
}

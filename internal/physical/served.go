package physical

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/cf"
	"h5fuse/internal/dtype"
)

var int64Type = &dtype.Type{Class: dtype.Integer, Size: 8, Signed: true}

// Served is the array itself, unless its stored numbers are withheld. Integers that differ only in their
// size, and whole times that differ in their units, are then int64, which holds them exactly. All else is Values.
func (u *Unpacker) Served(ctx context.Context, a *array.Array) (*array.Array, error) {
	if a.Withheld() == nil {
		return a, nil
	}
	return u.derive(ctx, a, "served", func(p *parts) (*array.Array, error) {
		switch {
		case !p.arePlainIntegers():
			return p.unpack()
		case p.meanings[0].clock != nil:
			return p.recountTimes()
		case slices.ContainsFunc(p.meanings, func(m *Meaning) bool { return m.Difference(p.meanings[0]) != "" }):
			return p.unpack()
		}
		return p.replace(func(_ int, part *array.Array) *array.Array { return part.Convert(widening{part.ElementType()}) }), nil
	})
}

// exact is Values, but for plain integers of 64 bits, which a float64 would round. Those stay integers if they
// are times, or if no attribute masks any.
func (u *Unpacker) exact(ctx context.Context, a *array.Array) (*array.Array, error) {
	if a.IsMapped() {
		return a, nil
	}
	isLong := func(part *array.Array) bool { return part.ElementType().Size == 8 }
	return u.derive(ctx, a, "exact", func(p *parts) (*array.Array, error) {
		switch {
		case !p.arePlainIntegers() || !slices.ContainsFunc(p.arrays, isLong):
			return p.unpack()
		case p.meanings[0].clock != nil:
			return p.recountTimes()
		case slices.ContainsFunc(p.meanings, (*Meaning).IsPacked):
			return p.unpack()
		}
		return u.Served(ctx, p.whole)
	})
}

func (p *parts) arePlainIntegers() bool {
	for i, part := range p.arrays {
		if t := part.ElementType(); t.Class != dtype.Integer || !p.meanings[i].IsPlain(t) {
			return false
		}
	}
	return true
}

func (p *parts) recountTimes() (*array.Array, error) {
	common, err := p.commonClock()
	if err != nil {
		return nil, err
	}
	return p.replace(func(i int, part *array.Array) *array.Array {
		r := recounting{p.meanings[i].packing, part.ElementType().Size, conversion{1, 0}}
		if common.conversions != nil {
			r.conversion = common.conversions[i]
		}
		return part.Map(r, array.Restatement{Consumed: p.meanings[i].consumed, Added: common.attributes})
	}), nil
}

// widening turns little-endian integers into int64.
type widening struct{ from *dtype.Type }

func (w widening) String() string    { return "widening " + w.from.Code() }
func (w widening) Type() *dtype.Type { return int64Type }

func (w widening) Apply(buffer []byte, count int64) error {
	size := int64(w.from.Size)
	for i := count - 1; i >= 0; i-- { // backwards, so that no result overwrites a number that is still to be read
		value := integerBits(buffer[i*size:], w.from)
		if !w.from.Signed && value > math.MaxInt64 {
			return fmt.Errorf("%d does not fit the int64 in which the members are joined", value)
		}
		binary.LittleEndian.PutUint64(buffer[8*i:], value)
	}
	return nil
}

// recounting turns whole times into int64 of another clock.
type recounting struct {
	packing *cf.Packing
	size    int
	conversion
}

func (r recounting) String() string    { return fmt.Sprint("recounting ", r.packing, r.conversion) }
func (r recounting) Type() *dtype.Type { return int64Type }

func (r recounting) Apply(buffer []byte, count int64) error {
	for i := count - 1; i >= 0; i-- {
		result := int64(cf.NotATime)
		stored, isPresent := r.packing.Integer(buffer[i*int64(r.size):])
		if isPresent && stored != cf.NotATime {
			var fits bool
			result, fits = r.of(stored)
			if !fits {
				return fmt.Errorf("the time %d does not fit an int64 in the unit that the members share", stored)
			}
		}
		binary.LittleEndian.PutUint64(buffer[8*i:], uint64(result))
	}
	return nil
}

// of reports whether the result fits an int64.
func (c conversion) of(number int64) (int64, bool) {
	high, low := bits.Mul64(uint64(max(number, -number)), uint64(c.factor))
	if high != 0 || low > math.MaxInt64 {
		return 0, false
	}
	product := number * c.factor
	sum := product + c.addend
	return sum, sum > product == (c.addend > 0) && sum != cf.NotATime
}

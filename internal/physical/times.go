package physical

import (
	"context"
	"errors"
	"fmt"
	"math"

	"h5fuse/internal/array"
	"h5fuse/internal/calendar"
	"h5fuse/internal/cf"
	"h5fuse/internal/dtype"
)

var momentType = &dtype.Type{Class: dtype.Opaque, Size: calendar.MomentBytes}

// ErrNoDate is met when Times are read. Such a number is mostly a fill value that its writer did not declare.
var ErrNoDate = errors.New("is no date, since it lies more than 292,000 years away")

// Times is an array whose elements are each a calendar.Moment.
type Times struct {
	*array.Array
	Calendar calendar.Calendar
}

// Times returns nil unless an array holds times, as stored numbers or as Values. Each member of a join is read by
// its own clock and at its own precision, so nothing is lost on the way through a float or a common unit.
func (u *Unpacker) Times(ctx context.Context, a *array.Array) (*Times, error) {
	if !cf.HasPacking(a.ElementType()) {
		return nil, nil
	}
	meaning, err := u.Meaning(ctx, a)
	if err != nil || meaning.clock == nil {
		return nil, err
	}
	moments, err := u.derive(ctx, a, "times", (*parts).moments)
	if err != nil {
		return nil, err
	}
	return &Times{moments, meaning.clock.Calendar()}, nil
}

func (p *parts) moments() (*array.Array, error) {
	for i, meaning := range p.meanings {
		if meaning.packingErr != nil {
			return nil, p.naming(i, meaning.packingErr)
		}
	}
	return p.replace(func(i int, part *array.Array) *array.Array {
		stored := part.Unmapped()
		return stored.Map(timing{p.meanings[i], stored.ElementType()}, array.Restatement{})
	}), nil
}

// timing turns stored numbers into moments.
type timing struct {
	*Meaning
	stored *dtype.Type
}

func (t timing) String() string    { return fmt.Sprint("timing ", t.packing, t.units) }
func (t timing) Type() *dtype.Type { return momentType }

// Apply goes backwards, so that no result overwrites a number that is still to be read.
func (t timing) Apply(buffer []byte, count int64) error {
	if t.stored.Class == dtype.Integer && t.packing.IsIdentity() {
		return t.applyToIntegers(buffer, count)
	}
	if err := t.packing.Apply(buffer, count); err != nil {
		return err
	}
	size := int64(t.packing.Type().Size)
	bits := 8 * int(size)
	if t.packing.IsIdentity() && t.stored.Size <= 4 {
		bits = 32 // factors of float64 that change nothing add no precision
	}
	for i := count - 1; i >= 0; i-- {
		value, _ := dtype.FloatOf(buffer[i*size:][:size])
		moment, isNear := calendar.Missing, true
		if !math.IsNaN(value) && !math.IsInf(value, 0) && value != cf.NotATime {
			moment, isNear = t.clock.MomentOfFloat(value, bits)
		}
		if !isNear {
			return t.tooFar(value)
		}
		moment.Put(buffer[i*calendar.MomentBytes:])
	}
	return nil
}

func (t timing) applyToIntegers(buffer []byte, count int64) error {
	for i := count - 1; i >= 0; i-- {
		value, isPresent := t.packing.Integer(buffer[i*int64(t.stored.Size):])
		moment, isNear := calendar.Missing, true
		if isPresent && value != cf.NotATime {
			moment, isNear = t.clock.MomentOfInteger(value)
		}
		if !isNear {
			return t.tooFar(value)
		}
		moment.Put(buffer[i*calendar.MomentBytes:])
	}
	return nil
}

func (t timing) tooFar(value any) error {
	return fmt.Errorf("%v in %q %w", value, t.units, ErrNoDate)
}

// Each goes through the moments in order, until use fails.
func (t *Times) Each(ctx context.Context, use func(calendar.Moment) error) error {
	return EachElement(ctx, t.Array, func(element []byte) error { return use(calendar.MomentIn(element)) })
}

// Format spells one of the moments for a message.
func (t *Times) Format(m calendar.Moment) string {
	if m == calendar.Missing {
		return "a missing time"
	}
	return t.Calendar.Format(m)
}

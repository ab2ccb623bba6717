package physical

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"h5fuse/internal/array"
	"h5fuse/internal/calendar"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/keep"
	"h5fuse/internal/key"
)

const (
	// stepTolerance, as a share of the smallest step, allows for coordinates that were rounded differently.
	stepTolerance = 0.01
	// shownBytes of a text are quoted in a message.
	shownBytes = 40
)

// IsNumeric is true of the types that have physical values.
func IsNumeric(t *dtype.Type) bool { return cf.HasPacking(t) && !t.BigEndian }

// HasNumbers is true of the types to which units and packing may apply, in whole or in part.
func HasNumbers(t *dtype.Type) bool { return !isText(t) }

// Comparer finds where other arrays differ from one. It is safe for concurrent use.
type Comparer struct {
	unpacker      *Unpacker
	array         *array.Array
	isCoordinates bool
	digest        keep.Once[storedDigest]
	smallestStep  keep.Once[float64]
}

type storedDigest struct {
	key    key.Key
	exists bool
}

// NewComparer wants the same values. Times may count differently.
func (u *Unpacker) NewComparer(a *array.Array) *Comparer { return &Comparer{unpacker: u, array: a} }

// NewCoordinateComparer wants the same units too, but lets floats differ by a hundredth of the smallest step.
func (u *Unpacker) NewCoordinateComparer(a *array.Array) *Comparer {
	return &Comparer{unpacker: u, array: a, isCoordinates: true}
}

// Difference describes the first, or is empty if there is none. It decodes nothing if both are stored alike.
func (c *Comparer) Difference(ctx context.Context, other *array.Array) (string, error) {
	if other.Key() == c.array.Key() {
		return "", nil
	}
	if !slices.Equal(other.Shape(), c.array.Shape()) {
		return fmt.Sprintf("the shape is %s, and not %s", dtype.Tuple(other.Shape()), dtype.Tuple(c.array.Shape())), nil
	}
	t, wanted := other.ElementType(), c.array.ElementType()
	if IsNumeric(t) && IsNumeric(wanted) {
		return c.numbersDifference(ctx, other)
	}
	if !isText(t) || !isText(wanted) {
		if t.Class != wanted.Class || t.NumPy() != wanted.NumPy() {
			return fmt.Sprintf("the type is %s, and not %s", t.NumPy(), wanted.NumPy()), nil
		}
	}
	if isSame, err := c.isStoredAlike(ctx, other); isSame || err != nil {
		return "", err
	}
	return firstDifference(ctx, other, c.array, func(element, wanted []byte) string {
		if bytes.Equal(element, wanted) {
			return ""
		}
		if !isText(t) {
			return "another value"
		}
		return fmt.Sprintf("%s, and not %s", quote(element), quote(wanted))
	})
}

func isText(t *dtype.Type) bool { return t.Class == dtype.String || t.Class == dtype.VarString }

func quote(text []byte) string {
	if len(text) > shownBytes {
		return strconv.Quote(string(text[:shownBytes]) + "…")
	}
	return strconv.Quote(string(text))
}

func (c *Comparer) numbersDifference(ctx context.Context, other *array.Array) (string, error) {
	wanted, err := c.unpacker.Meaning(ctx, c.array)
	if err != nil {
		return "", err
	}
	meaning, err := c.unpacker.Meaning(ctx, other)
	if err != nil {
		return "", err
	}
	if !meaning.IsConvertible(wanted) || c.isCoordinates && meaning.units != wanted.units {
		return fmt.Sprintf("the units are %q, and not %q", meaning.units, wanted.units), nil
	}
	if meaning.units != wanted.units {
		return c.timesDifference(ctx, other)
	}
	t := other.ElementType()
	if meaning.Difference(wanted) != "" || t.Code() != c.array.ElementType().Code() {
		return c.valuesDifference(ctx, other, meaning, wanted)
	}
	if isSame, err := c.isStoredAlike(ctx, other); isSame || err != nil {
		return "", err
	}
	isPlainInteger := t.Class == dtype.Integer && wanted.packing != nil && wanted.packing.IsIdentity()
	if !isPlainInteger {
		return c.valuesDifference(ctx, other, meaning, wanted)
	}
	return firstDifference(ctx, other, c.array, func(element, wanted []byte) string { // a float64 cannot tell all of them apart
		if bytes.Equal(element, wanted) {
			return ""
		}
		return fmt.Sprintf("%s, and not %s", integerText(element, t), integerText(wanted, t))
	})
}

func integerText(element []byte, t *dtype.Type) string {
	bits := integerBits(element, t)
	if t.Signed {
		return strconv.FormatInt(int64(bits), 10)
	}
	return strconv.FormatUint(bits, 10)
}

func (c *Comparer) valuesDifference(ctx context.Context, other *array.Array, meaning, wantedMeaning *Meaning) (string, error) {
	values, err := c.unpacker.Values(ctx, other)
	if err != nil {
		return "", err
	}
	wantedValues, err := c.unpacker.Values(ctx, c.array)
	if err != nil {
		return "", err
	}
	isSame := func(value, wanted float64) bool { return value == wanted }
	if c.isCoordinates && (isInexact(other, meaning) || isInexact(c.array, wantedMeaning)) {
		step, err := c.smallestStep.Get(ctx, func(ctx context.Context) (float64, error) { return smallestStep(ctx, wantedValues) })
		if err != nil {
			return "", err
		}
		isNarrowed := values.ElementType().Size != wantedValues.ElementType().Size
		isSame = func(value, wanted float64) bool {
			return value == wanted || math.Abs(value-wanted) <= stepTolerance*step || step == 0 && isNarrowed && float32(value) == float32(wanted)
		}
	}
	return firstDifference(ctx, values, wantedValues, func(element, wantedElement []byte) string {
		value, _ := dtype.FloatOf(element)
		wanted, _ := dtype.FloatOf(wantedElement)
		if math.IsNaN(value) && math.IsNaN(wanted) || isSame(value, wanted) {
			return ""
		}
		return fmt.Sprintf("%s, and not %s", strconv.FormatFloat(value, 'g', -1, 8*len(element)), strconv.FormatFloat(wanted, 'g', -1, 8*len(wantedElement)))
	})
}

func (c *Comparer) timesDifference(ctx context.Context, other *array.Array) (string, error) {
	times, err := c.unpacker.Times(ctx, other)
	if err != nil {
		return "", err
	}
	wanted, err := c.unpacker.Times(ctx, c.array)
	if err != nil {
		return "", err
	}
	return firstDifference(ctx, times.Array, wanted.Array, func(element, wantedElement []byte) string {
		if bytes.Equal(element, wantedElement) {
			return ""
		}
		return fmt.Sprintf("%s, and not %s", times.Format(calendar.MomentIn(element)), wanted.Format(calendar.MomentIn(wantedElement)))
	})
}

func isInexact(a *array.Array, meaning *Meaning) bool {
	return a.ElementType().Class == dtype.Float || !meaning.packing.IsIdentity()
}

// smallestStep is 0 unless there are several coordinates, which rise or fall throughout.
func smallestStep(ctx context.Context, values *array.Array) (float64, error) {
	least, greatest := math.Inf(1), math.Inf(-1)
	var previous *float64
	err := EachNumber(ctx, values, func(value float64) error {
		if previous != nil {
			least = min(least, value-*previous)
			greatest = max(greatest, value-*previous)
		}
		previous = &value
		return nil
	})
	switch {
	case values.Count() < 2:
		return 0, err
	case least > 0:
		return least, err
	case greatest < 0:
		return -greatest, err
	}
	return 0, err
}

// isStoredAlike takes an array with the same shape and meaning.
func (c *Comparer) isStoredAlike(ctx context.Context, other *array.Array) (bool, error) {
	d, wantedDataset := catalog.AsDataset(other), catalog.AsDataset(c.array)
	if d == nil || wantedDataset == nil || !d.Object().Types.Stored.Identical(wantedDataset.Object().Types.Stored) {
		return false, nil
	}
	wanted, err := c.digest.Get(ctx, func(ctx context.Context) (storedDigest, error) { return digestOf(ctx, wantedDataset) })
	if err != nil || !wanted.exists {
		return false, err
	}
	found, err := digestOf(ctx, d)
	return found == wanted, err
}

// digestOf leaves damage for the decoding to report, which knows what a writer may still be storing.
func digestOf(ctx context.Context, d *catalog.Dataset) (storedDigest, error) {
	digest, exists, err := d.StoredDigest(ctx)
	if fault.IsTransient(err) {
		return storedDigest{}, err
	}
	return storedDigest{digest, exists && err == nil}, nil
}

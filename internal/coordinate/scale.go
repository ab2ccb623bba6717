package coordinate

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"regexp"
	"strconv"

	"h5fuse/internal/array"
	"h5fuse/internal/calendar"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/physical"
)

// value holds any float, any int64 and any moment exactly, in two parts. Its major part is NaN if it is missing.
type value struct {
	major float64
	minor int64
}

var missing = value{major: math.NaN()}

func (v value) isMissing() bool { return math.IsNaN(v.major) }

func (v value) compare(other value) int {
	switch {
	case v.major < other.major:
		return -1
	case v.major > other.major:
		return 1
	}
	return cmp.Compare(v.minor, other.minor)
}

// interval includes both its ends.
type interval struct{ low, high value }

// scale is a way to read coordinates as values, and to write those as people do.
type scale interface {
	// elements are what decode takes.
	elements() *array.Array
	decode(element []byte) value
	format(value) string
}

// floats are physical values.
type floats struct{ *array.Array }

func (f floats) elements() *array.Array { return f.Array }
func (f floats) bits() int              { return 8 * f.ElementType().Size }
func (f floats) format(v value) string  { return formatFloat(v.major, f.bits()) }

func (floats) decode(element []byte) value {
	number, _ := dtype.FloatOf(element)
	return value{major: number}
}

// integers are stored numbers of 64 bits that stand for themselves. A float64 cannot tell all of them apart.
type integers struct {
	*array.Array
	meaning *physical.Meaning
}

func (n integers) elements() *array.Array { return n.Array }
func (integers) format(v value) string    { return strconv.FormatInt(int64(v.major)+v.minor, 10) }

func (n integers) decode(element []byte) value {
	if !n.meaning.IsPresent(element) {
		return missing
	}
	return valueOfInteger(int64(binary.LittleEndian.Uint64(element)))
}

func valueOfInteger(n int64) value {
	const exactLimit, lostBits = 1 << 53, 1<<11 - 1
	if n > -exactLimit && n < exactLimit {
		return value{major: float64(n)}
	}
	return value{float64(n &^ lostBits), n & lostBits}
}

// moments are times.
type moments struct{ *physical.Times }

func (m moments) elements() *array.Array { return m.Array }

func (m moments) format(v value) string {
	return m.Calendar.Format(calendar.Moment{Seconds: int64(v.major), Nanoseconds: v.minor})
}

func (moments) decode(element []byte) value {
	m := calendar.MomentIn(element)
	if m == calendar.Missing {
		return missing
	}
	return valueOfMoment(m)
}

func valueOfMoment(m calendar.Moment) value { return value{float64(m.Seconds), m.Nanoseconds} }

// numbersOf returns floats or integers.
func (s *Selector) numbersOf(ctx context.Context, stored *array.Array) (scale, error) {
	if t := stored.ElementType(); t.Class == dtype.Integer && t.Size == 8 && stored.Withheld() == nil {
		meaning, err := s.unpacker.Meaning(ctx, stored)
		if err != nil {
			return nil, err
		}
		if meaning.IsPlain(t) {
			return integers{stored, meaning}, nil
		}
	}
	values, err := s.unpacker.Values(ctx, stored)
	return floats{values}, err
}

// numberText leaves out what strconv takes and nobody means, such as a word that spells "nan".
var numberText = regexp.MustCompile(`(?i)^[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf)$`)

// parseNumber rounds as the coordinates have been rounded, so that a number which was printed finds its own place.
func parseNumber(text string, numbers scale) (value, error) {
	if !numberText.MatchString(text) {
		return value{}, fault.Absent("%q is no number, and the coordinates are neither times nor labels", text)
	}
	if f, areFloats := numbers.(floats); areFloats {
		number, _ := strconv.ParseFloat(text, f.bits()) // one that is too large becomes infinite
		return value{major: number}, nil
	}
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return valueOfInteger(whole), nil
	}
	number, _ := strconv.ParseFloat(text, 64) // likewise
	return value{major: number}, nil
}

func formatFloat(number float64, bits int) string {
	if size := math.Abs(number); size >= 1e-4 && size < 1e16 {
		return strconv.FormatFloat(number, 'f', -1, bits)
	}
	return strconv.FormatFloat(number, 'g', -1, bits)
}

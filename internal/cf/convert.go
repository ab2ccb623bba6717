package cf

import (
	"cmp"
	"math"
	"math/big"
	"time"
)

// namedUnits are those that a converted clock may count in, from the coarsest.
var namedUnits = []struct {
	name string
	unit time.Duration
}{
	{"days", day}, {"hours", time.Hour}, {"minutes", time.Minute}, {"seconds", time.Second},
	{"milliseconds", time.Millisecond}, {"microseconds", time.Microsecond}, {"nanoseconds", time.Nanosecond},
}

// SharesCalendar reports whether the times of two clocks can be compared.
func (c Clock) SharesCalendar(other Clock) bool {
	return c.calendar == other.calendar || c.IsStandard() && other.IsStandard()
}

// Refined keeps the epoch, and counts in the coarsest unit in which each whole number of either clock is whole.
func (c Clock) Refined(other Clock) Clock {
	offset := other.epoch.within - c.epoch.within
	if other.unit%c.unit == 0 && offset%c.unit == 0 && (c.unit <= day || other.epoch.days == c.epoch.days) {
		return c
	}
	for _, named := range namedUnits {
		if c.unit%named.unit == 0 && other.unit%named.unit == 0 && offset%named.unit == 0 {
			c.unit = named.unit
			break
		}
	}
	return c
}

// HasUnitOf reports whether two clocks count in the same unit.
func (c Clock) HasUnitOf(other Clock) bool { return c.unit == other.unit }

// Units is the attribute for a clock that Refined has given another unit.
func (c Clock) Units() string {
	for _, named := range namedUnits {
		if named.unit == c.unit {
			return named.name + " since " + c.since
		}
	}
	return ""
}

// IsFinerThanFloats is true of a unit of which a float64 cannot count a few centuries exactly.
func (c Clock) IsFinerThanFloats() bool { return c.unit < time.Millisecond }

// Into gives what turns the clock's numbers into those of another, which has been Refined by it. It
// returns false if the epochs lie too far apart for an int64.
func (c Clock) Into(other Clock) (factor, addend int64, ok bool) {
	offset := big.NewInt(c.epoch.days - other.epoch.days)
	offset.Mul(offset, big.NewInt(int64(day)))
	offset.Add(offset, big.NewInt(int64(c.epoch.within-other.epoch.within)))
	offset.Quo(offset, big.NewInt(int64(other.unit)))
	return int64(c.unit / other.unit), offset.Int64(), offset.IsInt64()
}

// Moment is a time that can be compared with others of its calendar.
type Moment struct{ days, nanoseconds float64 }

// Moment is that of a finite number.
func (c Clock) Moment(value float64) Moment {
	perDay := float64(day) / float64(c.unit)
	days := math.Floor(value / perDay)
	nanoseconds := math.Round((value-days*perDay)*float64(c.unit)) + float64(c.epoch.within)
	carried := math.Floor(nanoseconds / float64(day))
	return Moment{days + carried + float64(c.epoch.days), nanoseconds - carried*float64(day)}
}

// Compare is negative if m is the earlier.
func (m Moment) Compare(other Moment) int {
	return cmp.Or(cmp.Compare(m.days, other.days), cmp.Compare(m.nanoseconds, other.nanoseconds))
}

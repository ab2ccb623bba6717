package cf

import (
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
	return c.calendar == other.calendar || c.calendar.IsGregorian() && other.calendar.IsGregorian()
}

// Refined keeps the epoch, and counts in the coarsest unit in which each whole number of either clock is whole.
func (c Clock) Refined(other Clock) Clock {
	offset := other.epoch.Add(-c.epoch.Seconds, -c.epoch.Nanoseconds)
	countsOther := func(unit time.Duration) bool {
		wholeSeconds := max(1, int64(unit/time.Second))
		return other.unit%unit == 0 && offset.Seconds%wholeSeconds == 0 && offset.Nanoseconds%int64(unit) == 0
	}
	if countsOther(c.unit) {
		return c
	}
	for _, named := range namedUnits {
		if c.unit%named.unit == 0 && countsOther(named.unit) {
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

// Into gives what turns the clock's numbers into those of another, which has been Refined by it. It
// returns false if the epochs lie too far apart for an int64.
func (c Clock) Into(other Clock) (factor, addend int64, ok bool) {
	offset := big.NewInt(c.epoch.Seconds - other.epoch.Seconds)
	offset.Mul(offset, big.NewInt(int64(time.Second)))
	offset.Add(offset, big.NewInt(c.epoch.Nanoseconds-other.epoch.Nanoseconds))
	offset.Quo(offset, big.NewInt(int64(other.unit)))
	return int64(c.unit / other.unit), offset.Int64(), offset.IsInt64()
}

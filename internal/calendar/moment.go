package calendar

import (
	"cmp"
	"encoding/binary"
	"math"
)

const (
	secondsPerDay        = 86400
	nanosecondsPerSecond = 1_000_000_000
)

// Moment is a time in some calendar. It counts from the start of 1970-01-01: the Gregorian day of that name in
// the calendars of the real world, and otherwise the calendar's own.
type Moment struct {
	Seconds int64
	// Nanoseconds are from 0 to just under a second.
	Nanoseconds int64
}

// MomentBytes is what Put writes.
const MomentBytes = 16

// Missing stands where there is no time.
var Missing = Moment{Seconds: math.MinInt64}

// Add takes any number of nanoseconds, of either sign.
func (m Moment) Add(seconds, nanoseconds int64) Moment {
	nanoseconds += m.Nanoseconds
	carried := floorDiv(nanoseconds, nanosecondsPerSecond)
	return Moment{m.Seconds + seconds + carried, nanoseconds - carried*nanosecondsPerSecond}
}

// StartOfDay is the midnight that is no later than m.
func (m Moment) StartOfDay() Moment {
	return Moment{Seconds: floorDiv(m.Seconds, secondsPerDay) * secondsPerDay}
}

// Compare is negative if m is the earlier.
func (m Moment) Compare(other Moment) int {
	return cmp.Or(cmp.Compare(m.Seconds, other.Seconds), cmp.Compare(m.Nanoseconds, other.Nanoseconds))
}

// Put writes the moment as an element of an array.
func (m Moment) Put(element []byte) {
	binary.LittleEndian.PutUint64(element, uint64(m.Seconds))
	binary.LittleEndian.PutUint64(element[8:], uint64(m.Nanoseconds))
}

// MomentIn reads what Put has written.
func MomentIn(element []byte) Moment {
	return Moment{int64(binary.LittleEndian.Uint64(element)), int64(binary.LittleEndian.Uint64(element[8:]))}
}

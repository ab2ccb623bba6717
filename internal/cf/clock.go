package cf

import (
	"cmp"
	"math"
	"strings"
	"time"

	"h5fuse/internal/calendar"
)

const (
	day = 24 * time.Hour
	// maxSeconds from the epoch is the range of cftime, and of a timestamp in microseconds: some 292,000 years.
	maxSeconds = math.MaxInt64 / 1_000_000
)

// NotATime is what NumPy and xarray store for a missing time.
const NotATime = math.MinInt64

// Clock says what the numbers of a time variable count.
type Clock struct {
	unit     time.Duration
	epoch    calendar.Moment
	calendar calendar.Calendar
	// since is the epoch as it was written.
	since string
}

// units are in the singular.
var units = map[string]time.Duration{
	"day": day, "d": day,
	"hour": time.Hour, "hr": time.Hour, "h": time.Hour,
	"minute": time.Minute, "min": time.Minute,
	"second": time.Second, "sec": time.Second, "s": time.Second,
	"millisecond": time.Millisecond, "millisec": time.Millisecond, "msec": time.Millisecond, "ms": time.Millisecond,
	"microsecond": time.Microsecond, "microsec": time.Microsecond, "usec": time.Microsecond, "us": time.Microsecond,
	"nanosecond": time.Nanosecond, "nanosec": time.Nanosecond, "nsec": time.Nanosecond, "ns": time.Nanosecond,
}

// unitOf is 0 for a name that is none. Months and years count only in a calendar where all are equally long.
func unitOf(name string, c calendar.Calendar) time.Duration {
	singular := strings.TrimSuffix(name, "s")
	switch {
	case singular == "month" && c == calendar.Days360:
		return 30 * day
	case singular == "common_year" && c == calendar.NoLeap:
		return 365 * day
	}
	return cmp.Or(units[name], units[singular])
}

// ClockOf reports whether units and a calendar are those of a time.
func ClockOf(unitsText, calendarText string) (Clock, bool) {
	words := strings.Fields(unitsText)
	named, isKnown := calendar.Named(calendarText)
	if !isKnown || len(words) < 3 || !strings.EqualFold(words[1], "since") {
		return Clock{}, false
	}
	c := Clock{unit: unitOf(strings.ToLower(words[0]), named), calendar: named, since: strings.Join(words[2:], " ")}
	c.epoch, isKnown = named.ParseEpoch(c.since)
	return c, isKnown && c.unit != 0
}

// IsDuration is true of the units that xarray gives a timedelta.
func IsDuration(unitsText string) bool {
	return strings.HasSuffix(unitsText, "s") && len(unitsText) >= len("days") && unitOf(unitsText, calendar.Standard) != 0
}

// Calendar is the one that the dates are in.
func (c Clock) Calendar() calendar.Calendar { return c.calendar }

// MomentOfInteger is exact. It returns false for a number that lies too far from the epoch.
func (c Clock) MomentOfInteger(count int64) (calendar.Moment, bool) {
	if c.unit < time.Second {
		perSecond := int64(time.Second / c.unit)
		seconds := count / perSecond
		return c.epoch.Add(seconds, count%perSecond*int64(c.unit)), max(seconds, -seconds) <= maxSeconds
	}
	unitSeconds := int64(c.unit / time.Second)
	return c.epoch.Add(count*unitSeconds, 0), math.Abs(float64(count))*float64(unitSeconds) <= maxSeconds
}

// Package calendar reads and writes dates in the calendars of CF, as cftime counts them.
package calendar

import "strings"

// Calendar says which days have which names.
type Calendar uint8

// The calendars. Standard and Julian have no year 0.
const (
	// Standard is Julian until 4 October 1582, and Gregorian from the next day on, which is 15 October.
	Standard Calendar = iota
	Proleptic
	Julian
	NoLeap
	AllLeap
	Days360
)

var byName = map[string]Calendar{
	"": Standard, "standard": Standard, "gregorian": Standard, "proleptic_gregorian": Proleptic, "julian": Julian,
	"noleap": NoLeap, "365_day": NoLeap, "all_leap": AllLeap, "366_day": AllLeap, "360_day": Days360,
}

// Named takes the value of a calendar attribute, which may be empty.
func Named(name string) (Calendar, bool) {
	c, ok := byName[strings.ToLower(strings.TrimSpace(name))]
	return c, ok
}

// String is CF's name.
func (c Calendar) String() string {
	return [...]string{"standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"}[c]
}

// These count days from 1970-01-01.
const (
	firstGregorianDay = -141427
	gregorianYearZero = -719528
	julianYearZero    = -719530
)

// date has an astronomical year, in which 0 is 1 BC.
type date struct{ year, month, day int64 }

// IsGregorian is true of the calendars whose present dates are those of ISO 8601.
func (c Calendar) IsGregorian() bool { return c == Standard || c == Proleptic }

// IsISOFrom reports whether all dates from a moment on are those of ISO 8601.
func (c Calendar) IsISOFrom(m Moment) bool {
	return c == Proleptic || c == Standard && m.Seconds >= firstGregorianDay*secondsPerDay
}

func (c Calendar) hasYearZero() bool { return c != Standard && c != Julian }

// startOfYear is not for Standard, which is two calendars.
func (c Calendar) startOfYear(year int64) int64 {
	switch c {
	case Days360:
		return (year - 1970) * 360
	case NoLeap:
		return (year - 1970) * 365
	case AllLeap:
		return (year - 1970) * 366
	case Julian:
		return julianYearZero + 365*year + floorDiv(year+3, 4)
	default:
		return gregorianYearZero + 365*year + floorDiv(year+3, 4) - floorDiv(year+99, 100) + floorDiv(year+399, 400)
	}
}

var daysBeforeMonth = [...]int64{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334}

// startOfMonth counts from the start of a year of some length.
func startOfMonth(month, yearLength int64) int64 {
	switch {
	case yearLength == 360:
		return 30 * (month - 1)
	case yearLength == 366 && month > 2:
		return daysBeforeMonth[month-1] + 1
	}
	return daysBeforeMonth[month-1]
}

// daysOf takes a month from 1 to 12. A day past its end runs on into the next.
func (c Calendar) daysOf(d date) int64 {
	if c == Standard {
		if days := Proleptic.daysOf(d); days >= firstGregorianDay {
			return days
		}
		return Julian.daysOf(d)
	}
	start := c.startOfYear(d.year)
	return start + startOfMonth(d.month, c.startOfYear(d.year+1)-start) + d.day - 1
}

func (c Calendar) dateOf(days int64) date {
	if c == Standard && days >= firstGregorianDay {
		return Proleptic.dateOf(days)
	}
	if c == Standard {
		return Julian.dateOf(days)
	}
	const cycleYears = 400
	yearZero := c.startOfYear(0)
	year := floorDiv((days-yearZero)*cycleYears, c.startOfYear(cycleYears)-yearZero) + 1 // never too early
	for c.startOfYear(year) > days {
		year--
	}
	start := c.startOfYear(year)
	length := c.startOfYear(year+1) - start
	month := int64(12)
	for start+startOfMonth(month, length) > days {
		month--
	}
	return date{year, month, days - start - startOfMonth(month, length) + 1}
}

func floorDiv(a, positive int64) int64 {
	quotient := a / positive
	if a%positive < 0 {
		return quotient - 1
	}
	return quotient
}

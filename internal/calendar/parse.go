package calendar

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Period is what a date names: a year, a month, a day, an hour, a minute, a second or a part of one.
type Period struct {
	// Last is its last nanosecond.
	First, Last Moment
	// HasSeconds is true of a date that is as complete as Append writes it.
	HasSeconds bool
}

// The groups of dateText.
const (
	yearField = iota + 1
	monthField
	dayField
	hourField
	minuteField
	secondField
	fractionField
	loneHourField
	zoneSignField
	zoneHoursField
	zoneMinutesField
	restField
)

// dateText lets any character stand before hours with minutes, as cftime does. WRF has an underscore there.
var dateText = regexp.MustCompile(`(?s)^([-+]?\d{1,6})(?:-(\d{1,2})(?:-(\d{1,2})` +
	`(?:\D(\d{1,2}):(\d{1,2})(?::(\d{1,2})(?:\.(\d*))?)?|[Tt ](\d{1,2}))?` +
	`(?:(?: ?([-+])| )(\d{1,2})(?::?(\d\d))?)?)?)?(.*)$`)

// compactText is ISO 8601's form without dashes.
var compactText = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)(?:[Tt ](\d\d)(?::?(\d\d)(?::?(\d\d))?)?)?(\D.*)?$`)

// fields are the groups of dateText.
type fields []string

func split(text string) fields {
	text = strings.Join(strings.Fields(text), " ")
	if parts := compactText.FindStringSubmatch(text); parts != nil {
		clock := strings.TrimRight("T"+strings.Join(parts[4:7], ":"), "T:")
		text = strings.Join(parts[1:4], "-") + clock + parts[7]
	}
	f := fields(dateText.FindStringSubmatch(text))
	if f != nil && f[loneHourField] != "" {
		f[hourField] = f[loneHourField]
	}
	return f
}

// number is what a field holds, or else the given one.
func (f fields) number(field int, absent int64) int64 {
	if f[field] == "" {
		return absent
	}
	n, _ := strconv.ParseInt(f[field], 10, 64) // the pattern has only matched a few digits
	return n
}

var utcText = regexp.MustCompile(`(?i)^ ?(?:Z|UTC|GMT)?$`)

// ParsePeriod reads a date that a person has typed.
func (c Calendar) ParsePeriod(text string) (Period, error) {
	f := split(text)
	if f == nil || !utcText.MatchString(f[restField]) {
		return Period{}, fmt.Errorf("%q is neither a number nor a date such as 2021-03-01T12:00", text)
	}
	period, exists := c.periodOf(f)
	if !exists {
		return Period{}, fmt.Errorf("the %s calendar has no %s", c, text)
	}
	return period, nil
}

// ParseEpoch reads what follows "since" in the units of a time. Like cftime it ignores a remark at the end,
// but not one with a number that could move the date.
func (c Calendar) ParseEpoch(text string) (Moment, bool) {
	f := split(text)
	if f == nil || strings.ContainsAny(f[restField], "123456789") || f[dayField] == "" && !utcText.MatchString(f[restField]) {
		return Moment{}, false
	}
	period, exists := c.periodOf(f)
	return period.First, exists
}

func (c Calendar) periodOf(f fields) (Period, bool) {
	d, exists := c.dateIn(f)
	hour, minute, second := f.number(hourField, 0), f.number(minuteField, 0), f.number(secondField, 0)
	if !exists || hour > 24 || minute > 59 || second > 60 {
		return Period{}, false
	}
	zone := 3600*f.number(zoneHoursField, 0) + 60*f.number(zoneMinutesField, 0)
	if f[zoneSignField] == "-" {
		zone = -zone
	}
	nanoseconds, _ := strconv.ParseInt((f[fractionField] + "000000000")[:9], 10, 64) // nine digits
	first := Moment{c.daysOf(d)*secondsPerDay + 3600*hour + 60*minute + second - zone, nanoseconds}
	seconds, nanoseconds := c.lengthOf(f, d)
	return Period{first, first.Add(seconds, nanoseconds-1), f[secondField] != ""}, true
}

func (c Calendar) dateIn(f fields) (date, bool) {
	d := date{f.number(yearField, 0), f.number(monthField, 1), f.number(dayField, 1)}
	if d.month < 1 || d.month > 12 || d.year == 0 && !c.hasYearZero() {
		return d, false
	}
	if d.year < 0 && !c.hasYearZero() {
		d.year++
	}
	return d, c.dateOf(c.daysOf(d)) == d
}

// lengthOf a period follows from its last field. As in pandas, a fraction counts in groups of three digits.
func (c Calendar) lengthOf(f fields, d date) (seconds, nanoseconds int64) {
	until := func(next date) int64 { return (c.daysOf(next) - c.daysOf(d)) * secondsPerDay }
	switch digits := len(f[fractionField]); {
	case f[monthField] == "":
		return until(date{d.year + 1, 1, 1}), 0
	case f[dayField] == "":
		return until(date{d.year + d.month/12, d.month%12 + 1, 1}), 0
	case f[hourField] == "":
		return secondsPerDay, 0
	case f[minuteField] == "":
		return 3600, 0
	case f[secondField] == "":
		return 60, 0
	case digits == 0:
		return 1, 0
	case digits <= 3:
		return 0, 1_000_000
	case digits <= 6:
		return 0, 1000
	}
	return 0, 1
}

package cf

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Clock says what the numbers of a time variable count.
type Clock struct {
	unit     time.Duration
	epoch    instant
	calendar calendar
	// since is the epoch as it was written.
	since string
}

// instant counts days from 1970-01-01: the Gregorian day of that name, or else the calendar's own.
type instant struct {
	days   int64
	within time.Duration
}

type calendar uint8

const (
	standard calendar = iota // Julian before October 1582
	proleptic
	julian
	noLeap
	allLeap
	days360
)

var calendars = map[string]calendar{
	"": standard, "standard": standard, "gregorian": standard, "proleptic_gregorian": proleptic, "julian": julian,
	"noleap": noLeap, "365_day": noLeap, "all_leap": allLeap, "366_day": allLeap, "360_day": days360,
}

// units leave out months and years, whose length CF leaves to nobody's expectation.
var units = map[string]time.Duration{
	"day": day, "d": day, "hour": time.Hour, "hr": time.Hour, "h": time.Hour, "minute": time.Minute, "min": time.Minute,
	"second": time.Second, "sec": time.Second, "s": time.Second, "millisecond": time.Millisecond, "msec": time.Millisecond, "ms": time.Millisecond,
	"microsecond": time.Microsecond, "usec": time.Microsecond, "us": time.Microsecond, "nanosecond": time.Nanosecond, "ns": time.Nanosecond,
}

// ClockOf reports whether units and a calendar are those of a time.
func ClockOf(unitsText, calendarText string) (c Clock, ok bool) {
	words := strings.Fields(unitsText)
	if c.calendar, ok = calendars[strings.ToLower(strings.TrimSpace(calendarText))]; !ok || len(words) < 3 || !strings.EqualFold(words[1], "since") {
		return c, false
	}
	unit := strings.ToLower(words[0])
	c.unit = cmp.Or(units[unit], units[strings.TrimSuffix(unit, "s")])
	var err error
	c.since = strings.Join(words[2:], " ")
	c.epoch, _, err = c.calendar.parse(c.since)
	return c, c.unit != 0 && err == nil
}

var dateText = regexp.MustCompile(`^(\d{1,4})-(\d{1,2})(?:-(\d{1,2})(?:[T ](\d{1,2})(?::(\d{1,2})(?::(\d{1,2}(?:\.\d*)?))?)?` +
	`(?:(?: ?([-+])| )(\d{1,2})(?::?(\d\d))?)?)?)? ?(?:Z|UTC|GMT)?$`)

// parse also gives the end of the month, day, hour or minute that a date names.
func (c calendar) parse(text string) (start, end instant, _ error) {
	fields := dateText.FindStringSubmatch(text)
	if fields == nil {
		return start, end, fmt.Errorf("%q is neither a number nor a date such as 2021-03-01T12:00", text)
	}
	number := func(i int) int64 {
		n, _ := strconv.ParseInt(fields[i], 10, 64) // a field that is absent is 0
		return n
	}
	year, month, date := number(1), number(2), number(3)
	if fields[3] == "" {
		date = 1
	}
	seconds, _ := time.ParseDuration(cmp.Or(fields[6], "0") + "s")
	zone := time.Duration(number(8))*time.Hour + time.Duration(number(9))*time.Minute
	if fields[7] == "-" {
		zone = -zone
	}
	start = instant{c.days(year, month, date), time.Duration(number(4))*time.Hour + time.Duration(number(5))*time.Minute + seconds - zone}
	nextMonth := c.days(year+month/12, month%12+1, 1)
	if month < 1 || month > 12 || date < 1 || start.days >= nextMonth || number(4) > 24 || number(5) > 59 || seconds > 61*time.Second || year == 0 && c == standard {
		return start, end, fmt.Errorf("the calendar has no %s", text)
	}
	switch end = start; "" {
	case fields[3]:
		end.days = nextMonth
	case fields[4]:
		end.days++
	case fields[5]:
		end.within += time.Hour
	case fields[6]:
		end.within += time.Minute
	}
	return start, end, nil
}

func (c calendar) days(year, month, date int64) int64 {
	inYear := func(like int) int64 {
		return int64(time.Date(like, time.Month(month), 1, 0, 0, 0, 0, time.UTC).YearDay()) + date - 2
	}
	switch {
	case c == days360:
		return (year-1970)*360 + (month-1)*30 + date - 1
	case c == noLeap:
		return (year-1970)*365 + inYear(2001)
	case c == allLeap:
		return (year-1970)*366 + inYear(2000)
	case c == julian || c == standard && year*10000+month*100+date < 15821015:
		const julianYearZero = -719530
		return julianYearZero + year*365 + (year+3)/4 + inYear(2000+int(year%4))
	}
	return time.Date(int(year), time.Month(month), int(date), 0, 0, 0, 0, time.UTC).Unix() / int64(day.Seconds())
}

func (c Clock) count(at instant) float64 {
	return float64(at.days-c.epoch.days)*float64(day/c.unit) + float64(at.within-c.epoch.within)/float64(c.unit)
}

// Count gives the numbers at which the period that a date names starts and ends. An instant has one.
func (c Clock) Count(date string) (start, end float64, err error) {
	from, to, err := c.calendar.parse(date)
	return c.count(from), c.count(to), err
}

// IsStandard is true of the calendars that ISO 8601 can speak for.
func (c Clock) IsStandard() bool { return c.calendar <= proleptic }

// Microseconds counts from 1970, and reports whether a number is a time within a hundred thousand years.
func (c Clock) Microseconds(value float64) (int64, bool) {
	since := math.Round(value * (float64(c.unit) / float64(time.Microsecond)))
	return int64(since) + c.epoch.days*day.Microseconds() + c.epoch.within.Microseconds(), math.Abs(since) < 1e5*365*float64(day.Microseconds())
}

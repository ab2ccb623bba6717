package pandas

import (
	"time"

	"h5fuse/internal/pickle"
	"h5fuse/internal/table"
)

// maxPeriod keeps the arithmetic on days, months and years from overflowing.
const maxPeriod = 1 << 32

// ticks are the frequencies whose periods are counted in a unit of time.
var ticks = map[string]time.Duration{"Second": time.Second, "Milli": time.Millisecond, "Micro": time.Microsecond, "Nano": time.Nanosecond}

// periodStarts takes the numbers of periods, and their frequency. It has the time at which each starts.
func periodStarts(c table.Column, frequency any) (table.Column, error) {
	offset, isObject := frequency.(*pickle.Object)
	if !isObject || c.Kind != table.Signed || c.Size != 8 {
		return c, table.Refuse(c.Name, "its periods are stored in a way that is not known")
	}
	c = table.NullForInteger(c, notATime)
	c.Kind, c.Unit = table.Timestamp, ticks[offset.Name]
	if c.Unit != 0 {
		return c, nil
	}
	start := startOfPeriod(offset)
	if start == nil {
		return c, table.Refuse(c.Name, "its periods have the frequency "+offset.Name+", which is not known")
	}
	c.Unit = time.Second
	return table.Recounted(c, func(number int64) (int64, bool) {
		return start(number), number > -maxPeriod && number < maxPeriod
	}), nil
}

// startOfPeriod returns a function from a period's number to seconds since 1970, or nil. pandas numbers a year or
// a quarter that ends before December by the year of its end, and a week by its last day.
func startOfPeriod(offset *pickle.Object) func(int64) int64 {
	ofMonth := func(month int64) int64 { return time.Date(1970, time.Month(1+month), 1, 0, 0, 0, 0, time.UTC).Unix() }
	switch offset.Name {
	case "Minute":
		return func(n int64) int64 { return 60 * n }
	case "Hour":
		return func(n int64) int64 { return 3600 * n }
	case "Day":
		return func(n int64) int64 { return secondsPerDay * n }
	case "BusinessDay":
		return func(n int64) int64 {
			weekday := ((n+3)%5 + 5) % 5 // 1970 began on a Thursday
			return secondsPerDay * ((n+3-weekday)/5*7 + weekday - 3)
		}
	case "MonthEnd":
		return ofMonth
	}
	anchor, isKnown := anchorOf(offset)
	switch {
	case isKnown && offset.Name == "Week":
		return func(n int64) int64 { return secondsPerDay * (7*n + (anchor+1)%7 - 10) }
	case isKnown && offset.Name == "QuarterEnd":
		return func(n int64) int64 { return ofMonth(3*n + anchor - 12) }
	case isKnown && offset.Name == "YearEnd":
		return func(n int64) int64 { return ofMonth(12*n + anchor - 12) }
	}
	return nil
}

// anchorOf is the weekday or the month on which an offset ends. Before pandas 1.1 it was part of the state.
func anchorOf(offset *pickle.Object) (int64, bool) {
	if len(offset.Args) == 3 {
		return pickle.Plain(offset.Args[2]).Integer()
	}
	for _, key := range []string{"weekday", "startingMonth", "month"} {
		for _, state := range []any{offset.State, pickle.Lookup(offset.State, "kwds")} {
			if anchor, isInteger := pickle.Plain(pickle.Lookup(state, key)).Integer(); isInteger {
				return anchor, true
			}
		}
	}
	return 0, false
}

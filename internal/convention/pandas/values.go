package pandas

import (
	"cmp"
	"math"
	"regexp"
	"time"

	"h5fuse/internal/table"
	"h5fuse/internal/text"
)

const (
	secondsPerDay = 24 * 60 * 60
	// notATime is NumPy's NaT.
	notATime = math.MinInt64
	// The ordinals of Python's dates count from the year 1.
	ordinalOf1970, lastOrdinal = 719163, 3652059
)

// meaning says what a column's stored values stand for.
type meaning struct {
	// kind is pandas' word or NumPy's type, such as "string", "date" or "datetime64[us]".
	kind string
	// zone is a value of a pickle, or nil. So is period, the frequency of an index of periods.
	zone, period any
	encoding     string
	// missing, unless nil, is the text that stands for none.
	missing *string
}

var (
	timeKind  = regexp.MustCompile(`^(datetime|timedelta)64(?:\[(\w+)(?:, .*)?\])?$`)
	timeUnits = map[string]time.Duration{"s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond}
)

// apply takes a column as it is stored.
func (m meaning) apply(c table.Column) (table.Column, error) {
	if match := timeKind.FindStringSubmatch(m.kind); match != nil {
		return m.times(c, match[1] == "timedelta", timeUnits[cmp.Or(match[2], "ns")])
	}
	switch {
	case m.period != nil:
		return periodStarts(c, m.period)
	case m.kind == "date":
		return days(c)
	case m.kind == "bool" && c.IsInteger() && c.Size == 1:
		c.Kind = table.Boolean
	case c.Kind == table.Text:
		return m.texts(c)
	}
	return table.NullForNaN(c), nil
}

func (m meaning) times(c table.Column, isDuration bool, unit time.Duration) (table.Column, error) {
	if c.Kind != table.Signed || c.Size != 8 || unit == 0 {
		return c, table.Refuse(c.Name, "its times are stored in a way that is not known: "+m.kind)
	}
	c = table.NullForInteger(c, notATime)
	c.Kind, c.Unit = table.Duration, unit
	if !isDuration {
		c.Kind, c.Zone = table.Timestamp, zoneName(m.zone)
	}
	return c, nil
}

func days(c table.Column) (table.Column, error) {
	if !c.IsInteger() || c.Size != 4 {
		return c, table.Refuse(c.Name, "its dates are not stored as numbers of 32 bits")
	}
	c = table.Recounted(c, func(ordinal int64) (int64, bool) {
		return ordinal - ordinalOf1970, ordinal >= 1 && ordinal <= lastOrdinal
	})
	c.Kind = table.Day
	return c, nil
}

func (m meaning) texts(c table.Column) (table.Column, error) {
	page, isKnown := text.CodePage(m.encoding)
	if !isKnown {
		return c, table.Refuse(c.Name, "its text is in the encoding "+m.encoding+", which h5fuse does not read")
	}
	c = table.Unterminated(c) // PyTables says that its strings end at a zero byte, but reads past one
	if page != nil {
		c = table.Transcoded(c, func(stored []byte) []byte {
			decoded, _ := page.NewDecoder().Bytes(stored) // it takes any bytes
			return decoded
		})
	}
	if m.missing == nil {
		return c, nil
	}
	return table.NullForText(c, *m.missing), nil
}

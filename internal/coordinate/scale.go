package coordinate

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"

	"h5fuse/internal/cf"
	"h5fuse/internal/fault"
)

// scale converts between an axis's numbers and the text that people write for them.
type scale struct {
	clock     cf.Clock
	isTime    bool
	isFloat32 bool
}

// interval includes both its ends.
type interval struct{ low, high float64 }

func (i interval) contains(value float64) bool { return value >= i.low && value <= i.high }

var bareYear = regexp.MustCompile(`^[12]\d{3}$`)

// parse takes a date to mean all of its month, day, hour or minute.
func (s scale) parse(text string) (interval, error) {
	if s.isTime && bareYear.MatchString(text) {
		return interval{}, fault.Absent("%s may be a year or a count; write %[1]s-01..%[1]s-12, or %[1]s.0", text)
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(number) {
		if s.isFloat32 {
			number = float64(float32(number))
		}
		return interval{number, number}, nil
	}
	if !s.isTime {
		return interval{}, fault.Absent("%q is no number, and the coordinates are no times", text)
	}
	start, end, err := s.clock.Count(text)
	if err != nil {
		return interval{}, fault.Absent("%w", err)
	}
	if end > start {
		end = math.Nextafter(end, start) // the end itself is the start of the next period
	}
	return interval{start, end}, nil
}

// parseEnd takes an empty end of a range for the given infinity.
func (s scale) parseEnd(text string, open float64) (interval, error) {
	if text == "" {
		return interval{open, open}, nil
	}
	return s.parse(text)
}

func (s scale) format(value float64) string {
	if s.isTime && s.clock.IsStandard() {
		if microseconds, ok := s.clock.Microseconds(value); ok {
			return time.UnixMicro(microseconds).UTC().Format("2006-01-02T15:04:05")
		}
	}
	return fmt.Sprint(value)
}

package tree

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"h5fuse/internal/builtin"
	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
)

// indexOf turns terms such as lat=10.5 and time=2021-03-01..2021-03-31 into an index.
func (d *Dataset) indexOf(ctx context.Context, text string) (string, error) {
	a, err := d.Conventions(ctx)
	if err != nil {
		return "", err
	}
	axes := d.axesBy(a)
	terms, names := make([]string, len(axes)), make([]string, len(axes))
	for i, x := range axes {
		names[i] = x.name
	}
	for term := range strings.SplitSeq(text, ",") {
		name, wanted, found := strings.Cut(term, "=")
		name = strings.TrimSpace(name)
		switch i := slices.Index(names, name); {
		case !found:
			return "", fmt.Errorf("%q is not NAME=VALUE; put positions in brackets of their own", term)
		case i < 0 || name == "":
			return "", fmt.Errorf("it has no axis %q; its axes are named %q", name, names)
		case terms[i] != "" || slices.Contains(names[i+1:], name):
			return "", fmt.Errorf("%s stands twice", name)
		default:
			if terms[i], err = d.termFor(ctx, axes[i], wanted); err != nil {
				return "", fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	for i := range terms {
		terms[i] = cmp.Or(terms[i], ":")
	}
	return strings.Join(terms, ","), nil
}

func (d *Dataset) termFor(ctx context.Context, x axis, wanted string) (string, error) {
	scale, err := d.coordinates(ctx, x)
	if scale == nil {
		return "", cmp.Or(err, errors.New("the axis has no coordinates; give a position instead"))
	} else if scale, err = scale.physical(ctx, scale.child(builtin.Physical, ID{}, scale.origin)); err != nil {
		return "", err
	}
	m, err := scale.meaning(ctx)
	if err != nil {
		return "", err
	}
	s, err := parseSearch(wanted, m, scale.ElementType().Size == 4)
	if err != nil {
		return "", err
	} else if err := scale.eachNumber(ctx, s.see); err != nil {
		return "", err
	}
	return s.term()
}

// eachNumber takes physical values.
func (d *Dataset) eachNumber(ctx context.Context, use func(float64) error) error {
	opened, err := d.Open(ctx)
	if err != nil {
		return err
	}
	defer opened.Close()
	opened.ExpectScan()
	numbers, number := bufio.NewReaderSize(content.Reader(ctx, opened), int(min(opened.Size(), 1<<20))), make([]byte, d.ElementType().Size)
	for i := int64(0); err == nil && i < d.Count(); i++ {
		if _, err = io.ReadFull(numbers, number); err == nil {
			value, _ := dtype.FloatOf(number)
			err = use(value)
		}
	}
	return err
}

// search goes once through an axis's coordinates, for the nearest to a value or for those in a range.
type search struct {
	text      string
	low, high float64
	isRange   bool
	isWithin  bool // what is found lies in the period that a date names
	show      func(float64) string

	count, found, first int64 // found is the nearest, or how many are in the range
	distance            float64
	start, end          [2]float64 // the first and the last two coordinates
}

var bareYear = regexp.MustCompile(`^[12]\d{3}$`)

// parseSearch takes a date for the end of a range to mean all of its month, day, hour or minute.
func parseSearch(text string, m meaning, isFloat32 bool) (s *search, err error) {
	parse := func(text string, open float64) (start, end float64, err error) {
		text = strings.TrimSpace(text)
		clock, isTime := m.clock()
		if text == "" && s.isRange {
			return open, open, nil
		} else if isTime && bareYear.MatchString(text) {
			return 0, 0, fmt.Errorf("%s may be a year or a count; write %[1]s-01..%[1]s-12, or %[1]s.0", text)
		} else if start, err = strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(start) {
			if isFloat32 {
				start = float64(float32(start))
			}
			return start, start, nil
		} else if !isTime {
			return 0, 0, fmt.Errorf("%q is no number, and the coordinates are no times", text)
		} else if start, end, err = clock.Count(text); end > start {
			end = math.Nextafter(end, start)
		}
		return start, end, err
	}
	from, to, isRange := strings.Cut(text, "..")
	s = &search{text: strings.TrimSpace(text), isRange: isRange, distance: math.Inf(1)}
	s.show = func(value float64) string {
		if clock, isTime := m.clock(); isTime && clock.IsStandard() {
			if since, ok := clock.Microseconds(value); ok {
				return time.UnixMicro(since).UTC().Format("2006-01-02T15:04:05")
			}
		}
		return fmt.Sprint(value)
	}
	start, end, err := parse(from, math.Inf(-1))
	if s.low, s.high = start, end; err != nil || !isRange {
		return s, err
	}
	lastStart, lastEnd, err := parse(to, math.Inf(1))
	s.low, s.high = min(start, lastStart), max(end, lastEnd)
	return s, err
}

func (s *search) see(value float64) error {
	if s.count < 2 {
		s.start[s.count] = value
	}
	if rises := s.start[1] > s.start[0]; math.IsNaN(value) || s.count > 0 && (value == s.end[1] || value > s.end[1] != rises) {
		return fmt.Errorf("the coordinates neither rise nor fall throughout: at position %d is %g", s.count, value)
	}
	distance := math.Abs(value - s.low)
	switch {
	case s.isRange && value < s.low || s.isRange && value > s.high:
	case s.isRange:
		if s.found++; s.found == 1 {
			s.first = s.count
		}
	case value >= s.low && value <= s.high && (!s.isWithin || distance < s.distance):
		s.found, s.distance, s.isWithin = s.count, distance, true
	case s.isWithin:
	case distance < s.distance || distance == s.distance && value > s.low: // of two, xarray takes the greater
		s.found, s.distance = s.count, distance
	}
	s.count, s.end = s.count+1, [2]float64{s.end[1], value}
	return nil
}

func (s *search) term() (string, error) {
	step := 0.0
	if s.count > 1 && s.found == 0 {
		step = math.Abs(s.start[1] - s.start[0])
	} else if s.count > 1 {
		step = math.Abs(s.end[1] - s.end[0])
	}
	switch inside := s.isWithin || s.found > 0 && s.found < s.count-1; {
	case s.count == 0:
		return "", errors.New("the axis is empty")
	case s.isRange && s.found > 0:
		return fmt.Sprintf("%d:%d", s.first, s.first+s.found), nil
	case s.isRange:
		return "", fmt.Errorf("no coordinate is in %s; they run from %s to %s", s.text, s.show(s.start[0]), s.show(s.end[1]))
	case !inside && s.distance > step:
		return "", fmt.Errorf("%s lies beyond the axis, which runs from %s to %s", s.text, s.show(s.start[0]), s.show(s.end[1]))
	}
	return strconv.FormatInt(s.found, 10), nil
}

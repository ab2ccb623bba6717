package coordinate

import (
	"math"

	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
)

// search goes once through an axis's coordinates, for the nearest to a value or for those in a range.
type search struct {
	scale    scale
	wanted   pathexpr.Coordinate
	interval interval

	count       int64
	first, last [2]float64 // the first two coordinates, and the last two so far
	// The coordinates in the interval are a run, since they rise or fall throughout.
	runStart, runLength int64
	nearest             candidate
}

// candidate is a coordinate that a single value may mean.
type candidate struct {
	index    int64
	value    float64
	distance float64
	isInside bool // it lies in the period that a date names
}

func (c candidate) beats(other candidate) bool {
	if c.isInside != other.isInside {
		return c.isInside
	}
	if c.distance != other.distance {
		return c.distance < other.distance
	}
	return c.value > other.value // of two that are equally near, xarray takes the greater
}

func newSearch(s scale, wanted pathexpr.Coordinate) (*search, error) {
	if !wanted.IsRange {
		period, err := s.parse(wanted.From)
		return &search{scale: s, wanted: wanted, interval: period}, err
	}
	from, err := s.parseEnd(wanted.From, math.Inf(-1))
	if err != nil {
		return nil, err
	}
	to, err := s.parseEnd(wanted.To, math.Inf(1))
	if err != nil {
		return nil, err
	}
	return &search{scale: s, wanted: wanted, interval: interval{min(from.low, to.low), max(from.high, to.high)}}, nil
}

func (s *search) see(value float64) error {
	if s.count < 2 {
		s.first[s.count] = value
	}
	if !s.keepsDirection(value) {
		return fault.Absent("the coordinates neither rise nor fall throughout: at position %d is %g", s.count, value)
	}
	c := candidate{s.count, value, math.Abs(value - s.interval.low), s.interval.contains(value)}
	if s.count == 0 || c.beats(s.nearest) {
		s.nearest = c
	}
	if c.isInside && s.runLength == 0 {
		s.runStart = s.count
	}
	if c.isInside {
		s.runLength++
	}
	s.last = [2]float64{s.last[1], value}
	s.count++
	return nil
}

func (s *search) keepsDirection(value float64) bool {
	if math.IsNaN(value) {
		return false
	}
	if s.count == 0 {
		return true
	}
	if s.first[1] > s.first[0] {
		return value > s.last[1]
	}
	return value < s.last[1]
}

func (s *search) result() (pathexpr.Term, error) {
	if s.count == 0 {
		return nil, fault.Absent("the axis is empty")
	}
	start, end := s.scale.format(s.first[0]), s.scale.format(s.last[1])
	if s.wanted.IsRange && s.runLength == 0 {
		return nil, fault.Absent("no coordinate is in %s; they run from %s to %s", s.wanted.Value(), start, end)
	}
	if s.wanted.IsRange {
		return pathexpr.Slice{Start: new(s.runStart), Stop: new(s.runStart + s.runLength)}, nil
	}
	if s.isBeyondAxis() {
		return nil, fault.Absent("%s lies beyond the axis, which runs from %s to %s", s.wanted.Value(), start, end)
	}
	return pathexpr.Integer(s.nearest.index), nil
}

// isBeyondAxis allows one step past either end.
func (s *search) isBeyondAxis() bool {
	switch {
	case s.nearest.isInside:
		return false
	case s.count == 1 || math.IsInf(s.nearest.distance, 0):
		return true
	case s.nearest.index == 0:
		return s.nearest.distance > math.Abs(s.first[1]-s.first[0])
	case s.nearest.index == s.count-1:
		return s.nearest.distance > math.Abs(s.last[1]-s.last[0])
	}
	return false
}

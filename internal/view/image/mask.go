package image

import (
	"cmp"
	"math"
	"slices"
)

const (
	// A value is a marker if it lies markerDistance times further from the others than those are spread.
	markerDistance = 100
	// A rare high value is a peak, unless it lies absurdDistance times further, as a fill of 1e20 does.
	absurdDistance = 1e9
)

// mask tells the values that stand for no measurement.
type mask struct {
	fills []float64
	// Finite values up to low, and from high on, are masked.
	low, high float64
}

func (m *mask) covers(value float64) bool {
	if value > m.low && value < m.high || math.IsInf(value, 0) {
		return slices.Contains(m.fills, value)
	}
	return true // NaN too
}

// declaredMask has the fill values, and the ends of an integer type with which detectors mark gaps and bad pixels.
// In a colour picture, the greatest value is white.
func declaredMask(r raster, fills []float64) mask {
	m := mask{fills, math.Inf(-1), math.Inf(1)}
	if r.size == 1 || r.channels > 1 {
		return m
	}
	values := math.Ldexp(1, 8*int(r.size))
	switch r.kind {
	case 'u':
		m.high = values - 2
	case 'i':
		m.low, m.high = -values/2, values/2-1
	}
	return m
}

// dropMarkers takes out the least and the greatest value if they lie far from all others, as an undeclared fill does.
func (s *survey) dropMarkers() {
	least, greatest := s.least(), s.greatest()
	nextLeast, nextGreatest := -s.lowest.second, s.top.second
	others := s.between(least, greatest)
	if len(others) == 0 {
		return
	}
	under, over := nextLeast-least, greatest-nextGreatest
	low, high := quantile(others, clippedShare)
	if under > markerDistance*cmp.Or(high-low, min(under, over)) {
		s.dropBelow(nextLeast)
		if least != 0 { // a background of zeros stays black
			s.mask.low, s.hasMasked = least, true
		}
	}
	spread := cmp.Or(nextGreatest-nextLeast, min(under, over))
	_, white := quantile(s.samples, clippedShare)
	if over > absurdDistance*spread || over > markerDistance*spread && white == greatest {
		s.samples = s.between(math.Inf(-1), greatest)
		s.top.first = nextGreatest
		s.mask.high, s.hasMasked = greatest, true
	}
}

func (s *survey) dropBelow(least float64) {
	start, _ := slices.BinarySearch(s.samples, least)
	s.samples = s.samples[start:]
	s.lowest.first = -least
}

// dropNegativeCounts takes out -1 and -2, with which some detectors mark gaps and bad pixels, if the rest are counts with peaks.
func (s *survey) dropNegativeCounts() {
	if s.kind != 'i' || s.least() < -2 || s.least() >= 0 {
		return
	}
	counts := *s
	counts.dropBelow(0)
	if counts.hasPeaks() {
		*s = counts
		s.mask.low, s.hasMasked = -1, true
	}
}

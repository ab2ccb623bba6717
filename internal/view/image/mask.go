package image

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
)

const (
	// An outlier lies outlierDistance times further from the other values than those are spread.
	outlierDistance = 100
	// No measurement reaches absurd, but fills such as 1e20 and 9.97e36 do.
	absurd = 1e15
)

// customaryFill matches the magnitudes that writers use for a fill without declaring it.
var customaryFill = regexp.MustCompile(`^(9{3,}(\.9+)?|3276[678])$`)

func isCustomaryFill(value float64) bool {
	return math.Abs(value) >= absurd || customaryFill.MatchString(strconv.FormatFloat(math.Abs(value), 'f', -1, 32))
}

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

// dropOutliers masks the least and the greatest value if they are customary fills, and lie far from all others.
// Any other low outlier only stays out of the contrast, and so is black. A high one is a peak.
func (s *survey) dropOutliers() {
	least, greatest := s.least(), s.greatest()
	nextLeast, nextGreatest := -s.lowest.second, s.top.second
	others := s.between(least, greatest)
	if len(others) == 0 {
		return
	}
	under, over := nextLeast-least, greatest-nextGreatest
	low, high := quantile(others, clippedShare)
	if under > outlierDistance*cmp.Or(high-low, min(under, over)) {
		s.dropBelow(nextLeast)
		if isCustomaryFill(least) {
			s.mask.low, s.hasMasked = least, true
		}
	}
	if isCustomaryFill(greatest) && over > outlierDistance*cmp.Or(nextGreatest-nextLeast, min(under, over)) {
		s.maskGreatest()
	}
}

func (s *survey) maskGreatest() {
	s.mask.high, s.hasMasked = s.greatest(), true
	s.samples = s.between(math.Inf(-1), s.greatest())
	s.top.first = s.top.second
}

func (s *survey) dropBelow(least float64) {
	start, _ := slices.BinarySearch(s.samples, least)
	s.samples = s.samples[start:]
	s.lowest.first = -least
}

// gapValue is that with which detectors of signed or 8-bit counts mark the gaps between their modules. It is NaN for other types.
func (r raster) gapValue() float64 {
	switch {
	case r.channels == 1 && r.kind == 'i':
		return -1
	case r.channels == 1 && r.kind == 'u' && r.size == 1:
		return math.MaxUint8
	}
	return math.NaN()
}

// dropGaps masks the gap value, and -2 for a bad pixel, if the picture looks like a detector's. Elsewhere they are plain data.
func (s *survey) dropGaps() {
	if s.gapValue() < 0 && s.least() >= -2 && s.least() < 0 {
		counts := *s
		counts.dropBelow(0)
		if s.hasGapRow || counts.hasPeaks() {
			*s = counts
			s.mask.low, s.hasMasked = -1, true
		}
	}
	if s.gapValue() > 0 && s.hasGapRow && len(s.between(0, math.MaxUint8)) > 0 {
		if _, most := quantile(s.between(-1, math.MaxUint8), peakShare); most <= fewLevels {
			s.maskGreatest()
		}
	}
}

package image

import (
	"context"
	"math"
	"slices"

	"h5fuse/internal/content"
)

// surveySamples values, spread evenly, stand for a picture.
const surveySamples = 1 << 18

// survey is what one pass over a picture finds. It counts only the finite values that its mask leaves.
type survey struct {
	raster
	mask      mask
	hasMasked bool
	hasGapRow bool // one that holds nothing but the gap value
	// samples are sorted. They could miss a peak, so the extremes are those of all values.
	samples      []float64
	lowest, top  extremes
	highestAlpha float64
}

// extremes are the two greatest distinct values. The lowest of a survey are negated.
type extremes struct{ first, second float64 }

func (e *extremes) add(value float64) {
	if value > e.first {
		e.first, e.second = value, e.first
	} else if value > e.second && value < e.first {
		e.second = value
	}
}

func (s *survey) least() float64    { return -s.lowest.first }
func (s *survey) greatest() float64 { return s.top.first }

// sampleCount is the most values that a survey holds.
func (r raster) sampleCount() int64 {
	return min(r.height*r.width*r.channels, surveySamples+r.height*r.channels)
}

func newSurvey(ctx context.Context, r raster, raw content.Section, fills []float64) (*survey, error) {
	none := extremes{math.Inf(-1), math.Inf(-1)}
	s := &survey{raster: r, mask: declaredMask(r, fills), samples: make([]float64, 0, r.sampleCount()), lowest: none, top: none}
	step := (r.height*r.width*r.channels + surveySamples - 1) / surveySamples
	rows, gap := r.rows(raw), r.gapValue()
	for y := range r.height {
		values, err := rows.read(ctx, y)
		if err != nil {
			return nil, err
		}
		s.hasGapRow = s.hasGapRow || !slices.ContainsFunc(values, func(value float64) bool { return value != gap })
		nextSample := y % step
		for x := range r.width {
			isSample := x == nextSample
			if isSample {
				nextSample += step
			}
			s.addPixel(values[x*r.channels:][:r.channels], isSample)
		}
	}
	slices.Sort(s.samples)
	return s, nil
}

func (s *survey) addPixel(channels []float64, isSample bool) {
	for channel, value := range channels {
		switch {
		case s.mask.covers(value):
			s.hasMasked = true
		case math.IsInf(value, 0):
		case channel == rgba-1:
			s.highestAlpha = max(s.highestAlpha, value)
		default:
			s.lowest.add(-value)
			s.top.add(value)
			if isSample {
				s.samples = append(s.samples, value)
			}
		}
	}
}

// between returns the samples that lie strictly between two values.
func (s *survey) between(low, high float64) []float64 {
	start, _ := slices.BinarySearch(s.samples, math.Nextafter(low, math.Inf(1)))
	end, _ := slices.BinarySearch(s.samples, high)
	return s.samples[start:max(start, end)]
}

// quantile takes sorted values, and leaves a share of them on each side.
func quantile(values []float64, share float64) (low, high float64) {
	outside := int(share * float64(len(values)))
	return values[outside], values[len(values)-1-outside]
}

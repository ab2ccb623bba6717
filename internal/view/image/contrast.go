package image

import (
	"math"
)

const (
	// clippedShare of the values at each end become black or white.
	clippedShare = 0.005
	// Values are peaks if they lie peakHeight times as high as all but peakShare of the values.
	peakShare, peakHeight = 0.02, 10
	// Integers of up to fewLevels are not clipped, or one photon would look like three.
	fewLevels = 8
	// A photograph reaches at least the share dimmest of its white.
	dimmest = 1.0 / 16
)

// scale maps values to shades from 0 to 255.
type scale struct {
	black, white float64
	// unit, unless zero, makes the scale logarithmic. It is about linear up to that far above black.
	unit float64
	// logWhite is the level of white on that scale.
	logWhite float64
}

func (s *scale) shade(value float64) byte {
	if value <= s.black {
		return 0
	}
	if value >= s.white {
		return math.MaxUint8
	}
	above := value/2 - s.black/2 // the halves cannot overflow
	level := above / (s.white/2 - s.black/2)
	if s.unit > 0 {
		level = s.logarithm(above) / s.logWhite
	}
	return byte(level*math.MaxUint8 + 0.5)
}

func (s *scale) logarithm(halfAbove float64) float64 {
	return math.Log(halfAbove+s.unit/2) - math.Log(s.unit/2)
}

// contrast turns the values of a picture into its bytes.
type contrast struct {
	colours, alpha scale
	channels       int
	mask           mask
	// marksMasked reserves the shade 0 for what the mask covers.
	marksMasked bool
}

// byteContrast keeps the values of a colour picture of bytes.
func byteContrast(r raster) *contrast {
	bytes := scale{white: math.MaxUint8}
	return &contrast{colours: bytes, alpha: bytes, channels: int(r.channels), mask: declaredMask(r, nil)}
}

func (c *contrast) shadeRow(line []byte, values []float64) {
	for i, value := range values {
		switch {
		case c.mask.covers(value):
			line[i] = 0
		case c.channels == rgba && i%rgba == rgba-1:
			line[i] = c.alpha.shade(value)
		case c.marksMasked:
			line[i] = max(1, c.colours.shade(value))
		default:
			line[i] = c.colours.shade(value)
		}
	}
}

func (s *survey) contrast() *contrast {
	colours, isPhotograph := photographScale(s.least(), s.greatest())
	if s.channels == 1 || !isPhotograph {
		s.dropOutliers()
		s.dropGaps()
		colours = s.stretch()
	}
	alpha, isUsual := photographScale(0, s.highestAlpha)
	if !isUsual {
		alpha = scale{white: s.highestAlpha}
	}
	return &contrast{colours, alpha, int(s.channels), s.mask, s.hasMasked && s.channels == 1}
}

// photographScale recognises the two ranges in which programs keep colours: from 0 to 1, and from 0 to 255.
func photographScale(least, greatest float64) (_ scale, ok bool) {
	for _, white := range []float64{1, math.MaxUint8} {
		if least >= 0 && greatest <= white && greatest >= dimmest*white {
			return scale{white: white}, true
		}
	}
	return scale{}, false
}

func (s *survey) stretch() scale {
	whole := scale{black: s.least(), white: s.greatest()}
	if len(s.samples) == 0 {
		return whole
	}
	black, white := quantile(s.samples, clippedShare)
	if s.hasPeaks() {
		// A quarter of a typical value makes one photon plain to see.
		logarithmic := scale{black: black, white: s.greatest(), unit: s.typicalAbove(black) / 4}
		logarithmic.logWhite = logarithmic.logarithm(logarithmic.white/2 - black/2)
		return logarithmic
	}
	if black == white || s.kind != 'f' && white-black <= fewLevels {
		return whole
	}
	return scale{black: black, white: white}
}

func (s *survey) hasPeaks() bool {
	if len(s.samples) == 0 {
		return false
	}
	black, _ := quantile(s.samples, clippedShare)
	_, high := quantile(s.samples, peakShare)
	return s.greatest()-black > peakHeight*max(high-black, s.typicalAbove(black))
}

// typicalAbove is the median height of the values above black.
func (s *survey) typicalAbove(black float64) float64 {
	above := s.between(black, math.Inf(1))
	if len(above) == 0 {
		return s.greatest() - black
	}
	return above[(len(above)-1)/2] - black
}

package image

import (
	"cmp"
	"context"
	"math"
	"slices"

	"h5fuse/internal/content"
)

const (
	// contrastSamples values, spread evenly, choose the contrast.
	contrastSamples = 1 << 18
	// clippedShare of the values at each end become black or white.
	clippedShare = 0.005
)

// contrast maps values to shades of grey.
type contrast struct {
	black, white float64
	fills        []float64
}

func (c contrast) shade(value float64) byte {
	level := (value/2 - c.black/2) / (c.white/2 - c.black/2) // the halves cannot overflow
	if level > 0 && !slices.Contains(c.fills, value) {
		return byte(min(level, 1)*255 + 0.5)
	}
	return 0
}

// sampleCount is the most values that chooseContrast holds.
func sampleCount(n numeric) int64 {
	return min(n.shape[0]*n.shape[1], contrastSamples+n.shape[0])
}

// chooseContrast reads all of an array of two axes.
func chooseContrast(ctx context.Context, n numeric, raw content.Section, fills []float64) (contrast, error) {
	height, width := n.shape[0], n.shape[1]
	step := (height*width + contrastSamples - 1) / contrastSamples
	samples := make([]float64, 0, sampleCount(n))
	row := make([]byte, width*n.size)
	for y := range height {
		if err := content.ReadFull(ctx, raw, row, y*int64(len(row))); err != nil {
			return contrast{}, err
		}
		for x := y % step; x < width; x += step {
			value := n.value(row[x*n.size:])
			if n.isMeasurement(value) && !slices.Contains(fills, value) {
				samples = append(samples, value)
			}
		}
	}
	black, white := stretch(samples)
	return contrast{black, white, fills}, nil
}

// isMeasurement reports whether a value should count towards the contrast. Detectors mark gaps and
// bad pixels with the two greatest values of an unsigned type.
func (n numeric) isMeasurement(value float64) bool {
	if n.kind == 'u' && n.size > 1 {
		return value < math.Ldexp(1, 8*int(n.size))-2
	}
	return !math.IsNaN(value) && !math.IsInf(value, 0)
}

// stretch returns the values that become black and white.
func stretch(values []float64) (black, white float64) {
	if len(values) == 0 {
		return 0, 1
	}
	slices.Sort(values)
	values = withoutMarkers(values)
	clipped := int(clippedShare * float64(len(values)))
	black, white = values[clipped], values[len(values)-1-clipped]
	if black == white {
		return values[0], values[len(values)-1]
	}
	return black, white
}

// withoutMarkers drops the least and the greatest of sorted values if they lie far from all others.
// Such a value stands for missing data, however many elements have it.
func withoutMarkers(values []float64) []float64 {
	const far = 100
	least, greatest := values[0], values[len(values)-1]
	start, _ := slices.BinarySearch(values, math.Nextafter(least, math.Inf(1)))
	end, _ := slices.BinarySearch(values, greatest)
	if start >= end {
		return values
	}
	under, over := values[start]-least, greatest-values[end-1]
	spread := cmp.Or(values[end-1]-values[start], min(under, over))
	if under <= far*spread {
		start = 0
	}
	if over <= far*spread {
		end = len(values)
	}
	return values[start:end]
}

package image

import (
	"image/color"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"h5fuse/internal/dtype"
	"h5fuse/internal/view/viewtest"
)

// side makes a picture too large for all its pixels to be samples.
const side = 600

// photons has mostly zeros and some ones, after the given values.
func photons[T uint8 | int32 | uint32 | float64](first ...T) []T {
	random := rand.New(rand.NewPCG(1, 2))
	values := make([]T, side*side)
	for i := range values {
		if random.IntN(20) == 0 {
			values[i] = 1
		}
	}
	copy(values, first)
	return values
}

// firstShades are those of the first pixels, with -1 for the colour of a mask.
func firstShades[T uint8 | int32 | uint32 | float64](t *testing.T, element *dtype.Type, values []T, count int) (shades []int) {
	t.Helper()
	picture := decodePNG(t, viewtest.Numbers(t, element, values, side, side))
	for x := range count {
		pixel := color.RGBAModel.Convert(picture.At(x, 0)).(color.RGBA)
		if pixel.R != pixel.B {
			shades = append(shades, -1)
		} else {
			shades = append(shades, int(pixel.R))
		}
	}
	return shades
}

var (
	uint32Type = &dtype.Type{Class: dtype.Integer, Size: 4}
	int32Type  = &dtype.Type{Class: dtype.Integer, Size: 4, Signed: true}
)

func TestOnePhotonAPeakAndTheMaskAllDiffer(t *testing.T) {
	// One photon is at log(1+4) / log(1+4*3000) of white, and 50 at log(1+4*50).
	want := []int{1, 44, 144, 255, -1, -1}
	wantShades(t, firstShades(t, uint32Type, photons[uint32](0, 1, 50, 3000, math.MaxUint32, math.MaxUint32-1), 6), want)
	wantShades(t, firstShades(t, int32Type, photons[int32](0, 1, 50, 3000, -1, -2), 6), want)
	wantShades(t, firstShades(t, viewtest.Float64, photons(0, 1, 50, 3000, math.NaN(), -9999), 6), want)
	wantShades(t, firstShades(t, viewtest.Float64, photons(0, 1, 50, 3000, math.NaN(), 1e20), 6), want)
}

func TestFewCountsWithoutAPeakAreLinearAndNotClipped(t *testing.T) {
	wantShades(t, firstShades(t, uint32Type, photons[uint32](0, 1, 2, 3), 4), []int{0, 85, 170, 255})
	wantShades(t, firstShades(t, int32Type, photons[int32](-2, -1, 0, 1), 4), []int{0, 85, 170, 255})
}

func TestDataThatOnlyStandsOutIsNeverShownAsMasked(t *testing.T) {
	saturated, absorber := photons[uint32](), photons[float64]()
	for i := range saturated {
		absorber[i] = 1 + absorber[i]/1000
		if i > 0 && i < 10*side {
			saturated[i], absorber[i] = 4095, 0.2
		}
	}
	wantShades(t, firstShades(t, uint32Type, saturated, 2), []int{0, 255})
	wantShades(t, firstShades(t, viewtest.Float64, absorber, 2), []int{0, 0})
}

func TestAGapAcrossADetectorIsMaskedWithoutAPeak(t *testing.T) {
	signed, bytes := photons[int32](-1, -2, 0, 1), photons[uint8](255, 0, 1)
	for x := range side {
		signed[300*side+x], bytes[300*side+x] = -1, 255
	}
	wantShades(t, firstShades(t, int32Type, signed, 4), []int{-1, -1, 1, 255})
	wantShades(t, firstShades(t, viewtest.Uint8, bytes, 3), []int{-1, 1, 255})
}

func TestTheWidestRangeDoesNotOverflow(t *testing.T) {
	values := make([]float64, side*side)
	for i := range values {
		values[i] = math.MaxFloat64 / 2 * float64(i%5-2)
	}
	wantShades(t, firstShades(t, viewtest.Float64, values, 5), []int{0, 64, 128, 191, 255})
}

func wantShades(t *testing.T, got, want []int) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

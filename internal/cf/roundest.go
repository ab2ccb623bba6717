package cf

import (
	"math"
	"time"

	"h5fuse/internal/calendar"
)

// A time is tried as a multiple of each of these in turn. All divide a day.
var (
	clockSteps = []time.Duration{
		day, 12 * time.Hour, 6 * time.Hour, 3 * time.Hour, time.Hour,
		30 * time.Minute, 15 * time.Minute, 10 * time.Minute, 5 * time.Minute, time.Minute,
		30 * time.Second, 15 * time.Second, 10 * time.Second, 5 * time.Second,
	}
	decimalSteps = []time.Duration{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10}
)

// nearSecond is how far from a whole second cftime takes a float for that second, in nanoseconds.
const nearSecond = 999

// MomentOfFloat is the roundest time that would be stored as this number, in a float of 32 or 64 bits. So hours
// stay whole in a file that counts days. It returns false for a number that lies too far from the epoch.
//
// Floats of minutes or more count to the microsecond, as in cftime, which hides the noise of a writer's arithmetic.
func (c Clock) MomentOfFloat(value float64, bits int) (calendar.Moment, bool) {
	whole, fraction := math.Modf(value)
	if !(math.Abs(whole) < math.MaxInt64) { // or NaN
		return calendar.Moment{}, false
	}
	base, ok := c.MomentOfInteger(int64(whole))
	midnight := base.StartOfDay()
	// A float64 holds the nanoseconds of a day to a hundredth of one.
	exact := float64((base.Seconds-midnight.Seconds)*int64(time.Second)+base.Nanoseconds) + fraction*float64(c.unit)
	return midnight.Add(0, int64(c.roundest(exact, c.leewayOf(value, bits)))), ok
}

// leeway is how many nanoseconds a time may lie before and after a float's exact value, and still round to it.
type leeway struct {
	before, after float64
	// winsTies is true of an even float.
	winsTies bool
}

func (c Clock) leewayOf(value float64, bits int) leeway {
	half := float64(c.unit) / 2
	if bits == 32 {
		narrow, far := float32(value), float32(math.Inf(1))
		below, above := float64(math.Nextafter32(narrow, -far)), float64(math.Nextafter32(narrow, far))
		return leeway{(value - below) * half, (above - value) * half, math.Float32bits(narrow)%2 == 0}
	}
	if value == 0 {
		return leeway{winsTies: true} // its neighbours are subnormal, and slow to reckon with
	}
	below, above := math.Nextafter(value, math.Inf(-1)), math.Nextafter(value, math.Inf(1))
	return leeway{(value - below) * half, (above - value) * half, math.Float64bits(value)%2 == 0}
}

func (l leeway) allows(shift float64) bool {
	if l.winsTies {
		return shift >= -l.before && shift <= l.after
	}
	return shift > -l.before && shift < l.after
}

// roundest takes and returns nanoseconds from a midnight.
func (c Clock) roundest(exact float64, l leeway) float64 {
	nearest := func(step time.Duration) float64 { return math.RoundToEven(exact/float64(step)) * float64(step) }
	if l.before+l.after >= float64(time.Second) { // or else there is room for only one whole second
		for _, step := range clockSteps {
			if rounded := nearest(step); l.allows(rounded - exact) {
				return rounded
			}
		}
	}
	finest := time.Nanosecond
	if c.unit > time.Second {
		finest = time.Microsecond
		if rounded := nearest(time.Second); math.Abs(rounded-exact) < nearSecond {
			return rounded
		}
	}
	for _, step := range decimalSteps {
		if rounded := nearest(step); step == finest || l.allows(rounded-exact) {
			return rounded
		}
	}
	return nearest(finest)
}

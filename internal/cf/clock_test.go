package cf

import (
	"math"
	"math/rand/v2"
	"testing"

	"h5fuse/internal/calendar"
)

func TestNumbersAreCountedInTheirCalendar(t *testing.T) {
	for _, c := range []struct {
		units, calendar string
		number          float64
		bits            int
		want            string
	}{
		{"days since 2000-01-01", "", 60, 64, "2000-03-01T00:00:00"},
		{"days since 2000-01-01", "noleap", 424, 64, "2001-03-01T00:00:00"},
		{"days since 2001-01-01", "all_leap", 60.5, 64, "2001-03-01T12:00:00"},
		{"days since 2000-01-01", "360_day", 419, 64, "2001-02-30T00:00:00"},
		{"days since 1900-01-01", "julian", 60, 64, "1900-03-01T00:00:00"},
		{"days since 1582-10-04", "standard", 1, 64, "1582-10-15T00:00:00"},
		{"days since 1582-10-04", "proleptic_gregorian", 1, 64, "1582-10-05T00:00:00"},
		{"hours since 1-1-1 00:00:0.0", "gregorian", 17067072, 64, "1948-01-01T00:00:00"},
		{"Seconds since 1992-10-8 15:15:42.5 -6:00", "", 0.5, 64, "1992-10-08T21:15:43"},
		{"common_years since 2000-01-01", "noleap", 2, 64, "2002-01-01T00:00:00"},
		{"days since 2021-03-01", "", float64(float32(3 + 1.0/24)), 32, "2021-03-04T01:00:00"},
		{"days since 1900-01-01", "", float64(float32(44254 + 1.0/24)), 32, "2021-03-01T01:00:00"},
		{"seconds since 1970-01-01", "", 1683158400.1, 64, "2023-05-04T00:00:00.1"},
		{"days since 2000-01-01", "", -0.25, 64, "1999-12-31T18:00:00"},
	} {
		clock, isTime := ClockOf(c.units, c.calendar)
		if !isTime {
			t.Fatalf("%+v is no time", c)
		}
		if moment, isNear := clock.MomentOfFloat(c.number, c.bits); !isNear || clock.Calendar().Format(moment) != c.want {
			t.Errorf("%+v gives %s", c, clock.Calendar().Format(moment))
		}
	}
	for _, units := range []string{"K", "months since 2000-01-01", "days since 2001-02-29", "days since lunch"} {
		if _, ok := ClockOf(units, ""); ok {
			t.Errorf("%q passes for a time", units)
		}
	}
}

// A search of an axis checks the order of its floats, and relies on that of their dates.
func TestRoundingKeepsTheOrderOfNeighbouringFloats(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, units := range []string{"days", "hours", "seconds", "ms"} {
		clock, _ := ClockOf(units+" since 1970-01-01 00:00:07", "")
		for range 20_000 {
			number := math.Ldexp(float64(random.IntN(4096)-2048), random.IntN(40)-30)
			narrow := math.Nextafter32(float32(number), math.MaxFloat32)
			for bits, next := range map[int]float64{64: math.Nextafter(number, math.MaxFloat64), 32: float64(narrow)} {
				earlier, _ := clock.MomentOfFloat(number, bits)
				if later, _ := clock.MomentOfFloat(next, bits); later.Compare(earlier) < 0 {
					t.Fatalf("%v %s is %v, and the next float of %d bits %v", number, units, earlier, bits, later)
				}
			}
		}
	}
}

func FuzzClock(f *testing.F) {
	f.Add("days since 2000-01-01 12:00 +01", "julian", 0.5)
	f.Fuzz(func(t *testing.T, units, calendarName string, number float64) {
		clock, isTime := ClockOf(units, calendarName)
		if !isTime {
			return
		}
		moment, isNear := clock.MomentOfFloat(number, 64)
		if text := clock.Calendar().Format(moment); isNear && len(text) > calendar.LongestDate {
			t.Errorf("%v %s is %s", number, units, text)
		}
	})
}

package calendar

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestProlepticDatesAreThoseOfTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 20_000 {
		m := Moment{random.Int64N(9000*365*secondsPerDay) - 1900*365*secondsPerDay, random.Int64N(3) * random.Int64N(5e8)}
		want := time.Unix(m.Seconds, m.Nanoseconds).UTC().Format("2006-01-02T15:04:05.999999999")
		if got := Proleptic.Format(m); got != want {
			t.Fatalf("%v is %s, want %s", m, got, want)
		}
	}
}

func TestAPrintedDateIsReadAsItsOwnMoment(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for range 20_000 {
		c := Calendar(random.IntN(int(Days360) + 1))
		m := Moment{random.Int64N(2e11) - 1e11, random.Int64N(2) * random.Int64N(1e9)}
		if period, err := c.ParsePeriod(c.Format(m)); period.First != m || !period.HasSeconds {
			t.Fatalf("%s of calendar %d is read as %v (%v), want %v", c.Format(m), c, period, err, m)
		}
	}
}

func TestADateNamesItsWholePeriod(t *testing.T) {
	for _, c := range []struct {
		calendar          Calendar
		text, first, last string
	}{
		{Standard, "2020", "2020-01-01T00:00:00", "2020-12-31T23:59:59"},
		{Standard, "1582-10", "1582-10-01T00:00:00", "1582-10-31T23:59:59"},
		{Standard, "20200229", "2020-02-29T00:00:00", "2020-02-29T23:59:59"},
		{Standard, "2021-3-1 6", "2021-03-01T06:00:00", "2021-03-01T06:59:59"},
		{Standard, "20210301T0630Z", "2021-03-01T06:30:00", "2021-03-01T06:30:59"},
		{Standard, "2021-03-01T00:00+01:00", "2021-02-28T23:00:00", "2021-02-28T23:00:59"},
		{Julian, "1900-02", "1900-02-01T00:00:00", "1900-02-29T23:59:59"},
		{NoLeap, "2020-02", "2020-02-01T00:00:00", "2020-02-28T23:59:59"},
		{AllLeap, "2021-02", "2021-02-01T00:00:00", "2021-02-29T23:59:59"},
		{Days360, "2021-12", "2021-12-01T00:00:00", "2021-12-30T23:59:59"},
	} {
		period, err := c.calendar.ParsePeriod(c.text)
		first, last := c.calendar.Format(period.First), c.calendar.Format(period.Last)
		if err != nil || first != c.first || last != c.last+".999999999" {
			t.Errorf("%+v runs from %s to %s (%v)", c, first, last, err)
		}
	}
	for _, text := range []string{"", "2021-02-29", "1582-10-05", "0000", "2021-13", "2021-03-01T25", "March", "2021-03:2021-04"} {
		if period, err := Standard.ParsePeriod(text); err == nil {
			t.Errorf("%q is read as %v", text, period)
		}
	}
}

func FuzzParsePeriod(f *testing.F) {
	f.Add(uint8(Julian), "2021-03-01T12:30:00.5 -6:00")
	f.Fuzz(func(t *testing.T, number uint8, text string) {
		c := Calendar(number) % (Days360 + 1)
		period, err := c.ParsePeriod(text)
		if err == nil && (period.Last.Compare(period.First) < 0 || len(c.Format(period.First)) > LongestDate) {
			t.Errorf("%q runs from %s to %s", text, c.Format(period.First), c.Format(period.Last))
		}
	})
}

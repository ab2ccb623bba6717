package coordinate

import (
	"fmt"
	"math"
	"testing"

	"h5fuse/internal/cf"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
)

// find spells the result as NumPy would, and is empty for a value that makes no sense.
func find(t *testing.T, s scale, value string, coordinates ...float64) string {
	t.Helper()
	wanted, err := pathexpr.Brackets("x=" + value).Coordinates()
	if err != nil {
		t.Fatal(err)
	}
	search, err := newSearch(s, wanted[0])
	for i := 0; err == nil && i < len(coordinates); i++ {
		err = search.see(coordinates[i])
	}
	var term pathexpr.Term
	if err == nil {
		term, err = search.result()
	}
	if fault.IsAbsent(err) {
		return ""
	}
	if err != nil {
		t.Fatal(err)
	}
	if slice, ok := term.(pathexpr.Slice); ok {
		return fmt.Sprintf("%d:%d", *slice.Start, *slice.Stop)
	}
	return fmt.Sprint(term)
}

func TestAValueGivesTheNearestAndARangeAllInside(t *testing.T) {
	for value, want := range map[string]string{
		"6": "1", "6.6": "0", "5": "1", "8": "0", "8.1": "", "-4": "3", "-4.1": "", "inf": "", "-inf": "", "north": "",
		"4..7": "0:3", "7..4": "0:3", "..5": "2:4", "..": "0:4", "1..2": "",
	} {
		if got := find(t, scale{}, value, 7, 6, 4, 0); got != want {
			t.Errorf("%s gives %q, want %q", value, got, want)
		}
	}
}

func TestCoordinatesOutOfOrderSelectNothing(t *testing.T) {
	for _, coordinates := range [][]float64{{1, 3, 2}, {1, 1}, {3, 2, 2}, {1, math.NaN()}, {}} {
		if got := find(t, scale{}, "1", coordinates...); got != "" {
			t.Errorf("%v gives %q", coordinates, got)
		}
	}
}

func TestADateMeansItsWholePeriod(t *testing.T) {
	clock, _ := cf.ClockOf("days since 2021-02-27", "")
	days := scale{clock: clock, isTime: true}
	for value, want := range map[string]string{"2021-03": "2", "2021-02..2021-02": "0:2", "2021-03-02..": "3:4", "2021": "", "2021-13": ""} {
		if got := find(t, days, value, 0, 1.9, 2.5, 3); got != want {
			t.Errorf("%s gives %q, want %q", value, got, want)
		}
	}
}

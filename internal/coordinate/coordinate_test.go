package coordinate_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5/hdf5test"
	"h5fuse/internal/tree/treetest"
)

// wantPicks takes for each value the positions that it picks, after "=" if it drops the axis, or else
// some of its error after "!".
func wantPicks(t *testing.T, units string, coordinates []float64, wanted map[string]string) {
	t.Helper()
	file := hdf5test.NewFile()
	scale := file.AddFloats(hdf5test.RootAddr, "x", coordinates...)
	file.MakeScale(scale)
	file.AddAttribute(scale, "units", units)
	positions := make([]float64, len(coordinates))
	for i := range positions {
		positions[i] = float64(i)
	}
	file.AttachScales(file.AddFloats(hdf5test.RootAddr, "v", positions...), "/x")
	root := treetest.Open(t, file, treetest.Roomy)

	for value, want := range wanted {
		path := fmt.Sprintf("v[x=%s]", value)
		text, err := treetest.Read(t.Context(), root, path+".txt")
		if reason, isRefused := strings.CutPrefix(want, "!"); isRefused {
			if !fault.IsAbsent(err) || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s of %v gives %q (%v), want the error %q", value, coordinates, text, err, reason)
			}
			continue
		}
		got := strings.ReplaceAll(strings.Join(strings.Fields(text), " "), ".0", "")
		if err == nil && len(treetest.Array(t, root, path).Shape()) == 0 {
			got = "=" + got
		}
		if got != want {
			t.Errorf("%s of %v gives %q (%v), want %q", value, coordinates, got, err, want)
		}
	}
}

func TestAValueGivesTheNearestAndARangeAllInside(t *testing.T) {
	wantPicks(t, "m", []float64{7, 6, 4, 0}, map[string]string{
		"6": "=1", "6.6": "=0", "5": "=1", "8": "=0", "8.1": "!beyond", "-4": "=3", "-4.1": "!beyond", "inf": "!beyond", "nan": "!no number",
		"4..7": "0 1 2", "7..4": "0 1 2", "..5": "2 3", "5..": "0 1", "..": "0 1 2 3", "6..6": "1", "1..2": "!the nearest are 0 and 4",
		"8..9": "!runs from 7 to 0", "4:7": "!write x=4..7", "": "!missing", `"6"`: "=1",
	})
	wantPicks(t, "m", []float64{5}, map[string]string{"5": "=0", "5.1": "!beyond", "0..9": "0"})
}

func TestCoordinatesOutOfOrderGiveOnlyExactValues(t *testing.T) {
	wantPicks(t, "m", []float64{1, 3, 2, 3}, map[string]string{"2": "=2", "3": "!twice", "2.1": "!3 is followed by 2", "1..2": "!neither rise nor fall"})
	wantPicks(t, "m", []float64{3, 2, 2}, map[string]string{"3": "=0", "2.2": "!twice, at positions 1 and 2", "..2": "1 2"})
	wantPicks(t, "m", []float64{1, math.NaN()}, map[string]string{"1": "=0", "0..5": "!position 1 is missing"})
}

func TestADateMeansItsWholePeriod(t *testing.T) {
	wantPicks(t, "days since 2021-02-27", []float64{0, 1.9, 2.5, 3, 2021}, map[string]string{
		"2021-03": "2 3", "2021": "0 1 2 3", "20210301": "=2", "2021.0": "=4", "2": "=1", "2021-02..2021-02": "0 1", "2021..2021-03-01": "0 1 2",
		"2021-03..2021-02": "0 1 2 3", "2021-03-02..": "3 4", "2021-03..2.6": "2", "2021-03-01T12:00:00": "=2",
		"2021-03-01T13": "!the nearest are 2021-03-01T12:00:00 and 2021-03-02T00:00:00", "2020": "!runs from 2021-02-27T00:00:00",
		"2021..2021-01": "!no coordinate is in", "2021-13": "!has no 2021-13",
	})
}

func TestLongitudesCountRoundTheEarth(t *testing.T) {
	wantPicks(t, "degrees_east", []float64{0, 90, 180, 270}, map[string]string{
		"-80": "=3", "350": "=0", "45": "=1", "-45": "=0", "720": "=0", "-90..90": "3 0 1", "270..90": "3 0 1", "90..0": "1 2 3 0",
		"-180..180": "2 3 0 1", "0..360": "0 1 2 3", "..": "0 1 2 3", "..100": "0 1", "-100..": "3", "10..20": "!no longitude is in",
		"1e9": "!no longitude", "0:90": "!write x=0..90",
	})
	wantPicks(t, "degrees_east", []float64{0, 120, 240, 360}, map[string]string{"360": "=3", "0": "=0", "0..360": "0 1 2 3", "-120..120": "2 3 1"})
	wantPicks(t, "degrees_east", []float64{340, 350, 0, 10}, map[string]string{
		"-15..5": "1 2", "345..5": "1 2", "15": "=3", "30": "!beyond", "..": "0 1 2 3", "..5": "0 1 2", "345..": "1 2 3",
	})
	wantPicks(t, "degrees_east", []float64{90, 0, -90, -180}, map[string]string{"0..180": "1 0 3", "-90..0": "2 1"})
	wantPicks(t, "degrees_east", []float64{8, 6, 9, 7}, map[string]string{"9": "=2", "8.4": "!no coordinate is exactly"})
}

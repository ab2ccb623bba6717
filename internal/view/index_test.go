package view

import (
	"slices"
	"testing"
)

func TestMalformedIndicesAreRefused(t *testing.T) {
	for _, text := range []string{"", ",", "1,,", "1:2:3:", "1.0", "0x1", "1_0", "--1", "[1]", "99999999999999999999x:", "99999999999999999999"} {
		if got, err := Whole([]int64{20, 20}).Index(text); err == nil {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}

func TestBoundsPastAnyIntegerAreClamped(t *testing.T) {
	got, err := Whole([]int64{5, 6}).Index("-99999999999999999999:99999999999999999999, ::-99999999999999999999")
	if err != nil || !slices.Equal(got.Shape, []int64{5, 1}) || got.Ranges[1].Start != 5 {
		t.Errorf("got %+v, %v", got, err)
	}
}

// FuzzIndex checks that chained indices stay inside the dataset and agree with their shape.
func FuzzIndex(f *testing.F) {
	f.Add("1", "::2", uint32(5))
	f.Add("None, ..., -1", "0,::-3,", uint32(0))
	f.Add("::-9223372036854775808,4:1:-1", "()", uint32(1<<31))
	f.Fuzz(func(t *testing.T, first, second string, length uint32) {
		shape := []int64{7, int64(length), 3}
		slice := Whole(shape)
		for _, text := range []string{first, second} {
			var err error
			if slice, err = slice.Index(text); err != nil {
				return
			}
			counts := []int64{1, 1, 1}
			for i, n := range slice.Shape {
				if axis, own := slice.Axis(i); own {
					counts[axis] = n
				} else if n != 1 {
					t.Fatalf("a new axis has length %d", n)
				}
			}
			for axis, r := range slice.Ranges {
				last := r.Start + (r.Count-1)*r.Step
				if r.Count != counts[axis] || r.Count < 0 || r.Step == 0 || r.Count > 0 && (min(r.Start, last) < 0 || max(r.Start, last) >= shape[axis]) {
					t.Fatalf("axis %d of %v: %+v", axis, shape, slice)
				}
			}
		}
	})
}

package zarr

import (
	"slices"
	"testing"
)

func TestChunksAreEvenMultiplesOfTheFiles(t *testing.T) {
	neverGrows := func(int) bool { return false }
	for _, c := range []struct{ shape, stored, want []int64 }{
		{[]int64{100, 1024, 1024}, []int64{1, 256, 256}, []int64{1, 1024, 1024}},
		{[]int64{9, 512, 512}, []int64{1, 512, 512}, []int64{3, 512, 512}},
		{[]int64{50, 4096, 4096}, []int64{1, 4096, 4096}, []int64{1, 4096, 4096}},
		{[]int64{3 << 20}, []int64{1}, []int64{1 << 20}},
		{[]int64{0, 7}, []int64{1024, 4}, []int64{1, 7}},
	} {
		if got := chunkShape(c.shape, c.stored, 4, neverGrows); !slices.Equal(got, c.want) {
			t.Errorf("%+v: %v", c, got)
		}
	}
}

func TestAppendingNeverChangesTheShapeOfChunks(t *testing.T) {
	firstGrows := func(axis int) bool { return axis == 0 }
	for _, c := range []struct{ row, stored, want []int64 }{
		{[]int64{512, 512}, []int64{1, 512, 512}, []int64{4, 512, 512}},
		{[]int64{10, 10}, []int64{1, 10, 10}, []int64{256, 10, 10}},
		{nil, []int64{1}, []int64{16 << 10}},
		{nil, []int64{1024}, []int64{256 << 10}},
	} {
		for _, rows := range []int64{0, 1, 3, 4, 5, 1000, 1 << 30} {
			shape := append([]int64{rows}, c.row...)
			if got := chunkShape(shape, c.stored, 4, firstGrows); !slices.Equal(got, c.want) {
				t.Errorf("%v stored as %v has the chunks %v, want %v", shape, c.stored, got, c.want)
			}
		}
	}
}

func TestFramesAreNotPaddedWhenEveryAxisIsUnlimited(t *testing.T) {
	allGrow := func(int) bool { return true }
	got := chunkShape([]int64{300, 128, 128}, []int64{1, 128, 128}, 2, allGrow)
	if want := []int64{128, 128, 128}; !slices.Equal(got, want) {
		t.Errorf("the chunks are %v, want %v", got, want)
	}
}

func TestRowsAreNotEachPaddedWhenTheLastAxisIsUnlimited(t *testing.T) {
	lastGrows := func(axis int) bool { return axis == 1 }
	got := chunkShape([]int64{100_000, 10}, []int64{1, 10}, 4, lastGrows)
	if want := []int64{100_000, 10}; !slices.Equal(got, want) {
		t.Errorf("the chunks are %v, want %v", got, want)
	}
}

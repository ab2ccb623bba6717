package text

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"

	"h5fuse/internal/content"
	"h5fuse/internal/table"
	"h5fuse/mapper"
)

func TestNoNumberIsLongerThanTheSizeAllowsFor(t *testing.T) {
	bits := []uint64{
		math.MaxUint64, 1 << 7, 1 << 15, 1 << 31, 1 << 63, math.MaxInt64,
		uint64(math.Float32bits(-9.999999e15)), math.Float64bits(-2.2250738585072014e-308), math.Float64bits(-0.00012345678901234567),
	}
	random := rand.New(rand.NewPCG(1, 0))
	for range 20_000 {
		bits = append(bits, random.Uint64())
	}
	sizes := map[table.Kind][]int{table.Signed: {1, 2, 4, 8}, table.Unsigned: {1, 2, 4, 8}, table.Float: {2, 4, 8}, table.Boolean: {1}, table.Opaque: {1, 7}}
	for k := range sizes {
		for _, size := range sizes[k] {
			allowed := longestCell(table.Column{Kind: k, Size: size})
			for _, value := range bits {
				cell := table.Cells{Data: binary.LittleEndian.AppendUint64(nil, value), Size: size}
				if spelt := new(dialect).appendCell(nil, &table.Column{Kind: k}, &cell, 0); len(spelt) > allowed {
					t.Fatalf("%s is longer than %d bytes", spelt, allowed)
				}
			}
		}
	}
}

func TestAnIndexColumnHasRoomForItsGreatestIndex(t *testing.T) {
	for _, r := range []mapper.Range{{Start: 0, Step: 1, Count: 1001}, {Start: 1000, Step: -1, Count: 1001}} {
		if got := longestCell(table.Positions("axis0", r, 1)); got != len("1000") {
			t.Errorf("%+v has room for %d digits", r, got)
		}
	}
}

func TestTheSizeOfAVastTableDoesNotWrapAround(t *testing.T) {
	if got := addProduct(100, 1<<60, 25); got != content.MaxSize {
		t.Errorf("got %d", got)
	}
}

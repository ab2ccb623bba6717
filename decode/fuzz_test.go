package decode

import (
	"bytes"
	"testing"
)

// fuzzFilters reads each byte of recipe as a filter and its parameter.
func fuzzFilters(recipe []byte) []Filter {
	var filters []Filter
	for _, b := range recipe[:min(len(recipe), 6)] {
		filters = append(filters, []Filter{deflateFilter, zstdFilter, fletcherFilter, shuffleFilter(int(b >> 2))}[b&3])
	}
	return filters
}

// FuzzDecode checks that any bytes stay within their buffers, and that whatever
// Decode accepts is what undoing the filters one by one gives.
func FuzzDecode(f *testing.F) {
	for _, recipe := range [][]byte{{0}, {1}, {2}, {4<<2 | 3, 0, 2}, {2, 8<<2 | 3, 0}, {1, 2, 0}} {
		f.Add(recipe, encode(signal(300), fuzzFilters(recipe)...), uint16(300), uint32(0))
	}
	var w Worker
	f.Fuzz(func(t *testing.T, recipe, stored []byte, chunkBytes uint16, mask uint32) {
		filters := fuzzFilters(recipe)
		got, err := decodeFenced(t, &w, NewPipeline(filters, int(chunkBytes)), stored, mask)
		if err != nil {
			return
		}
		for i := len(filters) - 1; i >= 0; i-- {
			if !skips(mask, i) {
				out := make([]byte, 3*len(got)+16<<10)
				stored = out[:must(w.Undo(filters[i], out, stored))]
			}
		}
		if !bytes.Equal(got, stored) {
			t.Fatal("Decode and Undo disagree")
		}
	})
}

func FuzzKernels(f *testing.F) {
	f.Add(noise(700, 0), uint8(3))
	f.Add(noise(700, 0), uint8(11))
	f.Fuzz(func(t *testing.T, data []byte, width uint8) {
		size := int(width) + 1
		eachKernel(t, func(t *testing.T) {
			checkRoundTrip(t, new(Worker), data, []Filter{fletcherFilter, shuffleFilter(size)}, 0)
			checkRoundTrip(t, new(Worker), data[:len(data)/size*size], []Filter{bitshuffleFilter(size, 0, 0)}, 0)
			checkTypeMap(t, bytes.Clone(data), size, []Swap{{0, size, 1}})
			checkTypeMap(t, bytes.Clone(data), 2*size+1, []Swap{{1, size, 2}})
		})
	})
}

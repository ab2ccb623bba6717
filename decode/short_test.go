package decode

import (
	"bytes"
	"errors"
	"testing"

	"pgregory.net/rapid"
)

func TestAChunkMayStopOnlyAfterWhatIsNeeded(t *testing.T) {
	choices := []Filter{
		deflateFilter, zstdFilter, fletcherFilter, shuffleFilter(4), shuffleFilter(7), lz4Filter(100), {ID: idBitGroom},
		bitshuffleFilter(1, 0, 0), bitshuffleFilter(1, 0, bitshuffleLZ4), vbzFilter(1, 1, 1, 1),
	}
	var w Worker
	rapid.Check(t, func(t *rapid.T) {
		data := drawData(t)
		filters := rapid.SliceOfN(rapid.SampledFrom(choices), 0, 4).Draw(t, "filters")
		if rapid.Bool().Draw(t, "netCDF's order") {
			filters = append([]Filter{fletcherFilter, shuffleFilter(8)}, filters...)
		}
		missing := rapid.IntRange(1, 5000).Draw(t, "missing")
		p, stored := NewPipeline(filters, len(data)+missing), encode(data, filters...)
		dst, intact := fenced(p.chunkBytes)
		scratch, _ := fenced(p.ScratchBytes())

		err := w.Decode(p, dst, stored, scratch, 0, rapid.IntRange(0, len(data)).Draw(t, "needed"))
		if err != nil || !intact() || !bytes.Equal(dst[:len(data)], data) || !bytes.Equal(dst[len(data):], make([]byte, missing)) {
			t.Fatalf("wrong bytes or error %v", err)
		}
		if err := w.Decode(p, dst, stored, scratch, 0, len(data)+1); !errors.Is(err, errTooShort) {
			t.Fatalf("one byte is missing: %v", err)
		}
		if err := w.Decode(p, dst, stored, scratch, 0, p.chunkBytes); !errors.Is(err, errTooShort) {
			t.Fatalf("the whole chunk is needed: %v", err)
		}
	})
}

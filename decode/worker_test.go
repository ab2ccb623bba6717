package decode

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"
)

func TestAnyFilterOrderAndMaskGivesTheWrittenBytes(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		var w Worker
		rapid.Check(t, func(t *rapid.T) {
			data := drawData(t)
			choices := []Filter{deflateFilter, zstdFilter, fletcherFilter, shuffleFilter(rapid.IntRange(1, 40).Draw(t, "element"))}
			filters := rapid.SliceOfN(rapid.SampledFrom(choices), 0, 6).Draw(t, "filters")
			checkRoundTrip(t, &w, data, filters, rapid.Uint32().Draw(t, "mask"))
		})
	})
}

func TestEveryShortPipelineFitsItsScratchUnderEveryMask(t *testing.T) {
	choices := []Filter{deflateFilter, zstdFilter, fletcherFilter, shuffleFilter(8)}
	data := noise(301, 0)
	var w Worker
	for code := range 4 * 4 * 4 * 4 {
		filters := []Filter{choices[code&3], choices[code>>2&3], choices[code>>4&3], choices[code>>6]}
		for mask := range uint32(16) {
			checkRoundTrip(t, &w, data, filters, mask)
		}
	}
}

func checkRoundTrip(t rapid.TB, w *Worker, data []byte, filters []Filter, mask uint32) {
	t.Helper()
	stored := data
	for i, f := range filters {
		if mask&(1<<i) == 0 {
			stored = encode(stored, f)
		}
	}
	got, err := decodeFenced(t, w, NewPipeline(filters, len(data)), stored, mask)
	if err != nil || !bytes.Equal(got, data) {
		t.Fatalf("filters %v, mask %b: wrong bytes or error %v", filters, mask, err)
	}
}

func TestBadChunksNameFilterAndCause(t *testing.T) {
	const n = 1000
	data, long, short := signal(n), signal(n+1), signal(n-1)
	flipped := func(b []byte) []byte { b[len(b)/2] ^= 1; return b }
	netCDF := []Filter{fletcherFilter, shuffleFilter(8)}
	for name, c := range map[string]struct {
		filters []Filter
		stored  []byte
		prefix  string
		cause   error
	}{
		"deflate long":       {[]Filter{deflateFilter}, encode(long, deflateFilter), "deflate", errTooLong},
		"deflate short":      {[]Filter{shuffleFilter(4), deflateFilter}, encode(short, deflateFilter), "deflate", errTooShort},
		"deflate truncated":  {[]Filter{deflateFilter}, encode(data, deflateFilter)[:5], "deflate", errCorrupt},
		"deflate empty":      {[]Filter{deflateFilter}, nil, "deflate", errCorrupt},
		"zstd long":          {[]Filter{zstdFilter}, encode(long, zstdFilter), "zstd", errTooLong},
		"zstd unsized long":  {[]Filter{zstdFilter}, unsizedFrame(long), "zstd", errTooLong},
		"zstd short":         {[]Filter{zstdFilter}, encode(short, zstdFilter), "zstd", errTooShort},
		"zstd truncated":     {[]Filter{zstdFilter}, encode(data, zstdFilter)[:50], "zstd", errCorrupt},
		"zstd empty":         {[]Filter{zstdFilter}, nil, "zstd", errTooShort},
		"checksum wrong":     {[]Filter{fletcherFilter}, flipped(encode(data, fletcherFilter)), "fletcher32", errChecksum},
		"checksum missing":   {[]Filter{fletcherFilter}, data[:3], "fletcher32", errTooShort},
		"checksum long":      {[]Filter{fletcherFilter}, encode(long, fletcherFilter), "fletcher32", errTooLong},
		"netCDF wrong":       {netCDF, flipped(encode(data, netCDF...)), "fletcher32", errChecksum},
		"netCDF short":       {netCDF, data, "shuffle", errTooShort},
		"shuffle long":       {[]Filter{shuffleFilter(4)}, long, "shuffle", errTooLong},
		"shuffle of 0":       {[]Filter{shuffleFilter(0)}, data, "shuffle", errElementSize},
		"shuffle of nothing": {[]Filter{{ID: idShuffle}}, data, "shuffle", errElementSize},
		"unfiltered short":   {nil, short, "unfiltered chunk", errTooShort},
		"unknown":            {[]Filter{unknownFilter}, data, "filter 40000", errUnsupported},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := decodeFenced(t, new(Worker), NewPipeline(c.filters, n), c.stored, 0)
			if !errors.Is(err, c.cause) || !strings.HasPrefix(err.Error(), c.prefix+": ") {
				t.Errorf("got %v, want %s: %v", err, c.prefix, c.cause)
			}
		})
	}
}

// unsizedFrame compresses data as a stream, whose header has no content size.
func unsizedFrame(data []byte) []byte {
	var out bytes.Buffer
	stream := must(zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1)))
	must(stream.Write(data))
	must(0, stream.Flush())
	must(0, stream.Close())
	return out.Bytes()
}

func TestUnusualButValidChunksAreRead(t *testing.T) {
	data := signal(300_000)
	legacy := encode(data, fletcherFilter)
	slices.Reverse(legacy[len(data):][:2])
	slices.Reverse(legacy[len(data)+2:])
	wideWindow := unsizedFrame(data)
	wideWindow[5] = 21 << 3 // 2 GiB, as zstd --long=31 writes
	for name, c := range map[string]struct {
		filter Filter
		stored []byte
	}{
		"bytes after zlib":       {deflateFilter, append(encode(data, deflateFilter), 1, 2, 3)},
		"checksum before 1.6.3":  {fletcherFilter, legacy},
		"zstd without size":      {zstdFilter, unsizedFrame(data)},
		"zstd with wide window":  {zstdFilter, wideWindow},
		"zstd in several frames": {zstdFilter, slices.Concat(encode(data[:999], zstdFilter), unsizedFrame(data[999:5000]), encode(data[5000:], zstdFilter))},
		"element beyond chunk":   {shuffleFilter(1<<32 - 1), data},
	} {
		got, err := decodeFenced(t, new(Worker), NewPipeline([]Filter{c.filter}, len(data)), c.stored, 0)
		if err != nil || !bytes.Equal(got, data) {
			t.Errorf("%s: wrong bytes or error %v", name, err)
		}
	}
}

func TestZstdBombIsRefusedWithoutBeingAllocated(t *testing.T) {
	zeros := make([]byte, 32<<20)
	for _, bomb := range [][]byte{encode(zeros, zstdFilter), unsizedFrame(zeros)} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := new(Worker).Undo(zstdFilter, make([]byte, 1024), bomb)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, errTooLong) || allocated > 4<<20 {
			t.Errorf("error %v after allocating %d bytes", err, allocated)
		}
	}
}

func TestWrongBuffersAreRefused(t *testing.T) {
	filters := []Filter{shuffleFilter(4), deflateFilter}
	p, stored := NewPipeline(filters, 64), encode(signal(64), filters...)
	for _, sizes := range [][2]int{{63, 64}, {65, 64}, {64, 63}} {
		if new(Worker).Decode(p, make([]byte, sizes[0]), stored, make([]byte, sizes[1]), 0, p.chunkBytes) == nil {
			t.Errorf("accepted dst and scratch of %v bytes", sizes)
		}
	}
}

func TestUndoFindsTheOutputSize(t *testing.T) {
	data := signal(1001)
	var w Worker
	for _, f := range []Filter{deflateFilter, zstdFilter, fletcherFilter, shuffleFilter(1), shuffleFilter(4)} {
		dst, stored := make([]byte, 2000), encode(data, f)
		if n, err := w.Undo(f, dst, stored); err != nil || !bytes.Equal(dst[:n], data) {
			t.Errorf("%v: %d bytes, error %v", f, n, err)
		}
		for _, room := range []int{0, len(data) - 1} {
			if _, err := w.Undo(f, dst[:room], stored); !errors.Is(err, errTooLong) {
				t.Errorf("%v into %d bytes: %v", f, room, err)
			}
		}
	}
	if _, err := w.Undo(unknownFilter, nil, nil); !errors.Is(err, errUnsupported) {
		t.Errorf("unknown filter: %v", err)
	}
}

func TestDecodeLeavesNoGarbage(t *testing.T) {
	data := signal(4096)
	filters := []Filter{fletcherFilter, shuffleFilter(4), deflateFilter, zstdFilter, fletcherFilter}
	p := NewPipeline(filters, len(data))
	dst, scratch := make([]byte, len(data)), make([]byte, p.ScratchBytes())
	var w Worker
	for mask, stored := range [][]byte{encode(data, filters...), encode(data, filters[1:]...)} {
		if n := testing.AllocsPerRun(20, func() { must(0, w.Decode(p, dst, stored, scratch, uint32(mask), p.chunkBytes)) }); n != 0 {
			t.Errorf("mask %d: %v allocations a chunk", mask, n)
		}
	}
}

func TestWorkersShareAPipeline(t *testing.T) {
	data := signal(4096)
	filters := []Filter{shuffleFilter(4), deflateFilter, zstdFilter}
	p := NewPipeline(filters, len(data))
	var group sync.WaitGroup
	for skipped := range 4 {
		stored := encode(data, filters[skipped:]...)
		group.Go(func() {
			var w Worker
			dst, scratch := make([]byte, len(data)), make([]byte, p.ScratchBytes())
			for range 50 {
				if err := w.Decode(p, dst, stored, scratch, 1<<skipped-1, p.chunkBytes); err != nil || !bytes.Equal(dst, data) {
					t.Errorf("wrong bytes or error %v", err)
				}
			}
		})
	}
	group.Wait()
}

package decode

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

const benchBytes = 1 << 20

func measure(b *testing.B, name string, n int, body func()) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(n))
		b.ReportAllocs()
		for b.Loop() {
			body()
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	for _, c := range []struct {
		name    string
		filters []Filter
	}{
		{"deflate", []Filter{deflateFilter}},
		{"zstd", []Filter{zstdFilter}},
		{"lz4", []Filter{lz4Filter(benchBytes)}},
		{"shuffle", []Filter{shuffleFilter(4)}},
		{"shuffle+deflate", []Filter{shuffleFilter(4), deflateFilter}},
		{"shuffle+zstd", []Filter{shuffleFilter(4), zstdFilter}},
		{"fletcher32+shuffle+deflate", []Filter{fletcherFilter, shuffleFilter(4), deflateFilter}},
	} {
		for _, n := range []int{1 << 10, benchBytes} {
			var w Worker
			p, stored := NewPipeline(c.filters, n), encode(signal(n), c.filters...)
			dst, scratch := make([]byte, n), make([]byte, p.ScratchBytes())
			measure(b, fmt.Sprintf("%s/%dKiB", c.name, n>>10), n, func() { must(0, w.Decode(p, dst, stored, scratch, 0, p.chunkBytes)) })
		}
	}
}

func BenchmarkUnshuffle(b *testing.B) {
	src, dst := noise(benchBytes, 0), make([]byte, benchBytes)
	eachKernel(b, func(b *testing.B) {
		for _, size := range []int{2, 3, 4, 8, 12, 16, 100} {
			measure(b, fmt.Sprint(size), benchBytes, func() { unshuffle(dst, src, size) })
		}
	})
}

func BenchmarkUnshuffleBits(b *testing.B) {
	eachKernel(b, func(b *testing.B) {
		for _, size := range []int{1, 2, 3, 4, 8, 16, 100} {
			n := bitshuffleParams{elementBytes: size}.block() * size
			src, dst := noise(n, 0), make([]byte, n)
			measure(b, fmt.Sprint(size), n, func() { unshuffleBits(dst, src, size) })
		}
	})
}

// photons is a detector's frame: Poisson counts with a mean of 0.8.
func photons(pixels, size int) []byte {
	random, data := rand.New(rand.NewPCG(1, 2)), make([]byte, pixels*size)
	for i := range pixels {
		for t := random.ExpFloat64(); t < 0.8; t += random.ExpFloat64() {
			data[i*size]++
		}
	}
	return data
}

func BenchmarkDetectorFrame(b *testing.B) {
	for _, size := range []int{2, 4} {
		data := photons(1<<20, size)
		for _, c := range []struct {
			name       string
			compressor uint32
		}{{"plain", 0}, {"lz4", bitshuffleLZ4}, {"zstd", bitshuffleZstd}} {
			var w Worker
			f := bitshuffleFilter(size, 0, c.compressor)
			stored, dst := encode(data, f), make([]byte, len(data))
			measure(b, fmt.Sprintf("uint%d/%s", 8*size, c.name), len(data), func() { must(w.Undo(f, dst, stored)) })
		}
	}
}

func BenchmarkFletcher32(b *testing.B) {
	data := noise(benchBytes, 0)
	eachKernel(b, func(b *testing.B) {
		measure(b, "1024KiB", benchBytes, func() { Fletcher32(data) })
	})
}

func BenchmarkTypeMap(b *testing.B) {
	data := noise(benchBytes, 0)
	eachKernel(b, func(b *testing.B) {
		for _, width := range []int{2, 4, 8, 16} {
			m := NewTypeMap(width, []Swap{{0, width, 1}})
			measure(b, fmt.Sprint(width), benchBytes, func() { m.Apply(data) })
		}
		m := NewTypeMap(32, []Swap{{0, 8, 1}, {8, 4, 3}, {22, 2, 1}})
		measure(b, "compound", benchBytes, func() { m.Apply(data) })
	})
}

// BenchmarkInflate sets the decoder in lanes, which "avx2" uses, beside libdeflate.
func BenchmarkInflate(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	var floats, counter []byte
	for len(floats) < benchBytes {
		floats = binary.LittleEndian.AppendUint64(floats, math.Float64bits(random.NormFloat64()))
		counter = binary.LittleEndian.AppendUint64(counter, uint64(len(counter)/8))
	}
	samples := []struct {
		name string
		data []byte
	}{
		{"noisy floats", floats},
		{"shuffled signal", modelShuffle(signal(benchBytes), 4)},
		{"signal", signal(benchBytes)},
		{"counter", counter},
		{"photons", photons(benchBytes/2, 2)},
		{"repeated rows", bytes.Repeat(floats[:24], benchBytes/24)},
	}
	eachKernel(b, func(b *testing.B) {
		var w Worker
		for _, sample := range samples {
			stored, dst := encode(sample.data, deflateFilter), make([]byte, len(sample.data))
			measure(b, sample.name, len(dst), func() { must(w.Undo(deflateFilter, dst, stored)) })
		}
	})
}

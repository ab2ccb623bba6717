package decode

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"
)

// TestMain seeds the property tests; -rapid.seed overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var (
	deflateFilter  = Filter{ID: idDeflate, Params: []uint32{4}}
	fletcherFilter = Filter{ID: idFletcher32}
	zstdFilter     = Filter{ID: idZstd}
	unknownFilter  = Filter{ID: 40000}
)

func shuffleFilter(size int) Filter { return Filter{ID: idShuffle, Params: []uint32{uint32(size)}} }

// eachKernel runs body with each version of the kernels that this CPU has.
func eachKernel[T interface{ Run(string, func(T)) bool }](t T, body func(T)) {
	avx2, gfni := useAVX2, useGFNI
	defer func() { useAVX2, useGFNI = avx2, gfni }()
	if gfni {
		t.Run("gfni", body)
	}
	useGFNI = false
	if avx2 {
		t.Run("avx2", body)
	}
	useAVX2 = false
	t.Run("portable", body)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func modelShuffle(data []byte, size int) []byte {
	whole := len(data) / size * size
	out := make([]byte, 0, len(data))
	for plane := range min(size, whole) {
		for i := plane; i < whole; i += size {
			out = append(out, data[i])
		}
	}
	return append(out, data[whole:]...)
}

func modelFletcher32(data []byte) uint32 {
	add := func(a, b uint32) uint32 { return (a+b)&0xffff + (a+b)>>16 }
	var first, second uint32
	for pair := range slices.Chunk(data, 2) {
		var word [2]byte
		copy(word[:], pair)
		first = add(first, uint32(binary.BigEndian.Uint16(word[:])))
		second = add(second, first)
	}
	return second<<16 | first
}

var (
	zlibEncoder = zlib.NewWriter(nil)
	zstdEncoder = must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false)))
)

// encode applies filters as a writer would.
func encode(data []byte, filters ...Filter) []byte {
	data = slices.Clone(data)
	for _, f := range filters {
		switch f.ID {
		case idDeflate:
			var out bytes.Buffer
			zlibEncoder.Reset(&out)
			must(zlibEncoder.Write(data))
			must(0, zlibEncoder.Close())
			data = out.Bytes()
		case idShuffle:
			data = modelShuffle(data, int(f.Params[0]))
		case idFletcher32:
			data = binary.LittleEndian.AppendUint32(data, modelFletcher32(data))
		case idLZ4:
			data = modelLZ4(data, int(f.Params[0]))
		case idBitshuffle:
			data = modelBitshuffle(data, f.Params)
		case idVBZ:
			data = modelVBZ(data, f.Params)
		case idZstd:
			data = zstdEncoder.EncodeAll(data, nil)
		}
	}
	return data
}

func noise(n int, seed byte) []byte {
	data := make([]byte, n)
	must(rand.NewChaCha8([32]byte{seed}).Read(data))
	return data
}

// signal is a noisy wave of float32, which compresses like measured data.
func signal(n int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var data []byte
	for i := 0; len(data) < n; i++ {
		value := math.Round(1000*math.Sin(float64(i)/500)+8*random.NormFloat64()) / 16
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(value)))
	}
	return data[:n]
}

func drawData(t *rapid.T) []byte {
	n := rapid.OneOf(rapid.IntRange(1, 100), rapid.IntRange(1000, 5000), rapid.IntRange(20000, 40000)).Draw(t, "bytes")
	switch rapid.SampledFrom([]string{"noise", "signal", "constant"}).Draw(t, "content") {
	case "noise":
		return noise(n, rapid.Byte().Draw(t, "seed"))
	case "signal":
		return signal(n)
	}
	return bytes.Repeat([]byte{rapid.Byte().Draw(t, "value")}, n)
}

// fenced returns a dirty buffer, and a check that the bytes around it are intact.
func fenced(n int) (buffer []byte, intact func() bool) {
	fence := bytes.Repeat([]byte{0xa5}, 65)
	all := slices.Concat(fence, bytes.Repeat([]byte{0x5a}, n), fence)
	return all[len(fence):][:n], func() bool { return bytes.HasPrefix(all, fence) && bytes.HasSuffix(all, fence) }
}

// decodeFenced fails the test if Decode writes anywhere that it may not.
func decodeFenced(t rapid.TB, w *Worker, p *Pipeline, src []byte, mask uint32) ([]byte, error) {
	t.Helper()
	dst, dstIntact := fenced(p.chunkBytes)
	scratch, scratchIntact := fenced(p.ScratchBytes())
	original := slices.Clone(src)
	err := w.Decode(p, dst, src, scratch, mask, p.chunkBytes)
	if !dstIntact() || !scratchIntact() || !bytes.Equal(src, original) {
		t.Fatal("Decode wrote outside dst and scratch")
	}
	return dst, err
}

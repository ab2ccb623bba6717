package decode

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestUnshuffleRestoresEverySizeAndTail(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		for size := 1; size <= 41; size++ {
			for _, count := range []int{0, 1, 2, 31, 32, 33, 64, 129, 1000} {
				for _, tail := range []int{0, size / 2, size - 1} {
					data := noise(size*count+tail, 0)
					// A cut leaves out what would be a checksum.
					for _, cut := range []int{0, min(checksumBytes, len(data))} {
						dst, intact := fenced(len(data) - cut)
						unshuffle(dst, modelShuffle(data, size), size)
						if !bytes.Equal(dst, data[:len(dst)]) || !intact() {
							t.Fatalf("%d elements of %d bytes, tail %d, cut %d", count, size, tail, cut)
						}
					}
				}
			}
		}
	})
}

func TestFletcher32MatchesTheModel(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		// The published values for little-endian words, with each half swapped.
		for text, want := range map[string]uint32{"abcde": 0x4ff029c7, "abcdef": 0x50562a2d, "abcdefgh": 0xe1eb9195} {
			if got := Fletcher32([]byte(text)); got != want {
				t.Errorf("%q: %08x, want %08x", text, got, want)
			}
		}
		// The extremes of overflow, and both zeros of ones' complement.
		for value, want := range map[byte]uint32{0: 0, 0xff: 0xffffffff} {
			if got := Fletcher32(bytes.Repeat([]byte{value}, 1<<20)); got != want {
				t.Errorf("all %02x: %08x, want %08x", value, got, want)
			}
		}
		rapid.Check(t, func(t *rapid.T) {
			data := drawData(t)
			if got, want := Fletcher32(data), modelFletcher32(data); got != want {
				t.Fatalf("%08x, want %08x", got, want)
			}
		})
	})
}

func TestTypeMapMatchesTheModel(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		for width := 1; width <= 33; width++ {
			checkTypeMap(t, noise(3001, 0), width, []Swap{{0, width, 1}})
			checkTypeMap(t, noise(3001, 0), 3*width, []Swap{{0, width, 3}})
		}
		rapid.Check(t, func(t *rapid.T) {
			gap := rapid.SampledFrom([]int{0, 0, 1, 5})
			var swaps []Swap
			size := 0
			for range rapid.IntRange(1, 5).Draw(t, "fields") {
				s := Swap{size, rapid.SampledFrom([]int{2, 4, 8, 16, 1, 3, 12}).Draw(t, "width"), rapid.IntRange(1, 40).Draw(t, "count")}
				swaps = append(swaps, s)
				size += s.Width*s.Count + gap.Draw(t, "gap")
			}
			checkTypeMap(t, drawData(t), size, rapid.Permutation(swaps).Draw(t, "swaps"))
		})
	})
}

func checkTypeMap(t rapid.TB, data []byte, size int, swaps []Swap) {
	t.Helper()
	got, intact := fenced(len(data))
	copy(got, data)
	NewTypeMap(size, swaps).Apply(got)
	for at := 0; at+size <= len(data); at += size {
		for _, s := range swaps {
			for k := range s.Count {
				slices.Reverse(data[at+s.Offset+k*s.Width:][:s.Width])
			}
		}
	}
	if !bytes.Equal(got, data) || !intact() {
		t.Fatalf("wrong bytes for %v in elements of %d bytes", swaps, size)
	}
}

func TestAdjacentSwapsBecomeOnePass(t *testing.T) {
	if m := NewTypeMap(16, []Swap{{8, 4, 2}, {0, 4, 1}, {4, 4, 1}}); m.Identity() || !m.uniform() {
		t.Errorf("not merged: %v", m)
	}
}

func TestTypeMapNeverReachesOutsideAnElement(t *testing.T) {
	useless := []Swap{{0, 1, 4}, {0, 0, 1}, {-2, 2, 1}, {3, 2, 1}, {9, 2, 1}, {0, 2, -1}}
	for _, m := range []TypeMap{{}, NewTypeMap(0, useless), NewTypeMap(4, useless)} {
		data := []byte("abcdefgh")
		if m.Apply(data); !m.Identity() || string(data) != "abcdefgh" {
			t.Errorf("%v gave %q", m, data)
		}
	}
	data := []byte("abcdefgh")
	if NewTypeMap(4, []Swap{{1, 2, 1 << 62}}).Apply(data); string(data) != "acbdegfh" {
		t.Errorf("got %q", data)
	}
}

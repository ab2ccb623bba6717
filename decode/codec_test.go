package decode

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/pierrec/lz4/v4"
)

func lz4Filter(blockBytes int) Filter { return Filter{ID: idLZ4, Params: []uint32{uint32(blockBytes)}} }

func blockHeader(total, blockBytes int) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, uint64(total)), uint32(blockBytes))
}

func appendBlock(out, block []byte) []byte {
	return append(binary.BigEndian.AppendUint32(out, uint32(len(block))), block...)
}

func compressLZ4(data []byte) []byte {
	out := make([]byte, lz4.CompressBlockBound(len(data)))
	return out[:must(lz4.CompressBlock(data, out, nil))]
}

func modelLZ4(data []byte, blockBytes int) []byte {
	out := blockHeader(len(data), blockBytes)
	for block := range slices.Chunk(data, blockBytes) {
		if compressed := compressLZ4(block); len(compressed) < len(block) {
			block = compressed
		}
		out = appendBlock(out, block)
	}
	return out
}

type sample struct {
	name   string
	filter Filter
	stored []byte
}

// samples returns some bytes, and what each plugin filter makes of them.
func samples() (plain []byte, all []sample) {
	stream := func(name string) []byte { return must(os.ReadFile("testdata/" + name + ".bin")) }
	plain = stream("plain")
	modelled := func(name string, f Filter) sample { return sample{name, f, encode(plain, f)} }
	return plain, []sample{
		{"bzip2", Filter{ID: idBzip2}, stream("bzip2")},
		{"lzf", Filter{ID: idLZF}, stream("lzf")},
		{"blosc", Filter{ID: idBlosc}, stream("blosc")},
		modelled("lz4", lz4Filter(1<<30)),
		modelled("lz4 with a raw block", lz4Filter(333)),
		modelled("bitshuffle", bitshuffleFilter(1, 0, 0)),
		modelled("bitshuffle lz4", bitshuffleFilter(7, 64, bitshuffleLZ4)),
		modelled("bitshuffle zstd", bitshuffleFilter(1, 512, bitshuffleZstd)),
	}
}

func TestPluginFiltersFindTheOutputSize(t *testing.T) {
	plain, all := samples()
	var w Worker
	for _, s := range all {
		for _, room := range []int{len(plain), 5000} {
			dst, intact := fenced(room)
			if n, err := w.Undo(s.filter, dst, s.stored); err != nil || !bytes.Equal(dst[:n], plain) || !intact() {
				t.Errorf("%s into %d bytes: %d bytes, error %v", s.name, room, n, err)
			}
		}
		for _, dst := range [][]byte{nil, make([]byte, len(plain)-1)} {
			if _, err := w.Undo(s.filter, dst, s.stored); !errors.Is(err, errTooLong) {
				t.Errorf("%s into %d bytes: %v", s.name, len(dst), err)
			}
		}
	}
}

func TestPluginFiltersRefuseEveryTruncation(t *testing.T) {
	plain, all := samples()
	var w Worker
	for _, s := range all {
		p := NewPipeline([]Filter{s.filter}, len(plain))
		for n := range len(s.stored) {
			if _, err := decodeFenced(t, &w, p, s.stored[:n], 0); err == nil {
				t.Errorf("%s: accepted %d of %d bytes", s.name, n, len(s.stored))
			}
		}
	}
}

func TestBadFramingIsRefused(t *testing.T) {
	const n = 64
	withLZ4 := bitshuffleFilter(2, 0, bitshuffleLZ4)
	oneBlock := func(blockBytes, content int) []byte {
		return appendBlock(blockHeader(n, blockBytes), compressLZ4(make([]byte, content)))
	}
	for name, c := range map[string]struct {
		filter Filter
		stored []byte
		cause  error
	}{
		"lz4 huge":               {lz4Filter(n), blockHeader(-1, n), errTooLong},
		"lz4 empty blocks":       {lz4Filter(n), oneBlock(0, n), errCorrupt},
		"lz4 short block":        {lz4Filter(n), oneBlock(n, n-1), errCorrupt},
		"lz4 long block":         {lz4Filter(n), oneBlock(n, n+1), errCorrupt},
		"bitshuffle short block": {withLZ4, oneBlock(n, n-1), errCorrupt},
		"bitshuffle long block":  {withLZ4, oneBlock(n, n+1), errCorrupt},
		"bitshuffle odd block":   {withLZ4, oneBlock(n+2, n), errCorrupt},
		"bitshuffle odd total":   {bitshuffleFilter(3, 0, 0), noise(n, 0), errCorrupt},
		"bitshuffle of 0":        {bitshuffleFilter(0, 0, 0), noise(n, 0), errElementSize},
		"bitshuffle of nothing":  {Filter{ID: idBitshuffle}, noise(n, 0), errElementSize},
	} {
		if _, err := decodeFenced(t, new(Worker), NewPipeline([]Filter{c.filter}, n), c.stored, 0); !errors.Is(err, c.cause) {
			t.Errorf("%s: got %v, want %v", name, err, c.cause)
		}
	}
}

func TestTinyBlocksOfNoiseFitTheScratch(t *testing.T) {
	for _, f := range []Filter{lz4Filter(1), bitshuffleFilter(1, 8, bitshuffleLZ4), bitshuffleFilter(1, 8, bitshuffleZstd)} {
		checkRoundTrip(t, new(Worker), noise(20_000, 0), []Filter{f, deflateFilter}, 0)
	}
}

// FuzzPluginFilters checks that any bytes and parameters stay within dst, and
// that what is accepted owes nothing to what dst or the Worker held before.
func FuzzPluginFilters(f *testing.F) {
	plain, all := samples()
	for i, s := range all {
		params := slices.Concat(s.filter.Params, make([]uint32, 5))
		f.Add(uint8(i), params[2], params[3], params[4], s.stored, uint16(len(plain)))
	}
	var used Worker
	f.Fuzz(func(t *testing.T, which uint8, size, block, compressor uint32, stored []byte, room uint16) {
		filter := Filter{ID: all[int(which)%len(all)].filter.ID, Params: []uint32{0, 0, size, block, compressor}}
		dst, intact := fenced(int(room))
		n, err := used.Undo(filter, dst, stored)
		if !intact() {
			t.Fatal("Undo wrote outside dst")
		}
		if err != nil {
			return
		}
		again := make([]byte, room)
		if !bytes.Equal(again[:must(new(Worker).Undo(filter, again, stored))], dst[:n]) {
			t.Fatal("the result depends on earlier contents")
		}
	})
}

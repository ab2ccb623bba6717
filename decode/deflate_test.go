package decode

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"testing"
)

// withHeader replaces a zlib stream's header by one whose check is right.
func withHeader(stream []byte, header uint16) []byte {
	header += (31 - header%31) % 31
	return append(binary.BigEndian.AppendUint16(nil, header), stream[zlibHeaderBytes:]...)
}

func withFlippedBit(stream []byte, index int) []byte {
	flipped := slices.Clone(stream)
	flipped[index] ^= 1
	return flipped
}

func TestBothInflatersJudgeAZlibStreamAlike(t *testing.T) {
	data := signal(100_000)
	stream := encode(data, deflateFilter)
	if len(stream) < shortestStreamForLanes {
		t.Fatalf("a stream of %d bytes would test only libdeflate", len(stream))
	}
	cases := map[string]struct {
		stream []byte
		want   error
	}{
		"sound":                 {stream, nil},
		"followed by bytes":     {append(slices.Clone(stream), 1, 2, 3, 4, 5), nil},
		"a small window":        {withHeader(stream, 0x0800), nil},
		"too large a window":    {withHeader(stream, 0x8800), errCorrupt},
		"another method":        {withHeader(stream, 0x7900), errCorrupt},
		"a preset dictionary":   {withHeader(stream, 0x7820), errCorrupt},
		"a wrong header check":  {withFlippedBit(stream, 1), errCorrupt},
		"a wrong checksum":      {withFlippedBit(stream, len(stream)-1), errCorrupt},
		"part of the checksum":  {stream[:len(stream)-1], errCorrupt},
		"one byte too many out": {encode(signal(len(data)+1), deflateFilter), errTooLong},
	}
	eachKernel(t, func(t *testing.T) {
		for name, c := range cases {
			got := make([]byte, len(data))
			n, err := new(Worker).Undo(deflateFilter, got, c.stream)
			if !errors.Is(err, c.want) {
				t.Errorf("%s: got %v, want %v", name, err, c.want)
			}
			if err == nil && !bytes.Equal(got[:n], data) {
				t.Errorf("%s: wrong bytes", name)
			}
		}
	})
}

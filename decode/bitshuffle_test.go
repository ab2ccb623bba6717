package decode

import (
	"bytes"
	"testing"
)

func modelBitRows(block []byte, size int) []byte {
	count, rows := len(block)/size, make([]byte, len(block))
	for element := range count {
		for bit := range 8 * size {
			at := bit*count + element
			rows[at/8] |= block[element*size+bit/8] >> (bit % 8) & 1 << (at % 8)
		}
	}
	return rows
}

func TestUnshuffleBitsRestoresEverySizeAndCount(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		for size := 1; size <= 35; size++ {
			for _, groups := range []int{1, 2, 16, 31, 32, 33, 63, 64, 65, 97, 128, 200} {
				data := noise(size*groups*bitGroup, 0)
				dst, intact := fenced(len(data))
				unshuffleBits(dst, modelBitRows(data, size), size)
				if !bytes.Equal(dst, data) || !intact() {
					t.Fatalf("%d groups of %d-byte elements", groups, size)
				}
			}
		}
	})
}

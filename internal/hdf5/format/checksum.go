package format

import (
	"encoding/binary"
	"math/bits"
)

// Checksum is the one that follows metadata: the hash lookup3 by Bob Jenkins, with a seed of zero.
func Checksum(data []byte) uint32 {
	a := 0xdeadbeef + uint32(len(data))
	b, c := a, a
	if len(data) == 0 {
		return c
	}
	for {
		var words [12]byte
		data = data[copy(words[:], data):]
		a += binary.LittleEndian.Uint32(words[0:])
		b += binary.LittleEndian.Uint32(words[4:])
		c += binary.LittleEndian.Uint32(words[8:])
		if len(data) == 0 {
			break
		}
		for _, turn := range [...]int{4, 6, 8, 16, 19, 4} {
			a, b, c = b, c+b, (a-c)^bits.RotateLeft32(c, turn)
		}
	}
	for _, turn := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		a, b, c = b, (c^b)-bits.RotateLeft32(b, turn), a
	}
	return b
}

package decode

/*
#cgo noescape decode_fletcher32
#cgo nocallback decode_fletcher32
#include "kernel.h"
*/
import "C"

import (
	"encoding/binary"
	"errors"
	"fmt"
)

const checksumBytes = 4

var fletcher32Codec = codec{name: "fletcher32", undo: undoFletcher32, overhead: func([]uint32, int) int { return checksumBytes }}

var errChecksum = errors.New("checksum mismatch")

func undoFletcher32(_ *Worker, _ []uint32, dst, src []byte) (int, error) {
	data, err := stripChecksum(src)
	if err != nil {
		return 0, err
	}
	return undoNothing(nil, nil, dst, data)
}

// stripChecksum verifies the checksum that ends src and returns what precedes it.
func stripChecksum(src []byte) ([]byte, error) {
	n := len(src) - checksumBytes
	if n < 0 {
		return nil, fmt.Errorf("%w: %d bytes cannot hold a checksum", errTooShort, len(src))
	}
	return src[:n], verifyChecksum(src[:n], [checksumBytes]byte(src[n:]))
}

func verifyChecksum(data []byte, trailer [checksumBytes]byte) error {
	return compareChecksum(Fletcher32(data), trailer)
}

func compareChecksum(computed uint32, trailer [checksumBytes]byte) error {
	stored := binary.LittleEndian.Uint32(trailer[:])
	// Before 1.6.3, libhdf5 swapped the bytes of each half on little-endian hosts.
	legacy := computed&0x00ff00ff<<8 | computed>>8&0x00ff00ff
	if stored != computed && stored != legacy {
		return fmt.Errorf("%w: stored %08x, computed %08x", errChecksum, stored, computed)
	}
	return nil
}

// Fletcher32 is the checksum that HDF5 stores after a chunk.
func Fletcher32(data []byte) uint32 {
	return uint32(C.decode_fletcher32(cBytes(data), C.size_t(len(data)), C.bool(useAVX2)))
}

// extendFletcher32 takes the checksum of an even number of bytes that come before data.
func extendFletcher32(before uint32, data []byte) uint32 {
	reduce := func(sum uint64) uint32 { return uint32(min(sum, (sum-1)%65535+1)) } // in ones' complement
	own, words := Fletcher32(data), uint64(len(data)+1)/2
	first := uint64(before & 0xffff)
	return reduce(uint64(before>>16)+first*words+uint64(own>>16))<<16 | reduce(first+uint64(own&0xffff))
}

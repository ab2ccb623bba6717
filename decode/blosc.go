package decode

/*
#cgo pkg-config: blosc
#cgo noescape blosc_cbuffer_validate
#cgo nocallback blosc_cbuffer_validate
#cgo noescape blosc_decompress_ctx
#cgo nocallback blosc_decompress_ctx
#include <blosc.h>
*/
import "C"

import (
	"encoding/binary"
	"fmt"
	"unsafe"
)

var bloscCodec = codec{name: "blosc", undo: undoBlosc, overhead: compressorOverhead, compresses: true}

const (
	// bloscLengthOffset is where the header gives the length of the stream.
	bloscLengthOffset = 12
	// bloscLacksCodec is libblosc's result for a codec that it was built without.
	bloscLacksCodec = -5
)

// undoBlosc ignores bytes after the end of the stream, as the filter does.
func undoBlosc(_ *Worker, _ []uint32, dst, src []byte) (int, error) {
	if len(src) < C.BLOSC_MIN_HEADER_LENGTH {
		return 0, fmt.Errorf("%w: %d bytes cannot hold a header", errCorrupt, len(src))
	}
	length := int(binary.LittleEndian.Uint32(src[bloscLengthOffset:]))
	if length > len(src) {
		return 0, fmt.Errorf("%w: it has %d of %d bytes", errCorrupt, len(src), length)
	}
	stream := unsafe.Pointer(cBytes(src))
	var total C.size_t
	if C.blosc_cbuffer_validate(stream, C.size_t(length), &total) != 0 {
		return 0, fmt.Errorf("%w: invalid header", errCorrupt)
	}
	if total > C.size_t(len(dst)) {
		return 0, tooLong(len(dst))
	}
	const threads = 1 // the caller's own
	switch C.blosc_decompress_ctx(stream, unsafe.Pointer(cBytes(dst)), total, threads) {
	case C.int(total):
		return int(total), nil
	case bloscLacksCodec:
		return 0, fmt.Errorf("its codec is %w by the installed libblosc", errUnsupported)
	}
	return 0, errCorrupt
}

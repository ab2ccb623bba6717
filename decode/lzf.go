package decode

/*
#cgo pkg-config: liblzf
#cgo noescape lzf_decompress
#cgo nocallback lzf_decompress
#include <lzf.h>
*/
import "C"

import (
	"errors"
	"math"
	"syscall"
	"unsafe"
)

var lzfCodec = codec{name: "lzf", undo: undoLZF, overhead: compressorOverhead, compresses: true}

func undoLZF(_ *Worker, _ []uint32, dst, src []byte) (int, error) {
	// liblzf reads a byte before it looks at the length.
	if len(src) == 0 || len(src) > math.MaxUint32 {
		return 0, errCorrupt
	}
	n, errno := C.lzf_decompress(unsafe.Pointer(cBytes(src)), C.uint(len(src)),
		unsafe.Pointer(cBytes(dst)), C.uint(min(len(dst), math.MaxUint32)))
	switch {
	case n > 0:
		return int(n), nil
	case errors.Is(errno, syscall.E2BIG):
		return 0, tooLong(len(dst))
	}
	return 0, errCorrupt
}

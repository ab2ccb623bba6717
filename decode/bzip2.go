package decode

/*
#cgo LDFLAGS: -lbz2
#cgo noescape BZ2_bzBuffToBuffDecompress
#cgo nocallback BZ2_bzBuffToBuffDecompress
#include <bzlib.h>
*/
import "C"

import (
	"fmt"
	"math"
	"unsafe"
)

var bzip2Codec = codec{name: "bzip2", undo: undoBzip2, overhead: compressorOverhead, compresses: true}

// undoBzip2 ignores bytes after the end of the stream, as the filter does.
func undoBzip2(_ *Worker, _ []uint32, dst, src []byte) (int, error) {
	if dst == nil {
		dst = []byte{} // libbz2 refuses a null pointer
	}
	n := C.uint(min(len(dst), math.MaxUint32))
	switch C.BZ2_bzBuffToBuffDecompress((*C.char)(unsafe.Pointer(cBytes(dst))), &n,
		(*C.char)(unsafe.Pointer(cBytes(src))), C.uint(min(len(src), math.MaxUint32)), 0, 0) {
	case C.BZ_OK:
		return int(n), nil
	case C.BZ_OUTBUFF_FULL:
		return 0, tooLong(len(dst))
	case C.BZ_UNEXPECTED_EOF:
		return 0, fmt.Errorf("%w: it ends early", errCorrupt)
	case C.BZ_MEM_ERROR:
		return 0, errOutOfMemory
	}
	return 0, errCorrupt
}

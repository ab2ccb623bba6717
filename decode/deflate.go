package decode

/*
#cgo pkg-config: libdeflate
#cgo noescape libdeflate_zlib_decompress_ex
#cgo nocallback libdeflate_zlib_decompress_ex
#include <libdeflate.h>
*/
import "C"

import (
	"runtime"
	"unsafe"
)

var deflateCodec = codec{name: "deflate", undo: undoDeflate, overhead: compressorOverhead, compresses: true}

// An inflater ties libdeflate's state to the garbage collector.
type inflater struct {
	state *C.struct_libdeflate_decompressor
}

func newInflater() (*inflater, error) {
	state := C.libdeflate_alloc_decompressor()
	if state == nil {
		return nil, errOutOfMemory
	}
	z := &inflater{state: state}
	runtime.AddCleanup(z, freeInflater, state)
	return z, nil
}

func freeInflater(state *C.struct_libdeflate_decompressor) { C.libdeflate_free_decompressor(state) }

func undoDeflate(w *Worker, _ []uint32, dst, src []byte) (int, error) {
	if w.inflater == nil {
		var err error
		if w.inflater, err = newInflater(); err != nil {
			return 0, err
		}
	}
	return w.inflater.inflate(dst, src)
}

// inflate ignores bytes after the end of the zlib stream, as libhdf5 does.
func (z *inflater) inflate(dst, src []byte) (int, error) {
	var consumed, produced C.size_t
	result := C.libdeflate_zlib_decompress_ex(z.state,
		unsafe.Pointer(cBytes(src)), C.size_t(len(src)),
		unsafe.Pointer(cBytes(dst)), C.size_t(len(dst)), &consumed, &produced)
	runtime.KeepAlive(z)
	switch result {
	case C.LIBDEFLATE_SUCCESS:
		return int(produced), nil
	case C.LIBDEFLATE_INSUFFICIENT_SPACE:
		return 0, tooLong(len(dst))
	}
	return 0, errCorrupt
}

package decode

/*
#cgo pkg-config: libdeflate
#cgo noescape libdeflate_zlib_decompress_ex
#cgo nocallback libdeflate_zlib_decompress_ex
#cgo noescape libdeflate_adler32
#cgo nocallback libdeflate_adler32
#include <libdeflate.h>
*/
import "C"

import (
	"encoding/binary"
	"errors"
	"runtime"
	"unsafe"

	"h5fuse/decode/internal/inflate"
)

const (
	// A shorter stream is mostly its header and its last symbols, for which libdeflate is faster.
	shortestStreamForLanes = 2 << 10

	zlibHeaderBytes = 2
	adlerBytes      = 4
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
	if useAVX2 && inflate.Available && len(src) >= shortestStreamForLanes {
		return inflateInLanes(&w.lanes, dst, src)
	}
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

// inflateInLanes also ignores bytes after the end of the zlib stream.
func inflateInLanes(decoder *inflate.Decoder, dst, src []byte) (int, error) {
	if !isZlibHeader(binary.BigEndian.Uint16(src)) {
		return 0, errCorrupt
	}
	blocks := src[zlibHeaderBytes : len(src)-adlerBytes]
	consumed, produced, err := decoder.Inflate(dst, blocks)
	switch {
	case errors.Is(err, inflate.ErrNoRoom):
		return 0, tooLong(len(dst))
	case errors.Is(err, inflate.ErrCorrupt):
		return 0, errCorrupt
	case err != nil:
		return 0, err
	}
	stored := binary.BigEndian.Uint32(src[zlibHeaderBytes+consumed:])
	computed := C.libdeflate_adler32(1, unsafe.Pointer(cBytes(dst)), C.size_t(produced))
	if uint32(computed) != stored {
		return 0, errCorrupt
	}
	return produced, nil
}

// isZlibHeader follows RFC 1950. HDF5 has no way to supply a preset dictionary.
func isZlibHeader(header uint16) bool {
	const deflateMethod, largestWindow, presetDictionary = 8, 7, 1 << 5
	method, window := header>>8&0xf, header>>12
	return header%31 == 0 && method == deflateMethod && window <= largestWindow && header&presetDictionary == 0
}

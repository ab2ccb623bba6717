package inflate

/*
#cgo CFLAGS: -O3 -march=haswell
#cgo noescape inflate_stream
#cgo nocallback inflate_stream
#include "inflate.h"
*/
import "C"

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Available says whether this processor can run a Decoder. Every one that has BMI2 also has LZCNT and POPCNT.
var Available = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// Decoder is for one goroutine at a time. The zero value is ready, and it needs no closing.
type Decoder struct {
	memory *memory
}

// memory ties some 220 KiB from C to the garbage collector.
type memory struct {
	state *C.inflate_decoder
}

func newMemory() (*memory, error) {
	state := C.inflate_new_decoder()
	if state == nil {
		return nil, ErrNoMemory
	}
	m := &memory{state: state}
	runtime.AddCleanup(m, func(state *C.inflate_decoder) { C.inflate_free_decoder(state) }, state)
	return m, nil
}

// Inflate decodes the stream at the start of src, and returns how many bytes it read from src and wrote to dst.
// It leaves the rest of dst undefined.
func (d *Decoder) Inflate(dst, src []byte) (consumed, produced int, err error) {
	if d.memory == nil {
		if d.memory, err = newMemory(); err != nil {
			return 0, 0, err
		}
	}
	result := C.inflate_stream(d.memory.state, cBytes(dst), C.size_t(len(dst)), cBytes(src), C.size_t(len(src)))
	runtime.KeepAlive(d.memory)
	switch result.status {
	case C.INFLATE_OK:
		return int(result.consumed), int(result.produced), nil
	case C.INFLATE_NO_ROOM:
		return 0, 0, ErrNoRoom
	}
	return 0, 0, ErrCorrupt
}

func cBytes(b []byte) *C.uint8_t { return (*C.uint8_t)(unsafe.SliceData(b)) }

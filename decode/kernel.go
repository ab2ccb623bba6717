package decode

/*
// The portable kernels rely on the compiler's vectorizer.
#cgo CFLAGS: -O3
#include "kernel.h"
*/
import "C"

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// useAVX2 chooses between the portable and AVX2 versions of each C kernel.
var useAVX2 = cpu.X86.HasAVX2

// useGFNI selects a third version of the bitshuffle kernel.
var useGFNI = cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512GFNI

func cBytes(b []byte) *C.uint8_t { return (*C.uint8_t)(unsafe.SliceData(b)) }

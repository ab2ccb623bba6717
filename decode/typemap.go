package decode

/*
#cgo noescape decode_swap_run
#cgo nocallback decode_swap_run
#cgo noescape decode_swap_fields
#cgo nocallback decode_swap_fields
#include "kernel.h"
*/
import "C"

import (
	"cmp"
	"slices"
)

// Swap describes Count adjacent big-endian numbers of Width bytes, at Offset in
// an element.
type Swap struct{ Offset, Width, Count int }

// TypeMap turns the big-endian numbers in elements little-endian. The zero
// value does nothing. It is immutable and may be shared between goroutines.
type TypeMap struct {
	elementBytes int
	swaps        []C.decode_swap
}

// NewTypeMap compiles swaps, given in any order, for elements of elementBytes.
// Numbers that do not lie wholly inside the element are left out.
func NewTypeMap(elementBytes int, swaps []Swap) TypeMap {
	swaps = slices.Clone(swaps)
	slices.SortStableFunc(swaps, func(a, b Swap) int { return cmp.Compare(a.Offset, b.Offset) })
	m := TypeMap{elementBytes: elementBytes}
	for _, s := range swaps {
		if s.Width < 2 || s.Offset < 0 || s.Offset >= elementBytes {
			continue
		}
		if count := min(s.Count, (elementBytes-s.Offset)/s.Width); count > 0 {
			m.swaps = appendMerged(m.swaps, C.decode_swap{offset: C.size_t(s.Offset), width: C.size_t(s.Width), count: C.size_t(count)})
		}
	}
	return m
}

func appendMerged(swaps []C.decode_swap, next C.decode_swap) []C.decode_swap {
	if len(swaps) > 0 {
		last := &swaps[len(swaps)-1]
		if last.width == next.width && last.offset+last.width*last.count == next.offset {
			last.count += next.count
			return swaps
		}
	}
	return append(swaps, next)
}

// Identity reports whether Apply changes nothing.
func (m TypeMap) Identity() bool { return len(m.swaps) == 0 }

// Apply converts elements in place. Bytes after the last whole element stay as
// they are.
func (m TypeMap) Apply(elements []byte) {
	if m.Identity() {
		return
	}
	count := C.size_t(len(elements) / m.elementBytes)
	if m.uniform() {
		C.decode_swap_run(cBytes(elements), count*m.swaps[0].count, m.swaps[0].width, C.bool(useAVX2))
		return
	}
	C.decode_swap_fields(cBytes(elements), count, C.size_t(m.elementBytes), &m.swaps[0], C.size_t(len(m.swaps)), C.bool(useAVX2))
}

// uniform reports whether an element is nothing but numbers of one width.
func (m TypeMap) uniform() bool {
	return len(m.swaps) == 1 && int(m.swaps[0].width*m.swaps[0].count) == m.elementBytes
}

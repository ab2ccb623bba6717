package hdf5

// #include "binding.h"
import "C"

import (
	"encoding/binary"
	"errors"
	"slices"
	"unsafe"

	"h5fuse/internal/dtype"
)

// Format says how elements that point into the file are rendered.
type Format struct {
	// StoredLengths goes by the lengths stored beside strings and sequences. Without it a string
	// ends at its first NUL. Other types are JSON, and have no such lengths.
	StoredLengths bool
	// SizesOnly leaves out the bytes. With StoredLengths, the heap is not read at all.
	SizesOnly bool
	// StoredTypes leaves odd numbers in a sequence as they are.
	StoredTypes bool
}

// IsJSON reports whether the elements of a type that is not flat are served as JSON Lines.
func IsJSON(t *dtype.Type) bool {
	return t.Class != dtype.VarString && (t.Class != dtype.Sequence || !t.Base.Flat())
}

var errDamagedElement = errors.New("a variable-length element is damaged: its length does not fit its data")

// elements renders count elements from first on, and returns the size of each.
func (d *openDataset) elements(first, count int64, format Format) (rendered []byte, lengths []int64) {
	t, id := d.types.Converted, d.converted
	if format.StoredTypes && !IsJSON(t) {
		t, id = d.types.Stored, d.stored
	}
	lengths = make([]int64, count)
	if !IsJSON(t) {
		// Checking lengths first also keeps libhdf5 from allocating whatever a damaged one claims.
		if d.storedSizes(t, first, lengths); format.StoredLengths && format.SizesOnly {
			return nil, lengths
		}
	}
	memory := make([]byte, count*int64(t.Size))
	space := must(C.H5Screate_simple(1, sizes([]int64{count}), nil))
	defer release(space)
	d.readRange(id, first, count, memory)
	defer C.h5f_reclaim(id, space, pointer(memory))
	rendered = scratch(0)
	for i := range lengths {
		helper.progress.steps.Add(1)
		start, element := len(rendered), memory[i*t.Size:][:t.Size]
		switch {
		case IsJSON(t):
			rendered = append(d.appendJSON(rendered, t, element), '\n')
		case t.Class == dtype.Sequence:
			rendered = append(rendered, sequenceValue(t, element)...)
		case format.StoredLengths && heapPointer(element) != nil:
			rendered = append(append(rendered, unsafe.Slice((*byte)(heapPointer(element)), lengths[i]-1)...), '\n')
		default:
			rendered = append(append(rendered, stringValue(t, element)...), '\n')
		}
		size := int64(len(rendered) - start)
		if format.StoredLengths && size != lengths[i] {
			fail(errDamagedElement)
		}
		if lengths[i] = size; format.SizesOnly {
			rendered = rendered[:0]
		}
	}
	helper.buffer = rendered[:cap(rendered)]
	return rendered, lengths
}

// storedSizes works out the rendered sizes of strings or sequences from their stored lengths.
func (d *openDataset) storedSizes(t *dtype.Type, first int64, lengths []int64) {
	stored := make([]byte, 4*len(lengths))
	d.readRange(helper.lengthType, first, int64(len(lengths)), stored)
	fileSize := helper.sources[helper.current].info.Size
	for i := range lengths {
		length := int64(binary.LittleEndian.Uint32(stored[4*i:]))
		if length > fileSize {
			fail(errDamagedElement)
		}
		if lengths[i] = length + 1; t.Class == dtype.Sequence {
			lengths[i] = length * int64(t.Base.Size)
		}
	}
}

// readRange reads a row-major range of elements, as a few boxes.
func (d *openDataset) readRange(as C.hid_t, first, count int64, dst []byte) {
	if first < 0 || count > d.count-first {
		fail(errors.New("the dataset has fewer elements than it had"))
	}
	elementBytes := int64(len(dst)) / count
	corner := make([]int64, len(d.shape))
	for count > 0 {
		ChunkCorner(corner, d.shape, slices.Repeat([]int64{1}, len(corner)), first)
		box, size := slices.Repeat([]int64{1}, len(corner)), int64(1)
		for axis := len(box) - 1; axis >= 0; axis-- {
			box[axis] = min(d.shape[axis]-corner[axis], count/size)
			if size *= box[axis]; box[axis] < d.shape[axis] {
				break
			}
		}
		d.read(as, corner, box, box, dst)
		first, count, dst = first+size, count-size, dst[size*elementBytes:]
	}
}

package helper

// #include "binding.h"
import "C"

import (
	"unsafe"

	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5/format"
)

// keptCollections of a file's heap have their objects remembered, in 1 MiB each at most.
const keptCollections = 16

// verify checks a stored element against the heap before libhdf5 reads it: 1.10 hands out whatever
// its buffer held for an object that is missing or too short.
func (f *openFile) verify(stored []byte, itemBytes int64) (err error) {
	element := format.ParseHeapPointer(stored)
	objects, known := f.collections.Get(element.Address)
	if !known && element.Address != 0 {
		state.progress.Steps.Add(1)
		if objects, _, err = (&format.HeapReader{Read: f.read, LengthBytes: f.lengthBytes}).Collection(nil, element.Address); err != nil {
			return err
		}
		f.collections.Add(element.Address, objects)
	}
	_, err = objects.Find(element.Index, int64(element.Items)*itemBytes)
	return err
}

// verifyElements never fails the conversion that calls it: libhdf5 2.2 crashes as it cleans up after
// one that lies inside a sequence.
//
//export verifyElements
func verifyElements(elements unsafe.Pointer, count, stride, storedBytes, itemBytes C.size_t) {
	for i := C.size_t(0); state.verifying != nil && state.unverified == nil && i < count; i++ {
		state.unverified = state.verifying.verify(unsafe.Slice((*byte)(unsafe.Add(elements, i*stride)), storedBytes), int64(itemBytes))
	}
}

// verifying has each stored length that read fetches checked against the heap.
func (f *openFile) verifying(read func()) {
	state.verifying, state.unverified = f, nil
	defer func() { state.verifying = nil }()
	if read(); state.unverified != nil {
		fail(state.unverified)
	}
}

// verifyHeap checks all the variable-length parts of count elements, which read gives in any type.
// Outer parts come first, since libhdf5 must read them to reach those inside.
func (f *openFile) verifyHeap(stored C.hid_t, t *dtype.Type, count int64, read func(as C.hid_t, dst []byte)) {
	for depth := range t.HeapDepth() {
		func() {
			lengths := lengthsAt(stored, depth)
			defer release(lengths)
			space := must(C.H5Screate_simple(1, sizes([]int64{count}), nil))
			defer release(space)
			memory := make([]byte, count*int64(C.H5Tget_size(lengths)))
			defer C.h5f_reclaim(lengths, space, pointer(memory))
			f.verifying(func() { read(lengths, memory) })
		}()
	}
}

// lengthsAt returns a new type that picks out the stored lengths which lie inside depth sequences,
// or 0 if there are none.
func lengthsAt(stored C.hid_t, depth int) C.hid_t {
	class := C.H5Tget_class(stored)
	switch {
	case depth == 0 && (class == C.H5T_VLEN || class == C.H5T_STRING && C.H5Tis_variable_str(stored) > 0):
		return must(C.H5Tcopy(state.lengthType))
	case class == C.H5T_COMPOUND:
		return compoundLengthsAt(stored, depth)
	case class == C.H5T_VLEN:
		depth--
	case class != C.H5T_ARRAY:
		return 0
	}
	storedBase := must(C.H5Tget_super(stored))
	defer release(storedBase)
	base := lengthsAt(storedBase, depth)
	if base == 0 {
		return 0
	}
	defer release(base)
	if class == C.H5T_VLEN {
		return must(C.H5Tvlen_create(base))
	}
	dims := arrayDims(stored)
	return must(C.H5Tarray_create2(base, C.uint(len(dims)), sizes(dims)))
}

func compoundLengthsAt(stored C.hid_t, depth int) (compound C.hid_t) {
	var size C.size_t
	eachMember(stored, func(name string, _ int, storedMember C.hid_t) {
		member := lengthsAt(storedMember, depth)
		if member == 0 {
			return
		}
		defer release(member)
		if compound == 0 {
			compound = must(C.H5Tcreate(C.H5T_COMPOUND, 1))
		}
		must(C.H5Tset_size(compound, size+C.H5Tget_size(member)))
		must(C.H5Tinsert(compound, cString(name), size, member))
		size += C.H5Tget_size(member)
	})
	return compound
}

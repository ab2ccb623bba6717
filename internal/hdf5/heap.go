package hdf5

import "h5fuse/internal/hdf5/format"

// Heap says how to read a dataset's strings or sequences without libhdf5.
type Heap struct {
	Base                      int64 // what the file's addresses count from
	AddressBytes, LengthBytes int
	Offset                    int64 // of the pointers, if they are contiguous
}

// PointerBytes is the size of a stored element.
func (h *Heap) PointerBytes() int64 { return format.HeapPointerBytes(h.AddressBytes) }

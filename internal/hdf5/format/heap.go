package format

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

const (
	// heapWindow of a collection is read at a time. Most have 4 to 64 KiB; one may hold a single vast object.
	heapWindow = 64 << 10
	// maxCollectionBytes keeps sums of sizes from overflowing.
	maxCollectionBytes = math.MaxInt64 / 4
)

// ErrDamagedElement means that the heap does not bear out a HeapPointer.
var ErrDamagedElement = errors.New("a variable-length element is damaged: its length does not fit its data")

// HeapPointer is a variable-length element as it is stored. Address is 0 for one that is null.
type HeapPointer struct {
	Address      uint64 // of a collection
	Items, Index uint32
}

// HeapPointerBytes is the stored size of a HeapPointer.
func HeapPointerBytes(addressBytes int) int64 { return int64(addressBytes) + 8 }

// ParseHeapPointer takes one whole stored element.
func ParseHeapPointer(stored []byte) HeapPointer {
	end := len(stored) - 4
	return HeapPointer{littleEndian(stored[4:end]), binary.LittleEndian.Uint32(stored), binary.LittleEndian.Uint32(stored[end:])}
}

// Collection is a part of the global heap: its objects by their index.
type Collection []heapObject

// heapObject is zero where there is none.
type heapObject struct{ address, size uint64 }

// Footprint is the memory that it holds.
func (c Collection) Footprint() int64 { return 16 * int64(cap(c)) }

// Find returns the address of an element of so many bytes, if that is the object which it points to.
func (c Collection) Find(index uint32, size int64) (address uint64, _ error) {
	var object heapObject
	if int64(index) < int64(len(c)) {
		object = c[index]
	}
	if object.size != uint64(size) {
		return 0, ErrDamagedElement
	}
	return object.address, nil
}

// HeapReader reads a file's global heap, for one goroutine.
type HeapReader struct {
	Read        ReadFunc
	LengthBytes int

	window []byte
	at     uint64
}

// see returns size bytes. If it has to read them, it reads on towards end.
func (r *HeapReader) see(address, size, end uint64) ([]byte, error) {
	if within := address - r.at; address >= r.at && within <= uint64(len(r.window)) && size <= uint64(len(r.window))-within {
		return r.window[within:][:size], nil
	}
	length := int(max(size, min(heapWindow, end-address)))
	r.window, r.at = slices.Grow(r.window[:0], length)[:length], address
	if err := r.Read(r.window, address); err != nil {
		r.window = r.window[:0]
		return nil, err
	}
	return r.window[:size], nil
}

// Collection walks the one at an address, into the memory of reuse, and reports whether that took more
// than one window. Damage anywhere condemns all of it, since libhdf5 may take what it finds there for any
// of the objects.
func (r *HeapReader) Collection(reuse Collection, address uint64) (_ Collection, large bool, _ error) {
	// The collection and each object begin with 8 bytes and a length, padded to a multiple of 8.
	header := uint64(8+r.LengthBytes+7) &^ 7
	damaged := func() error { return Damaged("the heap of variable-length data at address %d is damaged", address) }
	start, err := r.see(address, header, address)
	if err != nil {
		return nil, false, err
	}
	total := littleEndian(start[8:][:r.LengthBytes])
	if string(start[:5]) != "GCOL\x01" || total < header || total > maxCollectionBytes || address > math.MaxUint64-total-2*header {
		return nil, false, damaged()
	}
	objects := reuse[:0]
	for at, end := address+header, address+total; at+header <= end; {
		if start, err = r.see(at, header, end); err != nil {
			return nil, false, err
		}
		index, size := int(binary.LittleEndian.Uint16(start)), littleEndian(start[8:][:r.LengthBytes])
		if index == 0 { // free space, whose size takes in its header
			if size < header || size > end-at {
				return nil, false, damaged()
			}
			at += size
			continue
		}
		for len(objects) <= index {
			objects = append(objects, heapObject{})
		}
		if size > end-at-header || objects[index].address != 0 {
			return nil, false, damaged()
		}
		objects[index], at = heapObject{at + header, size}, at+header+(size+7)&^7
	}
	return objects, total > heapWindow+header, nil
}

// Object fills dst from an address that a collection has given.
func (r *HeapReader) Object(dst []byte, address uint64, in Collection) error {
	if len(dst) == 0 {
		return nil
	}
	if len(dst) > heapWindow {
		return r.Read(dst, address)
	}
	last := in[len(in)-1]
	data, err := r.see(address, uint64(len(dst)), max(address, last.address+last.size))
	copy(dst, data)
	return err
}

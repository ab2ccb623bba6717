package helper

// #include "binding.h"
import "C"

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"unsafe"

	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/format"
	"h5fuse/internal/hdf5/wire"
)

// maxChunkCache keeps the caches of all open datasets within half of a helper's memory, but for one larger chunk.
const maxChunkCache = wire.MemoryLimit / 2 / maxHelperObjects

// elements renders count elements from first on, and returns the size of each.
func (d *openDataset) elements(first, count int64, wanted hdf5.Format) (rendered []byte, lengths []int64) {
	if wanted.Member != nil {
		return d.members(first, count, wanted)
	}
	d.fitChunkCache()
	t, id := d.types.Converted, d.converted
	if wanted.StoredTypes && !hdf5.IsJSON(t) {
		t, id = d.types.Stored, d.stored
	}
	lengths = make([]int64, count)
	// Checking lengths first also keeps libhdf5 from allocating whatever a damaged one claims.
	switch {
	case hdf5.IsJSON(t):
		d.file.verifyHeap(d.stored, d.types.Stored, count, func(as C.hid_t, dst []byte) { d.readOrFill(as, first, count, dst, func([]byte) {}) })
	case wanted.StoredLengths && wanted.SizesOnly:
		d.storedSizes(t, first, lengths)
		return nil, lengths
	default:
		d.file.verifying(func() { d.storedSizes(t, first, lengths) })
	}
	memory := make([]byte, count*int64(t.Size))
	space := must(C.H5Screate_simple(1, sizes([]int64{count}), nil))
	defer release(space)
	defer C.h5f_reclaim(id, space, pointer(memory))
	d.readOrFill(id, first, count, memory, func(element []byte) { must(C.H5Pget_fill_value(d.creation, id, pointer(element))) })
	rendered = scratch(0)
	for i := range lengths {
		state.progress.Steps.Add(1)
		start, element := len(rendered), memory[i*t.Size:][:t.Size]
		if t.Class == dtype.VarString && wanted.StoredLengths && heapPointer(element) != nil {
			rendered = append(append(rendered, unsafe.Slice((*byte)(heapPointer(element)), lengths[i]-1)...), '\n')
		} else {
			rendered = d.appendElement(rendered, t, element)
		}
		size := int64(len(rendered) - start)
		if wanted.StoredLengths && size != lengths[i] {
			fail(format.ErrDamagedElement)
		}
		if lengths[i] = size; wanted.SizesOnly {
			rendered = rendered[:0]
		}
	}
	state.buffer = rendered[:cap(rendered)]
	return rendered, lengths
}

func (d *openDataset) appendElement(out []byte, t *dtype.Type, element []byte) []byte {
	switch {
	case hdf5.IsJSON(t):
		return append(d.appendJSON(out, t, element), '\n')
	case t.Class == dtype.Sequence:
		return append(out, sequenceValue(t, element)...)
	}
	return append(append(out, stringValue(t, element)...), '\n')
}

// fitChunkCache makes room for the filtered chunks that one row crosses, which would otherwise be
// decoded again for each block. libhdf5 sizes the cache only when it first opens a dataset.
func (d *openDataset) fitChunkCache() {
	if d.cacheFitted || d.chunk == nil {
		return
	}
	d.cacheFitted = true
	band := slices.Clone(d.chunk)
	for axis := 1; axis < len(band); axis++ {
		band[axis] *= (d.shape[axis] + band[axis] - 1) / band[axis]
	}
	// A variable-length string is stored in twice the bytes of its pointer.
	size, err := hdf5.Product(2*int64(d.types.Stored.Size), band)
	if err != nil || size <= C.CHUNK_CACHE_BYTES || len(d.filters()) == 0 {
		return
	}
	addr, _ := identify(d.id)
	release(d.id)
	if d.id = C.h5f_open_with_cache(d.file.id, C.uint64_t(addr), C.size_t(min(size, max(maxChunkCache, mustProduct(2*int64(d.types.Stored.Size), d.chunk))))); d.id < 0 {
		d.id = d.file.open(addr)
	}
}

// storedSizes works out the rendered sizes of strings or sequences from their stored lengths.
func (d *openDataset) storedSizes(t *dtype.Type, first int64, lengths []int64) {
	stored := make([]byte, 4*len(lengths))
	fillLength := sync.OnceValue(func() uint32 { return d.fillLength(t) })
	d.readOrFill(state.lengthType, first, int64(len(lengths)), stored, func(length []byte) { binary.LittleEndian.PutUint32(length, fillLength()) })
	fileSize := d.file.source.info.Size
	for i := range lengths {
		length := int64(binary.LittleEndian.Uint32(stored[4*i:]))
		if length > fileSize {
			fail(format.ErrDamagedElement)
		}
		if lengths[i] = length + 1; t.Class == dtype.Sequence {
			lengths[i] = length * int64(t.Base.Size)
		}
	}
}

func (d *openDataset) fillLength(t *dtype.Type) uint32 {
	element := make([]byte, t.Size)
	must(C.H5Pget_fill_value(d.creation, d.stored, pointer(element)))
	defer d.reclaimOne(d.stored, element)
	if t.Class == dtype.Sequence {
		return uint32(binary.NativeEndian.Uint64(element))
	}
	return uint32(len(stringValue(t, element)))
}

// readOrFill is readRange, but calls fill for each unwritten element if the writer chose a fill
// value. libhdf5 1.10 fails on those, as it tries to write the value to the file's heap.
func (d *openDataset) readOrFill(as C.hid_t, first, count int64, dst []byte, fill func(element []byte)) {
	if defined, applied := d.fillStatus(); !defined || !applied {
		d.readRange(as, first, count, dst)
		return
	}
	elementBytes := int64(len(dst)) / count
	for count > 0 {
		written, run := d.writtenRun(first, count)
		if written {
			d.readRange(as, first, run, dst[:run*elementBytes])
		}
		for i := int64(0); !written && i < run; i++ {
			fill(dst[i*elementBytes:][:elementBytes])
		}
		first, count, dst = first+run, count-run, dst[run*elementBytes:]
	}
}

// writtenRun reports whether an element was written, and how many from it on, up to limit, are alike.
func (d *openDataset) writtenRun(first, limit int64) (written bool, run int64) {
	if d.chunk == nil {
		return C.H5Dget_storage_size(d.id) > 0, limit
	}
	corner, ones, last := make([]int64, len(d.shape)), slices.Repeat([]int64{1}, len(d.shape)), len(d.shape)-1
	for run < limit {
		hdf5.ChunkCorner(corner, d.shape, ones, first+run)
		inChunk := min(d.shape[last]-corner[last], d.chunk[last]-corner[last]%d.chunk[last])
		for axis := range corner {
			corner[axis] -= corner[axis] % d.chunk[axis]
		}
		chunk, err := d.locateAt(corner)
		if err != nil {
			fail(err)
		}
		if run > 0 && written != (chunk.Size > 0) {
			break
		}
		written, run = chunk.Size > 0, run+inChunk
	}
	return written, min(run, limit)
}

// readRange reads a row-major range of elements, as a few boxes.
func (d *openDataset) readRange(as C.hid_t, first, count int64, dst []byte) {
	if first < 0 || count > d.count-first {
		fail(errors.New("the dataset has fewer elements than it had"))
	}
	elementBytes := int64(len(dst)) / count
	corner := make([]int64, len(d.shape))
	for count > 0 {
		hdf5.ChunkCorner(corner, d.shape, slices.Repeat([]int64{1}, len(corner)), first)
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

package helper

// #include "binding.h"
import "C"

import (
	"errors"
	"slices"

	"h5fuse/decode"
	"h5fuse/internal/hdf5"
)

// openDataset is a dataset with what every request about it needs.
type openDataset struct {
	*openObject
	stored, converted, creation C.hid_t
	types                       *hdf5.Types
	shape, chunk                []int64
	extent                      []int64 // the shape that libhdf5 has
	count                       int64
	cacheFitted                 bool
}

func (o *openObject) dataset() *openDataset {
	if o.opened != nil {
		return o.opened
	}
	d := &openDataset{openObject: o}
	if err := attempt(d.open); err != nil {
		d.close()
		fail(err)
	}
	o.opened = d
	return d
}

func (d *openDataset) open() {
	d.stored = must(C.H5Dget_type(d.id))
	d.types, d.converted = describeTypes(d.stored), convertedType(d.stored)
	d.creation = must(C.H5Dget_create_plist(d.id))
	space := must(C.H5Dget_space(d.id))
	defer release(space)
	var null bool
	if d.shape, null = shapeOf(space); !null {
		d.count = mustProduct(1, d.shape)
	}
	if d.extent = d.shape; C.H5Pget_layout(d.creation) == C.H5D_CHUNKED {
		d.chunk = make([]int64, C.H5S_MAX_RANK+1)
		d.chunk = d.chunk[:must(C.H5Pget_chunk(d.creation, C.H5S_MAX_RANK, sizes(d.chunk)))]
		if len(d.chunk) != len(d.shape) || len(d.chunk) == 0 || slices.Min(d.chunk) < 1 {
			fail(errors.New("the chunk shape is damaged: it does not fit the dataset's"))
		}
	}
}

// assume numbers chunks and elements by an earlier shape, and reports whether the dataset still holds that.
func (d *openDataset) assume(shape []int64) bool {
	if !hdf5.Contains(d.extent, shape) {
		return false
	}
	d.shape, d.count = shape, mustProduct(1, shape)
	return true
}

func (d *openDataset) close() {
	for _, id := range []C.hid_t{d.stored, d.converted, d.creation} {
		if id > 0 {
			release(id)
		}
	}
}

// batchStorageBytes ends a batch early.
const batchStorageBytes = 1 << 20

// batchStorage leaves out a dataset that fails, for a request of its own to explain.
func (f *openFile) batchStorage(addrs []uint64, withSizes bool) map[uint64]hdf5.SizedStorage {
	batch, bytes := map[uint64]hdf5.SizedStorage{}, int64(0)
	for i := 0; i < len(addrs) && bytes < batchStorageBytes; i++ {
		state.progress.Steps.Add(1)
		state.cause = nil
		_ = attempt(func() {
			d := state.handles.object(f.source.id, addrs[i]).dataset()
			storage := d.storage()
			sized := hdf5.SizedStorage{Storage: storage}
			if withSizes {
				sized.Bytes = int64(C.H5Dget_storage_size(d.id))
			}
			batch[addrs[i]] = sized
			bytes += storage.Footprint()
		})
	}
	return batch
}

func (d *openDataset) storage() *hdf5.Storage {
	s := &hdf5.Storage{Chunk: d.chunk}
	switch must(C.H5Pget_layout(d.creation)) {
	case C.H5D_COMPACT:
		s.Layout, s.Compact = hdf5.Compact, d.compactElements()
	case C.H5D_CONTIGUOUS:
		s.Layout, s.Allocated = hdf5.Contiguous, C.H5Dget_storage_size(d.id) > 0
		if s.Segments = d.segments(); len(s.Segments) > 0 {
			s.Layout = hdf5.External
		}
	case C.H5D_CHUNKED:
		var options C.uint
		must(C.H5Pget_chunk_opts(d.creation, &options))
		s.Layout, s.Filters, s.RawEdges = hdf5.Chunked, d.filters(), options&C.H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS != 0
	default:
		s.Layout, s.Mappings = hdf5.Virtual, d.mappings()
	}
	if s.Fill, s.FillJSON = d.fill(); s.Layout == hdf5.Virtual && !d.types.Stored.Flat() {
		s.Fill = d.renderedFill()
	}
	s.Heap = d.heap(s)
	s.Located = d.locateIfFew(s)
	return s
}

// heap is nil unless every element is a pointer that the dataset's own storage holds, or zeros.
func (d *openDataset) heap(s *hdf5.Storage) *hdf5.Heap {
	f := d.file
	if d.types.Stored.Flat() || hdf5.IsJSON(d.types.Stored) || s.FillJSON != nil || f.source.regions != nil {
		return nil
	}
	heap := &hdf5.Heap{Base: int64(f.base), AddressBytes: f.addressBytes, LengthBytes: f.lengthBytes}
	if _, err := hdf5.Product(heap.PointerBytes(), d.shape); err != nil {
		return nil
	} else if s.Layout == hdf5.Chunked {
		return heap
	} else if s.Layout != hdf5.Contiguous || !s.Allocated || int64(C.H5Dget_storage_size(d.id)) < d.count*heap.PointerBytes() {
		return nil
	}
	heap.Offset = int64(C.H5Dget_offset(d.id))
	return heap
}

func (d *openDataset) compactElements() []byte {
	size := d.count * int64(d.types.Stored.Size)
	if size == 0 || !d.types.Stored.Flat() {
		return nil
	}
	if size > int64(C.H5Dget_storage_size(d.id)) {
		fail(errors.New("the compact storage is damaged: it is smaller than the dataset"))
	}
	elements := make([]byte, size)
	must(C.H5Dread(d.id, d.stored, C.H5S_ALL, C.H5S_ALL, C.H5P_DEFAULT, pointer(elements)))
	return elements
}

func (d *openDataset) segments() []hdf5.Segment {
	segments := make([]hdf5.Segment, must(C.H5Pget_external_count(d.creation)))
	for i := range segments {
		var name [4097]C.char
		var offset C.off_t
		var size C.hsize_t
		must(C.H5Pget_external(d.creation, C.uint(i), C.size_t(len(name)-1), &name[0], &offset, &size))
		segments[i] = hdf5.Segment{File: C.GoString(&name[0]), Offset: int64(offset), Size: int64(min(size, hdf5.MaxBytes))}
	}
	return segments
}

func (d *openDataset) filters() []hdf5.Filter {
	filters := make([]hdf5.Filter, must(C.H5Pget_nfilters(d.creation)))
	for i := range filters {
		var name [257]C.char
		var flags C.uint
		params := make([]uint32, maxParams)
		count := C.size_t(len(params))
		id := must(C.H5Pget_filter2(d.creation, C.uint(i), &flags, &count, (*C.uint)(&params[0]), C.size_t(len(name)-1), &name[0], nil))
		filters[i] = hdf5.Filter{Filter: decode.Filter{ID: int(id), Params: params[:min(int(count), len(params))]}, Name: C.GoString(&name[0]), Available: C.h5f_load_filter(id) != 0}
	}
	return filters
}

// fillStatus reports whether the writer chose a fill value, and whether unwritten storage reads as it.
func (d *openDataset) fillStatus() (defined, applied bool) {
	var status C.H5D_fill_value_t
	var when C.H5D_fill_time_t
	must(C.H5Pfill_value_defined(d.creation, &status))
	must(C.H5Pget_fill_time(d.creation, &when))
	return status == C.H5D_FILL_VALUE_USER_DEFINED, when != C.H5D_FILL_TIME_NEVER
}

// fill returns what unwritten storage of a flat type reads as, and the writer's fill value as JSON.
func (d *openDataset) fill() (stored, asJSON []byte) {
	defined, applied := d.fillStatus()
	if !defined {
		return nil, nil
	}
	converted := make([]byte, d.types.Converted.Size)
	must(C.H5Pget_fill_value(d.creation, d.converted, pointer(converted)))
	defer d.reclaimOne(d.converted, converted)
	if applied && d.types.Stored.Flat() {
		stored = make([]byte, d.types.Stored.Size)
		must(C.H5Pget_fill_value(d.creation, d.stored, pointer(stored)))
	}
	return stored, d.appendJSON(nil, d.types.Converted, converted)
}

// renderedFill is what is served for an unmapped element of a type that is not flat.
func (d *openDataset) renderedFill() []byte {
	t := d.types.Converted
	element := make([]byte, t.Size)
	if defined, applied := d.fillStatus(); defined && applied {
		must(C.H5Pget_fill_value(d.creation, d.converted, pointer(element)))
		defer d.reclaimOne(d.converted, element)
	}
	return d.appendElement(nil, t, element)
}

func (d *openDataset) reclaimOne(id C.hid_t, element []byte) {
	scalar := must(C.H5Screate(C.H5S_SCALAR))
	defer release(scalar)
	C.h5f_reclaim(id, scalar, pointer(element))
}

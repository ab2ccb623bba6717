package helper

// #include "binding.h"
import "C"

import (
	"slices"

	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/wire"
)

func mustProduct(size int64, shape []int64) int64 {
	product, err := hdf5.Product(size, shape)
	if err != nil {
		fail(err)
	}
	return product
}

// batchTypeBytes ends a batch early. Types take several times their footprint on the way.
const batchTypeBytes = 512 << 10

// typeTable numbers the types of a batch. Siblings mostly share a few, and comparing is cheaper
// than describing.
type typeTable struct {
	types  []*hdf5.Types
	bytes  int64
	latest []knownType
}

type knownType struct {
	id    C.hid_t
	index int
}

func (t *typeTable) indexOf(stored C.hid_t) int {
	const searched = 8
	// H5Tequal ignores the order of a compound's members, which we report.
	plain := C.H5Tdetect_class(stored, C.H5T_COMPOUND) == 0
	for _, known := range t.latest {
		if plain && C.H5Tequal(known.id, stored) > 0 {
			return known.index
		}
	}
	types := describeTypes(stored)
	t.types, t.bytes = append(t.types, types), t.bytes+types.Stored.Footprint()
	if plain {
		t.keep(searched - 1)
		t.latest = slices.Insert(t.latest, 0, knownType{must(C.H5Tcopy(stored)), len(t.types) - 1})
	}
	return len(t.types) - 1
}

// keep forgets all but so many of the latest types.
func (t *typeTable) keep(count int) {
	for ; len(t.latest) > count; t.latest = t.latest[:len(t.latest)-1] {
		release(t.latest[len(t.latest)-1].id)
	}
}

func (f *openFile) describeAll(addrs []uint64, answer *wire.Reply) {
	var table typeTable
	defer table.keep(0)
	siblings := f.newSiblings(len(addrs), &table)
	for _, addr := range addrs {
		state.progress.Steps.Add(1)
		state.progress.Object.Store(addr)
		state.cause = nil
		var object hdf5.Object
		var typeIndex int
		if err := attempt(func() { object, typeIndex = siblings.describe(addr) }); err != nil {
			object.Problem = fault.Of(err)
		}
		if answer.Objects, answer.TypeIndex = append(answer.Objects, object), append(answer.TypeIndex, typeIndex); table.bytes > batchTypeBytes {
			break
		}
	}
	for _, types := range table.types {
		if answer.Types = append(answer.Types, types); types.Converted == types.Stored {
			types.Converted = nil
		}
	}
}

func (f *openFile) describe(addr uint64, table *typeTable) (_ hdf5.Object, typeIndex int) {
	id := f.open(addr)
	defer release(id)
	switch C.H5Iget_type(id) {
	case C.H5I_GROUP:
		return hdf5.Object{Kind: hdf5.Group}, 0
	case C.H5I_DATATYPE:
		stored := must(C.H5Tcopy(id))
		defer release(stored)
		return hdf5.Object{Kind: hdf5.NamedType}, table.indexOf(stored)
	}
	stored := must(C.H5Dget_type(id))
	defer release(stored)
	space := must(C.H5Dget_space(id))
	defer release(space)
	object, typeIndex := hdf5.Object{Kind: hdf5.Dataset}, table.indexOf(stored)
	_, object.Links = identify(id)
	object.Shape, object.Null = shapeOf(space)
	types := table.types[typeIndex]
	mustProduct(int64(types.Converted.Size), object.Shape)
	size := mustProduct(int64(types.Stored.Size), object.Shape)
	// Behind a user block, unallocated storage reports an offset too, but no size.
	offset, room, err := f.source.offsetOf(uint64(C.H5Dget_offset(id)))
	if err == nil && offset > 0 && min(room, int64(C.H5Dget_storage_size(id))) >= max(size, 1) {
		object.Offset = offset
	} else {
		var most [C.H5S_MAX_RANK]int64
		must(C.H5Sget_simple_extent_dims(space, nil, sizes(most[:])))
		object.Grows = slices.Contains(most[:], hdf5.Unlimited) && isVirtual(id)
		noteOpenAxes(&object, most[:])
	}
	return object, typeIndex
}

// noteOpenAxes takes the lengths to which a dataset's axes may grow.
func noteOpenAxes(object *hdf5.Object, maxShape []int64) {
	object.Appendable = len(object.Shape) > 0 && maxShape[0] == hdf5.Unlimited
	for axis, length := range object.Shape {
		if length != maxShape[axis] {
			object.OpenAxes |= 1 << axis
		}
	}
}

func isVirtual(dataset C.hid_t) bool {
	creation := must(C.H5Dget_create_plist(dataset))
	defer release(creation)
	return C.H5Pget_layout(creation) == C.H5D_VIRTUAL
}

func shapeOf(space C.hid_t) (shape []int64, null bool) {
	shape = make([]int64, must(C.H5Sget_simple_extent_ndims(space)))
	if len(shape) == 0 {
		return nil, C.H5Sget_simple_extent_type(space) == C.H5S_NULL
	}
	must(C.H5Sget_simple_extent_dims(space, sizes(shape), nil))
	for _, n := range shape {
		if n < 0 || n > hdf5.MaxBytes {
			fail(hdf5.ErrOverflow)
		}
	}
	return shape, false
}

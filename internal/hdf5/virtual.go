package hdf5

// #include "binding.h"
import "C"

import (
	"errors"
	"slices"
)

// mappings lists a virtual dataset's sources. The daemon reads them: libhdf5 would do so serially,
// hide a missing one behind fill values, and open external raw storage wherever a source pointed.
func (d *openDataset) mappings() []Mapping {
	var count C.size_t
	must(C.H5Pget_virtual_count(d.creation, &count))
	mappings := make([]Mapping, count)
	for i := range count {
		helper.progress.steps.Add(1)
		mappings[i] = Mapping{
			File: fetchString(func(buffer *C.char, size C.size_t) C.ssize_t {
				return C.H5Pget_virtual_filename(d.creation, i, buffer, size)
			}),
			Path: fetchString(func(buffer *C.char, size C.size_t) C.ssize_t {
				return C.H5Pget_virtual_dsetname(d.creation, i, buffer, size)
			}),
		}
		if mappings[i].Virtual = selectionOf(must(C.H5Pget_virtual_vspace(d.creation, i))); !mappings[i].Virtual.Empty() {
			mappings[i].Source = selectionOf(must(C.H5Pget_virtual_srcspace(d.creation, i)))
		}
	}
	return slices.DeleteFunc(mappings, func(m Mapping) bool { return m.Virtual.Empty() })
}

// Empty reports whether nothing is selected.
func (s Selection) Empty() bool { return !s.All && len(s.Slabs) == 0 && len(s.Boxes) == 0 }

// selectionOf describes a dataspace's selection, and closes it.
func selectionOf(space C.hid_t) Selection {
	defer release(space)
	switch must(C.H5Sget_select_type(space)) {
	case C.H5S_SEL_ALL:
		return Selection{All: true}
	case C.H5S_SEL_NONE:
		return Selection{}
	case C.H5S_SEL_POINTS:
		fail(errors.New("a virtual mapping selects points, which HDF5 does not allow"))
	}
	rank := int(must(C.H5Sget_simple_extent_ndims(space)))
	if must(C.H5Sis_regular_hyperslab(space)) > 0 {
		var start, stride, count, block [C.H5S_MAX_RANK]int64
		must(C.H5Sget_regular_hyperslab(space, sizes(start[:]), sizes(stride[:]), sizes(count[:]), sizes(block[:])))
		slabs := make([]Slab, rank)
		for axis := range slabs {
			slabs[axis] = Slab{start[axis], stride[axis], count[axis], block[axis]}
		}
		return Selection{Slabs: slabs}
	}
	count := must(C.H5Sget_select_hyper_nblocks(space))
	corners := make([]int64, 2*rank*int(count))
	must(C.H5Sget_select_hyper_blocklist(space, 0, C.hsize_t(count), sizes(corners)))
	return Selection{Boxes: slices.Collect(slices.Chunk(corners, max(1, 2*rank)))}
}

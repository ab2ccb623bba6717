package helper

// #include "binding.h"
import "C"

import (
	"fmt"
	"slices"

	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
)

// members is elements for one member. libhdf5 leaves the heap alone for all the others.
func (d *openDataset) members(first, count int64, format hdf5.Format) (rendered []byte, lengths []int64) {
	d.fitChunkCache()
	whole, wholeID, path := d.types.Converted, d.converted, format.Member.Path
	if format.StoredTypes {
		whole, wholeID = d.types.Stored, d.stored
	}
	t, _ := whole.At(path)
	if t == nil || t.NumPy() != format.Member.Type {
		fail(fault.New(fault.Unsupported, fmt.Sprintf("it has no member %q of the virtual dataset's type", path)))
	} else if !t.Flat() {
		whole, wholeID = d.types.Converted, d.converted
		t, _ = whole.At(path)
		d.file.verifyHeap(d.stored, d.types.Stored, count, func(as C.hid_t, dst []byte) { d.readOrFill(as, first, count, dst, func([]byte) {}) })
	}
	id := narrowed(wholeID, whole, path[0])
	defer release(id)
	if whole.Class == dtype.Compound && path[0] != dtype.FlatStep && !dtype.IsSubsetStep(path[0]) {
		whole, _ = whole.At(path[:1])
		path = path[1:]
	}
	_, offset := whole.At(path)
	flat := flatParts(whole, path)
	memory := make([]byte, count*int64(whole.Size))
	space := must(C.H5Screate_simple(1, sizes([]int64{count}), nil))
	defer release(space)
	defer C.h5f_reclaim(id, space, pointer(memory))
	d.readOrFill(id, first, count, memory, func(element []byte) { must(C.H5Pget_fill_value(d.creation, id, pointer(element))) })
	rendered, lengths = scratch(0), make([]int64, count)
	for i := range lengths {
		state.progress.Steps.Add(1)
		start, element := len(rendered), memory[i*whole.Size+offset:]
		for _, part := range flat {
			rendered = append(rendered, element[part.Offset:][:part.Type.Size]...)
		}
		if flat == nil {
			rendered = d.appendElement(rendered, t, element[:t.Size])
		}
		if lengths[i] = int64(len(rendered) - start); format.SizesOnly {
			rendered = rendered[:0]
		}
	}
	state.buffer = rendered[:cap(rendered)]
	return rendered, lengths
}

// flatParts are the bytes that a path stands for, from its offset on, or nil if it leads to the heap.
func flatParts(whole *dtype.Type, path []string) []dtype.Member {
	if last := len(path) - 1; last >= 0 && path[last] == dtype.FlatStep {
		compound, _ := whole.At(path[:last])
		return slices.DeleteFunc(slices.Clone(compound.Members), func(m dtype.Member) bool { return !m.Type.Flat() })
	} else if t, _ := whole.At(path); t.Flat() {
		return []dtype.Member{{Type: t}}
	}
	return nil
}

// narrowed returns a new type: for a compound, one that has only the named member, or several in their places.
func narrowed(id C.hid_t, t *dtype.Type, name string) C.hid_t {
	if t.Class != dtype.Compound {
		return must(C.H5Tcopy(id))
	}
	kept, size := flatParts(t, []string{dtype.FlatStep}), t.Size
	member, _ := t.At([]string{name})
	if dtype.IsSubsetStep(name) {
		kept = member.Members
	} else if name != dtype.FlatStep {
		kept, size = []dtype.Member{{Name: name}}, member.Size
	}
	only := must(C.H5Tcreate(C.H5T_COMPOUND, C.size_t(size)))
	for _, m := range kept {
		member := must(C.H5Tget_member_type(id, C.uint(must(C.H5Tget_member_index(id, cString(m.Name))))))
		must(C.H5Tinsert(only, cString(m.Name), C.size_t(m.Offset), member))
		release(member)
	}
	return only
}

package hdf5test

import (
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"

	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
)

// AddFloats returns the address of a new dataset of one axis, whose _FillValue is NaN as xarray makes it.
func (f *File) AddFloats(group uint64, name string, values ...float64) uint64 {
	data, _ := binary.Append(nil, binary.LittleEndian, values) // floats always encode
	addr := f.AddContiguous(group, name, []int64{int64(len(values))}, data)
	element := &dtype.Type{Class: dtype.Float, Size: 8}
	f.objects[addr].Types = &hdf5.Types{Stored: element, Converted: element}
	f.addJSON(addr, "_FillValue", "NaN", element)
	return addr
}

// AddNumber gives an object a float64 attribute.
func (f *File) AddNumber(addr uint64, name string, value float64) {
	f.addJSON(addr, name, value, &dtype.Type{Class: dtype.Float, Size: 8})
}

// MakeScale turns a dataset into a dimension scale.
func (f *File) MakeScale(addr uint64) { f.AddAttribute(addr, "CLASS", "DIMENSION_SCALE") }

// AttachScales takes the path of a scale for each of a dataset's axes.
func (f *File) AttachScales(addr uint64, paths ...string) {
	var lists [][]string
	for _, path := range paths {
		lists = append(lists, []string{path})
	}
	f.addJSON(addr, "DIMENSION_LIST", lists, &dtype.Type{Class: dtype.Sequence, Base: &dtype.Type{Class: dtype.Reference}})
}

// MakeUnlimited lets a chunked dataset's first axis grow.
func (f *File) MakeUnlimited(addr uint64) {
	f.objects[addr].Appendable = true
	f.objects[addr].OpenAxes |= 1
}

// HoldBack says that a dataset has more rows than its shape.
func (f *File) HoldBack(addr uint64) { f.objects[addr].HeldBack = true }

func (f *File) addJSON(addr uint64, name string, value any, t *dtype.Type) {
	encoded, _ := json.Marshal(value) // numbers and strings always encode
	o := f.objects[addr]
	o.attributes = append(o.attributes, hdf5.Attribute{Name: name, Type: t, JSON: encoded})
	slices.SortFunc(o.attributes, func(a, b hdf5.Attribute) int { return strings.Compare(a.Name, b.Name) })
}

package helper

// #include "binding.h"
import "C"

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unsafe"

	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
)

// maxTypeDepth is several times the nesting of the deepest real types.
const maxTypeDepth = 32

var errDamagedType = errors.New("the datatype is damaged: its parts do not fit its size")

func describeTypes(stored C.hid_t) *hdf5.Types {
	types := &hdf5.Types{Stored: describeType(stored, 0)}
	types.Converted = types.Stored
	if !types.Stored.Standard() {
		converted := convertedType(stored)
		defer release(converted)
		types.Converted = describeType(converted, 0)
		copyLabels(types.Converted, types.Stored)
	}
	return types
}

// copyLabels keeps them where an odd enum has become an integer.
func copyLabels(to, from *dtype.Type) {
	if to.Labels = from.Labels; to.Base != nil && from.Base != nil {
		copyLabels(to.Base, from.Base)
	}
	for _, member := range to.Members {
		if original, _ := from.At([]string{member.Name}); original != nil {
			copyLabels(member.Type, original)
		}
	}
}

func labelsOf(enum C.hid_t, t *dtype.Type) []dtype.Label {
	base, wide := must(C.H5Tget_super(enum)), C.H5T_STD_U64LE_g
	defer release(base)
	if t.Signed {
		wide = C.H5T_STD_I64LE_g
	}
	labels, value := make([]dtype.Label, must(C.H5Tget_nmembers(enum))), make([]byte, max(8, t.Size))
	for i := range labels {
		must(C.H5Tget_member_value(enum, C.uint(i), pointer(value)))
		must(C.H5Tconvert(base, wide, 1, pointer(value), nil, C.H5P_DEFAULT))
		name := C.H5Tget_member_name(enum, C.uint(i))
		labels[i] = dtype.Label{Name: C.GoString(name), Value: binary.LittleEndian.Uint64(value)}
		C.H5free_memory(unsafe.Pointer(name))
	}
	return labels
}

func describeType(id C.hid_t, depth int) *dtype.Type {
	if depth > maxTypeDepth {
		fail(fault.Mark(fault.Unsupported, fmt.Errorf("the datatype is nested past the limit of %d levels", maxTypeDepth)))
	}
	t := &dtype.Type{Size: int(C.H5Tget_size(id))}
	if t.Size <= 0 || t.Size > math.MaxInt32 {
		fail(fmt.Errorf("an element of %d bytes is empty or past the limit of 2 GiB", t.Size))
	}
	switch class := must(C.H5Tget_class(id)); class {
	case C.H5T_INTEGER, C.H5T_BITFIELD, C.H5T_TIME:
		t.Time, t.Bitfield = class == C.H5T_TIME, class == C.H5T_BITFIELD
		t.Signed = t.Time || class == C.H5T_INTEGER && C.H5Tget_sign(id) == C.H5T_SGN_2
		t.BigEndian = t.Size > 1 && C.H5Tget_order(id) == C.H5T_ORDER_BE
		t.Odd = class == C.H5T_INTEGER && oddInteger(id)
	case C.H5T_FLOAT:
		t.Class, t.Odd = dtype.Float, oddFloat(id)
		t.BigEndian = C.H5Tget_order(id) == C.H5T_ORDER_BE
	case C.H5T_ENUM:
		base := describeBase(id, depth)
		if base.Size != t.Size || base.Class != dtype.Integer {
			fail(errDamagedType)
		}
		if t, base.Enum = base, true; t.Size == 1 && !t.Odd && isBool(id) {
			t.Class = dtype.Bool
		} else {
			t.Labels = labelsOf(id, t)
		}
	case C.H5T_STRING:
		t.Class, t.SpacePadded = dtype.String, C.H5Tget_strpad(id) == C.H5T_STR_SPACEPAD
		if must(C.H5Tis_variable_str(id)) > 0 {
			t.Class = dtype.VarString
		} else {
			t.Terminated = C.H5Tget_strpad(id) == C.H5T_STR_NULLTERM
		}
	case C.H5T_OPAQUE:
		t.Class = dtype.Opaque
	case C.H5T_REFERENCE:
		t.Class = dtype.Reference
	case C.H5T_VLEN:
		t.Class, t.Base = dtype.Sequence, describeBase(id, depth)
	case C.H5T_ARRAY:
		t.Class, t.Base, t.Dims = dtype.Array, describeBase(id, depth), arrayDims(id)
		if mustProduct(int64(t.Base.Size), t.Dims) != int64(t.Size) {
			fail(errDamagedType)
		}
	case C.H5T_COMPOUND:
		t.Class = dtype.Compound
		eachMember(id, func(name string, offset int, member C.hid_t) {
			described := describeType(member, depth+1)
			if offset < 0 || offset > t.Size-described.Size {
				fail(errDamagedType)
			}
			t.Members = append(t.Members, dtype.Member{Name: name, Offset: offset, Type: described})
		})
	default:
		if C.h5f_is_complex(class) == 0 {
			fail(fault.Mark(fault.Unsupported, fmt.Errorf("unknown datatype class %d", class)))
		}
		if t.Class, t.Base = dtype.Complex, describeBase(id, depth); 2*t.Base.Size != t.Size {
			fail(errDamagedType)
		}
	}
	return t
}

func describeBase(id C.hid_t, depth int) *dtype.Type {
	base := must(C.H5Tget_super(id))
	defer release(base)
	return describeType(base, depth+1)
}

func arrayDims(id C.hid_t) []int64 {
	dims := make([]int64, must(C.H5Tget_array_ndims(id)))
	must(C.H5Tget_array_dims2(id, sizes(dims)))
	return dims
}

func eachMember(compound C.hid_t, visit func(name string, offset int, member C.hid_t)) {
	for i := range C.uint(must(C.H5Tget_nmembers(compound))) {
		func() {
			member := must(C.H5Tget_member_type(compound, i))
			defer release(member)
			name := C.H5Tget_member_name(compound, i)
			defer C.H5free_memory(unsafe.Pointer(name))
			visit(C.GoString(name), int(C.H5Tget_member_offset(compound, i)), member)
		}()
	}
}

// isBool recognises the one-byte enum in which h5py stores booleans.
func isBool(enum C.hid_t) bool {
	for want, name := range []string{"FALSE", "TRUE"} {
		var value byte
		if C.H5Tenum_valueof(enum, cString(name), unsafe.Pointer(&value)) < 0 || int(value) != want {
			return false
		}
	}
	return C.H5Tget_nmembers(enum) == 2
}

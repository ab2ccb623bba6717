// Package dtype describes HDF5 datatypes without libhdf5.
package dtype

import "reflect"

// Class is the kind of a type.
type Class uint8

// The classes. VarString, Sequence and Reference point into the file; the others hold their value.
const (
	Integer Class = iota
	Float
	Bool
	Complex
	String
	Opaque
	Compound
	Array
	VarString
	Sequence
	Reference
)

// Type is one datatype. Enums, bitfields and times are integers.
type Type struct {
	Class       Class
	Size        int
	BigEndian   bool
	Signed      bool
	Odd         bool // a number that needs more than a byte swap
	Enum        bool // its values have names, by which libhdf5 converts
	Time        bool // of HDF5's time class
	Bitfield    bool // of HDF5's class of that name, in which PyTables stores booleans
	SpacePadded bool
	Terminated  bool     // a String that ends at its first NUL
	UTF32       bool     // a String in NumPy's Unicode, which only a Zarr store has
	Members     []Member // of a Compound
	Base        *Type    // of an Array, a Sequence or a Complex
	Dims        []int64  // of an Array
	Labels      []Label  // of an Enum
}

// Label names a value of an enum. A negative one is in two's complement.
type Label struct {
	Name  string
	Value uint64
}

// Member is one field of a compound.
type Member struct {
	Name   string
	Offset int
	Type   *Type
}

// Flat reports whether elements hold their whole value, with no heap address.
func (t *Type) Flat() bool {
	return !t.contains(func(part *Type) bool { return part.Class >= VarString })
}

// HeapDepth is how many heap addresses lie on the way to the type's innermost part.
func (t *Type) HeapDepth() (depth int) {
	if t.Base != nil {
		depth = t.Base.HeapDepth()
	}
	for _, member := range t.Members {
		depth = max(depth, member.Type.HeapDepth())
	}
	if t.Class == VarString || t.Class == Sequence {
		depth++
	}
	return depth
}

// Standard reports whether byte swaps are all that the type's numbers need.
func (t *Type) Standard() bool {
	return !t.contains(func(part *Type) bool { return part.Odd })
}

// Identical reports whether elements of one type are known to be elements of the other as they are.
func (t *Type) Identical(other *Type) bool {
	return reflect.DeepEqual(t, other) && !t.contains(func(part *Type) bool { return part.Odd || part.Enum })
}

func (t *Type) contains(match func(*Type) bool) bool {
	if match(t) || t.Base != nil && t.Base.contains(match) {
		return true
	}
	for _, member := range t.Members {
		if member.Type.contains(match) {
			return true
		}
	}
	return false
}

// BigEndianRuns calls visit for each run of adjacent big-endian numbers in an element.
func (t *Type) BigEndianRuns(visit func(offset, width, count int)) {
	t.bigEndianRuns(0, 1, visit)
}

func (t *Type) bigEndianRuns(offset, count int, visit func(offset, width, count int)) {
	switch {
	case !t.contains(func(part *Type) bool { return part.BigEndian }):
	case t.Base != nil:
		t.Base.bigEndianRuns(offset, count*(t.Size/t.Base.Size), visit)
	case t.Class == Compound:
		for i := range count {
			for _, member := range t.Members {
				member.Type.bigEndianRuns(offset+i*t.Size+member.Offset, 1, visit)
			}
		}
	default:
		visit(offset, t.Size, count)
	}
}

// LittleEndian returns the type that results from swapping every big-endian number.
func (t *Type) LittleEndian() *Type {
	swapped := *t
	swapped.BigEndian = false
	if t.Base != nil {
		swapped.Base = t.Base.LittleEndian()
	}
	swapped.Members = make([]Member, len(t.Members))
	for i, member := range t.Members {
		swapped.Members[i] = Member{member.Name, member.Offset, member.Type.LittleEndian()}
	}
	return &swapped
}

// Element strips nested array types, and returns the innermost type and the axes stripped.
func (t *Type) Element() (*Type, []int64) {
	var dims []int64
	for ; t.Class == Array; t = t.Base {
		dims = append(dims, t.Dims...)
	}
	return t, dims
}

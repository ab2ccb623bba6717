// Package matrix reads compressed sparse matrices: any slice as a dense array, and the entries as a list. It never
// holds more than a block of either.
//
// A matrix is compressed along its major axis, which is that of its rows or that of its columns. The entries of each
// major index lie together, and each has its index on the minor axis. As in SciPy, they may come in any order, and
// duplicates are added up.
package matrix

import (
	"fmt"

	"h5fuse/internal/array"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
)

// The limits are far above any matrix that has been written. A small file could state more, with unwritten parts.
const maxMajorLength, maxEntries = 1 << 31, 1 << 36

// Stored is a matrix as its file states it.
type Stored struct {
	Name      string
	Shape     [2]int64
	ByColumns bool
	Pointers  *array.Array
	// Indexes and Values are nil if there is no entry.
	Indexes, Values *array.Array
	// Type, unless nil, is that of the elements. It has the size of the Values' own.
	Type *dtype.Type
	// Axes may be nil.
	Axes []array.Axis
}

// Sparse is a matrix whose parts fit each other. Its pointers and indexes are checked as they are read.
type Sparse struct {
	stored Stored
	form   form
}

// form is all that tells how to read a matrix from its parts.
type form struct {
	name                     string
	majorLength, minorLength int64
	byColumns                bool
	element                  *dtype.Type
	add                      adder
}

func (f form) String() string { return fmt.Sprint(f.majorLength, f.minorLength, f.byColumns) }

func (f form) damaged(format string, args ...any) error {
	return fmt.Errorf("the sparse matrix %s is damaged: %s", f.name, fmt.Sprintf(format, args...))
}

// New reads nothing.
func New(stored Stored) (*Sparse, error) {
	f := form{name: stored.Name, majorLength: stored.Shape[0], minorLength: stored.Shape[1], byColumns: stored.ByColumns, element: stored.Type}
	if f.byColumns {
		f.majorLength, f.minorLength = f.minorLength, f.majorLength
	}
	if err := f.checkParts(stored); err != nil {
		return nil, err
	}
	if f.element == nil {
		f.element = stored.Values.ElementType()
	}
	f.add = adderFor(f.element)
	if f.add == nil || stored.Values != nil && (stored.Values.ElementType().Size != f.element.Size || !isNative(stored.Values.ElementType())) {
		return nil, fault.Absent("the values of the sparse matrix are not plain, little-endian numbers")
	}
	if _, err := hdf5.Product(int64(f.element.Size), stored.Shape[:]); err != nil {
		return nil, fmt.Errorf("the sparse matrix %s: %w", f.name, err)
	}
	return &Sparse{stored, f}, nil
}

func (f form) checkParts(stored Stored) error {
	if f.majorLength < 0 || f.minorLength < 0 {
		return f.damaged("its shape is %v", stored.Shape)
	}
	if stored.Pointers == nil || (stored.Indexes == nil) != (stored.Values == nil) || stored.Values == nil && stored.Type == nil {
		return f.damaged("its pointers, its indexes or its values are missing")
	}
	for _, part := range []*array.Array{stored.Pointers, stored.Indexes, stored.Values} {
		if part == nil {
			continue
		}
		if len(part.Shape()) != 1 {
			return f.damaged("%s has %d axes", part.Name(), len(part.Shape()))
		}
		t := part.ElementType()
		if part != stored.Values && (t.Class != dtype.Integer || !isNative(t) || t.Size > 8 || t.Size&(t.Size-1) != 0) {
			return fault.Absent("%s of the sparse matrix is not plain, little-endian integers", part.Name())
		}
	}
	if stored.Pointers.Count()-1 != f.majorLength {
		return f.damaged("it has %d pointers for the shape %v", stored.Pointers.Count(), stored.Shape)
	}
	if stored.Values != nil && stored.Values.Count() != stored.Indexes.Count() {
		return f.damaged("it has %d values and %d indexes", stored.Values.Count(), stored.Indexes.Count())
	}
	if f.majorLength > maxMajorLength || stored.Values != nil && stored.Values.Count() > maxEntries {
		return fault.New(fault.Unsupported, fmt.Sprintf("the sparse matrix %s is past the limit of %d pointers and %d entries", f.name, maxMajorLength, maxEntries))
	}
	return nil
}

func isNative(t *dtype.Type) bool {
	isSwapped := false
	t.BigEndianRuns(func(_, _, _ int) { isSwapped = true })
	return t.Flat() && t.Standard() && !isSwapped
}

func (s *Sparse) inputs() []*array.Array {
	if s.stored.Values == nil {
		return []*array.Array{s.stored.Pointers}
	}
	return []*array.Array{s.stored.Values, s.stored.Indexes, s.stored.Pointers}
}

// Array has every element, stored or not.
func (s *Sparse) Array() *array.Array {
	return array.Compute(array.Computation{
		Name:   s.stored.Name,
		Shape:  s.stored.Shape[:],
		Type:   s.form.element,
		Axes:   s.stored.Axes,
		Inputs: s.inputs(),
		Recipe: dense{s.form},
	})
}

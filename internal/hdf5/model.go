// Package hdf5 is the model of a file's metadata, and follows names from one file to another. The
// packages below it supply that metadata: helper is the only code that calls libhdf5, and pool runs it.
package hdf5

import (
	"errors"
	"slices"

	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5/format"
	"h5fuse/internal/source"
)

// Ref names an object by the address of its header.
type Ref struct {
	File source.File
	Addr uint64
}

// ObjectKind says what an object is.
type ObjectKind uint8

// The kinds of object.
const (
	Unreadable ObjectKind = iota
	Group
	Dataset
	NamedType
)

// Object is what a listing needs to know, and all that reading a contiguous dataset needs.
type Object struct {
	Kind       ObjectKind
	Null       bool   // the dataspace has no shape and no elements
	Grows      bool   // a virtual dataset whose shape follows from its sources
	Incomplete bool   // a file that it needs, and that may yet be had, was missing or refused
	HeldBack   bool   // in a followed file, Shape ends before rows whose chunks may be still to come
	Appendable bool   // its first axis is unlimited
	OpenAxes   uint32 // bit i is set if axis i may yet grow
	Links      uint32
	Shape      []int64
	Offset     int64 // of allocated contiguous storage, or else 0
	// Given is, if it Grows, how many indexes of its unlimited axis each mapping was found to have sources for.
	Given   []int64
	Problem *fault.Error
	Types   *Types
}

// Count is the number of a dataset's elements.
func (o *Object) Count() int64 {
	if o.Null {
		return 0
	}
	count, _ := Product(1, o.Shape) // an object whose size overflows is Unreadable
	return count
}

// MayGrowAlong reports whether an axis is shorter than its limit.
func (o *Object) MayGrowAlong(axis int) bool { return o.OpenAxes>>axis&1 != 0 }

// Footprint is about the memory that the object points to.
func (o *Object) Footprint() int64 {
	if o.Types == nil {
		return 0
	}
	return 8*int64(len(o.Shape)+len(o.Given)) + o.Types.Stored.Footprint()
}

// Types are the two forms of a dataset's type.
type Types struct {
	Stored    *dtype.Type
	Converted *dtype.Type // with odd numbers made standard; byte order is otherwise as stored
}

// Layout says how a dataset's elements are kept.
type Layout string

// The layouts.
const (
	Compact    Layout = "compact"
	Contiguous Layout = "contiguous"
	Chunked    Layout = "chunked"
	External   Layout = "external"
	Virtual    Layout = "virtual"
)

// Storage is how a dataset is stored.
type Storage struct {
	Layout    Layout
	Compact   []byte // the elements of a compact dataset of a flat type
	Allocated bool   // contiguous storage was written
	Chunk     []int64
	Filters   []Filter
	RawEdges  bool   // chunks that cross the dataset's edge skip the filters
	Fill      []byte // one stored element, or none for zeros; a rendered one if the type is not flat
	FillJSON  []byte // empty unless the writer chose a fill value
	Segments  []Segment
	Mappings  []Mapping
	// Located has all the chunks, if they are few and their file is local and not being written.
	Located []Chunk
	Heap    *Heap // nil unless the elements can be read by it
}

// SizedStorage is a Storage with the space that it takes in the file.
type SizedStorage struct {
	Storage *Storage
	Bytes   int64
}

// ZeroFill reports whether unwritten storage reads as zeros.
func (s *Storage) ZeroFill() bool { return len(s.Fill) == 0 || slices.Max(s.Fill) == 0 }

// Footprint is about the memory that the description holds.
func (s *Storage) Footprint() int64 {
	bytes := 512 + len(s.Compact) + len(s.Fill) + len(s.FillJSON) + 128*len(s.Segments) + 32*len(s.Located)
	for _, m := range s.Mappings {
		bytes += 400 + len(m.File) + len(m.Path) + 96*(len(m.Virtual.Boxes)+len(m.Source.Boxes))
	}
	return int64(bytes)
}

// ErrShortStorage describes a contiguous dataset that is Allocated and yet has no Offset.
var ErrShortStorage = errors.New("the contiguous storage is damaged: it is smaller than the dataset")

// Segment is a stretch of external raw storage.
type Segment struct {
	File         string
	Offset, Size int64
}

// Unlimited is the Count or Block of a selection that grows with its dataset.
const Unlimited = format.Unlimited

// Stripe is a regular selection along one axis.
type Stripe struct{ Start, Stride, Count, Block int64 }

// Selection is a set of elements: all, the product of Stripes, or the union of Boxes.
type Selection struct {
	All     bool
	Stripes []Stripe
	Boxes   [][]int64 // each is its first corner, then its last
}

// Empty reports whether nothing is selected.
func (s Selection) Empty() bool { return !s.All && len(s.Stripes) == 0 && len(s.Boxes) == 0 }

// Mapping gives part of a virtual dataset the elements of a source, both taken in row-major order.
type Mapping struct {
	File, Path      string
	Virtual, Source Selection
}

// Chunk is where a chunk is stored. Size is 0 for one never written, or if Problem is set.
type Chunk struct {
	Offset, Size int64
	Mask         uint32
	Problem      *fault.Error
}

// AttributeQuery says how much of each attribute is wanted.
type AttributeQuery struct {
	// Limit is the size past which a value is Omitted.
	Limit int64
	// NamesOnly leaves out all but the name and Omitted.
	NamesOnly bool
}

// Attribute is one attribute's value, or why it cannot be read.
type Attribute struct {
	Name    string
	Type    *dtype.Type // nil if there is a Problem
	JSON    []byte
	Omitted bool // for its size
	IsText  bool // the value is a single string
	Text    []byte
	Problem *fault.Error
}

// AttributesFootprint is about the memory that they hold.
func AttributesFootprint(attributes []Attribute) (bytes int64) {
	for _, attribute := range attributes {
		if bytes += int64(256 + len(attribute.Name) + len(attribute.JSON) + len(attribute.Text)); attribute.Type != nil {
			bytes += 3 * attribute.Type.Footprint() // it is not interned
		}
	}
	return bytes
}

// Format says how elements that point into the file are rendered.
type Format struct {
	// StoredLengths goes by the lengths stored beside strings and sequences. Without it a string
	// ends at its first NUL. Other types are JSON, and have no such lengths.
	StoredLengths bool
	// SizesOnly leaves out the bytes. With StoredLengths, the heap is not read at all.
	SizesOnly bool
	// StoredTypes leaves odd numbers in a sequence as they are.
	StoredTypes bool
	// Member, unless nil, is all that is rendered of each element, and has no stored lengths.
	Member *Member
}

// Member is a part of an element. One of a flat type is rendered as its bytes.
type Member struct {
	Path []string // for dtype.Type.At
	// Type is as NumPy spells it, since the sources of a virtual dataset may differ.
	Type string
	// Blank is rendered for an element that no source gives.
	Blank []byte
}

// IsJSON reports whether the elements of a type that is not flat are served as JSON Lines.
func IsJSON(t *dtype.Type) bool {
	return t.Class != dtype.VarString && (t.Class != dtype.Sequence || !t.Base.Flat())
}

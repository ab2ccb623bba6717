// Package array is the kinds of array that a path can lead to: stored, selected, member, mapped,
// padded, concatenated and a few more. Each of the derived kinds wraps others, so all compose without knowing each other.
//
// An array is an immutable value, and its key follows from how it was built. Two arrays with one key have
// the same bytes, so whatever is kept under a key can never belong to another array.
package array

import (
	"context"
	"iter"

	"h5fuse/internal/attribute"
	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/keep"
	"h5fuse/internal/key"
	"h5fuse/internal/source"
	"h5fuse/mapper"
)

// arrayBytes is about what an Array takes, without its inputs.
const arrayBytes = 128

// Array is elements of one type in a shape. It is safe for concurrent use.
type Array struct {
	env   *Env
	key   key.Key
	shape []int64
	types Types
	kind  kind
	// siblings is nil unless the array itself stands for the members of a join.
	siblings Siblings

	pinned keep.Once[*mapper.Dataset]
}

// Types describe an array's elements.
type Types struct {
	// Served is the type that readers see.
	Served *dtype.Type
	// Converted is the type in standard numbers. Elements that are not flat are rendered from it.
	Converted *dtype.Type
}

// kind is one way to make an array.
type kind interface {
	// open takes a range for each axis.
	open(context.Context, mapper.Part) (*mapper.Dataset, error)
	name() string
	axes(context.Context) ([]Axis, error)
	attributes(context.Context, attribute.Detail) ([]hdf5.Attribute, error)
	fill(context.Context) ([]byte, error)
}

// derivation is any kind but stored.
type derivation interface {
	kind
	// inputs are the arrays that it is made from.
	inputs() []*Array
	// first is inputs()[0], without the list.
	first() *Array
	// over is the same construction over other inputs of the same shapes.
	over(inputs []*Array) *Array
}

// wrapper is a kind with one input, which answers for all that the kind does not change.
type wrapper struct{ of *Array }

func (w wrapper) name() string                             { return w.of.Name() }
func (w wrapper) axes(ctx context.Context) ([]Axis, error) { return w.of.Axes(ctx) }
func (w wrapper) fill(ctx context.Context) ([]byte, error) { return w.of.Fill(ctx) }
func (w wrapper) first() *Array                            { return w.of }
func (w wrapper) inputs() []*Array                         { return []*Array{w.of} }

func (w wrapper) attributes(ctx context.Context, detail attribute.Detail) ([]hdf5.Attribute, error) {
	return w.of.Attributes(ctx, detail)
}

// Key is equal only for arrays with the same bytes.
func (a *Array) Key() key.Key { return a.key }

// Shape is nil for a null dataset, and empty for a scalar. It must not be changed.
func (a *Array) Shape() []int64 { return a.shape }

// Length is that of the first axis. A scalar has the length 1.
func (a *Array) Length() int64 {
	if len(a.shape) == 0 {
		return a.Count()
	}
	return a.shape[0]
}

// Count is the number of elements.
func (a *Array) Count() int64 {
	if a.shape == nil {
		return 0
	}
	count, _ := hdf5.Product(1, a.shape) // no array is made whose size overflows
	return count
}

// ElementType is the type that readers see.
func (a *Array) ElementType() *dtype.Type { return a.types.Served }

// Types describe the elements.
func (a *Array) Types() Types { return a.types }

// IsFlat reports whether all elements have one size.
func (a *Array) IsFlat() bool { return a.types.Served.Flat() }

// Name is what the values are called, as in the heading of a column.
func (a *Array) Name() string { return a.kind.name() }

// Attributes implements attribute.Holder. Those of a join are its first member's.
func (a *Array) Attributes(ctx context.Context, detail attribute.Detail) ([]hdf5.Attribute, error) {
	return a.kind.attributes(ctx, detail)
}

// Fill is one element of unwritten storage, or empty for zeros.
func (a *Array) Fill(ctx context.Context) ([]byte, error) { return a.kind.fill(ctx) }

// Axes has one for each of the shape's. The caller may change the list.
func (a *Array) Axes(ctx context.Context) ([]Axis, error) { return a.kind.axes(ctx) }

// Path names the array in messages.
func (a *Array) Path() string {
	if join, ok := find[*concatenated](a); ok {
		return join.Path
	}
	return a.FirstSource().Path()
}

// Origin is the file that gives the array its owner, permissions and times.
func (a *Array) Origin() *source.Info { return a.FirstSource().File().Info() }

// Volatile reports whether the array's name may come to mean another array, though no file that it reads changes.
func (a *Array) Volatile() bool {
	if join, ok := find[*concatenated](a); ok {
		return join.volatile
	}
	return a.FirstSource().IsIncomplete()
}

// Footprint is about the memory that the array keeps alive. A join counts only for itself, and not for
// each of the arrays that are made from it.
func (a *Array) Footprint() int64 {
	bytes := arrayBytes + 40*int64(len(a.shape))
	if data, pinned := a.pinned.Loaded(); pinned {
		bytes += data.Footprint()
	}
	switch kind := a.kind.(type) {
	case stored:
		return bytes + kind.source.Footprint()
	case loaded:
		bytes += int64(len(kind.data))
	case *concatenated:
		return bytes + MemberBytes*int64(len(kind.Members))
	}
	if input := a.inputs()[0]; input.Members() == nil {
		bytes += input.Footprint()
	}
	return bytes
}

// Sources yields the datasets that the array is made from, in order, and as often as it uses each.
func (a *Array) Sources() iter.Seq[Source] {
	return func(yield func(Source) bool) { a.eachSource(yield) }
}

func (a *Array) eachSource(yield func(Source) bool) bool {
	if kind, ok := a.kind.(stored); ok {
		return yield(kind.source)
	}
	for _, input := range a.inputs() {
		if !input.eachSource(yield) {
			return false
		}
	}
	return true
}

// FirstSource is the first of Sources.
func (a *Array) FirstSource() Source {
	kind, _ := find[stored](a) // every array ends in one
	return kind.source
}

// IsWhole is true of a dataset as it is stored, and of a join of such. Only these can grow.
func (a *Array) IsWhole() bool {
	switch kind := a.kind.(type) {
	case stored:
		return true
	case *concatenated:
		return !a.IsMapped()
	case withheld:
		return kind.of.IsWhole()
	}
	return false
}

// find returns the outermost kind of one type, on the way from an array to its first source.
func find[K kind](a *Array) (K, bool) {
	for {
		found, ok := a.kind.(K)
		if ok {
			return found, true
		}
		derived, ok := a.kind.(derivation)
		if !ok {
			return found, false
		}
		a = derived.first()
	}
}

// inputs are nil for a stored array.
func (a *Array) inputs() []*Array {
	if derived, ok := a.kind.(derivation); ok {
		return derived.inputs()
	}
	return nil
}

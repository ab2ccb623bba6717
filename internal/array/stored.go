package array

import (
	"context"

	"h5fuse/internal/attribute"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/key"
	"h5fuse/internal/source"
	"h5fuse/mapper"
)

// ErrCutOff means that an array asks for elements that its dataset no longer has.
var ErrCutOff = source.Changed{Reason: "what was read has since been overwritten or cut off; read from the start again"}

// Source is one version of a dataset in a file.
type Source interface {
	attribute.Holder
	// Key differs for each dataset, and for each version of it.
	Key() key.Key
	Lineage() Lineage
	Name() string
	Path() string
	File() source.File
	// Shape is nil for a null dataset, and empty for a scalar.
	Shape() []int64
	Types() Types
	Axes(context.Context) ([]Axis, error)
	// Fill is one served element of unwritten storage, or empty for zeros.
	Fill(context.Context) ([]byte, error)
	Open(context.Context, mapper.Part) (*mapper.Dataset, error)
	// IsCheapToOpen reports whether calling Open again costs less than keeping its result.
	IsCheapToOpen() bool
	// IsIncomplete reports whether a file that the dataset needs is missing, and may yet arrive.
	IsIncomplete() bool
	// IsHeldBack reports whether the dataset has more rows than Shape, which a writer may be still to store.
	IsHeldBack() bool
	// NoteOpening says that somebody is about to read all of the dataset, and so perhaps its neighbours next.
	NoteOpening()
	Footprint() int64
}

// stored is a dataset as its file holds it.
type stored struct{ source Source }

// Stored returns all of a dataset.
func (e *Env) Stored(source Source) *Array {
	return &Array{env: e, key: source.Key(), shape: source.Shape(), types: source.Types(), kind: stored{source}}
}

// AsStored returns the dataset, or nil if the array is derived from any.
func (a *Array) AsStored() Source {
	kind, _ := a.kind.(stored)
	return kind.source
}

func (s stored) open(ctx context.Context, part mapper.Part) (*mapper.Dataset, error) {
	// An array that was renewed keeps its shape, though the dataset may have shrunk.
	if countOf(part.Ranges) > 0 && !hdf5.Contains(s.source.Shape(), boundsOf(part.Ranges...)) {
		return nil, ErrCutOff
	}
	return s.source.Open(ctx, part)
}

func (s stored) name() string                             { return s.source.Name() }
func (s stored) axes(ctx context.Context) ([]Axis, error) { return s.source.Axes(ctx) }
func (s stored) fill(ctx context.Context) ([]byte, error) { return s.source.Fill(ctx) }

func (s stored) attributes(ctx context.Context, detail attribute.Detail) ([]hdf5.Attribute, error) {
	return s.source.Attributes(ctx, detail)
}

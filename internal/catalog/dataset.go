package catalog

import (
	"context"
	"iter"
	"sync/atomic"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/keep"
	"h5fuse/internal/key"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/source"
	"h5fuse/mapper"
)

// Dataset is one version of an HDF5 dataset, under one of its names. It is an array.Source.
type Dataset struct {
	key    key.Key // which all its names share
	group  *HDF5Group
	name   string
	ref    hdf5.Ref
	object hdf5.Object
	// heldStorage is nil unless HoldChunks has set it.
	heldStorage atomic.Pointer[hdf5.Storage]

	// Meaning keeps what the conventions make of the attributes, so that a join has it without the file.
	Meaning keep.Once[any]
}

// FirstDataset is the one that an array is made from, or the first of several.
func FirstDataset(a *array.Array) *Dataset { return a.FirstSource().(*Dataset) }

// Datasets yields all that an array is made from.
func Datasets(a *array.Array) iter.Seq[*Dataset] {
	return func(yield func(*Dataset) bool) {
		for source := range a.Sources() {
			if !yield(source.(*Dataset)) {
				return
			}
		}
	}
}

// AsDataset returns nil unless a node is a dataset as its file holds it.
func AsDataset(node Node) *Dataset {
	a, ok := node.(*array.Array)
	if !ok {
		return nil
	}
	d, _ := a.AsStored().(*Dataset)
	return d
}

// Array is all of the dataset.
func (d *Dataset) Array() *array.Array { return d.group.catalog.arrays.Stored(d) }

// Group holds the dataset's name.
func (d *Dataset) Group() *HDF5Group { return d.group }

// Object must not be changed.
func (d *Dataset) Object() *hdf5.Object { return &d.object }

// Key implements array.Source.
func (d *Dataset) Key() key.Key { return d.key }

// Name implements array.Source.
func (d *Dataset) Name() string { return d.name }

// Path implements array.Source.
func (d *Dataset) Path() string { return pathexpr.Join(d.group.Path(), d.name) }

// PathInFile leads from the root of the file that holds the dataset's name.
func (d *Dataset) PathInFile() string { return pathexpr.Join(d.group.PathInFile(), d.name) }

// File implements array.Source.
func (d *Dataset) File() source.File { return d.ref.File }

// IsIncomplete implements array.Source.
func (d *Dataset) IsIncomplete() bool { return d.object.Incomplete }

// IsHeldBack implements array.Source.
func (d *Dataset) IsHeldBack() bool { return d.object.HeldBack }

// IsCheapToOpen implements array.Source.
func (d *Dataset) IsCheapToOpen() bool { return isCheapToOpen(&d.object, d.ref.File) }

// isCheapToOpen is true of local, contiguous data, which needs no helper and no decoding.
func isCheapToOpen(object *hdf5.Object, file source.File) bool {
	return object.Offset > 0 && !file.Info().Remote
}

// NoteOpening implements array.Source.
func (d *Dataset) NoteOpening() { d.group.openAhead(d.name) }

// Lineage implements array.Source.
func (d *Dataset) Lineage() array.Lineage {
	rank, generation := int64(len(d.object.Shape)), int64(d.group.top().generation())
	object := key.Key{d.ref.Addr}.With(d.object.Types.Stored.NumPy()).WithNumbers(rank, generation)
	return array.Lineage{File: d.ref.File.Info().Fingerprint(), Object: object}
}

// Shape implements array.Source.
func (d *Dataset) Shape() []int64 {
	if d.object.Shape == nil && !d.object.Null {
		return []int64{}
	}
	return d.object.Shape
}

// Types implements array.Source.
func (d *Dataset) Types() array.Types {
	return array.Types{Served: d.group.catalog.engine.ServedType(&d.object), Converted: d.object.Types.Converted}
}

// Footprint implements array.Source.
func (d *Dataset) Footprint() int64 {
	bytes := nodeBytes + int64(len(d.name)) + d.object.Footprint()
	if d.ref.File != d.group.place.File {
		bytes += fileBytes
	}
	return bytes
}

// Attributes implements array.Source.
func (d *Dataset) Attributes(ctx context.Context, detail attribute.Detail) ([]hdf5.Attribute, error) {
	return d.group.attributesOf(ctx, d.name, d.ref, detail)
}

// Axes implements array.Source.
func (d *Dataset) Axes(ctx context.Context) ([]array.Axis, error) {
	return d.group.catalog.options.Axes(ctx, d)
}

// Fill implements array.Source.
func (d *Dataset) Fill(ctx context.Context) ([]byte, error) {
	storage, err := d.Storage(ctx)
	if err != nil {
		return nil, err
	}
	fill := d.group.catalog.engine.ServedFill(&d.object, storage)
	size := d.Types().Served.Size
	if len(fill) < size {
		return nil, nil
	}
	return fill[:size], nil
}

// Open implements array.Source.
func (d *Dataset) Open(ctx context.Context, part mapper.Part) (*mapper.Dataset, error) {
	part.Version = d.group.top().key
	part.Storage = d.heldStorage.Load()
	return d.group.catalog.engine.Open(ctx, d.ref, &d.object, part)
}

// InOwnFile returns what a path from the root of the dataset's file leads to, or nil if it leads nowhere.
func (d *Dataset) InOwnFile(ctx context.Context, path string) (Node, error) {
	root := d.group.top()
	if file := d.ref.File; file != root.place.File {
		at := root.child("", key.Key{file.Info().ID}, file.Info())
		var err error
		root, err = d.group.catalog.openFile(ctx, file, at)
		if err != nil {
			return nil, err
		}
	}
	node, err := root.Find(ctx, path)
	if fault.IsAbsent(err) {
		return nil, nil
	}
	if unreadable, ok := node.(*Unreadable); ok {
		return nil, unreadable.Problem
	}
	return node, err
}

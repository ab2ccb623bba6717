package tree

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"h5fuse/internal/cf"
	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/keep"
	"h5fuse/internal/view"
	"h5fuse/mapper"
)

// Dataset is an HDF5 dataset, a slice or a member of one, or an object whose metadata cannot be read.
type Dataset struct {
	name
	group    *Group
	hdf5Name string
	ref      hdf5.Ref
	object   hdf5.Object
	join     *join // nil unless it is several; the fields above are then the first's, but for the shape
	part

	pinned keep.Once[*mapper.Dataset]
}

// part is what a node has of its dataset. The zero value is all of it.
type part struct {
	slice       *view.Slice // set for any part
	member      []string    // for dtype.Type.At
	packing     *cf.Packing // if it is the physical values
	elementType *dtype.Type // of either
}

// with returns another part of the same dataset.
func (d *Dataset) with(at name, p part) *Dataset {
	return &Dataset{name: at, group: d.group, hdf5Name: d.hdf5Name, ref: d.ref, object: d.object, join: d.join, part: p}
}

func (d *Dataset) problem() error {
	if d.object.Kind == hdf5.Unreadable {
		return d.object.Problem
	}
	return nil
}

// Shape is nil for a null dataset, and empty for a scalar.
func (d *Dataset) Shape() []int64 {
	if d.slice != nil {
		return d.slice.Shape
	} else if d.object.Null {
		return nil
	} else if d.object.Shape == nil {
		return []int64{}
	}
	return d.object.Shape
}

// ElementType is that of the served elements. An unreadable object has none.
func (d *Dataset) ElementType() *dtype.Type {
	if d.elementType != nil {
		return d.elementType
	}
	return d.group.tree.engine.ServedType(&d.object)
}

// NumPyType spells the type of what the file holds. It is empty for an unreadable object.
func (d *Dataset) NumPyType() string {
	if d.problem() != nil {
		return ""
	}
	return d.ElementType().Served().NumPy()
}

// Count is the number of elements.
func (d *Dataset) Count() int64 {
	if d.slice == nil {
		return d.object.Count()
	}
	count, _ := hdf5.Product(1, d.slice.Shape) // it is no more than the whole's
	return count
}

// IsSlice is false of a whole dataset.
func (d *Dataset) IsSlice() bool { return d.slice != nil }

func (d *Dataset) selection() *view.Slice {
	if d.slice != nil {
		return d.slice
	}
	return view.Whole(d.object.Shape)
}

// Type implements Node.
func (d *Dataset) Type() fs.FileMode { return 0 }

// Volatile implements Node.
func (d *Dataset) Volatile() bool { return d.object.Incomplete }

// Measured implements Node.
func (d *Dataset) Measured() bool {
	return d.problem() != nil || cmp.Or(d.elementType, d.object.Types.Stored).Flat()
}

// IsText implements File.
func (d *Dataset) IsText() bool { return d.problem() == nil && !d.ElementType().Served().Flat() }

// Footprint implements Node.
func (d *Dataset) Footprint() int64 {
	bytes := d.name.Footprint() + d.object.Footprint()
	if d.slice != nil {
		bytes += 80 + 40*int64(len(d.slice.Ranges))
	}
	if d.join != nil && d.slice == nil {
		bytes += joinedBytes * int64(len(d.join.members))
	}
	if d.ref.File != d.group.place.File {
		bytes += fileBytes
	}
	if data, pinned := d.pinned.Loaded(); pinned {
		bytes += data.Footprint()
	}
	return bytes
}

func (d *Dataset) flatSize() int64 {
	if d.problem() != nil {
		return 0
	} else if d.elementType != nil {
		return d.Count() * int64(d.elementType.Size)
	}
	return d.Count() * d.group.tree.engine.ElementBytes(&d.object)
}

// Stat implements Node. It measures all of a variable-length dataset, since no part bounds the rest.
func (d *Dataset) Stat(ctx context.Context) (Stat, error) {
	size, err := d.size(ctx)
	stat := d.fileStat(size)
	if err != nil {
		stat, err = d.failedStat(err)
	}
	if d.slice == nil {
		stat.Links = max(1, d.object.Links)
	}
	return stat, err
}

func (d *Dataset) size(ctx context.Context) (int64, error) {
	if d.Measured() {
		return d.flatSize(), d.problem()
	}
	data, err := d.data(ctx)
	if err != nil {
		return 0, err
	}
	return data.Measure(ctx)
}

// Open implements File.
func (d *Dataset) Open(ctx context.Context) (content.Content, error) {
	if d.group.follower() != nil && d.problem() == nil && d.Measured() && d.Count() > 0 && (d.join == nil || d.join.pattern != "") {
		content, err := openLive(ctx, d, d.fixedPart())
		if err != nil {
			return nil, err
		}
		return content, nil
	}
	d.group.openAhead(d.base)
	data, err := d.data(ctx)
	if err != nil {
		return nil, err
	} else if err := d.ref.File.Check(); err != nil {
		return nil, err
	}
	return d.stream(ctx, data)
}

// OpenOffsets implements view.Dataset.
func (d *Dataset) OpenOffsets(ctx context.Context) (content.Content, int64, error) {
	data, err := d.data(ctx)
	if err != nil {
		return nil, 0, err
	}
	positions, longest, err := data.Offsets(ctx)
	if err != nil {
		return nil, 0, err
	}
	content, err := d.stream(ctx, positions)
	return content, longest, err
}

// heldStream keeps its version of the file.
type heldStream struct {
	*mapper.Stream
	release func()
}

func (h heldStream) Close() error {
	defer h.release()
	return h.Stream.Close()
}

func (d *Dataset) stream(ctx context.Context, data *mapper.Dataset) (content.Content, error) {
	stream, err := data.Stream(ctx)
	if err != nil {
		return nil, err
	}
	return heldStream{stream, d.ref.File.Hold()}, nil
}

// data stays with the node if it was measured, or reads other files: the kernel keeps the node's
// pages, and must not get the rest from later versions of those.
func (d *Dataset) data(ctx context.Context) (*mapper.Dataset, error) {
	t := d.group.tree
	if err := d.problem(); err != nil {
		return nil, err
	} else if data, pinned := d.pinned.Loaded(); pinned {
		return data, nil
	}
	kept := func(ctx context.Context) (*mapper.Dataset, error) { return t.datasets.Get(ctx, d.id, d.openData) }
	switch {
	case !d.Measured():
		return d.pinned.Get(ctx, kept)
	case d.object.Offset > 0 && !d.origin.Remote:
		return d.openData(ctx) // which costs less than keeping it
	}
	data, err := kept(ctx)
	if err != nil || !data.Composite() {
		return data, err
	}
	return d.pinned.Get(ctx, func(context.Context) (*mapper.Dataset, error) { return data, nil })
}

func (d *Dataset) openData(ctx context.Context) (*mapper.Dataset, error) {
	if err := d.problem(); err != nil {
		return nil, err
	}
	if d.join != nil {
		return d.openJoined(), nil
	}
	wanted := mapper.Part{Member: d.member, Version: d.group.top().id}
	if d.slice != nil {
		wanted.Ranges = d.slice.Ranges
	}
	data, err := d.group.tree.engine.Open(ctx, d.ref, &d.object, wanted)
	if err != nil || d.packing == nil {
		return data, err
	}
	return data.Recode(d.packing.StoredBytes(), int64(d.elementType.Size), d.packing.Unpack), nil
}

// Check decodes the whole dataset, even for a slice. See mapper.Engine.Check.
func (d *Dataset) Check(ctx context.Context, progress func(share float64), found func(mapper.Finding)) {
	if err := d.problem(); err != nil {
		found(mapper.Finding{Err: err})
		return
	} else if d.join != nil {
		for _, m := range d.join.members {
			m.Check(ctx, func(share float64) { progress(share / float64(len(d.join.members))) }, func(f mapper.Finding) {
				found(mapper.Finding{Chunk: f.Chunk, Err: fmt.Errorf("%s: %w", m.Path(), f.Err)})
			})
		}
		return
	}
	d.group.tree.engine.Check(ctx, d.ref, &d.object, progress, found)
}

// Xattrs implements Node.
func (d *Dataset) Xattrs(ctx context.Context, detail Detail) ([]Xattr, error) {
	if err := d.problem(); err != nil {
		return nil, err
	}
	xattrs, err := d.attributed().xattrs(ctx, detail)
	if err != nil {
		return nil, err
	}
	shape, err := json.Marshal(d.Shape())
	numpy := d.NumPyType()
	own := []Xattr{
		{Name: "user.h5fuse.shape", Value: shape},
		{Name: "user.h5fuse.dtype", Value: []byte(numpy), TooLarge: len(numpy) > MaxXattrBytes},
	}
	return append(own, slices.DeleteFunc(xattrs, func(x Xattr) bool {
		return x.Name == own[0].Name || x.Name == own[1].Name || d.hasApplied(strings.TrimPrefix(x.Name, "user."))
	})...), err
}

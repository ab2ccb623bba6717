package tree

import (
	"context"
	"encoding/json"
	"io/fs"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/content"
	"h5fuse/internal/source"
)

// arrayFile is an array as a flat file.
type arrayFile struct {
	place
	array *array.Array
}

// newArrayFile gives the hard links of a dataset one ID.
func newArrayFile(dir *place, name string, a *array.Array) *arrayFile {
	f := &arrayFile{dir.child(name, a.Key()), a}
	if f.links() > 1 {
		f.id = a.Key()
	}
	return f
}

func (f *arrayFile) Type() fs.FileMode     { return 0 }
func (f *arrayFile) Origin() *source.Info  { return f.array.Origin() }
func (f *arrayFile) Volatile() bool        { return f.array.Volatile() }
func (f *arrayFile) Measured() bool        { return f.array.IsFlat() }
func (f *arrayFile) Footprint() int64      { return f.footprint() + f.array.Footprint() }
func (f *arrayFile) Subject() catalog.Node { return f.array }
func (f *arrayFile) IsView() bool          { return false }
func (f *arrayFile) IsText() bool          { return !f.array.ElementType().Served().Flat() }

func (f *arrayFile) Open(ctx context.Context) (content.Content, error) { return f.array.Open(ctx) }

func (f *arrayFile) links() uint32 {
	if d := catalog.AsDataset(f.array); d != nil {
		return max(1, d.Object().Links)
	}
	return 1
}

// Stat measures all of a variable-length array, since no part bounds the rest.
func (f *arrayFile) Stat(ctx context.Context) (Stat, error) {
	size, err := f.array.Size(ctx)
	stat := fileStat(f.Origin(), size)
	if err != nil {
		stat, err = failedStat(f.Origin(), err)
	}
	stat.Links = f.links()
	return stat, err
}

// Xattrs begin with the shape and the type, which no attribute can displace.
func (f *arrayFile) Xattrs(ctx context.Context, detail attribute.Detail) ([]Xattr, error) {
	stored, err := xattrsOf(ctx, f.array, detail)
	if err != nil {
		return nil, err
	}
	shape, err := json.Marshal(f.array.Shape())
	if err != nil {
		return nil, err
	}
	dtype := f.array.ElementType().Served().NumPy()
	own := []Xattr{
		{Name: "user.h5fuse.shape", Value: shape},
		{Name: "user.h5fuse.dtype", Value: []byte(dtype), TooLarge: len(dtype) > MaxXattrBytes},
	}
	isOwn := func(x Xattr) bool { return x.Name == own[0].Name || x.Name == own[1].Name }
	return append(own, slices.DeleteFunc(stored, isOwn)...), nil
}

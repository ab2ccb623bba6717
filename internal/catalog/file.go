package catalog

import (
	"context"

	"h5fuse/internal/attribute"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/keep"
	"h5fuse/internal/source"
)

// File is one version of an HDF5 file, which stands for its root group. libhdf5 sees it only when it is entered.
type File struct {
	location
	catalog *Catalog
	open    func(context.Context) (source.File, error)
	// generation counts the changes to the files that this one names.
	generation uint64
	// These are set if the file is followed. Latest looks up its name again.
	follower *source.Follower
	latest   func(context.Context) (Node, error)

	root keep.Once[*HDF5Group]
}

func (c *Catalog) newFile(at location, file source.File) *File {
	return &File{location: at, catalog: c, open: func(context.Context) (source.File, error) { return file, nil }}
}

// Root enters the file.
func (f *File) Root(ctx context.Context) (*HDF5Group, error) {
	return f.root.Get(ctx, func(ctx context.Context) (*HDF5Group, error) {
		file, err := f.open(ctx)
		if err != nil {
			return nil, err
		}
		at := f.location
		at.origin = file.Info()
		root, err := f.catalog.openFile(ctx, file, at)
		if err != nil {
			return nil, err
		}
		root.file = f
		return root, nil
	})
}

// Kind implements Group.
func (f *File) Kind() GroupKind { return InFile }

// Footprint implements Node.
func (f *File) Footprint() int64 { return f.location.Footprint() + fileBytes }

// Child implements Group.
func (f *File) Child(ctx context.Context, name string) (Node, error) {
	root, err := f.Root(ctx)
	if err != nil {
		return nil, err
	}
	return root.Child(ctx, name)
}

// Names implements Group.
func (f *File) Names(ctx context.Context, prefix string) ([]string, error) {
	root, err := f.Root(ctx)
	if err != nil {
		return nil, err
	}
	return root.Names(ctx, prefix)
}

// List implements Group.
func (f *File) List(ctx context.Context) (Listing, error) {
	root, err := f.Root(ctx)
	if err != nil {
		return Listing{}, err
	}
	return root.List(ctx)
}

// Attributes implements Node.
func (f *File) Attributes(ctx context.Context, detail attribute.Detail) ([]hdf5.Attribute, error) {
	root, err := f.Root(ctx)
	if err != nil {
		return nil, err
	}
	return root.Attributes(ctx, detail)
}

// AsHDF5Group enters a file. It returns nil for any node but a file or a group in one.
func AsHDF5Group(ctx context.Context, node Node) (*HDF5Group, error) {
	if file, ok := node.(*File); ok {
		return file.Root(ctx)
	}
	group, _ := node.(*HDF5Group)
	return group, nil
}

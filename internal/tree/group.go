package tree

import (
	"context"
	"fmt"
	"io/fs"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/source"
)

// groupDir is a group, a file, a directory of files, or a join of such.
type groupDir struct {
	place
	tree  *Tree
	group catalog.Group
}

func (d *groupDir) Type() fs.FileMode     { return fs.ModeDir }
func (d *groupDir) Origin() *source.Info  { return d.group.Origin() }
func (d *groupDir) Volatile() bool        { return d.group.Volatile() }
func (d *groupDir) Measured() bool        { return true }
func (d *groupDir) Footprint() int64      { return d.footprint() + d.group.Footprint() }
func (d *groupDir) Subject() catalog.Node { return d.group }
func (d *groupDir) IsView() bool          { return false }

func (d *groupDir) Xattrs(ctx context.Context, detail attribute.Detail) ([]Xattr, error) {
	return xattrsOf(ctx, d.group, detail)
}

func (d *groupDir) Stat(context.Context) (Stat, error) {
	folder, isFolder := d.group.(*catalog.Folder)
	if !isFolder {
		return dirStat(d.Origin()), nil
	}
	folder.Refresh()
	return Stat{Mode: fs.ModeDir | folder.Origin().Mode&(0o555|ownerWrite), Links: 1}, nil
}

func (d *groupDir) Lookup(ctx context.Context, name string) (Node, error) {
	node, err := d.evaluate(ctx, name)
	if err != nil {
		return d.tree.rescue(&d.place, name, d.group, err)
	}
	return node, nil
}

// nodeOf shows something of the catalog's, or an array, under a name in the directory.
func (d *groupDir) nodeOf(name string, object catalog.Node) Node {
	if a, isArray := object.(*array.Array); isArray {
		return newArrayFile(&d.place, name, a)
	}
	at := d.child(name, object.Key())
	switch object := object.(type) {
	case catalog.Group:
		return &groupDir{at, d.tree, object}
	case *catalog.Link:
		return &symlink{at, object}
	case *catalog.Unreadable:
		return &unreadableFile{at, object}
	}
	panic(fmt.Sprintf("the catalog has no node of type %T", object))
}

package tree

import (
	"context"
	"io/fs"

	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/source"
	"h5fuse/internal/view"
)

// viewDir is a view that is a directory, or a directory in one.
type viewDir struct {
	place
	tree    *Tree
	subject catalog.Node
	dir     view.Dir
}

func (t *Tree) newViewDir(parent *place, name string, subject catalog.Node, dir view.Dir) *viewDir {
	return &viewDir{parent.child(name, dir.Version()), t, subject, dir}
}

func (d *viewDir) Type() fs.FileMode     { return fs.ModeDir }
func (d *viewDir) Origin() *source.Info  { return d.subject.Origin() }
func (d *viewDir) Volatile() bool        { return d.dir.Volatile() }
func (d *viewDir) Measured() bool        { return true }
func (d *viewDir) Footprint() int64      { return 2*d.footprint() + d.subject.Footprint() }
func (d *viewDir) Subject() catalog.Node { return d.subject }
func (d *viewDir) IsView() bool          { return true }

func (d *viewDir) Stat(context.Context) (Stat, error)                        { return dirStat(d.Origin()), nil }
func (d *viewDir) Xattrs(context.Context, attribute.Detail) ([]Xattr, error) { return nil, nil }

func (d *viewDir) Lookup(ctx context.Context, name string) (Node, error) {
	entry, err := d.dir.Lookup(ctx, name)
	if err != nil {
		return d.tree.rescue(&d.place, name, d.subject, err)
	}
	return d.nodeOf(entry), nil
}

func (d *viewDir) List(ctx context.Context) (Listing, error) {
	listing, err := d.dir.List(ctx)
	if err != nil {
		return Listing{}, err
	}
	page := func(ctx context.Context, page int) ([]Entry, error) {
		var entries []Entry
		for i := page * catalog.PageNames; i < min(listing.Count, (page+1)*catalog.PageNames); i++ {
			entry, err := listing.Entry(ctx, i)
			if err != nil {
				return nil, err
			}
			entries = append(entries, Entry{entry.Name, d.nodeOf(entry)})
		}
		return entries, nil
	}
	return Listing{catalog.PagesFor(listing.Count), page, listing.IsSorted}, nil
}

func (d *viewDir) nodeOf(entry view.Entry) Node {
	subject := entry.Shows
	if subject == nil {
		subject = d.subject
	}
	if entry.Dir != nil {
		return d.tree.newViewDir(&d.place, entry.Name, subject, entry.Dir)
	}
	return newViewFile(d.child(entry.Name, entry.Version), subject, entry.IsText, entry.File)
}

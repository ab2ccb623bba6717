package tree

import (
	"context"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/view"
)

func (d *groupDir) List(ctx context.Context) (Listing, error) {
	listing, err := d.group.List(ctx)
	if err != nil {
		return Listing{}, err
	}
	page := func(ctx context.Context, page int) ([]Entry, error) {
		objects, err := listing.Page(ctx, page)
		if err != nil {
			return nil, err
		}
		entries := make([]Entry, len(objects))
		for i, object := range objects {
			entries[i], err = d.entryOf(ctx, object)
			if err != nil {
				return nil, err
			}
		}
		if page == 0 && d.parent == nil && len(d.tree.shown) > 0 { // any other group has its views beside it
			objects = append(objects, catalog.Entry{Node: d.group})
		}
		views, err := d.listedViews(ctx, listing, objects)
		return append(entries, views...), err
	}
	return Listing{Pages: listing.Pages, Page: page}, nil
}

// entryOf lists an array whose own bytes are withheld as the first of its views that is an array.
func (d *groupDir) entryOf(ctx context.Context, object catalog.Entry) (Entry, error) {
	a, isArray := object.Node.(*array.Array)
	if !isArray || a.Withheld() == nil {
		return Entry{object.Name, d.nodeOf(object.Name, object.Node)}, nil
	}
	problem := a.Withheld()
	for _, format := range d.tree.Views {
		if format.NewArray == nil {
			continue
		}
		served, err := format.NewArray(ctx, a)
		if fault.IsTransient(err) {
			return Entry{}, err
		}
		if err == nil {
			name := object.Name + "." + format.Suffix
			return Entry{name, d.nodeOf(name, served)}, nil
		}
		problem = err
	}
	return Entry{object.Name, d.nodeOf(object.Name, catalog.NewUnreadable(d.group, object.Name, problem))}, nil
}

// listedViews are those that make sense for some objects, and whose names are free.
func (d *groupDir) listedViews(ctx context.Context, listing catalog.Listing, objects []catalog.Entry) ([]Entry, error) {
	var entries []Entry
	for _, format := range d.tree.shown {
		for _, object := range objects {
			reading := pathexpr.Reading{Stem: object.Name, Steps: []pathexpr.Step{pathexpr.Suffix(format.Suffix)}}
			name := reading.String()
			if !d.listsView(object, format) || len(name) > catalog.MaxName || listing.Has(ctx, name) {
				continue
			}
			node, err := d.apply(ctx, reading, object.Node, 0)
			if fault.IsTransient(err) {
				return nil, err
			}
			if err == nil {
				entries = append(entries, Entry{name, node})
			}
		}
	}
	return entries, nil
}

// listsView takes an object without a name for the directory's own group. Patterns, links and the names
// in a join have no views listed.
func (d *groupDir) listsView(object catalog.Entry, format *view.Format) bool {
	if !slices.Contains(d.tree.shown, format) {
		return false
	}
	switch d.group.Kind() {
	case catalog.Directory:
		_, isFile := object.Node.(*catalog.File)
		return isFile && format.ListedForFiles
	case catalog.Joined, catalog.Derived:
		return false
	}
	if _, isGroup := object.Node.(catalog.Group); isGroup && format.NewGroup != nil {
		return false // a walk would meet everything twice
	}
	if object.Name == "" {
		return d.parent == nil
	}
	if a, isArray := object.Node.(*array.Array); isArray {
		return a.Members() == nil
	}
	group, isGroup := object.Node.(catalog.Group)
	return isGroup && group.Kind() == catalog.InFile
}

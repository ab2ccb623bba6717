package zarr

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"h5fuse/internal/catalog"
	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/keep"
	"h5fuse/internal/key"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/view"
	"h5fuse/internal/zarr"
)

// place is the path of a directory, and that of the store which holds it.
type place struct{ store, path string }

func (p place) child(name string) place { return place{p.store, pathexpr.Join(p.path, name)} }

// groupDir is a group as a directory of a store.
type groupDir struct {
	*stores
	at    place
	group catalog.Group
	above *contents // nil at the top of the store
}

var groupFiles = []string{".zattrs", ".zgroup", ".zmetadata"}

// Version follows from the groups above too, which name dimensions.
func (d *groupDir) Version() key.Key {
	version := d.env.Arrays.Current(d.group.Key())
	if d.above != nil {
		return version.And(d.above.version)
	}
	return version
}

func (d *groupDir) Volatile() bool { return d.group.Volatile() }

func (d *groupDir) load(ctx context.Context) (*contents, error) {
	c, err := d.contents.Fresh(ctx, d.Version().With(d.at.path), (*contents).isFresh, d.readContents)
	return c, fault.Required(err) // whatever is missing, the store is not
}

func (d *groupDir) Lookup(ctx context.Context, name string) (view.Entry, error) {
	c, err := d.load(ctx)
	if err != nil {
		return view.Entry{}, err
	}
	if !slices.Contains(groupFiles, name) && c.groups[name] == nil && c.arrays[name] == nil {
		return view.Entry{}, fault.ErrAbsent
	}
	return d.entry(c, name), nil
}

func (d *groupDir) List(ctx context.Context) (view.Listing, error) {
	c, err := d.load(ctx)
	if err != nil {
		return view.Listing{}, err
	}
	names := slices.Concat(groupFiles, slices.Sorted(maps.Keys(c.groups)), slices.Sorted(maps.Keys(c.arrays)))
	return view.Listing{Count: len(names), Entry: func(i int) view.Entry { return d.entry(c, names[i]) }}, nil
}

// entry takes a name that the directory has.
func (d *groupDir) entry(c *contents, name string) view.Entry {
	switch name {
	case ".zgroup":
		return textEntry(name, []byte(zarr.Group))
	case ".zattrs":
		return textEntry(name, c.attributes)
	case ".zmetadata":
		return d.consolidatedEntry(c)
	}
	if group := c.groups[name]; group != nil {
		return view.Entry{Name: name, Shows: group, Dir: d.subgroup(c, name)}
	}
	l := c.arrays[name]
	return view.Entry{Name: name, Shows: l.array, Dir: &arrayDir{d.readers, d.at.child(name), l}}
}

func (d *groupDir) subgroup(c *contents, name string) *groupDir {
	return &groupDir{stores: d.stores, at: d.at.child(name), group: c.groups[name], above: c}
}

func textEntry(name string, text []byte) view.Entry {
	open := func(context.Context) (content.Content, error) { return content.Literal(text), nil }
	return view.Entry{Name: name, IsText: true, File: view.File{Size: int64(len(text)), Open: open}, Version: key.Key{}.With(string(text))}
}

// consolidated is the metadata of a group and of all below it.
type consolidated struct {
	files   zarr.Attributes // by their paths from the group
	layouts map[place]*layout
}

func (m *consolidated) content() content.Content {
	return content.Literal(fmt.Appendf(nil, `{"zarr_consolidated_format":1,"metadata":%s}`, m.files.Encode()))
}

func (d *groupDir) consolidatedEntry(c *contents) view.Entry {
	consolidate := d.consolidate
	version := key.Key{}
	if d.Volatile() {
		// The groups below may change at any time. Each look at them makes a file of its own, which keeps its size.
		var once keep.Once[*consolidated]
		consolidate = func(ctx context.Context) (*consolidated, error) { return once.Get(ctx, d.consolidate) }
		version = version.WithNumbers(c.expires.UnixNano())
	}
	measure := func(ctx context.Context) (content.Content, error) {
		m, err := consolidate(ctx)
		if err != nil {
			return nil, err
		}
		return m.content(), nil
	}
	serve := func(ctx context.Context) (content.Content, error) {
		m, err := consolidate(ctx)
		if err != nil {
			return nil, err
		}
		for at, l := range m.layouts {
			d.readers.promise(ctx, at, l)
		}
		return m.content(), nil
	}
	return view.Entry{Name: ".zmetadata", IsText: true, File: view.File{Size: view.UnknownSize, Open: measure, Serve: serve}, Version: version}
}

func (d *groupDir) consolidate(ctx context.Context) (*consolidated, error) {
	m := &consolidated{files: zarr.Attributes{}, layouts: map[place]*layout{}}
	return m, d.collect(ctx, "", m)
}

func (d *groupDir) collect(ctx context.Context, prefix string, m *consolidated) error {
	c, err := d.load(ctx)
	if err != nil {
		return err
	}
	m.files[path.Join(prefix, ".zgroup")] = []byte(zarr.Group)
	m.files[path.Join(prefix, ".zattrs")] = c.attributes
	for name, l := range c.arrays {
		m.files[path.Join(prefix, name, ".zarray")] = l.metadata
		m.files[path.Join(prefix, name, ".zattrs")] = l.attributes
		m.layouts[d.at.child(name)] = l
	}
	for name := range c.groups {
		if err := d.subgroup(c, name).collect(ctx, path.Join(prefix, name), m); err != nil {
			return err
		}
	}
	return nil
}

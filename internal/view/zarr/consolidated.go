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
	"h5fuse/internal/view"
	"h5fuse/internal/zarr"
)

// consolidated is the metadata of a group and of all below it.
type consolidated struct {
	text compressedText
	// layouts are kept only where they must be promised.
	layouts map[place]*layout
}

func (m *consolidated) footprint() int64 {
	bytes := m.text.footprint()
	for _, l := range m.layouts {
		bytes += l.footprint()
	}
	return bytes
}

func (m *consolidated) content() content.Content { return content.Computed(m.text.section()) }

// add takes any file but the first.
func (m *consolidated) add(path string, text []byte) {
	m.text.add(fmt.Appendf(nil, ",%s:", zarr.Quoted(path)))
	m.text.add(text)
}

func (d *groupDir) consolidatedEntry(o *outline) view.Entry {
	consolidate := func(ctx context.Context) (*consolidated, error) {
		return d.metadata.Get(ctx, d.Version().With(d.at.path), d.consolidate)
	}
	version := key.Key{}
	if d.Volatile() {
		// The groups below may change at any time. Each look at them makes a file of its own, which keeps its size.
		var once keep.Once[*consolidated]
		consolidate = func(ctx context.Context) (*consolidated, error) { return once.Get(ctx, d.consolidate) }
		version = version.WithNumbers(o.expires.UnixNano())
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
	m := &consolidated{layouts: map[place]*layout{}}
	m.text.add([]byte(`{"zarr_consolidated_format":1,"metadata":{".zgroup":` + zarr.Group))
	if err := d.collect(ctx, "", m); err != nil {
		return nil, fault.Required(err)
	}
	m.text.add([]byte("}}"))
	return m, nil
}

// collect adds all but the group's own .zgroup.
func (d *groupDir) collect(ctx context.Context, prefix string, m *consolidated) error {
	o, err := d.outline(ctx)
	if err != nil {
		return err
	}
	m.add(path.Join(prefix, ".zattrs"), o.attributes)
	for names := range slices.Chunk(slices.Sorted(maps.Keys(o.arrays)), catalog.PageNames) {
		layouts, err := d.layoutsOf(ctx, o, names)
		if err != nil {
			return err
		}
		for i, l := range layouts {
			m.add(path.Join(prefix, names[i], ".zarray"), l.metadata)
			m.add(path.Join(prefix, names[i], ".zattrs"), l.attributesWith(o.arrays[names[i]].dimensions))
			if d.env.MayChange {
				m.layouts[d.at.child(names[i])] = l
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.groups)) {
		m.add(path.Join(prefix, name, ".zgroup"), []byte(zarr.Group))
		if err := d.subgroup(o, name).collect(ctx, path.Join(prefix, name), m); err != nil {
			return err
		}
	}
	return nil
}

// layoutsOf asks for attributes in the order of the names, and for storage all at once. Both then come in batches.
func (d *groupDir) layoutsOf(ctx context.Context, o *outline, names []string) ([]*layout, error) {
	variables := make([]*variable, len(names))
	datasets := make([]*catalog.Dataset, len(names))
	for i, name := range names {
		v, err := d.variableOf(ctx, name, o.arrays[name])
		if err != nil {
			return nil, err
		}
		variables[i] = v
		datasets[i] = catalog.FirstDataset(v.array)
	}
	catalog.ExpectStorage(ctx, datasets)
	layouts := make([]*layout, len(names))
	err := catalog.InParallel(d.group.Origin(), len(names), func(i int) (err error) {
		layouts[i], err = newLayout(ctx, variables[i], o.growth)
		return err
	})
	return layouts, err
}

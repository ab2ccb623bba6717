package zarr

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
	"h5fuse/internal/content"
	"h5fuse/internal/fault"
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
	// These are of the group above, which names dimensions too. They are zero at the top of the store.
	above        *zarr.Scope
	aboveVersion key.Key
}

var groupFiles = []string{".zattrs", ".zgroup", ".zmetadata"}

func (d *groupDir) Version() key.Key { return d.env.Arrays.Current(d.group.Key()).And(d.aboveVersion) }

func (d *groupDir) Volatile() bool { return d.group.Volatile() }

// isFixed reports whether each name will always lead to the same array, at little cost.
func (d *groupDir) isFixed() bool { return !d.env.MayChange && d.group.Kind() != catalog.Joined }

func (d *groupDir) Lookup(ctx context.Context, name string) (view.Entry, error) {
	if v := d.standingAlone(ctx, name); v != nil {
		return d.arrayEntry(ctx, name, v, groupGrowth{}, func(ctx context.Context) (json.RawMessage, error) { return d.dimensionsOf(ctx, name) })
	}
	o, err := d.outline(ctx)
	if err != nil {
		return view.Entry{}, err
	}
	return d.entry(ctx, o, name)
}

// standingAlone returns the variable of a name if its layout owes nothing to the rest of the group. That spares
// a reader of chunks the outline. It is nil in any doubt, and an error is then met again.
func (d *groupDir) standingAlone(ctx context.Context, name string) *variable {
	if !d.isFixed() || zarr.CheckKey(name) != nil || zarr.MayBeRenamed(name) {
		return nil
	}
	node, _ := d.group.Child(ctx, name)
	stored, isArray := node.(*array.Array)
	if !isArray {
		return nil
	}
	v, err := d.describe(ctx, name, stored, d.newLengths())
	if err != nil || cf.IsBareDimension(v.attributes) || v.checkFits() != nil {
		return nil
	}
	return v
}

func (d *groupDir) dimensionsOf(ctx context.Context, name string) (json.RawMessage, error) {
	o, err := d.outline(ctx)
	if err != nil {
		return nil, err
	}
	if o.arrays[name] == nil {
		return nil, errChanged
	}
	return o.arrays[name].dimensions, nil
}

func (d *groupDir) List(ctx context.Context) (view.Listing, error) {
	o, err := d.outline(ctx)
	if err != nil {
		return view.Listing{}, err
	}
	names := slices.Concat(groupFiles, slices.Sorted(maps.Keys(o.groups)), slices.Sorted(maps.Keys(o.arrays)))
	entry := func(ctx context.Context, i int) (view.Entry, error) { return d.entry(ctx, o, names[i]) }
	return view.Listing{Count: len(names), Entry: entry}, nil
}

func (d *groupDir) entry(ctx context.Context, o *outline, name string) (view.Entry, error) {
	switch name {
	case ".zgroup":
		return textEntry(name, []byte(zarr.Group)), nil
	case ".zattrs":
		return textEntry(name, o.attributes), nil
	case ".zmetadata":
		return d.consolidatedEntry(o), nil
	}
	if group := o.groups[name]; group != nil {
		return view.Entry{Name: name, Shows: group, Dir: d.subgroup(o, name)}, nil
	}
	known := o.arrays[name]
	if known == nil {
		return view.Entry{}, fault.ErrAbsent
	}
	v, err := d.variableOf(ctx, name, known)
	if err != nil {
		return view.Entry{}, err
	}
	return d.arrayEntry(ctx, name, v, o.growth, func(context.Context) (json.RawMessage, error) { return known.dimensions, nil })
}

func (d *groupDir) arrayEntry(ctx context.Context, name string, v *variable, growth groupGrowth, dimensions func(context.Context) (json.RawMessage, error)) (view.Entry, error) {
	l, err := newLayout(ctx, v, growth)
	if err != nil {
		return view.Entry{}, err
	}
	return view.Entry{Name: name, Shows: l.array, Dir: &arrayDir{d.readers, d.at.child(name), l, dimensions}}, nil
}

func (d *groupDir) subgroup(o *outline, name string) *groupDir {
	return &groupDir{stores: d.stores, at: d.at.child(name), group: o.groups[name], above: o.scope, aboveVersion: o.version}
}

func textEntry(name string, text []byte) view.Entry {
	open := func(context.Context) (content.Content, error) { return content.Literal(text), nil }
	return view.Entry{Name: name, IsText: true, File: view.File{Size: int64(len(text)), Open: open}, Version: key.Key{}.With(string(text))}
}

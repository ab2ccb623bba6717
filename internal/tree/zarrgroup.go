package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/view"
	"h5fuse/internal/zarr"
)

// zarrGroup is a group as a directory of a Zarr store.
type zarrGroup struct {
	name
	tree  *Tree
	of    container
	above *zarrContents // nil at the top of the store
}

// zarrContents are what a zarrGroup holds.
type zarrContents struct {
	attributes []byte
	groups     map[string]container
	arrays     map[string]*zarrLayout
	dimensions *zarr.Dimensions
	// longest are the lengths of netCDF's unlimited dimensions: those of their longest variables.
	longest map[string]int64
}

func (c *zarrContents) footprint() int64 {
	bytes := int64(len(c.attributes) + nodeBytes*len(c.groups))
	for _, array := range c.arrays {
		bytes += int64(len(array.metadata)+len(array.attributes)) + 2*array.Footprint()
	}
	return bytes
}

func (t *Tree) zarrView(ctx context.Context, at name, base Node) (Node, error) {
	base, err := entered(ctx, base)
	if group, ok := base.(container); ok {
		at.id = at.id.child("", group.ID()) // a followed file has one ID for all its versions
		return &zarrGroup{name: at, tree: t, of: group}, nil
	}
	return nil, cmp.Or[error](err, reasonedAbsence{errors.New("only a group has a .zarr view")})
}

func (z *zarrGroup) Type() fs.FileMode                  { return fs.ModeDir }
func (z *zarrGroup) Stat(context.Context) (Stat, error) { return z.groupStat(), nil }

func (z *zarrGroup) contents(ctx context.Context) (*zarrContents, error) {
	return z.tree.stores.Get(ctx, z.id, z.describe)
}

func (z *zarrGroup) leaveOut(name string, reason error) {
	z.tree.options.Report(Join(z.Path(), name), fmt.Errorf("left out: %w", reason))
}

func (z *zarrGroup) describe(ctx context.Context) (*zarrContents, error) {
	c := &zarrContents{attributes: []byte("{}"), groups: map[string]container{}, arrays: map[string]*zarrLayout{}, dimensions: zarr.NewDimensions(nil), longest: map[string]int64{}}
	if z.above != nil {
		c.dimensions, c.longest = zarr.NewDimensions(z.above.dimensions), maps.Clone(z.above.longest)
	}
	object, found, err := attributedOf(ctx, z.of)
	if found {
		var document *Document
		document, err = object.document(ctx)
		c.attributes = zarr.Shown(document.Conventions()).Encode()
	}
	var arrays []*zarrLayout
	if err == nil {
		err = z.of.eachEntry(ctx, func(entry Entry) error {
			node, err := z.member(ctx, entry)
			if group, ok := node.(container); ok {
				c.groups[entry.Name] = group
			} else if d, ok := node.(*Dataset); ok {
				arrays = append(arrays, &zarrLayout{Dataset: d, key: entry.Name})
			}
			return err
		})
	}
	if err == nil {
		err = eachAtOnce(z, len(arrays), func(i int) error { return arrays[i].load(ctx) })
	}
	if err != nil {
		return nil, fault.Of(err) // which is not the absence of the store
	}
	z.addArrays(c, arrays)
	return c, nil
}

// member returns nil for what Zarr cannot have.
func (z *zarrGroup) member(ctx context.Context, entry Entry) (Node, error) {
	node, err := z.of.paths().followed(ctx, entry)
	if _, isLink := entry.Node.(Link); isLink && err == nil && node.Type().IsDir() {
		err = fmt.Errorf("it is a link to the group %s", node.Path())
	} else if err != nil && !errors.Is(err, ErrNoEntry) {
		return nil, err
	} else if d, ok := node.(*Dataset); ok && d.problem() != nil && d.object.Problem.Kind == fault.Unsupported {
		err = d.problem()
	}
	if err = cmp.Or(err, zarr.CheckKey(entry.Name)); err != nil {
		z.leaveOut(entry.Name, err)
		return nil, nil
	}
	return node, nil
}

func (z *zarrGroup) addArrays(c *zarrContents, arrays []*zarrLayout) {
	taken := map[string]bool{}
	for _, a := range arrays {
		if taken[a.key] = !a.conventions.IsBareDimension(); a.conventions.IsScale() && a.object.Appendable && a.join == nil {
			c.longest[a.key] = 0
		}
	}
	for _, a := range arrays {
		for _, x := range a.axes {
			if longest, unlimited := c.longest[x.dimension]; unlimited && taken[a.key] {
				c.longest[x.dimension] = max(longest, x.Count)
			}
		}
	}
	for _, a := range arrays {
		a.pad(c.longest)
		c.dimensions.Note(a.key, a.shape, a.conventions)
	}
	for _, a := range arrays {
		if name, prefixed := strings.CutPrefix(a.key, zarr.NonCoordinate); prefixed && name != "" && !taken[name] && c.groups[name] == nil {
			a.key = name
		}
		if a.conventions.IsBareDimension() {
			continue
		} else if err := a.describe(c.dimensions); err != nil {
			z.leaveOut(a.key, err)
		} else {
			c.arrays[a.key] = a
		}
	}
}

func textFile(at name, of Node, text []byte) Node {
	return newViewFile(at, of, true, view.File{Size: int64(len(text)), Open: func(context.Context) (content.Content, error) { return content.Literal(text), nil }})
}

func (z *zarrGroup) Lookup(ctx context.Context, name string) (Node, error) {
	c, err := z.contents(ctx)
	if err != nil {
		return nil, err
	} else if node := z.entry(c, name); node != nil {
		return node, nil
	}
	return nil, ErrNoEntry
}

func (z *zarrGroup) entry(c *zarrContents, name string) Node {
	switch at := z.child(name, ID{}, z.origin); {
	case name == ".zgroup":
		return textFile(at, z.of, []byte(zarr.Group))
	case name == ".zattrs":
		return textFile(at, z.of, c.attributes)
	case name == ".zmetadata":
		return newViewFile(at, z.of, true, view.File{Size: view.UnknownSize, Open: z.consolidated})
	case c.groups[name] != nil:
		return &zarrGroup{at, z.tree, c.groups[name], c}
	case c.arrays[name] != nil:
		return &zarrArray{at, c.arrays[name]}
	}
	return nil
}

func (z *zarrGroup) List(ctx context.Context) (Listing, error) {
	c, err := z.contents(ctx)
	if err != nil {
		return Listing{}, err
	}
	names := slices.Concat([]string{".zattrs", ".zgroup", ".zmetadata"}, slices.Sorted(maps.Keys(c.groups)), slices.Sorted(maps.Keys(c.arrays)))
	return listingOf(len(names), func(i int) Entry { return Entry{names[i], z.entry(c, names[i])} }), nil
}

func (z *zarrGroup) consolidated(ctx context.Context) (content.Content, error) {
	all := zarr.Attributes{}
	if err := z.collect(ctx, "", all); err != nil {
		return nil, err
	}
	return content.Literal(fmt.Appendf(nil, `{"zarr_consolidated_format":1,"metadata":%s}`, all.Encode())), nil
}

func (z *zarrGroup) collect(ctx context.Context, at string, all zarr.Attributes) error {
	c, err := z.contents(ctx)
	if err != nil {
		return err
	}
	all[path.Join(at, ".zgroup")], all[path.Join(at, ".zattrs")] = []byte(zarr.Group), c.attributes
	for name, array := range c.arrays {
		all[path.Join(at, name, ".zarray")], all[path.Join(at, name, ".zattrs")] = array.metadata, array.attributes
	}
	for name := range c.groups {
		if err := z.entry(c, name).(*zarrGroup).collect(ctx, path.Join(at, name), all); err != nil {
			return err
		}
	}
	return nil
}

package zarr

import (
	"context"
	"fmt"
	"time"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/key"
	"h5fuse/internal/zarr"
)

// contents are what a groupDir holds.
type contents struct {
	version    key.Key
	expires    time.Time // zero unless the group's names may change
	attributes []byte
	groups     map[string]catalog.Group
	arrays     map[string]*layout
	scope      *zarr.Scope
}

// groupBytes is about what contents hold for each group.
const groupBytes = 320

func (c *contents) footprint() int64 {
	bytes := int64(len(c.attributes) + groupBytes*len(c.groups))
	for _, l := range c.arrays {
		bytes += l.footprint()
	}
	return bytes
}

func (c *contents) isFresh() bool { return c.expires.IsZero() || time.Now().Before(c.expires) }

// variable is an array of a group, with all that its layout is worked out from.
type variable struct {
	name       string
	array      *array.Array
	attributes attribute.Set
	axes       []array.Axis
	storage    *hdf5.Storage
	fill       []byte
	// shape is the one in the store.
	shape []int64
}

func (d *groupDir) readContents(ctx context.Context) (*contents, error) {
	started := time.Now()
	attributes, err := attribute.Load(ctx, d.group, attribute.All)
	if err != nil {
		return nil, err
	}
	c := &contents{
		version:    d.Version(),
		attributes: zarr.Shown(attributes).Encode(),
		groups:     map[string]catalog.Group{},
		arrays:     map[string]*layout{},
	}
	var variables []*variable
	err = catalog.EachEntry(ctx, d.group, func(entry catalog.Entry) error {
		node, err := d.member(ctx, entry)
		switch node := node.(type) {
		case catalog.Group:
			c.groups[entry.Name] = node
		case *array.Array:
			variables = append(variables, &variable{name: entry.Name, array: node})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	err = catalog.InParallel(d.group.Origin(), len(variables), func(i int) error {
		if err := d.describe(ctx, variables[i]); err != nil {
			return fmt.Errorf("%s: %w", variables[i].name, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := settleShapes(ctx, d.env.Tabulator.Conventions.Length, variables); err != nil {
		return nil, err
	}
	d.addArrays(c, variables)
	if d.Volatile() {
		c.expires = catalog.ExpiryOf(started, catalog.RecheckAfter/2)
	}
	return c, nil
}

func (d *groupDir) leaveOut(name string, reason error) {
	d.env.Report(d.at.child(name).path, fmt.Errorf("left out: %w", reason))
}

// member returns nil for what Zarr cannot have. Damage fails the whole group, so that nothing goes missing unseen.
func (d *groupDir) member(ctx context.Context, entry catalog.Entry) (catalog.Node, error) {
	node := entry.Node
	if link, isLink := node.(*catalog.Link); isLink {
		var err error
		node, err = link.Follow(ctx)
		if fault.IsAbsent(err) {
			d.leaveOut(entry.Name, fmt.Errorf("the link %s leads nowhere: %w", link.Path(), err))
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		if _, isGroup := node.(catalog.Group); isGroup {
			d.leaveOut(entry.Name, fmt.Errorf("it is a link to the group %s", node.Path()))
			return nil, nil
		}
	}
	unreadable, isUnreadable := node.(*catalog.Unreadable)
	if isUnreadable && unreadable.Problem.Kind == fault.Unsupported {
		d.leaveOut(entry.Name, unreadable.Problem)
		return nil, nil
	}
	if err := zarr.CheckKey(entry.Name); err != nil {
		d.leaveOut(entry.Name, err)
		return nil, nil
	}
	if isUnreadable {
		return nil, fmt.Errorf("%s: %w", entry.Name, unreadable.Problem)
	}
	return node, nil
}

// describe completes a variable that has its name and its array.
func (d *groupDir) describe(ctx context.Context, v *variable) (err error) {
	v.array, err = d.env.Tabulator.Unpacker.Served(ctx, v.array)
	if err != nil {
		return err
	}
	v.attributes, err = attribute.Load(ctx, v.array, attribute.All)
	if err != nil {
		return err
	}
	v.axes, err = v.array.Axes(ctx)
	if err != nil {
		return err
	}
	v.storage, err = catalog.FirstDataset(v.array).Storage(ctx)
	if err != nil {
		return err
	}
	v.fill, err = v.array.Fill(ctx)
	return err
}

func (d *groupDir) addArrays(c *contents, variables []*variable) {
	var above *zarr.Scope
	if d.above != nil {
		above = d.above.scope
	}
	var members []zarr.Member
	var growth groupGrowth
	for name := range c.groups {
		members = append(members, zarr.Member{Name: name})
	}
	for _, v := range variables {
		members = append(members, zarr.Member{Name: v.name, Shape: v.shape, Attributes: v.attributes})
		growth.add(v.array)
	}
	c.scope = zarr.NewScope(above, members)

	for _, v := range variables {
		if cf.IsBareDimension(v.attributes) {
			continue
		}
		name := c.scope.ArrayName(v.name)
		l, err := newLayout(v, c.scope, growth)
		if err != nil {
			d.leaveOut(name, err)
			continue
		}
		c.arrays[name] = l
	}
}

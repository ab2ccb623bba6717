package join

import (
	"context"
	"fmt"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/convention"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/keep"
	"h5fuse/internal/key"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/source"
)

// Group has the names of the first of several groups, files or directories, each joined through all of them.
type Group struct {
	joiner     *Joiner
	key        key.Key
	membersKey key.Key // the same wherever these members are met
	path       string
	above      *Group // nil unless the group's name is in a join too
	members    []catalog.Group
	outlook    array.Outlook
	volatile   bool
	record     keep.Once[convention.Record]
}

// joinGroups returns a link if links have led back to a join above.
func (j *Joiner) joinGroups(in catalog.Group, name string, found members) catalog.Node {
	g := &Group{joiner: j, path: pathexpr.Join(in.Path(), name), outlook: found.outlook, volatile: found.outlook == array.Unfinished}
	g.above, _ = in.(*Group)
	for _, node := range found.nodes {
		g.members = append(g.members, node.(catalog.Group))
		g.membersKey = g.membersKey.And(node.Key())
		g.volatile = g.volatile || node.Volatile()
	}
	g.key = in.Key().Child(name, g.membersKey).WithNumbers(int64(g.outlook))

	levels := 0
	for ancestor := g.above; ancestor != nil; ancestor = ancestor.above {
		if ancestor.membersKey == g.membersKey {
			return catalog.NewLinkToAncestor(in, name, levels, ancestor)
		}
		levels++
	}
	return g
}

// First is the member that gives the join its names and attributes.
func (g *Group) First() catalog.Group { return g.members[0] }

// Key implements catalog.Node.
func (g *Group) Key() key.Key { return g.key }

// Path implements catalog.Node.
func (g *Group) Path() string { return g.path }

// Origin implements catalog.Node.
func (g *Group) Origin() *source.Info { return g.First().Origin() }

// Volatile implements catalog.Node.
func (g *Group) Volatile() bool { return g.volatile }

// Footprint implements catalog.Node.
func (g *Group) Footprint() int64 { return array.MemberBytes * int64(len(g.members)) }

// Attributes implements catalog.Node.
func (g *Group) Attributes(ctx context.Context, detail attribute.Detail) ([]hdf5.Attribute, error) {
	return g.First().Attributes(ctx, detail)
}

// Kind implements catalog.Group.
func (g *Group) Kind() catalog.GroupKind { return catalog.Joined }

// Names implements catalog.Group.
func (g *Group) Names(ctx context.Context, prefix string) ([]string, error) {
	names, err := g.First().Names(ctx, prefix)
	return names, fault.Required(err)
}

// Child implements catalog.Group.
func (g *Group) Child(ctx context.Context, name string) (catalog.Node, error) {
	return g.joiner.keep(ctx, g, g.key.With(name), func(ctx context.Context) (catalog.Node, error) {
		first, err := memberOf(ctx, g.First(), name)
		if isUnknown(err) {
			return nil, g.absenceOf(ctx, name)
		}
		if err != nil {
			return nil, failureOf(g.First(), name, err)
		}
		isShared, err := g.isShared(ctx, first)
		if err != nil {
			return nil, fmt.Errorf("it cannot be joined: %w", err)
		}
		if isShared {
			return g.shared(ctx, first.(*array.Array), name)
		}
		found, err := g.inEachMember(ctx, name)
		if err != nil {
			return nil, err
		}
		return g.joiner.join(ctx, g, name, found)
	})
}

// absenceOf is for a name that the first member lacks. Most such names are slices or views, so it spares all
// members but the last.
func (g *Group) absenceOf(ctx context.Context, name string) error {
	last := len(g.members) - 1
	_, err := memberOf(ctx, g.members[last], name)
	if err == nil {
		return failureOf(g.First(), name, fault.ErrAbsent)
	}
	if fault.IsTransient(err) && !catalog.IsPending(g.failureIn(last, name, err)) {
		return failureOf(g.members[last], name, err)
	}
	return fault.ErrAbsent
}

func (g *Group) inEachMember(ctx context.Context, name string) (members, error) {
	return gather(g, len(g.members), func(i int) (members, error) {
		node, err := memberOf(ctx, g.members[i], name)
		if err != nil {
			return members{}, g.failureIn(i, name, err)
		}
		return members{nodes: []catalog.Node{node}}, nil
	})
}

// isShared is true of a variable without the record dimension, which comes from the first file.
func (g *Group) isShared(ctx context.Context, node catalog.Node) (bool, error) {
	a, isArray := node.(*array.Array)
	if !isArray {
		return false, nil
	}
	record, err := g.record.Get(ctx, g.findRecord)
	if err != nil {
		return false, err
	}
	if record.Dimension == "" {
		return false, record.Doubt
	}
	axes, err := a.Axes(ctx)
	if err != nil {
		return false, err
	}
	at := slices.IndexFunc(axes, func(axis array.Axis) bool { return axis.Dimension == record.Dimension })
	if at > 0 {
		return false, fault.Mark(fault.Unsupported, fault.Absent("the record dimension %s is not its first axis", record.Dimension))
	}
	hasNames := record.NamesAllAxes || len(axes) > 0 && axes[0].Dimension != ""
	return at < 0 && hasNames, nil
}

func (g *Group) findRecord(ctx context.Context) (convention.Record, error) {
	var known convention.Record
	if g.above != nil {
		var err error
		known, err = g.above.record.Get(ctx, g.above.findRecord)
		if err != nil {
			return known, err
		}
	}
	if g.First().Kind() != catalog.InFile {
		return known, nil
	}
	return g.joiner.Conventions.Record(ctx, g.First(), known)
}

// shared makes sure that coordinates, by which all members are read, are those of all members.
func (g *Group) shared(ctx context.Context, first *array.Array, name string) (catalog.Node, error) {
	isComparable, err := isComparableGrid(ctx, first)
	if err != nil {
		return nil, err
	}
	if !isComparable {
		return first, nil
	}
	found, err := g.inEachMember(ctx, name)
	if err != nil {
		return nil, err
	}
	err = compareGrids(ctx, first, len(found.nodes), func(i int) (*array.Array, error) {
		other, _ := found.nodes[i].(*array.Array)
		return other, nil
	})
	if err != nil {
		return nil, err
	}
	return first, nil
}

// List implements catalog.Group. What cannot be joined is listed as unreadable.
func (g *Group) List(ctx context.Context) (catalog.Listing, error) {
	names, err := g.Names(ctx, "")
	if err != nil {
		return catalog.Listing{}, err
	}
	page := func(ctx context.Context, page int) ([]catalog.Entry, error) {
		var entries []catalog.Entry
		for _, name := range names[page*catalog.PageNames : min(len(names), (page+1)*catalog.PageNames)] {
			node, err := g.Child(ctx, name)
			if fault.IsTransient(err) {
				return nil, err
			}
			if fault.IsUnknownName(err) {
				continue
			}
			if err != nil {
				node = catalog.NewUnreadable(g, name, err)
			}
			entries = append(entries, catalog.Entry{Name: name, Node: node})
		}
		return entries, nil
	}
	return catalog.Listing{Pages: catalog.PagesFor(len(names)), Page: page}, nil
}

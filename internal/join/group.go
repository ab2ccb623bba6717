package join

import (
	"context"
	"maps"
	"slices"
	"sync"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/keep"
	"h5fuse/internal/key"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/source"
)

// Group has the names of several groups, files or directories, each joined through all of them.
type Group struct {
	joiner     *Joiner
	key        key.Key
	membersKey key.Key // the same wherever these members are met
	path       string
	above      *Group // nil unless the group's name is in a join too
	members    []*member
	mode       mode
	outlook    array.Outlook
	volatile   bool

	joining       keep.Once[rules]
	names         keep.Once[[]string]
	reportOverlap sync.Once
}

// joinGroups returns a link if links have led back to a join above.
func (s *surveyor) joinGroups(found members) catalog.Node {
	g := &Group{
		joiner:   s.joiner,
		path:     pathexpr.Join(s.in.Path(), s.name),
		members:  found.list,
		mode:     min(s.mode, stacking),
		outlook:  found.outlook,
		volatile: found.outlook == array.Unfinished,
	}
	g.above, _ = s.in.(*Group)
	for _, m := range found.list {
		g.membersKey = g.membersKey.And(m.node.Key())
		g.volatile = g.volatile || m.node.Volatile()
	}
	g.key = s.in.Key().Child(s.name, g.membersKey).WithNumbers(int64(g.outlook), int64(g.mode))

	levels := 0
	for ancestor := g.above; ancestor != nil; ancestor = ancestor.above {
		if ancestor.membersKey == g.membersKey && ancestor.mode == g.mode {
			return catalog.NewLinkToAncestor(s.in, s.name, levels, ancestor)
		}
		levels++
	}
	return g
}

func (g *Group) stacked() *Group {
	return &Group{
		joiner:     g.joiner,
		key:        g.key.With("stacked"),
		membersKey: g.membersKey,
		path:       g.path,
		above:      g.above,
		members:    g.members,
		mode:       stacking,
		outlook:    g.outlook,
		volatile:   g.volatile,
	}
}

func (m *member) group() catalog.Group { return m.node.(catalog.Group) }

// First is the member that gives the join its attributes.
func (g *Group) First() catalog.Group { return g.members[0].group() }

// Members are in the order of their names.
func (g *Group) Members() []catalog.Group {
	groups := make([]catalog.Group, len(g.members))
	for i, m := range g.members {
		groups[i] = m.group()
	}
	return groups
}

// IsStack reports whether the members lie along a new axis.
func (g *Group) IsStack() bool { return g.mode == stacking }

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

// Names implements catalog.Group. They are those of all members, sorted.
func (g *Group) Names(ctx context.Context, _ string) ([]string, error) {
	if g.volatile {
		return g.readNames(ctx)
	}
	return g.names.Get(ctx, g.readNames)
}

func (g *Group) readNames(ctx context.Context) ([]string, error) {
	var mu sync.Mutex
	all := map[string]bool{}
	err := catalog.InParallel(g.Origin(), len(g.members), func(i int) error {
		group := g.members[i].group()
		names, err := group.Names(ctx, "")
		if err != nil && i > 0 && isBeingWritten(group) && mayBeUnwritten(err) {
			return nil
		}
		if err != nil {
			return failureOf(group, "", err)
		}
		mu.Lock()
		defer mu.Unlock()
		for _, name := range names {
			all[name] = true
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if g.hasLabels() {
		all[g.memberAxis(ctx)] = true
	}
	return slices.Sorted(maps.Keys(all)), nil
}

// hasLabels is true of the top of a stack, which lists the coordinates of its new axis.
func (g *Group) hasLabels() bool {
	return g.mode == stacking && g.First().Kind() == catalog.InFile
}

// mayHave reports whether any member may have a name that the first lacks. Most such names are slices, views or
// patterns, which are no reason to open every file.
func (g *Group) mayHave(ctx context.Context, name string) (bool, error) {
	_, isListed := g.names.Loaded()
	if !isListed && (pathexpr.IsPattern(name) || len(pathexpr.Parse(name, g.joiner.IsView)) > 1) {
		return false, nil
	}
	names, err := g.Names(ctx, "")
	_, found := slices.BinarySearch(names, name)
	return found, err
}

// mayMatch spares the other members if the first has a match, or if the pattern ends in a slice or a view.
func (g *Group) mayMatch(ctx context.Context, pattern pathexpr.Pattern) (bool, error) {
	names, err := g.First().Names(ctx, pattern.Prefix())
	if err != nil {
		return false, failureOf(g.First(), string(pattern), err)
	}
	if pattern.Filter(names) != nil {
		return true, nil
	}
	if len(pathexpr.Parse(string(pattern), g.joiner.IsView)) > 1 {
		return false, nil
	}
	names, err = g.Names(ctx, "")
	return pattern.Filter(names) != nil, err
}

// Child implements catalog.Group.
func (g *Group) Child(ctx context.Context, name string) (catalog.Node, error) {
	return g.child(ctx, name, g.mode)
}

func (g *Group) child(ctx context.Context, name string, how mode) (catalog.Node, error) {
	return g.joiner.keep(ctx, g, g.key.Child(name, key.Key{uint64(how)}), func(ctx context.Context) (catalog.Node, error) {
		_, err := g.First().Child(ctx, name)
		if isUnknown(err) && g.hasLabels() && name == g.memberAxis(ctx) {
			return g.labels(ctx, name)
		}
		if isUnknown(err) {
			if mayHave, err := g.mayHave(ctx, name); !mayHave {
				return nil, absenceOr(err)
			}
		}
		s := g.joiner.newSurveyor(g, name, how)
		found, err := s.inEachMember(ctx, g, name, func(parent *member) (members, error) {
			node, err := lookUp(ctx, parent.group(), name)
			if isUnknown(err) {
				return members{}, err
			}
			if err != nil {
				return members{}, failureOf(parent.group(), name, err)
			}
			m := &member{node: node, parent: parent, label: parent.label}
			return only(m), s.survey(ctx, m)
		})
		if err != nil {
			return nil, err
		}
		return s.join(ctx, found)
	})
}

func absenceOr(err error) error {
	if err != nil {
		return err
	}
	return fault.ErrAbsent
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
			if fault.IsUnknownName(err) || fault.IsAbsent(err) && catalog.IsPending(err) {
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

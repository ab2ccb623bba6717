package tree

import (
	"context"
	"io/fs"
	"math"
	"sync/atomic"

	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/source"
)

const (
	// After each lookupsPerTry lookups of one name at a time, a group's names are fetched together if
	// there are no more than namesPerLookup for each lookup so far. That costs less than the lookups did.
	lookupsPerTry  = 256
	namesPerLookup = 16
	// Up to maxPagedNames a lookup describes its whole page. The pages of more would not stay in the budget.
	maxPagedNames = 32 << 10
)

// Group is an HDF5 group at one place in the tree.
type Group struct {
	name
	tree  *Tree
	above *Group // nil for the root of a file that no link led to
	place hdf5.Place
	use   *groupUse
	// followed is set in the root of a version of a file that is followed.
	followed *fileRoot
}

// groupUse is what the nodes of one group have seen of its users.
type groupUse struct {
	lookups    atomic.Int64
	namesOver  atomic.Int64 // the group is known to have more
	walk       walkProgress
	attributes attributeWalk
}

// Type implements Node.
func (g *Group) Type() fs.FileMode { return fs.ModeDir }

// Stat implements Node.
func (g *Group) Stat(context.Context) (Stat, error) { return g.groupStat(), nil }

// Xattrs implements Node.
func (g *Group) Xattrs(ctx context.Context, detail Detail) ([]Xattr, error) {
	return g.attributed().xattrs(ctx, detail)
}

func (g *Group) top() *Group {
	for g.above != nil {
		g = g.above
	}
	return g
}

func (g *Group) names(ctx context.Context) (*names, error) {
	return g.tree.names.Get(ctx, g.id, func(ctx context.Context) (*names, error) {
		if g.place.File.Info().Remote {
			source.FetchSymbols(ctx, g.place.File, g.place.Addr)
		}
		links, err := g.tree.files.Links(ctx, g.place.Ref, math.MaxInt64)
		if err != nil {
			return nil, err
		}
		return newNames(links), nil
	})
}

// namesForLookup returns nil while asking for a name by itself is cheaper.
func (g *Group) namesForLookup(ctx context.Context, name string) (*names, error) {
	if known, kept := g.tree.names.Loaded(g.id); kept {
		return known, nil
	} else if looksRewritten(name) {
		return g.names(ctx)
	}
	lookups := g.use.lookups.Add(1)
	limit := lookups * namesPerLookup
	if lookups%lookupsPerTry != 0 || limit < 2*g.use.namesOver.Load() {
		return nil, nil
	}
	links, err := g.tree.files.Links(ctx, g.place.Ref, limit)
	if links == nil {
		g.use.namesOver.Store(limit)
		return nil, err
	}
	return g.tree.names.Get(ctx, g.id, func(context.Context) (*names, error) { return newNames(links), nil })
}

// child finds a real name, at a cost that does not grow with the group.
func (g *Group) child(ctx context.Context, name string) (Node, error) {
	names, err := g.namesForLookup(ctx, name)
	if fault.IsTransient(err) { // after damage, the name itself may still be found
		return nil, err
	}
	var found *members
	place := 0
	if names == nil {
		found, err = g.byName(ctx, name)
	} else if i, exists := names.find(name); !exists {
		return nil, ErrNoEntry
	} else if page := i / pageNames; names.links.Len() <= maxPagedNames || g.tree.members.Expects(g.pageKey(page)) {
		found, err = g.page(ctx, names, page)
		place = i % pageNames
	} else {
		found, err = g.keptMembers(ctx, membersKey{group: g.id, name: name}, func(ctx context.Context) (*members, error) { return g.describeRange(ctx, names, i, i+1) })
	}
	if err != nil {
		return nil, err
	} else if len(found.list) == 0 || found.list[place].object.Kind == hdf5.NamedType {
		return nil, ErrNoEntry
	}
	return g.nodeFor(&found.list[place]), nil
}

// List implements Dir.
func (g *Group) List(ctx context.Context) (Listing, error) {
	if g.above != nil {
		g.above.listAhead(g.base)
	}
	names, err := g.names(ctx)
	if err != nil {
		return Listing{}, err
	}
	return Listing{max(1, pagesFor(names.links.Len())), func(ctx context.Context, page int) ([]Entry, error) {
		entries, err := g.realEntries(ctx, names, page)
		if err != nil {
			return nil, err
		}
		return g.withViews(ctx, entries, names, page)
	}}, nil
}

func (g *Group) realEntries(ctx context.Context, names *names, page int) ([]Entry, error) {
	members, err := g.pageInOrder(ctx, names, page)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, 0, len(members.list))
	for i := range members.list {
		if m := &members.list[i]; m.object.Kind != hdf5.NamedType {
			entries = append(entries, Entry{m.name, g.nodeFor(m)})
		}
	}
	return entries, nil
}

func (g *Group) eachEntry(ctx context.Context, use func(Entry) error) error {
	names, err := g.names(ctx)
	for page := 0; err == nil && page < pagesFor(names.links.Len()); page++ {
		var entries []Entry
		entries, err = g.realEntries(ctx, names, page)
		for i := 0; err == nil && i < len(entries); i++ {
			err = use(entries[i])
		}
	}
	return err
}

// nodeFor makes the node of a member other than a named datatype.
func (g *Group) nodeFor(m *member) Node {
	if m.target != "" {
		return g.symlink(m.name, m.target, m.provisional)
	}
	origin := m.place.File.Info()
	version := ID{origin.ID, m.place.Addr}
	if m.object.Kind == hdf5.Group {
		for ancestor, up := g, 0; ancestor != nil; ancestor, up = ancestor.above, up+1 {
			if ancestor.place.Ref == m.place.Ref {
				return g.symlink(m.name, relativePath(up, nil), false)
			}
		}
		return &Group{name: g.name.child(m.name, version, origin), tree: g.tree, above: g, place: m.place, use: m.use}
	}
	if m.object.Grows {
		version = version.child("", ID{uint64(m.object.Count())})
	}
	version = g.tree.current(version)
	d := &Dataset{name: g.name.child(m.name, version, origin), group: g, hdf5Name: m.name, ref: m.place.Ref, object: m.object}
	if m.object.Links > 1 {
		d.id = g.top().id.child("", version)
	}
	return d
}

package catalog

import (
	"context"
	"math"
	"strings"
	"sync/atomic"

	"h5fuse/internal/attribute"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/source"
)

const (
	// After each lookupsPerTry lookups of one name at a time, a group's names are fetched together if
	// there are no more than namesPerLookup for each lookup so far. That costs less than the lookups did.
	lookupsPerTry  = 256
	namesPerLookup = 16
	// Up to maxPagedNames a lookup describes its whole page. The pages of more would not stay in the budget,
	// and only a walk has them described.
	maxPagedNames = 32 << 10
)

// HDF5Group is a group of one version of a file, at one place in the catalog.
type HDF5Group struct {
	location
	catalog *Catalog
	above   *HDF5Group // nil for the root of a file that no link led to
	place   hdf5.Place
	use     *groupUse
	file    *File // of a root, if it has one
}

// groupUse is what the nodes of one group have seen of its users.
type groupUse struct {
	lookups   atomic.Int64
	namesOver atomic.Int64 // the group is known to have more
	// These follow the use of the members' names, of their contents, of their attributes, and of those values.
	names, contents, attributes, values walkDetector
}

// Kind implements Group.
func (g *HDF5Group) Kind() GroupKind { return InFile }

// IsRoot is true of the root of a file, unless an external link led there.
func (g *HDF5Group) IsRoot() bool { return g.above == nil }

// PathInFile leads from the root of the group's own file.
func (g *HDF5Group) PathInFile() string { return "/" + strings.Join(g.place.Path, "/") }

// Name is the one that the group has in its parent.
func (g *HDF5Group) Name() string { return g.name }

// Parent is nil for a root.
func (g *HDF5Group) Parent() *HDF5Group { return g.above }

// Attributes implements Node.
func (g *HDF5Group) Attributes(ctx context.Context, detail attribute.Detail) ([]hdf5.Attribute, error) {
	if g.above == nil {
		return g.catalog.attributesOf(ctx, g.place.Ref, detail)
	}
	return g.above.attributesOf(ctx, g.name, g.place.Ref, detail)
}

func (g *HDF5Group) top() *HDF5Group {
	for g.above != nil {
		g = g.above
	}
	return g
}

// generation rises when a file that a root's file names has changed, unless the file is followed.
func (g *HDF5Group) generation() uint64 {
	if g.file == nil {
		return 0
	}
	return g.file.generation
}

func (g *HDF5Group) allNames(ctx context.Context) (*names, error) {
	return g.catalog.names.Get(ctx, g.key, func(ctx context.Context) (*names, error) {
		if g.place.File.Info().Remote {
			source.FetchSymbols(ctx, g.place.File, g.place.Addr)
		}
		links, err := g.catalog.files.Links(ctx, g.place.Ref, math.MaxInt64)
		if err != nil {
			return nil, err
		}
		return newNames(links), nil
	})
}

// Names implements Group.
func (g *HDF5Group) Names(ctx context.Context, _ string) ([]string, error) {
	names, err := g.allNames(ctx)
	if err != nil {
		return nil, err
	}
	shown := make([]string, names.links.Len())
	for i := range shown {
		_, shown[i] = names.at(i)
	}
	return shown, nil
}

// namesForLookup returns nil while asking for a name by itself is cheaper.
func (g *HDF5Group) namesForLookup(ctx context.Context, name string) (*names, error) {
	if known, kept := g.catalog.names.Loaded(g.key); kept {
		return known, nil
	}
	if looksRewritten(name) {
		return g.allNames(ctx)
	}
	lookups := g.use.lookups.Add(1)
	limit := lookups * namesPerLookup
	if lookups%lookupsPerTry != 0 || limit < 2*g.use.namesOver.Load() {
		return nil, nil
	}
	links, err := g.catalog.files.Links(ctx, g.place.Ref, limit)
	if links == nil {
		g.use.namesOver.Store(limit)
		return nil, err
	}
	return g.catalog.names.Get(ctx, g.key, func(context.Context) (*names, error) { return newNames(links), nil })
}

// Child implements Group, at a cost that does not grow with the group.
func (g *HDF5Group) Child(ctx context.Context, name string) (Node, error) {
	m, err := g.memberNamed(ctx, name)
	if err != nil {
		return nil, err
	}
	if m == nil || m.object.Kind == hdf5.NamedType {
		return nil, fault.ErrAbsent
	}
	return g.nodeFor(m), nil
}

// memberNamed returns nil if there is none.
func (g *HDF5Group) memberNamed(ctx context.Context, name string) (*member, error) {
	names, err := g.namesForLookup(ctx, name)
	if fault.IsTransient(err) { // after damage, the name itself may still be found
		return nil, err
	}
	if names == nil {
		return g.memberByName(ctx, name)
	}
	i, exists := names.find(name)
	if !exists {
		return nil, nil
	}
	_, _, isWalking := g.use.names.advance(i, 0)
	if names.links.Len() > maxPagedNames && !isWalking && !g.catalog.members.Expects(g.pageKey(i/PageNames)) {
		return g.memberAt(ctx, names, i)
	}
	page, err := g.page(ctx, names, i/PageNames)
	if err != nil {
		return nil, err
	}
	return &page.list[i%PageNames], nil
}

// List implements Group.
func (g *HDF5Group) List(ctx context.Context) (Listing, error) {
	if g.above != nil {
		g.above.listAhead(g.name)
	}
	names, err := g.allNames(ctx)
	if err != nil {
		return Listing{}, err
	}
	return Listing{
		Pages: max(1, PagesFor(names.links.Len())),
		Page:  func(ctx context.Context, page int) ([]Entry, error) { return g.entries(ctx, names, page) },
		Has: func(_ context.Context, name string) bool {
			_, found := names.find(name)
			return found
		},
	}, nil
}

func (g *HDF5Group) entries(ctx context.Context, names *names, page int) ([]Entry, error) {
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

// Datatypes are the named ones, by names that JSON can carry. They are no children.
func (g *HDF5Group) Datatypes(ctx context.Context) (map[string]*dtype.Type, error) {
	names, err := g.allNames(ctx)
	if err != nil {
		return nil, err
	}
	types := map[string]*dtype.Type{}
	for page := range PagesFor(names.links.Len()) {
		members, err := g.pageInOrder(ctx, names, page)
		if err != nil {
			return nil, err
		}
		for i, m := range members.list {
			link, _ := names.at(page*PageNames + i)
			if m.object.Kind == hdf5.NamedType && link.Kind == hdf5.HardLink {
				types[attribute.FreeKey(types, link.Name)] = m.object.Types.Stored
			}
		}
	}
	return types, nil
}

// nodeFor makes the node of a member other than a named datatype.
func (g *HDF5Group) nodeFor(m *member) Node {
	if m.target != "" {
		return g.link(m.name, m.target, m.provisional)
	}
	switch m.object.Kind {
	case hdf5.Group:
		return g.subgroup(m)
	case hdf5.Unreadable:
		at := g.child(m.name, m.version(), m.place.File.Info())
		return &Unreadable{at, m.object.Problem, m.place.Ref, m.object.Incomplete}
	}
	return g.dataset(m).Array()
}

func (g *HDF5Group) dataset(m *member) *Dataset {
	k := g.top().key.And(m.version())
	if m.object.Grows || m.object.HeldBack {
		k = k.WithNumbers(m.object.Shape...)
	}
	return &Dataset{key: g.catalog.arrays.Current(k), group: g, name: m.name, ref: m.place.Ref, object: m.object}
}

// subgroup is a link if the group holds itself.
func (g *HDF5Group) subgroup(m *member) Node {
	levels := 0
	for ancestor := g; ancestor != nil; ancestor = ancestor.above {
		if ancestor.place.Ref == m.place.Ref {
			return g.link(m.name, relativePath(levels, nil), false)
		}
		levels++
	}
	at := g.child(m.name, m.version(), m.place.File.Info())
	return &HDF5Group{location: at, catalog: g.catalog, above: g, place: m.place, use: m.use}
}

package tree

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"h5fuse/internal/hdf5"
)

const (
	// describeBatch objects make one call to a helper.
	describeBatch = 256
	// lookupsBeforeListing is when asking for names one by one gives way to listing them all.
	lookupsBeforeListing = 256
)

// Group is an HDF5 group at one place in the tree.
type Group struct {
	name
	tree  *Tree
	above *Group // nil for the root of a file that no link led to
	place hdf5.Place

	progress walkProgress
	shown    atomic.Pointer[[]Entry] // entries with the views that are listed
	linked   sync.Map                // in a top group: *Dataset by hdf5.Ref, for those with several hard links
	listing  sync.Mutex              // held while the group is being listed

	mu       sync.Mutex
	lookups  int
	lookedUp map[string]Node // until listed
	listed   bool
	entries  []Entry // sorted by name
	types    []NamedType
}

// NamedType is a datatype that is stored as an object of its own.
type NamedType struct {
	Name  string
	Types *hdf5.Types
}

// child finds a real name, without listing a large group for the sake of one.
func (g *Group) child(name string) (Node, error) {
	g.mu.Lock()
	node, known := g.known(name)
	g.lookups++
	list := g.lookups == lookupsBeforeListing || looksRewritten(name)
	g.mu.Unlock()
	if !known && list {
		if _, err := g.list(); err == nil {
			return g.child(name)
		}
	}
	if !known && !needsRewriting(name) {
		link, err := g.tree.helpers.Link(g.place.Ref, name)
		if err != nil {
			return nil, err
		}
		if link != nil {
			entries, _, err := g.load([]hdf5.Link{*link}, []string{name})
			if err != nil {
				return nil, err
			}
			node = g.remember(name, entries[0].Node)
		}
	}
	if node == nil {
		return nil, ErrNoEntry
	}
	return node, nil
}

// known returns the node for a name, or nil, if that is settled.
func (g *Group) known(name string) (Node, bool) {
	if !g.listed {
		node, found := g.lookedUp[name]
		return node, found
	}
	if i, found := search(g.entries, name); found {
		return g.entries[i].Node, true
	}
	return nil, true
}

func search(entries []Entry, name string) (int, bool) {
	return slices.BinarySearchFunc(entries, name, func(entry Entry, name string) int { return strings.Compare(entry.Name, name) })
}

func sortEntries(entries []Entry) {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
}

// remember keeps one node for each name, whoever loads it first.
func (g *Group) remember(name string, node Node) Node {
	g.mu.Lock()
	defer g.mu.Unlock()
	if earlier, known := g.known(name); known {
		return earlier
	}
	if g.lookedUp == nil {
		g.lookedUp = map[string]Node{}
	}
	g.lookedUp[name] = node
	return node
}

// List implements Dir.
func (g *Group) List() ([]Entry, error) {
	if g.above != nil {
		g.above.used(g.base, groupsAhead)
	}
	entries, err := g.list()
	if err != nil {
		return nil, err
	}
	return g.withViews(entries), nil
}

func (g *Group) list() ([]Entry, error) {
	g.listing.Lock()
	defer g.listing.Unlock()
	if g.listed {
		return g.entries, nil
	}
	links, err := g.tree.helpers.Links(g.place.Ref)
	if err != nil {
		return nil, err
	}
	entries, types, err := g.load(links, shownNames(links))
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry Entry) bool { return entry.Node == nil })
	sortEntries(entries)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.entries, g.types, g.listed = entries, types, true
	for name, node := range g.lookedUp {
		if i, found := search(g.entries, name); found && node != nil {
			g.entries[i].Node = node
		}
	}
	g.lookedUp = nil
	return g.entries, nil
}

// load makes a node for each link, on several helpers at once. A named datatype has none.
func (g *Group) load(links []hdf5.Link, names []string) ([]Entry, []NamedType, error) {
	entries := make([]Entry, len(links))
	var types []NamedType
	var typesLock sync.Mutex
	var work errgroup.Group
	work.SetLimit(g.tree.helpers.Size() + 1)
	describe := func(batch []int) error {
		addrs := make([]uint64, len(batch))
		for n, i := range batch {
			addrs[n] = links[i].Addr
		}
		objects, err := g.tree.helpers.Objects(g.place.File, addrs)
		for n, object := range objects {
			i := batch[n]
			place, _ := g.tree.helpers.Follow(g.place, links[i]) // a hard link needs no helper
			if entries[i].Node = g.nodeFor(names[i], place, object); object.Kind == hdf5.NamedType {
				typesLock.Lock()
				types = append(types, NamedType{links[i].Name, object.Types})
				typesLock.Unlock()
			}
		}
		return err
	}
	var hard []int
	for i, link := range links {
		entries[i].Name = names[i]
		if link.Kind == hdf5.HardLink {
			hard = append(hard, i)
			continue
		}
		work.Go(func() (err error) {
			entries[i].Node, err = g.linkNode(names[i], link)
			return err
		})
	}
	for batch := range slices.Chunk(hard, describeBatch) {
		work.Go(func() error { return describe(batch) })
	}
	err := work.Wait()
	return entries, types, err
}

func (g *Group) nodeFor(base string, place hdf5.Place, object hdf5.Object) Node {
	at := newName(&g.name, base, place.File.Info())
	switch object.Kind {
	case hdf5.NamedType:
		return nil
	case hdf5.Group:
		for ancestor, up := g, 0; ancestor != nil; ancestor, up = ancestor.above, up+1 {
			if ancestor.place.Ref == place.Ref {
				return &Symlink{at, relativePath(up, nil)}
			}
		}
		return &Group{name: at, tree: g.tree, above: g, place: place}
	}
	dataset := &Dataset{name: at, tree: g.tree, group: g, hdf5Name: base, ref: place.Ref, object: object}
	if object.Links > 1 {
		shared, _ := g.top().linked.LoadOrStore(place.Ref, dataset)
		return shared.(*Dataset)
	}
	return dataset
}

func (g *Group) top() *Group {
	for g.above != nil {
		g = g.above
	}
	return g
}

// Xattrs implements Attributed.
func (g *Group) Xattrs() ([]Xattr, error) { return g.tree.xattrs(g.place.Ref) }

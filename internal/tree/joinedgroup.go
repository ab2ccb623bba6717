package tree

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"h5fuse/internal/builtin"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/keep"
	"h5fuse/internal/source"
	"h5fuse/internal/table"
)

// joinedGroup has the names of the first of several groups, files or directories, each joined through all of them.
type joinedGroup struct {
	name
	tree    *Tree
	above   *joinedGroup
	members []Node
	record  keep.Once[record]
}

// record is the dimension along which a group's variables are joined.
type record struct {
	name     string // empty if there is none
	isNetCDF bool
	doubt    error // why there is none, in netCDF
}

func (g *joinedGroup) Type() fs.FileMode                  { return fs.ModeDir }
func (g *joinedGroup) Stat(context.Context) (Stat, error) { return g.groupStat(), nil }
func (g *joinedGroup) Footprint() int64 {
	return g.name.Footprint() + joinedBytes*int64(len(g.members))
}
func (g *joinedGroup) paths() paths { return paths{g, g.tree, &g.name} }

func (g *joinedGroup) Lookup(ctx context.Context, name string) (Node, error) {
	return g.paths().lookUp(ctx, name)
}
func (g *joinedGroup) table(ctx context.Context) (*table.Table, error) { return rowsOf(ctx, g, ":") }

func (g *joinedGroup) Xattrs(ctx context.Context, detail Detail) ([]Xattr, error) {
	return g.members[0].Xattrs(ctx, detail)
}

func (g *joinedGroup) Document(ctx context.Context) (*Document, error) {
	if first, ok := g.members[0].(Documented); ok {
		return first.Document(ctx)
	}
	return &Document{Attributes: map[string]json.RawMessage{}}, nil
}

// entered is a file's root group, or else the node itself.
func entered(ctx context.Context, node Node) (Node, error) {
	if root, ok := node.(*fileRoot); ok {
		group, err := root.group(ctx, source.PollInterval)
		if err != nil {
			return nil, err
		}
		return group, nil
	}
	return node, nil
}

// inMember looks up a real name, and follows a symlink.
func inMember(ctx context.Context, member Node, name string) (Node, error) {
	dir, err := entered(ctx, member)
	if err != nil {
		return nil, err
	} else if folder, ok := dir.(directory); ok {
		return folder.child(ctx, name)
	}
	node, err := dir.(container).child(ctx, name)
	if err != nil {
		return nil, err
	}
	if node, err = dir.(container).paths().followed(ctx, Entry{name, node}); errors.Is(err, ErrNoEntry) {
		return nil, reasonedAbsence{errors.New(err.Error())}
	}
	return node, err
}

func (g *joinedGroup) matches(ctx context.Context, pattern string) ([]Node, error) {
	each := make([][]Node, len(g.members))
	err := eachAtOnce(g, len(each), func(i int) (err error) {
		if each[i], err = matchesIn(ctx, g.members[i], pattern); !HasReason(err) {
			return nil
		}
		return err
	})
	all, barren := slices.Concat(each...), slices.IndexFunc(each, func(nodes []Node) bool { return nodes == nil })
	if err == nil && all == nil {
		err = ErrNoEntry
	} else if err == nil && barren >= 0 {
		err = misfit(Join(g.members[barren].Path(), pattern), ErrNoEntry)
	}
	return all, err
}

func (g *joinedGroup) child(ctx context.Context, name string) (Node, error) {
	return g.tree.keptJoin(ctx, g.id.child(name, ID{1}), false, func(ctx context.Context) (Node, error) {
		nodes := make([]Node, len(g.members))
		find := func(i int) (err error) {
			if nodes[i], err = inMember(ctx, g.members[i], name); err != nil {
				return misfit(Join(g.members[i].Path(), name), err)
			}
			return nil
		}
		if err := find(0); errors.Is(err, ErrNoEntry) && errors.Is(find(len(nodes)-1), ErrNoEntry) {
			return nil, ErrNoEntry
		} else if err != nil {
			return nil, err
		} else if d, ok := nodes[0].(*Dataset); ok && d.problem() == nil {
			if shared, err := g.isShared(ctx, d); err != nil {
				return nil, senseless(fmt.Errorf("it cannot be joined: %w", err))
			} else if shared {
				return d.with(g.name.child(name, d.id, d.origin), d.part), sameGrid(ctx, d, len(nodes), func(i int) (Node, error) {
					err := find(i)
					return nodes[i], err
				})
			}
		}
		if err := eachAtOnce(g, len(nodes), find); err != nil {
			return nil, err
		}
		return g.tree.joinNodes(ctx, &g.name, name, nodes, g)
	})
}

// isShared is true of a variable without the record dimension, which comes from the first file.
func (g *joinedGroup) isShared(ctx context.Context, d *Dataset) (bool, error) {
	r, err := g.record.Get(ctx, g.findRecord)
	if err != nil || r.name == "" {
		return false, cmp.Or(err, r.doubt)
	}
	a, err := d.Conventions(ctx)
	axes := d.axesBy(a)
	at := slices.IndexFunc(axes, func(x axis) bool { return x.dimension == r.name })
	if at > 0 {
		return false, apart{fmt.Errorf("the record dimension %s is not its first axis", r.name)}
	}
	return at < 0 && (r.isNetCDF || len(axes) > 0 && axes[0].dimension != ""), err
}

// findRecord takes the unlimited dimension, or else time.
func (g *joinedGroup) findRecord(ctx context.Context) (r record, err error) {
	if g.above != nil {
		if r, err = g.above.record.Get(ctx, g.above.findRecord); err != nil || r.name != "" {
			return r, err
		}
	}
	first, err := entered(ctx, g.members[0])
	group, ok := first.(container)
	if !ok {
		return r, err
	}
	var unlimited, namedTime, times []string
	if err := group.eachEntry(ctx, func(entry Entry) error {
		d, ok := entry.Node.(*Dataset)
		if !ok || d.problem() != nil {
			return nil
		}
		a, err := d.Conventions(ctx)
		_, isTime := meaning{a}.clock()
		for list, holds := range map[*[]string]bool{&unlimited: d.object.Appendable, &namedTime: strings.EqualFold(entry.Name, "time"), &times: isTime} {
			if holds && a.IsScale() {
				*list = append(*list, entry.Name)
			}
		}
		r.isNetCDF = r.isNetCDF || a.IsNetCDF()
		return err
	}); err != nil {
		return r, err
	}
	for _, candidates := range [][]string{unlimited, namedTime, times} {
		if len(candidates) == 1 {
			return record{name: candidates[0], isNetCDF: r.isNetCDF}, nil
		}
	}
	if r.isNetCDF {
		r.doubt = fmt.Errorf("%s has neither one unlimited dimension nor one of time, to join along", first.Path())
	}
	return r, nil
}

func (g *joinedGroup) realNode(ctx context.Context, path string) (Node, error) {
	return walk(ctx, []Dir{g}, path, func(dir Dir, ctx context.Context, name string) (Node, error) { return dir.(container).child(ctx, name) })
}

// entry gives the physical values where only those are served, and an unreadable dataset for what cannot be joined.
func (g *joinedGroup) entry(ctx context.Context, name string) (Node, error) {
	node, err := g.child(ctx, name)
	if err == nil && refusalOf(node) != nil {
		node, err = physicalView(ctx, g.name.child(name+"."+builtin.Physical, node.ID(), g.origin), node)
	}
	if err == nil || fault.IsTransient(err) || !HasReason(err) {
		return node, err
	} else if errors.As(err, &apart{}) {
		err = fault.Mark(fault.Unsupported, err)
	}
	return &Dataset{name: g.name.child(name, ID{}, g.origin), group: &Group{tree: g.tree, use: &groupUse{}}, object: hdf5.Object{Problem: fault.Of(err)}}, nil
}

func (g *joinedGroup) eachEntry(ctx context.Context, use func(Entry) error) error {
	names, err := namesIn(ctx, g)
	for i := 0; err == nil && i < len(names); i++ {
		var node Node
		if node, err = g.entry(ctx, names[i]); err == nil {
			err = use(Entry{names[i], node})
		} else if !HasReason(err) {
			err = nil
		}
	}
	return err
}

func (g *joinedGroup) List(ctx context.Context) (Listing, error) {
	var entries []Entry
	err := g.eachEntry(ctx, func(entry Entry) error {
		if d, ok := entry.Node.(*Dataset); ok {
			entry.Name = d.base
		}
		entries = append(entries, entry)
		return nil
	})
	return listingOf(len(entries), func(i int) Entry { return entries[i] }), err
}

// listingOf makes each entry as its page is asked for.
func listingOf(count int, entry func(i int) Entry) Listing {
	return Listing{pagesFor(count), func(_ context.Context, page int) (entries []Entry, _ error) {
		for i := page * pageNames; i < min(count, (page+1)*pageNames); i++ {
			entries = append(entries, entry(i))
		}
		return entries, nil
	}}
}

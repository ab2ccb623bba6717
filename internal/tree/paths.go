package tree

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"h5fuse/internal/builtin"
	"h5fuse/internal/fault"
	"h5fuse/internal/view"
)

// container is a group, or several that are joined.
type container interface {
	Dir
	Documented
	tabled
	paths() paths
	// child, realNode and eachEntry know only real names.
	child(ctx context.Context, name string) (Node, error)
	realNode(ctx context.Context, path string) (Node, error)
	eachEntry(ctx context.Context, use func(Entry) error) error
}

// paths is the grammar of the names in a container.
type paths struct {
	container
	tree *Tree
	at   *name
}

func (g *Group) paths() paths { return paths{g, g.tree, &g.name} }

// Lookup implements Dir.
func (g *Group) Lookup(ctx context.Context, name string) (Node, error) {
	return g.paths().lookUp(ctx, name)
}

// lookUp lets a real name win over a pattern, that over a slice, and all over a view.
func (g paths) lookUp(ctx context.Context, name string) (Node, error) {
	node, err := g.childOrSlice(ctx, name)
	if _, isRows := node.(*groupRows); isRows {
		return nil, reasonedAbsence{errors.New("a group has rows only as a table; add .csv or .parquet")}
	} else if err == nil {
		return node, refusalOf(node)
	}
	format := formatOf(name)
	if !errors.Is(err, ErrNoEntry) || format == nil || format.Suffix == builtin.Physical {
		return nil, err
	}
	var base Node = g.container
	baseName := strings.TrimSuffix(name, "."+format.Suffix)
	if baseName != "" {
		if base, err = g.target(ctx, baseName); err != nil {
			return nil, err
		}
	}
	node, err = g.tree.newView(ctx, g.at, base, baseName, format, func() (string, error) { return g.withTightSlices(ctx, baseName) })
	if err == nil && g.listsView(ctx, baseName, format) {
		markListed(node)
	}
	return node, err
}

// listsView reports whether withViews adds a view of a name. Slices, patterns and symlinks have none listed.
func (g paths) listsView(ctx context.Context, baseName string, format *view.Format) bool {
	group, isGroup := g.container.(*Group)
	if !isGroup || !slices.Contains(g.tree.options.Show, format) {
		return false
	}
	if baseName == "" {
		return group.parent == nil
	}
	base, err := g.child(ctx, baseName)
	_, isLink := base.(Link)
	return err == nil && !isLink
}

func formatOf(name string) *view.Format {
	return builtin.FindView(strings.TrimPrefix(path.Ext(name), "."))
}

// withTightSlices leaves the spaces out of a name's slices, unless that would name another dataset.
func (g paths) withTightSlices(ctx context.Context, name string) (string, error) {
	stem, brackets, err := g.beforeSlices(ctx, name)
	tight := stem
	for _, inside := range slices.Backward(brackets) {
		if view.IsIndex(inside) {
			inside = strings.Join(strings.Fields(inside), "")
		}
		tight += "[" + inside + "]"
	}
	if err != nil || tight == name {
		return name, err
	}
	tightStem, _, err := g.beforeSlices(ctx, tight)
	if tightStem != stem {
		return name, err
	}
	return tight, err
}

// beforeSlices also returns what lies between the brackets, the last first.
func (g paths) beforeSlices(ctx context.Context, name string) (stem string, brackets []string, _ error) {
	for before, inside, found := cutBrackets(name); found; before, inside, found = cutBrackets(name) {
		if _, err := g.child(ctx, name); !errors.Is(err, ErrNoEntry) {
			return name, brackets, err
		}
		name, brackets = before, append(brackets, inside)
	}
	return name, brackets, nil
}

// named is a real name, or else all that a pattern matches.
func (g paths) named(ctx context.Context, name string) (Node, error) {
	node, err := g.child(ctx, name)
	if !errors.Is(err, ErrNoEntry) || HasReason(err) || !isPattern(name) {
		return node, err
	}
	return g.tree.keptJoin(ctx, g.at.id.child(name, ID{}), g.Volatile(), func(ctx context.Context) (Node, error) { return g.matches(ctx, name) })
}

func (g paths) childOrSlice(ctx context.Context, name string) (Node, error) {
	node, err := g.named(ctx, name)
	before, inside, found := cutBrackets(name)
	stem, isPhysical := strings.CutSuffix(name, "."+builtin.Physical)
	if isPhysical {
		before, found = stem, true
	}
	if !errors.Is(err, ErrNoEntry) || !found {
		return node, err
	}
	var base Node = g.container
	if before != "" {
		if base, err = g.target(ctx, before); err != nil {
			return nil, err
		}
	}
	if isPhysical {
		return g.tree.newView(ctx, g.at, base, before, builtin.FindView(builtin.Physical), nil)
	}
	switch base := base.(type) {
	case container:
		return &groupRows{base, base, inside}, nil
	case *Dataset:
		part, err := base.picked(ctx, g.at.child(name, base.ID(), base.Origin()), inside)
		if err != nil {
			return nil, err
		}
		return part, nil
	}
	return nil, reasonedAbsence{errors.New("the rows of a group can be picked only once")}
}

// target is childOrSlice with symlinks followed, so that a link has the views of its target.
func (g paths) target(ctx context.Context, name string) (Node, error) {
	node, err := g.childOrSlice(ctx, name)
	if link, ok := node.(Link); ok {
		return g.realNode(ctx, link.Target())
	}
	return node, err
}

// followed returns what an entry leads to.
func (g paths) followed(ctx context.Context, entry Entry) (Node, error) {
	link, ok := entry.Node.(Link)
	if !ok {
		return entry.Node, nil
	}
	node, err := g.realNode(ctx, link.Target())
	if err != nil {
		return nil, fmt.Errorf("the link %s leads nowhere: %w", link.Path(), err)
	}
	return node, nil
}

// realNode follows a path of real names from the group, and any symlinks on it.
func (g *Group) realNode(ctx context.Context, path string) (Node, error) {
	var above []Dir
	for ancestor := g; ancestor != nil; ancestor = ancestor.above {
		above = slices.Insert(above, 0, Dir(ancestor))
	}
	return walk(ctx, above, path, func(dir Dir, ctx context.Context, name string) (Node, error) { return dir.(*Group).child(ctx, name) })
}

// withViews adds the listed kinds of view to a page of a listing.
func (g *Group) withViews(ctx context.Context, entries []Entry, names *names, page int) (_ []Entry, passing error) {
	add := func(base Node, baseName string, format *view.Format) {
		name := baseName + "." + format.Suffix
		if _, taken := names.find(name); taken || len(name) > maxName {
			return
		}
		if node, err := g.tree.newView(ctx, &g.name, base, baseName, format, func() (string, error) { return baseName, nil }); err == nil {
			markListed(node)
			entries = append(entries, Entry{name, node})
		} else if fault.IsTransient(err) {
			passing = err
		}
	}
	members := entries
	for _, format := range g.tree.options.Show {
		for _, entry := range members {
			add(entry.Node, entry.Name, format)
		}
		if page == 0 && g.parent == nil { // any other group has its views beside it
			add(g, "", format)
		}
	}
	return entries, passing
}

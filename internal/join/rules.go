package join

import (
	"context"

	"h5fuse/internal/catalog"
	"h5fuse/internal/convention"
	"h5fuse/internal/fault"
)

// consultedMembers limits the search for one that has records, since a dimension may be empty in all.
const consultedMembers = 32

// rules are what the conventions say of one member, and of the joins above.
type rules struct {
	convention.Joining
	// model is that member: the first, unless it has no records to judge by.
	model *member
}

func (g *Group) rules(ctx context.Context) (rules, error) { return g.joining.Get(ctx, g.readRules) }

func (g *Group) readRules(ctx context.Context) (rules, error) {
	known, err := g.inheritedRules(ctx)
	if err != nil {
		return rules{}, err
	}
	first, err := g.rulesOf(ctx, g.members[0], known)
	if err != nil || !first.IsTentative {
		return first, err
	}
	for _, m := range g.members[1:min(len(g.members), consultedMembers)] {
		other, err := g.rulesOf(ctx, m, known)
		if fault.IsTransient(err) {
			return rules{}, err
		}
		// The survey of each member meets any other error again, and knows whether a writer explains it.
		if err == nil && !other.IsTentative && other.HasDimensions {
			return other, nil
		}
	}
	return first, nil
}

func (g *Group) inheritedRules(ctx context.Context) (convention.Joining, error) {
	if g.above == nil {
		return convention.Joining{}, nil
	}
	above, err := g.above.rules(ctx)
	known := above.Joining
	known.IsTentative = false
	if known.Main != nil {
		known.Main = &convention.Dimension{Name: known.Main.Name, Levels: known.Main.Levels + 1}
	}
	return known, err
}

func (g *Group) rulesOf(ctx context.Context, m *member, known convention.Joining) (rules, error) {
	group, err := catalog.AsHDF5Group(ctx, m.group())
	if group != nil {
		known, err = g.joiner.Conventions.Joining(ctx, group, known)
	}
	return rules{known, m}, err
}

// Package join makes one group or one array of all that a pattern matches.
//
// A join's key follows from those of its members, and so from the version of each file. Matching the
// pattern again gives the same key for as long as nothing that it has read has changed.
//
// A member that is missing or does not fit is a failure, and never an absence.
package join

import (
	"context"
	"fmt"
	"time"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/convention"
	"h5fuse/internal/keep"
	"h5fuse/internal/key"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/physical"
)

// Options are what a Joiner works with.
type Options struct {
	Arrays      *array.Env
	Conventions convention.Set
	Unpacker    *physical.Unpacker
	// Budget is for the joins that are kept, which spares each lookup the opening of every member.
	Budget *keep.Budget
	// RecheckAfter is the least time for which a join is kept whose members may come and go.
	RecheckAfter time.Duration
}

// Joiner is safe for concurrent use.
type Joiner struct {
	Options
	kept *keep.Map[key.Key, keptJoin]
}

type keptJoin struct {
	catalog.Node
	expires time.Time // zero if its members cannot change
}

// New returns a Joiner that has kept nothing yet.
func New(options Options) *Joiner {
	return &Joiner{options, keep.NewMap[key.Key](options.Budget, keptJoin.Footprint)}
}

// Match returns a *Group or an *array.Array. The error is a fault.ErrAbsent if nothing matches.
func (j *Joiner) Match(ctx context.Context, in catalog.Group, pattern pathexpr.Pattern) (catalog.Node, error) {
	return j.keep(ctx, in, in.Key().With("pattern").With(string(pattern)), func(ctx context.Context) (catalog.Node, error) {
		found, err := match(ctx, in, pattern)
		if err != nil {
			return nil, err
		}
		return j.join(ctx, in, string(pattern), found)
	})
}

// keep remembers what a name in a group stands for. It asks again after a while if the answer can change.
func (j *Joiner) keep(ctx context.Context, in catalog.Group, k key.Key, build func(context.Context) (catalog.Node, error)) (catalog.Node, error) {
	var expired catalog.Node
	isFresh := func(kept keptJoin) bool {
		expired = kept.Node
		return kept.expires.IsZero() || time.Now().Before(kept.expires)
	}
	kept, err := j.kept.Fresh(ctx, j.Arrays.Current(k), isFresh, func(ctx context.Context) (keptJoin, error) {
		started := time.Now()
		node, err := build(ctx)
		if err != nil {
			return keptJoin{}, err
		}
		if expired != nil && expired.Key() == node.Key() {
			node = expired // with all that it has loaded
		}
		if !in.Volatile() && !node.Volatile() {
			return keptJoin{Node: node}, nil
		}
		return keptJoin{node, catalog.ExpiryOf(started, j.RecheckAfter)}, nil
	})
	return kept.Node, err
}

// join takes the group in which the result has a name.
func (j *Joiner) join(ctx context.Context, in catalog.Group, name string, found members) (catalog.Node, error) {
	first := found.nodes[0]
	_, areGroups := first.(catalog.Group)
	for _, node := range found.nodes {
		if _, isGroup := node.(catalog.Group); isGroup != areGroups {
			return nil, fmt.Errorf("%s cannot be joined to %s: they are not both datasets or both groups", node.Path(), first.Path())
		}
	}
	if areGroups {
		return j.joinGroups(in, name, found), nil
	}
	c := array.Concatenation{Name: name, Path: pathexpr.Join(in.Path(), name), Outlook: found.outlook}
	for _, node := range found.nodes {
		c.Members = append(c.Members, node.(*array.Array))
	}
	joined, err := j.joinArrays(ctx, c)
	if err != nil {
		return nil, err
	}
	return joined, nil
}

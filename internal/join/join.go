// Package join makes one group or one array of all that a pattern matches.
//
// A join's key follows from those of its members, and so from the version of each file. Matching the
// pattern again gives the same key for as long as nothing that it has read has changed.
//
// Each member is looked at once, for all that the join needs: a surveyor compares it with the first and keeps
// what is needed later. A member that is missing or does not fit is a failure, and never an absence.
package join

import (
	"context"
	"time"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/convention"
	"h5fuse/internal/fault"
	"h5fuse/internal/keep"
	"h5fuse/internal/key"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/physical"
	"h5fuse/internal/source"
)

// Options are what a Joiner works with.
type Options struct {
	Arrays      *array.Env
	Conventions convention.Set
	Unpacker    *physical.Unpacker
	// Budget is for the joins that are kept, which spares each lookup the opening of every member.
	Budget *keep.Budget
	// Reserve takes room from the cache for what a large join holds, until release is called.
	Reserve func(bytes int64) (release func())
	// RecheckAfter is the least time for which a join is kept whose members may come and go.
	RecheckAfter time.Duration
	// IsView reports whether a suffix names a view.
	IsView func(suffix string) bool
	// Report is told of members that overlap in time.
	Report func(path string, err error)
}

// Joiner is safe for concurrent use.
type Joiner struct {
	Options
	kept *keep.Map[key.Key, keptJoin]
}

type keptJoin struct {
	catalog.Node
	expires time.Time // zero if its members cannot change
	// staleFiles ends the wait early. After ESTALE the kernel looks a path up again at once.
	staleFiles uint64
}

// New returns a Joiner that has kept nothing yet.
func New(options Options) *Joiner {
	return &Joiner{options, keep.NewMap[key.Key](options.Budget, keptJoin.Footprint)}
}

// mode says how the members' arrays are put together.
type mode uint8

const (
	// concatenating puts them end to end along an axis that they have.
	concatenating mode = iota
	// stacking puts them along a new first axis, but serves the coordinates of a group's axes once.
	stacking
	// stackingAll is stacking for the one name that was asked for, whatever that is.
	stackingAll
)

// Match returns a *Group or an *array.Array. The error is a fault.ErrAbsent if nothing matches.
func (j *Joiner) Match(ctx context.Context, in catalog.Group, pattern pathexpr.Pattern) (catalog.Node, error) {
	if derived, ok := in.(catalog.DerivedGroup); ok {
		return inSource(ctx, derived, func(source catalog.Group) (catalog.Node, error) { return j.Match(ctx, source, pattern) })
	}
	how := concatenating
	if joined, ok := in.(*Group); ok {
		how = joined.mode
	}
	return j.match(ctx, in, pattern, how)
}

func (j *Joiner) match(ctx context.Context, in catalog.Group, pattern pathexpr.Pattern, how mode) (catalog.Node, error) {
	k := in.Key().With("pattern").Child(string(pattern), key.Key{uint64(how)})
	return j.keep(ctx, in, k, func(ctx context.Context) (catalog.Node, error) {
		s := j.newSurveyor(in, string(pattern), how)
		s.isPattern = true
		found, err := s.matches(ctx, pattern)
		if err != nil {
			return nil, err
		}
		return s.join(ctx, found)
	})
}

// Stack is what a name in a group stands for, with its members along a new first axis. An empty name is the
// group itself.
func (j *Joiner) Stack(ctx context.Context, in catalog.Group, name string) (catalog.Node, error) {
	if derived, ok := in.(catalog.DerivedGroup); ok {
		return inSource(ctx, derived, func(source catalog.Group) (catalog.Node, error) { return j.Stack(ctx, source, name) })
	}
	joined, isJoined := in.(*Group)
	if isJoined && name == "" {
		return joined.stacked(), nil
	}
	if isJoined {
		node, err := joined.child(ctx, name, stackingAll)
		if !fault.IsUnknownName(err) || !pathexpr.IsPattern(name) {
			return node, err
		}
		return j.match(ctx, in, pathexpr.Pattern(name), stackingAll)
	}
	var err error
	if name != "" {
		_, err = in.Child(ctx, name)
	}
	if err == nil {
		return nil, fault.Absent("only a join can be stacked; name several files or datasets with * or ?")
	}
	if !fault.IsUnknownName(err) || !pathexpr.IsPattern(name) {
		return nil, err
	}
	return j.match(ctx, in, pathexpr.Pattern(name), stackingAll)
}

// inSource joins what is stored, and derives from the result.
func inSource(ctx context.Context, in catalog.DerivedGroup, join func(catalog.Group) (catalog.Node, error)) (catalog.Node, error) {
	node, err := join(in.Source())
	if err != nil {
		return nil, err
	}
	return in.Derive(ctx, node)
}

// keep remembers what a name in a group stands for. It asks again after a while if the answer can change.
func (j *Joiner) keep(ctx context.Context, in catalog.Group, k key.Key, build func(context.Context) (catalog.Node, error)) (catalog.Node, error) {
	var expired catalog.Node
	isFresh := func(kept keptJoin) bool {
		expired = kept.Node
		return kept.expires.IsZero() || time.Now().Before(kept.expires) && kept.staleFiles == source.StaleFiles()
	}
	kept, err := j.kept.Fresh(ctx, j.Arrays.Current(k), isFresh, func(ctx context.Context) (keptJoin, error) {
		started, staleFiles := time.Now(), source.StaleFiles()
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
		return keptJoin{node, catalog.ExpiryOf(started, j.RecheckAfter), staleFiles}, nil
	})
	return kept.Node, err
}

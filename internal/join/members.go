package join

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/source"
)

// members are groups or arrays, in the order in which they are joined.
type members struct {
	nodes   []catalog.Node
	outlook array.Outlook
}

var errStillToCome = catalog.Pending(fault.Absent("the first member of the join is still to come"))

// gather loads count lists of members side by side, and puts them end to end. It stops short of the first
// member that is still to come. The error is a fault.ErrAbsent if there is none before that.
func gather(in catalog.Group, count int, load func(i int) (members, error)) (members, error) {
	each := make([]members, count)
	err := catalog.InParallel(in.Origin(), count, func(i int) (err error) {
		each[i], err = load(i)
		if catalog.IsPending(err) {
			each[i] = members{outlook: array.Unfinished}
		}
		return err
	})
	if err != nil && !catalog.IsPending(err) {
		return members{}, err
	}
	all := members{outlook: outlookOf(in)}
	for _, some := range each {
		all.nodes = append(all.nodes, some.nodes...)
		all.outlook = max(all.outlook, some.outlook)
		if some.outlook == array.Unfinished {
			break
		}
	}
	if len(all.nodes) > 0 {
		return all, nil
	}
	if err != nil {
		return members{}, errStillToCome
	}
	return members{}, fault.ErrAbsent
}

func outlookOf(in catalog.Group) array.Outlook {
	if joined, ok := in.(*Group); ok {
		return joined.outlook
	}
	if in.Kind() == catalog.Directory {
		return array.Expandable
	}
	return array.Complete
}

// match has, in a join, all the matches of one member and then those of the next.
func match(ctx context.Context, in catalog.Group, pattern pathexpr.Pattern) (members, error) {
	if joined, ok := in.(*Group); ok {
		return joined.match(ctx, pattern)
	}
	names, err := in.Names(ctx, pattern.Prefix())
	if err != nil {
		return members{}, err
	}
	names = pattern.Filter(names)
	return gather(in, len(names), func(i int) (members, error) {
		node, err := memberOf(ctx, in, names[i])
		if isUnknown(err) {
			return members{}, nil // a named datatype does not count, nor a file that is not HDF5 and does not claim to be
		}
		if err != nil {
			return members{}, failureOf(in, names[i], err)
		}
		return members{nodes: []catalog.Node{node}}, nil
	})
}

func isUnknown(err error) bool { return fault.IsUnknownName(err) && !catalog.IsPending(err) }

// memberOf returns a group or an array.
func memberOf(ctx context.Context, in catalog.Group, name string) (catalog.Node, error) {
	node, err := in.Child(ctx, name)
	if err != nil {
		return nil, err
	}
	node, err = catalog.Followed(ctx, node)
	if err != nil {
		return nil, err
	}
	unreadable, ok := node.(*catalog.Unreadable)
	if !ok {
		return node, nil
	}
	if isBeingWritten(unreadable) {
		return nil, catalog.Pending(unreadable.Problem)
	}
	return nil, unreadable.Problem
}

// failureOf names the member that an error is about, and keeps its absence from passing for that of the join.
func failureOf(in catalog.Group, name string, err error) error {
	failure := fmt.Errorf("%s: %w", pathexpr.Join(in.Path(), name), fault.Required(err))
	if catalog.IsPending(err) {
		return catalog.Pending(failure)
	}
	return failure
}

func isBeingWritten(node catalog.Node) bool {
	origin := node.Origin()
	return origin.IsFollowed() && origin.IsBusy()
}

// failureIn is failureOf for a name in one of the group's members, which a writer may have yet to get to.
func (g *Group) failureIn(i int, name string, err error) error {
	member := g.members[i]
	failure := failureOf(member, name, err)
	if fault.IsTransient(err) && !errors.Is(err, source.ErrStale) {
		return failure
	}
	folder, isFolder := member.(*catalog.Folder)
	isNewest := isFolder && folder.IsFollowed() && i == len(g.members)-1
	if isBeingWritten(member) || isNewest && fault.IsUnknownName(err) {
		return catalog.Pending(failure)
	}
	return failure
}

// match wants a match in every member, or else in none.
func (g *Group) match(ctx context.Context, pattern pathexpr.Pattern) (members, error) {
	each := make([]members, len(g.members))
	errs := make([]error, len(g.members))
	err := catalog.InParallel(g.Origin(), len(g.members), func(i int) error {
		each[i], errs[i] = match(ctx, g.members[i], pattern)
		if errs[i] == nil || isUnknown(errs[i]) || catalog.IsPending(errs[i]) || i > 0 && isBeingWritten(g.members[i]) {
			return nil
		}
		return fault.Required(errs[i])
	})
	if err != nil {
		return members{}, err
	}
	if !slices.ContainsFunc(errs, func(err error) bool { return err == nil || catalog.IsPending(err) }) {
		return members{}, fault.ErrAbsent
	}
	return gather(g, len(g.members), func(i int) (members, error) {
		if errs[i] != nil {
			return members{}, g.failureIn(i, string(pattern), errs[i])
		}
		return each[i], nil
	})
}

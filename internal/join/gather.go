package join

import (
	"context"
	"errors"
	"fmt"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/keep"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/source"
)

// member is one of the groups or arrays that a join is made of.
type member struct {
	node catalog.Node
	// parent is the member of the join above in which this one was found, or nil.
	parent *member
	// label is the path that a pattern has matched: the member's own, or that of its file or group.
	label string

	// variable is what the survey of an array has found.
	variable *variable
	// main is the survey of a group's main dimension.
	main keep.Once[*records]
}

// members are in the order in which they are joined.
type members struct {
	list    []*member
	outlook array.Outlook
}

func only(m *member) members { return members{list: []*member{m}} }

var errStillToCome = catalog.Pending(fault.Absent("the first member of the join is still to come"))

// gather loads count lists of members, and puts them end to end. It stops short of the first member that is
// still to come. The error is a fault.ErrAbsent if there is none before that.
//
// The lists are loaded side by side, once the surveyor has the member that it compares the others with.
func (s *surveyor) gather(in catalog.Group, count int, load func(i int) (members, error)) (members, error) {
	each := make([]members, count)
	loadOne := func(i int) (err error) {
		each[i], err = load(i)
		if catalog.IsPending(err) {
			each[i] = members{outlook: array.Unfinished}
		}
		return err
	}
	var err error
	next := 0
	for ; next < count && err == nil && !s.hasReference(); next++ {
		err = loadOne(next)
	}
	if err == nil {
		err = catalog.InParallel(in.Origin(), count-next, func(i int) error { return loadOne(next + i) })
	}
	if err != nil && !catalog.IsPending(err) {
		return members{}, err
	}

	all := members{outlook: outlookOf(in)}
	for _, some := range each {
		all.list = append(all.list, some.list...)
		all.outlook = max(all.outlook, some.outlook)
		if some.outlook == array.Unfinished {
			break
		}
	}
	if len(all.list) > 0 {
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

func isUnknown(err error) bool { return fault.IsUnknownName(err) && !catalog.IsPending(err) }

// lookUp returns a group or an array.
func lookUp(ctx context.Context, in catalog.Group, name string) (catalog.Node, error) {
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

// isBeingWritten is true of a node of a followed file that a writer holds.
func isBeingWritten(node catalog.Node) bool {
	origin := node.Origin()
	return origin.IsFollowed() && origin.HasWriter()
}

// mayBeUnwritten is true of a failure that a writer who is not done yet could have caused.
func mayBeUnwritten(err error) bool {
	return !fault.IsTransient(err) || errors.Is(err, source.ErrStale)
}

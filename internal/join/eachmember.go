package join

import (
	"context"
	"fmt"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
)

// inEachMember finds a name or a pattern in all members of a join, and puts what it finds in the join's order.
// Find returns a bare absence for a member that lacks the name, which is a failure if any other has it.
func (s *surveyor) inEachMember(ctx context.Context, g *Group, name string, find func(*member) (members, error)) (members, error) {
	rules, err := g.rules(ctx)
	if err != nil {
		return members{}, failureOf(g.First(), "", err)
	}
	s.rules = rules
	isOrdered, err := s.ordersByTime(ctx, g)
	if err != nil {
		return members{}, err
	}

	lacking := make([]bool, len(g.members))
	isToCome := make([]bool, len(g.members))
	findIn := func(i int) (members, error) {
		parent := g.members[i]
		if rules.HasDimensions {
			// The lengths of dimensions will take all of the group. With its names at hand, one call describes it.
			_, _ = parent.group().Names(ctx, "") // an error is met again
		}
		some, err := find(parent)
		if isUnknown(err) {
			lacking[i], err = g.judgeAbsence(ctx, i, name)
			return members{}, err
		}
		if err == nil && isOrdered {
			_, err = s.mainRecords(ctx, parent)
		}
		if err != nil && i > 0 && isBeingWritten(parent.node) && mayBeUnwritten(err) {
			return members{}, catalog.Pending(err)
		}
		return some, err
	}
	found, err := s.gather(g, len(g.members), func(i int) (members, error) {
		some, err := findIn(i)
		isToCome[i] = catalog.IsPending(err) || some.outlook == array.Unfinished
		return some, err
	})
	if err != nil {
		return members{}, err
	}

	for i := 0; i < len(g.members) && !isToCome[i]; i++ {
		if lacking[i] && !s.plan.isPlaceholder { // whose absence shows in the variables that have that dimension
			reason := fmt.Errorf("it is missing, though %s is there", found.list[0].node.Path())
			return members{}, failureOf(g.members[i].group(), name, reason)
		}
	}
	if isOrdered {
		g.sortByTime(found.list)
	}
	return found, nil
}

// judgeAbsence reports whether a member ought to have a name that it lacks. If its writer has yet to get
// there, the error says so.
func (g *Group) judgeAbsence(ctx context.Context, i int, name string) (isLacking bool, _ error) {
	group := g.members[i].group()
	folder, isFolder := group.(*catalog.Folder)
	isNewestFolder := isFolder && folder.IsFollowed() && i == len(g.members)-1
	inFile, err := catalog.AsHDF5Group(ctx, group)
	if inFile != nil {
		var isEmpty bool
		isEmpty, err = g.joiner.Conventions.DeclaresEmpty(ctx, inFile, name)
		if isEmpty {
			return false, nil
		}
	}
	if i > 0 && (isNewestFolder || isBeingWritten(group)) {
		return false, catalog.Pending(fault.ErrAbsent)
	}
	if err != nil {
		return false, failureOf(group, name, err)
	}
	return true, nil
}

package join

import (
	"context"
	"fmt"
	"slices"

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
	found, err := s.gather(g, len(g.members), func(i int) (members, error) {
		parent := g.members[i]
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
	})
	if err != nil {
		return members{}, err
	}

	last := slices.Index(g.members, found.list[len(found.list)-1].parent)
	for i, isLacking := range lacking {
		if isLacking && (i < last || found.outlook != array.Unfinished) {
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

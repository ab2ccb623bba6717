package join

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/keep"
	"h5fuse/internal/pathexpr"
	"h5fuse/mapper"
)

// The axis that a stack adds has the second name where the members have a dimension of the first, as ensembles do.
const (
	memberAxis      = "member"
	otherMemberAxis = "stack_member"
)

// memberAxis is the name for all arrays of a group, and of those below it.
func (g *Group) memberAxis(ctx context.Context) string {
	for ; g != nil; g = g.above {
		if g.First().Kind() != catalog.InFile {
			break
		}
		if _, err := g.First().Child(ctx, memberAxis); err == nil {
			return otherMemberAxis
		}
	}
	return memberAxis
}

func (s *surveyor) memberAxis(ctx context.Context, axes []array.Axis) string {
	if slices.Contains(array.NamesOf(axes), memberAxis) {
		return otherMemberAxis
	}
	g, _ := s.in.(*Group)
	return g.memberAxis(ctx)
}

// joinedAxes are the first member's, which the others have been compared with, but for the joined one.
func (s *surveyor) joinedAxes(ctx context.Context, list []*member, c array.Concatenation) ([]array.Axis, error) {
	axes, err := c.Members[0].Axes(ctx)
	if err != nil {
		return nil, err
	}
	joined := &axes[c.Axis]
	joined.Scale = nil
	joined.Indexes = mapper.Range{Step: 1}
	for _, m := range c.Members {
		joined.Indexes.Count += m.Shape()[c.Axis]
	}
	if s.plan.axis == noAxis && s.plan.isCoordinates {
		// The array's own values differ from member to member, so they are no coordinates of the stack.
		axes[1].IsSelfDescribing = false
		axes[1].AllCoordinates = nil
	}

	var coordinatesOf func(*member) *array.Array
	switch {
	case s.plan.axis != noAxis:
		coordinatesOf = func(m *member) *array.Array { return m.variable.coordinates }
	case s.plan.gainsMain:
		joined.Name = list[0].variable.records.name
		coordinatesOf = func(m *member) *array.Array { return m.variable.records.coordinates }
	case s.mode != concatenating || s.plan.servesOnce:
		joined.Name = s.memberAxis(ctx, axes)
		coordinatesOf = func(m *member) *array.Array { return m.variable.array.Label(m.label) }
	default:
		return axes, nil // scalars of plain HDF5, whose axis has never had a name
	}
	if s.plan.axis == noAxis {
		joined.Dimension = joined.Name
	}
	j, name := s.joiner, joined.Name
	var once keep.Once[*array.Array]
	joined.AllCoordinates = func(ctx context.Context) (*array.Array, error) {
		return once.Get(ctx, func(ctx context.Context) (*array.Array, error) {
			parts := make([]*array.Array, len(list))
			for i, m := range list {
				parts[i] = coordinatesOf(m)
			}
			return j.joinCoordinates(ctx, c, list, parts, name)
		})
	}
	return axes, nil
}

// joinCoordinates takes a part for each member of a join, and returns nil if no member has one.
func (j *Joiner) joinCoordinates(ctx context.Context, of array.Concatenation, list []*member, parts []*array.Array, name string) (*array.Array, error) {
	c := array.Concatenation{Members: parts, Name: name, Path: of.Path, Outlook: of.Outlook}
	with := slices.IndexFunc(c.Members, func(part *array.Array) bool { return part != nil })
	if with < 0 {
		return nil, nil
	}
	for i, part := range c.Members {
		if part == nil {
			return nil, fmt.Errorf("%s has none, though %s has", list[i].node.Path(), list[with].node.Path())
		}
		if err := checkTypes(part.Types(), c.Members[with].Types()); err != nil {
			return nil, fmt.Errorf("%s cannot be joined to %s: %w", part.Path(), c.Members[with].Path(), err)
		}
		if part.Length() < of.Members[i].Shape()[of.Axis] {
			c.Members = c.Members[:i+1]
			c.Outlook = array.Unfinished
			break
		}
	}
	return j.concatenateCoordinates(ctx, c)
}

func (j *Joiner) concatenateCoordinates(ctx context.Context, c array.Concatenation) (*array.Array, error) {
	axis := array.Axis{Name: c.Name, Dimension: c.Name, IsSelfDescribing: true, Indexes: mapper.Range{Step: 1}}
	for _, part := range c.Members {
		axis.Indexes.Count += part.Length()
	}
	var joined *array.Array
	axis.AllCoordinates = func(context.Context) (*array.Array, error) { return joined, nil }
	c.Axes = func(context.Context) ([]array.Axis, error) { return []array.Axis{axis}, nil }
	joined, err := j.concatenate(ctx, c)
	return joined, err
}

// labels are the coordinates of a stack's new axis.
func (g *Group) labels(ctx context.Context, name string) (catalog.Node, error) {
	c := array.Concatenation{Name: name, Path: pathexpr.Join(g.path, name), Outlook: g.outlook}
	c.Members = make([]*array.Array, len(g.members))
	errFound := errors.New("found")
	err := catalog.InParallel(g.Origin(), len(g.members), func(i int) error {
		// A label takes its owner and its times from any dataset of its member.
		err := catalog.EachEntry(ctx, g.members[i].group(), func(entry catalog.Entry) error {
			a, isArray := entry.Node.(*array.Array)
			if !isArray {
				return nil
			}
			c.Members[i] = a.Label(g.members[i].label)
			return errFound
		})
		if err != nil && !errors.Is(err, errFound) {
			return failureOf(g.members[i].group(), "", err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if slices.Contains(c.Members, nil) {
		return nil, fault.ErrAbsent // a member without datasets leaves none to be labelled
	}
	labels, err := g.joiner.concatenateCoordinates(ctx, c)
	if err != nil {
		return nil, err
	}
	return labels, nil
}

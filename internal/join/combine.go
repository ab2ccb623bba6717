package join

import (
	"context"
	"runtime"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
)

const (
	// reservingMembers make a join too large for the budget of metadata, so that it takes room from the cache.
	reservingMembers = 256
	// reservedBytes is what a member takes with its file, its coordinates, its chunks' addresses and the collector's headroom.
	reservedBytes = 6 << 10
)

// join puts together members that have all been surveyed.
func (s *surveyor) join(ctx context.Context, found members) (catalog.Node, error) {
	if count := len(found.list); count >= reservingMembers {
		// A join has no end but that of its last user, who holds its members.
		runtime.AddCleanup(found.list[0], func(release func()) { release() }, s.joiner.Reserve(reservedBytes*int64(count)))
	}
	if _, areGroups := found.list[0].node.(catalog.Group); areGroups {
		return s.joinGroups(found), nil
	}
	joined, err := s.joinArrays(ctx, found)
	if err != nil {
		return nil, err
	}
	return joined, nil
}

func (s *surveyor) joinArrays(ctx context.Context, found members) (*array.Array, error) {
	if s.reference != nil && s.plan.isPlaceholder {
		return s.reference.array, nil
	}
	if i := slices.IndexFunc(found.list, isUnfinished); i >= 0 {
		found = members{found.list[:i+1], array.Unfinished}
	}
	withRows := slices.DeleteFunc(slices.Clone(found.list), func(m *member) bool { return s.plan.lengthOf(m.variable) == 0 })
	if len(withRows) == 0 {
		first := slices.IndexFunc(found.list, func(m *member) bool { return m.variable.array.Shape() != nil })
		if first < 0 {
			return nil, unsupported("%s cannot be joined: it has no shape", found.list[0].node.Path())
		}
		withRows = found.list[first : first+1]
	}
	first := withRows[0].variable.array
	isSame := !s.differs.Load()
	if s.plan.servesOnce && isSame {
		return first.WithSiblings(s.siblings()), nil
	}
	if s.plan.isGuess && isSame && len(withRows) > 1 && s.reference.scales[0] != nil {
		if s.plan.isCoordinates && s.rules.HasDimensions {
			return first.WithSiblings(s.siblings()), nil
		}
		const reason = "every member has the same coordinates on its first axis, %s, so they do not go end to end; write %s.stack to put them along a new axis"
		return nil, fault.Absent(reason, s.reference.axes[0].Name, s.name)
	}

	c := array.Concatenation{Axis: max(0, s.plan.axis), Name: s.name, Path: pathexpr.Join(s.in.Path(), s.name), Outlook: found.outlook}
	for _, m := range withRows {
		c.Members = append(c.Members, s.rowsOf(m.variable))
	}
	if s.reference != nil && s.reference.hasStrings {
		padStrings(c.Members)
	}
	c.Extents = s.extentsOf(found.list)
	c.Siblings = s.siblings()
	axes, err := s.joinedAxes(ctx, withRows, c)
	if err != nil {
		return nil, err
	}
	c.Axes = func(context.Context) ([]array.Axis, error) { return slices.Clone(axes), nil }
	return s.joiner.concatenate(ctx, c)
}

func isUnfinished(m *member) bool { return m.variable.isUnfinished }

// concatenate takes members that have passed checkTypes.
func (j *Joiner) concatenate(ctx context.Context, c array.Concatenation) (*array.Array, error) {
	widen(c.Members)
	joined, err := array.Concatenate(c)
	if err != nil {
		return nil, err
	}
	return j.Unpacker.Compare(ctx, joined)
}

// rowsOf gives an array the joined axis, if it has none of its own.
func (s *surveyor) rowsOf(v *variable) *array.Array {
	if s.plan.axis != noAxis {
		return v.array
	}
	return v.array.Repeat(s.plan.lengthOf(v))
}

func (p plan) lengthOf(v *variable) int64 {
	switch {
	case p.isEmpty(v):
		return 0
	case p.axis != noAxis:
		return v.array.Shape()[p.axis]
	case v.records != nil:
		return v.records.length
	}
	return 1
}

func (s *surveyor) extentsOf(all []*member) func() []array.Extent {
	p := s.plan
	return func() []array.Extent {
		extents := make([]array.Extent, len(all))
		var start int64
		for i, m := range all {
			extents[i] = array.Extent{Path: m.node.Path(), Start: start, Length: p.lengthOf(m.variable), Member: m.label}
			start += extents[i].Length
		}
		return extents
	}
}

package join

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/calendar"
	"h5fuse/internal/cf"
	"h5fuse/internal/physical"
	"h5fuse/mapper"
)

// records are one member's part of the main dimension.
type records struct {
	length int64
	name   string
	// coordinates are nil if there are none.
	coordinates *array.Array
	// period is nil unless the coordinates are times, some of which are not missing.
	period *period
}

type period struct {
	clock       cf.Clock
	first, last calendar.Moment
}

// mainRecords takes a member of the group that the surveyor's rules are for.
func (s *surveyor) mainRecords(ctx context.Context, m *member) (*records, error) {
	main := s.rules.Main
	for range main.Levels {
		m = m.parent
	}
	return m.main.Get(ctx, func(ctx context.Context) (*records, error) {
		r, err := s.readRecords(ctx, m, main.Name)
		if err != nil {
			return nil, failureOf(m.group(), main.Name, err)
		}
		return r, nil
	})
}

func (s *surveyor) readRecords(ctx context.Context, m *member, name string) (*records, error) {
	node, err := lookUp(ctx, m.group(), name)
	if err != nil {
		return nil, err
	}
	scale, isArray := node.(*array.Array)
	if !isArray || len(scale.Shape()) == 0 {
		return nil, fmt.Errorf("it is no dimension, as it is in %s", s.in.Path())
	}
	scale, axes, err := s.padded(ctx, scale)
	if err != nil {
		return nil, err
	}
	r := &records{length: scale.Length(), name: name}
	r.coordinates, err = s.joinedCoordinates(ctx, axes[0], r.length)
	if r.coordinates == nil || err != nil {
		return r, err
	}
	r.period, err = s.periodOf(ctx, r.coordinates)
	return r, err
}

func (s *surveyor) periodOf(ctx context.Context, times *array.Array) (*period, error) {
	count := times.Count()
	if count == 0 || !physical.IsNumeric(times.ElementType()) {
		return nil, nil
	}
	meaning, err := s.joiner.Unpacker.Meaning(ctx, times)
	if err != nil {
		return nil, err
	}
	clock, isTime := meaning.Clock()
	if !isTime {
		return nil, nil
	}
	ends := times.Box(mapper.Range{Step: max(1, count-1), Count: min(2, count)})
	p, hasGaps, err := s.spanOf(ctx, ends, clock)
	if hasGaps { // as a writer leaves who was stopped in a record
		p, _, err = s.spanOf(ctx, times, clock)
	}
	return p, err
}

// spanOf runs from the first time that is not missing to the last. It is nil if there is none.
func (s *surveyor) spanOf(ctx context.Context, times *array.Array, clock cf.Clock) (p *period, hasGaps bool, _ error) {
	moments, err := s.joiner.Unpacker.Times(ctx, times)
	if err != nil {
		return nil, false, err
	}
	err = moments.Each(ctx, func(m calendar.Moment) error {
		switch {
		case m == calendar.Missing:
			hasGaps = true
		case p == nil:
			p = &period{clock, m, m}
		default:
			p.last = m
		}
		return nil
	})
	if errors.Is(err, physical.ErrNoDate) {
		return nil, false, nil
	}
	return p, hasGaps, err
}

// ordersByTime is true of a join whose own main dimension is a time, unless a join above has put it in order.
func (s *surveyor) ordersByTime(ctx context.Context, g *Group) (bool, error) {
	if s.mode != concatenating || s.rules.Main == nil || s.rules.Main.Levels > 0 || s.rules.KeepsOrder {
		return false, nil
	}
	if g.above != nil {
		above := g.joiner.newSurveyor(g.above, "", g.above.mode)
		var err error
		above.rules, err = g.above.rules(ctx)
		if err != nil {
			return false, err
		}
		if isTime, err := above.mainIsTime(ctx); isTime || err != nil {
			return false, err
		}
	}
	return s.mainIsTime(ctx)
}

func (s *surveyor) mainIsTime(ctx context.Context) (bool, error) {
	if s.rules.Main == nil {
		return false, nil
	}
	r, err := s.mainRecords(ctx, s.rules.model)
	if err != nil || r.coordinates == nil {
		return false, err
	}
	meaning, err := s.joiner.Unpacker.Meaning(ctx, r.coordinates)
	if err != nil {
		return false, err
	}
	_, isTime := meaning.Clock()
	return isTime, nil
}

// periodOf a member whose parent's main dimension has been surveyed.
func periodOf(m *member) *period {
	r, _ := m.parent.main.Loaded()
	return r.period
}

// sortByTime takes what was found in the group's members, in the order of their names. If their times overlap,
// it leaves that order and reports two of them. A member without times stays behind the one before it.
func (g *Group) sortByTime(list []*member) {
	type run struct {
		*period
		members []*member
	}
	var runs []run
	leading := 0 // the members before any that has times
	for i, m := range list {
		p := periodOf(m)
		switch {
		case p != nil && (i == 0 || m.parent != list[i-1].parent):
			runs = append(runs, run{p, []*member{m}})
		case runs == nil:
			leading++
		default:
			runs[len(runs)-1].members = append(runs[len(runs)-1].members, m)
		}
	}
	for _, r := range runs {
		if r.first.Compare(r.last) > 0 || !r.clock.SharesCalendar(runs[0].clock) {
			return // times that fall, or of different calendars, say nothing of the order
		}
	}
	slices.SortStableFunc(runs, func(a, b run) int { return a.first.Compare(b.first) })
	for i := 1; i < len(runs); i++ {
		if runs[i].first.Compare(runs[i-1].last) > 0 {
			continue
		}
		earlier, later := runs[i-1].members[0].parent.node.Path(), runs[i].members[0].parent.node.Path()
		g.reportOverlap.Do(func() {
			g.joiner.Report(g.path, fmt.Errorf("the times of %s and %s overlap, so the members stay in the order of their names", earlier, later))
		})
		return
	}
	rest := list[leading:]
	for _, r := range runs {
		rest = rest[copy(rest, r.members):]
	}
}

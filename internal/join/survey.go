package join

import (
	"context"
	"fmt"
	"sync/atomic"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/physical"
)

// loadedBytes of a member's coordinates are read while its file is open, and kept with the join.
const loadedBytes = 2 << 10

// surveyor looks at the members of one join. Until it has its reference, it must be given them one by one and
// in order. From then on it is safe for concurrent use.
type surveyor struct {
	joiner *Joiner
	// The join has a name in a group, which may be a pattern.
	in        catalog.Group
	name      string
	isPattern bool
	mode      mode
	rules     rules

	// first is the first member, and plan what follows from it if it is an array.
	first *member
	plan  plan
	// reference is the first array that is not empty. The others are compared with it.
	reference *reference
	// isSettled says that the fields above no longer change.
	isSettled atomic.Bool
	// differs is set once the values that plan.compares have been found to differ in any member.
	differs atomic.Bool
}

// variable is one member's array, with all that the join needs of it later.
type variable struct {
	array *array.Array // padded to the lengths of its dimensions
	// isUnfinished says that the array ends before rows that a writer has begun.
	isUnfinished bool
	// coordinates are those of the joined axis, or nil. While a writer is at work, they may be too few.
	coordinates *array.Array
	// records are set if the array may gain the main dimension.
	records *records
}

func (j *Joiner) newSurveyor(in catalog.Group, name string, how mode) *surveyor {
	return &surveyor{joiner: j, in: in, name: name, mode: how}
}

func (s *surveyor) hasReference() bool { return s.isSettled.Load() }

// survey fails if a member cannot be joined to those before it.
func (s *surveyor) survey(ctx context.Context, m *member) error {
	a, isArray := m.node.(*array.Array)
	if s.first == nil {
		s.first = m
		s.isSettled.Store(!isArray)
	}
	if _, firstIsArray := s.first.node.(*array.Array); isArray != firstIsArray {
		return fmt.Errorf("%s cannot be joined to %s: they are not both datasets or both groups", m.node.Path(), s.first.node.Path())
	}
	if !isArray {
		return nil
	}
	err := s.surveyArray(ctx, m, a)
	if err == nil {
		return nil
	}
	if s.reference == nil || s.reference.member == m {
		return fmt.Errorf("%s: %w", a.Path(), fault.Required(err))
	}
	return fmt.Errorf("%s cannot be joined to %s: %w", a.Path(), s.reference.array.Path(), fault.Required(err))
}

func (s *surveyor) surveyArray(ctx context.Context, m *member, stored *array.Array) error {
	m.variable = &variable{array: stored}
	if stored.Shape() == nil {
		return nil // which has no rows
	}
	a, axes, err := s.padded(ctx, stored)
	if err != nil {
		return err
	}
	m.variable.isUnfinished = stored.IsUnfinished() || a != stored && isBeingWritten(stored)
	if m.variable.isUnfinished && a != stored {
		// The writer may be about to store what the padding would stand for.
		a = stored
		axes, err = a.Axes(ctx)
		if err != nil {
			return err
		}
	}
	m.variable.array = a
	if !s.hasReference() {
		s.plan, err = s.makePlan(ctx, a, axes)
		if err != nil {
			return err
		}
	}
	if s.plan.isEmpty(m.variable) {
		return nil
	}
	if s.plan.gainsMain {
		m.variable.records, err = s.mainRecords(ctx, m.parent)
		if err != nil {
			return err
		}
		if m.variable.records.length == 0 && isBeingWritten(stored) {
			return nil // its values may be still to come too
		}
	}
	if !s.hasReference() {
		s.reference, err = s.newReference(ctx, m, axes)
		s.isSettled.Store(err == nil)
	} else {
		err = s.compare(ctx, a, axes)
	}
	if err != nil || s.plan.isPlaceholder {
		return err
	}
	return s.keepForLater(ctx, m.variable, axes)
}

// keepForLater reads, while the member's file is open, what would otherwise have it opened again.
func (s *surveyor) keepForLater(ctx context.Context, v *variable, axes []array.Axis) (err error) {
	if physical.HasNumbers(v.array.ElementType()) {
		if _, err := s.joiner.Unpacker.Meaning(ctx, v.array); err != nil {
			return err
		}
	}
	catalog.FirstDataset(v.array).HoldChunks(ctx)
	if s.plan.axis == noAxis {
		return nil
	}
	v.coordinates, err = s.joinedCoordinates(ctx, axes[s.plan.axis], v.array.Shape()[s.plan.axis])
	return err
}

// padded returns an array with the lengths of its dimensions, and its axes.
func (s *surveyor) padded(ctx context.Context, a *array.Array) (*array.Array, []array.Axis, error) {
	axes, err := a.Axes(ctx)
	if err != nil || !s.rules.HasDimensions || a.IsUnfinished() {
		return a, axes, err
	}
	object := catalog.FirstDataset(a).Object()
	for i, axis := range axes {
		if axis.Scale == nil || !object.MayGrowAlong(i) {
			continue
		}
		scale, err := axis.Scale(ctx)
		if err != nil {
			return nil, nil, err
		}
		if scale == nil {
			continue
		}
		length, err := s.joiner.Conventions.Length(ctx, catalog.FirstDataset(scale))
		if err != nil {
			return nil, nil, err
		}
		if length > axis.Indexes.Count && !a.CanPad() {
			return nil, nil, unsupported("it has %d of the %d indexes of %s, and its type cannot be padded", axis.Indexes.Count, length, axis.Name)
		}
		a = a.Pad(i, length)
		axes[i].Indexes.Count = a.Shape()[i]
	}
	return a, axes, nil
}

// joinedCoordinates returns those of one member's part of the joined axis, or nil if it has none.
func (s *surveyor) joinedCoordinates(ctx context.Context, axis array.Axis, length int64) (*array.Array, error) {
	if axis.AllCoordinates == nil {
		return nil, nil
	}
	all, err := axis.AllCoordinates(ctx)
	if all == nil || err != nil || len(all.Shape()) != 1 {
		return nil, err
	}
	mayGrow := all.IsUnfinished() || isBeingWritten(all)
	if s.rules.HasDimensions && all.CanPad() && !mayGrow {
		all = all.Pad(0, length)
	}
	if all.Length() < length && !mayGrow {
		return nil, nil
	}
	all = all.Head(length)
	if !physical.IsNumeric(all.ElementType()) {
		return all, nil
	}
	if _, err := s.joiner.Unpacker.Meaning(ctx, all); err != nil {
		return nil, err
	}
	if all.Count()*int64(all.ElementType().Size) > loadedBytes || !all.IsWhole() || all.Origin().IsFollowed() {
		return all, nil
	}
	loaded, err := all.Load(ctx)
	if err != nil && !fault.IsTransient(err) {
		return all, nil // damage fails only those who need the coordinates
	}
	return loaded, err
}

// unsupported is why datasets that their writers meant to go together cannot be joined.
func unsupported(format string, args ...any) error {
	return fault.Mark(fault.Unsupported, fmt.Errorf(format, args...))
}

// Package coordinate finds the coordinates of an array, and selects from it by their values.
package coordinate

import (
	"context"
	"fmt"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/cf"
	"h5fuse/internal/fault"
	"h5fuse/internal/keep"
	"h5fuse/internal/key"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/physical"
	"h5fuse/mapper"
)

// Selector is safe for concurrent use.
type Selector struct {
	unpacker *physical.Unpacker
	// orders spare each selection but the first a pass through a long axis.
	orders *keep.Map[key.Key, order]
}

// NewSelector takes the budget for what it keeps of axes.
func NewSelector(unpacker *physical.Unpacker, budget *keep.Budget) *Selector {
	return &Selector{unpacker, keep.NewMap[key.Key](budget, func(order) int64 { return 128 })}
}

// pick is what a term keeps of its axis. It has either a term of an index, or else runs with new coordinates.
type pick struct {
	term        pathexpr.Term
	runs        []mapper.Range
	coordinates *array.Array
}

func pickOne(index int64) pick { return pick{term: pathexpr.Integer(index)} }

// pickRun takes a step of 1 or -1.
func pickRun(r mapper.Range) pick {
	slice := pathexpr.Slice{Start: new(r.Start), Step: r.Step}
	if stop := r.Start + r.Count*r.Step; stop >= 0 {
		slice.Stop = &stop
	}
	return pick{term: slice}
}

// Select leaves the axes whole that no term names.
func (s *Selector) Select(ctx context.Context, a *array.Array, terms []pathexpr.Coordinate) (*array.Array, error) {
	names, err := newNames(ctx, a)
	if err != nil {
		return nil, err
	}
	index := make(pathexpr.Index, len(a.Shape()))
	for i := range index {
		index[i] = pathexpr.Slice{}
	}
	namedBy := map[int]string{}
	for _, term := range terms {
		variable, err := names.resolve(ctx, term)
		if err != nil {
			return nil, err
		}
		axis := variable.Axes[0]
		if earlier, isTaken := namedBy[axis]; isTaken {
			return nil, twiceError(earlier, term.Axis)
		}
		namedBy[axis] = term.Axis
		p, err := s.locate(ctx, variable, term)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", term.Axis, err)
		}
		if p.term != nil {
			index[axis] = p.term
			continue
		}
		if isOwnCoordinates(a, names.axes[axis], p.coordinates) {
			return p.coordinates, nil
		}
		a = a.Splice(axis, p.runs, p.coordinates)
	}
	return a.Index(index)
}

func twiceError(earlier, later string) error {
	if earlier == later {
		return fault.Absent("%s stands twice", later)
	}
	return fault.Absent("%s and %s lie along the same axis; select by one of them", earlier, later)
}

// isOwnCoordinates is true of longitudes that are selected by themselves, unless their type would have to change.
func isOwnCoordinates(a *array.Array, axis array.Axis, shifted *array.Array) bool {
	return axis.IsSelfDescribing && len(a.Shape()) == 1 && a.ElementType().Code() == shifted.ElementType().Code()
}

func (s *Selector) locate(ctx context.Context, v Variable, term pathexpr.Coordinate) (pick, error) {
	if v.Array.Count() == 0 {
		return pick{}, fault.Absent("the axis is empty")
	}
	if !term.IsRange && term.From == "" {
		return pick{}, fault.Absent("a value is missing after =")
	}
	if v.isText() {
		return locateLabel(ctx, v, term)
	}
	c, err := s.circleOf(ctx, v)
	if err != nil {
		return pick{}, err
	}
	if c != nil {
		return c.locate(term)
	}
	return s.locateOnLine(ctx, v, term)
}

// circleOf is nil unless coordinates are longitudes that wrap around. Without units, their name and their span must say so.
func (s *Selector) circleOf(ctx context.Context, v Variable) (*circle, error) {
	attributes, err := attribute.Load(ctx, v.Array, attribute.Small)
	if err != nil {
		return nil, err
	}
	if cf.RoleOf(v.Name, attributes) == cf.Longitude {
		return s.openCircle(ctx, v)
	}
	if attributes.Has("units") || cf.RoleNamed(v.Name) != cf.Longitude || v.Array.Count() > maxLongitudes {
		return nil, nil
	}
	c, err := s.openCircle(ctx, v)
	if c == nil || !c.spansGlobe() {
		return nil, err
	}
	return c, nil
}

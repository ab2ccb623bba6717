// Package coordinate selects from an array by the values of its axes' coordinates.
package coordinate

import (
	"context"
	"fmt"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/physical"
)

// Select leaves the axes whole that no coordinate names.
func Select(ctx context.Context, unpacker *physical.Unpacker, a *array.Array, wanted []pathexpr.Coordinate) (*array.Array, error) {
	axes, err := a.Axes(ctx)
	if err != nil {
		return nil, err
	}
	names := array.NamesOf(axes)
	index := make(pathexpr.Index, len(axes))
	for _, coordinate := range wanted {
		i := slices.Index(names, coordinate.Axis)
		if i < 0 || coordinate.Axis == "" {
			return nil, fault.Absent("it has no axis %q; its axes are named %q", coordinate.Axis, names)
		}
		if index[i] != nil || slices.Contains(names[i+1:], coordinate.Axis) {
			return nil, fault.Absent("%s stands twice", coordinate.Axis)
		}
		index[i], err = locate(ctx, unpacker, axes[i], coordinate)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", coordinate.Axis, err)
		}
	}
	for i := range index {
		if index[i] == nil {
			index[i] = pathexpr.Slice{}
		}
	}
	return a.Index(index)
}

func locate(ctx context.Context, unpacker *physical.Unpacker, axis array.Axis, wanted pathexpr.Coordinate) (pathexpr.Term, error) {
	stored, err := axis.Coordinates(ctx)
	if err != nil {
		return nil, err
	}
	if stored == nil {
		return nil, fault.Absent("the axis has no coordinates; give a position instead")
	}
	values, err := unpacker.Values(ctx, stored)
	if err != nil {
		return nil, err
	}
	s := scale{isFloat32: values.ElementType().Size == 4}
	s.clock, s.isTime, err = unpacker.ClockOf(ctx, values)
	if err != nil {
		return nil, err
	}
	search, err := newSearch(s, wanted)
	if err != nil {
		return nil, err
	}
	if err := physical.EachNumber(ctx, values, search.see); err != nil {
		return nil, err
	}
	return search.result()
}

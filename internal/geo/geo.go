// Package geo finds how an array lies on the Earth: which way up it is, and where its cells are.
package geo

import (
	"context"

	"h5fuse/internal/array"
	"h5fuse/internal/physical"
	"h5fuse/mapper"
)

// Map is an array whose last two axes run from north to south and from west to east.
type Map struct {
	Array *array.Array
	// IsTransposed says that the axis from west to east is the first of the two.
	IsTransposed bool
	// Grid is nil unless the cells are evenly spaced in a reference system that has a code.
	Grid *Grid
}

// Grid is in the units of its reference system.
type Grid struct {
	// West and North are the outer edges of the first cell.
	West, North           float64
	CellWidth, CellHeight float64
	System                System
}

// MapOf physical values is nil unless their last two axes are those of a map.
func MapOf(ctx context.Context, unpacker *physical.Unpacker, a *array.Array) (*Map, error) {
	if !a.IsMapped() || len(a.Shape()) < 2 || a.Count() == 0 {
		return nil, nil
	}
	s := survey{unpacker, a}
	east, north, err := s.horizontalAxes(ctx)
	if east == nil || north == nil || err != nil {
		return nil, err
	}
	ranges := make([]mapper.Range, len(a.Shape()))
	for axis, length := range a.Shape() {
		ranges[axis] = mapper.Range{Step: 1, Count: length}
		if axis == east.number && east.step() < 0 || axis == north.number && north.step() > 0 {
			ranges[axis] = mapper.Range{Start: length - 1, Step: -1, Count: length}
		}
	}
	m := &Map{Array: a.Box(ranges...), IsTransposed: east.number < north.number}
	m.Grid, err = gridOf(ctx, a, east, north)
	return m, err
}

func gridOf(ctx context.Context, a *array.Array, east, north *axis) (*Grid, error) {
	if !east.isRegular() || !north.isRegular() {
		return nil, nil
	}
	mapping, err := sharedMapping(ctx, a, east.name)
	if mapping == nil || err != nil {
		return nil, err
	}
	system, factor := mapping.systemOf(east, north)
	if system.EPSG == 0 {
		return nil, nil
	}
	westmost, _ := east.limits()
	southmost, northmost := north.limits()
	if system.IsGeographic && (southmost < -90 || northmost > 90) {
		return nil, nil
	}
	if system.IsGeographic && westmost > 180 {
		westmost -= 360 // as GDAL does, since few programs draw anything past 180
	}
	width, height := east.spacing(), north.spacing()
	return &Grid{factor * (westmost - width/2), factor * (northmost + height/2), factor * width, factor * height, system}, nil
}

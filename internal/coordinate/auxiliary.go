package coordinate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/source"
	"h5fuse/mapper"
)

var errAuxiliaryToCome = source.Changed{Reason: "the last of its values are still being written"}

// Auxiliaries are those that an array's attribute "coordinates" names, in that order. It leaves out names that
// lead nowhere, and variables with a dimension that the array lacks, as xarray does.
func Auxiliaries(ctx context.Context, a *array.Array) ([]Variable, error) {
	base := a.Base()
	attributes, err := attribute.Load(ctx, base, attribute.Small)
	if err != nil {
		return nil, err
	}
	var variables []Variable
	var seen []string
	for _, reference := range strings.Fields(strings.Join(attributes.Texts("coordinates"), " ")) {
		if slices.Contains(seen, reference) {
			continue
		}
		seen = append(seen, reference)
		v, err := auxiliaryOf(ctx, base, reference)
		if err != nil {
			return nil, fmt.Errorf("the coordinate %s: %w", reference, err)
		}
		if v != nil {
			v.Array, v.Axes = a.Alongside(v.Array, v.Axes)
			variables = append(variables, *v)
		}
	}
	return variables, nil
}

// auxiliaryOf an array from which nothing has been picked is nil if the reference names none.
func auxiliaryOf(ctx context.Context, base *array.Array, reference string) (*Variable, error) {
	d := catalog.FirstDataset(base)
	first, route, err := d.Referred(ctx, reference)
	if first == nil || err != nil || first.Key() == d.Key() {
		return nil, err
	}
	// The first member shows whether it is worth joining the others.
	v, err := newAuxiliary(ctx, d.Array(), first.Array())
	if v == nil || err != nil {
		return nil, err
	}
	if siblings := base.Siblings(); siblings != nil {
		joined, err := siblings(ctx, route)
		if joined == nil || err != nil {
			return nil, err
		}
		v, err = newAuxiliary(ctx, base, joined)
		if v == nil || err != nil {
			return nil, err
		}
	}
	v.Name = first.Name()
	return fitted(v, base)
}

// newAuxiliary returns nil unless the other lies along axes of the array, and is not the coordinates of one.
func newAuxiliary(ctx context.Context, a, other *array.Array) (*Variable, error) {
	if other.Shape() == nil {
		return nil, nil
	}
	axes, err := a.Axes(ctx)
	if err != nil {
		return nil, err
	}
	own, err := other.Axes(ctx)
	if err != nil {
		return nil, err
	}
	v := &Variable{Array: other, IsAuxiliary: true}
	for i, axis := range own {
		if axis.DimensionPath == catalog.FirstDataset(other).PathInFile() && (len(own) == 1 || other.HoldsCharacters()) {
			return nil, nil
		}
		at := slices.IndexFunc(axes, func(x array.Axis) bool { return isSameDimension(x, axis) })
		if at < 0 && i == len(own)-1 && other.HoldsCharacters() {
			v.Array = other.Strings()
			break
		}
		if at < 0 || slices.Contains(v.Axes, at) {
			return nil, nil
		}
		v.Axes = append(v.Axes, at)
	}
	return v, nil
}

// isSameDimension allows for an axis that a join has added, which has no path.
func isSameDimension(a, b array.Axis) bool {
	if a.Dimension == "" || a.Dimension != b.Dimension {
		return false
	}
	return a.DimensionPath == b.DimensionPath || a.DimensionPath == "" || b.DimensionPath == ""
}

// fitted gives a variable the lengths of the array. Along an unlimited dimension each may have its own.
func fitted(v *Variable, base *array.Array) (*Variable, error) {
	ranges := make([]mapper.Range, len(v.Axes))
	for own, axis := range v.Axes {
		length := base.Shape()[axis]
		ranges[own] = mapper.Range{Step: 1, Count: length}
		switch have := v.Array.Shape()[own]; {
		case have >= length:
		case v.Array.IsUnfinished() || v.Array.Origin().IsFollowed() && v.Array.Origin().HasWriter():
			return nil, errAuxiliaryToCome
		case v.Array.Members() == nil && v.Array.CanPad() && catalog.FirstDataset(v.Array).Object().MayGrowAlong(own):
			v.Array = v.Array.Pad(own, length)
		default:
			return nil, fault.New(fault.Damage, fmt.Sprintf("it has %d values along an axis of %d", have, length))
		}
	}
	v.Array = v.Array.Box(ranges...)
	return v, nil
}

package coordinate

import (
	"context"
	"fmt"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/cf"
	"h5fuse/internal/dtype"
)

// Variable is coordinates of an array, as they are stored. They have been picked from as the array has.
type Variable struct {
	Name  string
	Array *array.Array
	// Axes has, for each of the variable's, the array's axis that it is.
	Axes []int
	// IsAuxiliary is false of an axis's own coordinates.
	IsAuxiliary bool
	// Aliases, unless nil, are other labels for the same indexes.
	Aliases *array.Array
}

// Role is what CF identifies the variable as.
func (v Variable) Role(ctx context.Context) (cf.Role, error) {
	attributes, err := attribute.Load(ctx, v.Array, attribute.Small)
	if err != nil {
		return cf.NoRole, err
	}
	return cf.RoleOf(v.Name, attributes), nil
}

func (v Variable) isText() bool {
	class := v.Array.ElementType().Class
	return class == dtype.String || class == dtype.VarString
}

// OfAxis takes one of an array's axes, and its number. It returns nil if that has no coordinates.
func OfAxis(ctx context.Context, axis array.Axis, number int) (*Variable, error) {
	coordinates, err := axis.Coordinates(ctx)
	if err != nil {
		return nil, fmt.Errorf("the coordinates of %s: %w", axis.Name, err)
	}
	if coordinates == nil {
		return nil, nil
	}
	v := &Variable{Name: axis.Name, Array: coordinates, Axes: []int{number}}
	if axis.Aliases != nil {
		v.Aliases = axis.Aliases.Box(axis.Indexes)
	}
	return v, nil
}

// Picked are the coordinates of the axes that a selection has dropped. Each has one element.
func Picked(ctx context.Context, a *array.Array) ([]Variable, error) {
	dropped, err := a.DroppedAxes(ctx)
	if err != nil {
		return nil, err
	}
	var picked []Variable
	for _, axis := range dropped {
		if axis.IsSelfDescribing {
			continue
		}
		v, err := OfAxis(ctx, axis, 0)
		if err != nil {
			return nil, err
		}
		if v != nil {
			picked = append(picked, Variable{Name: v.Name, Array: v.Array})
		}
	}
	return picked, nil
}

package join

import (
	"context"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
)

// noAxis stands for the joined axis of arrays that are joined along none of their own.
const noAxis = -1

// plan says how the arrays of a join are put together.
type plan struct {
	// axis is the one that they are joined along, or noAxis.
	axis int
	// isPlaceholder says that the values mean nothing, so that the first member's will do.
	isPlaceholder bool
	// servesOnce says that arrays which are all the same are served once, and otherwise get a new first axis.
	servesOnce bool
	// gainsMain makes that new axis the main dimension, and not one of members.
	gainsMain bool
	// isCoordinates says that the arrays are the coordinates of their first axis.
	isCoordinates bool
	// isGuess says that no convention has named the axis.
	isGuess bool
}

// isEmpty is true of an array that has nothing to compare.
func (p plan) isEmpty(v *variable) bool {
	shape := v.array.Shape()
	return shape == nil || p.axis != noAxis && p.axis < len(shape) && shape[p.axis] == 0
}

func (s *surveyor) makePlan(ctx context.Context, a *array.Array, axes []array.Axis) (plan, error) {
	d := catalog.FirstDataset(a)
	p := plan{axis: noAxis, isCoordinates: len(axes) > 0 && axes[0].DimensionPath == d.PathInFile()}
	var err error
	p.isPlaceholder, err = s.joiner.Conventions.IsPlaceholder(ctx, a)
	if err != nil || s.mode == stackingAll || s.mode == stacking && s.isPattern {
		return p, err
	}
	if s.mode == stacking {
		p.servesOnce = p.isCoordinates
		return p, nil
	}

	isJoined := func(axis array.Axis) bool { return slices.Contains(s.rules.Dimensions, axis.DimensionPath) }
	if i := slices.IndexFunc(axes, isJoined); i >= 0 {
		p.axis = i
		return p, nil
	}
	if len(s.rules.Dimensions) > 0 && !s.isPattern {
		p.servesOnce = true
		p.gainsMain = s.rules.Main != nil && !p.isCoordinates
		return p, nil
	}
	if len(axes) == 0 {
		return p, nil // scalars become one axis
	}
	if !s.isPattern && (s.rules.HasDimensions || p.isCoordinates) {
		p.servesOnce, err = isLaterAxisOnly(ctx, axes[0])
		if p.servesOnce || err != nil {
			return p, err
		}
	}
	p.axis = 0
	p.isGuess = true
	return p, nil
}

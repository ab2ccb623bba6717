package join

import (
	"context"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
)

// isLaterAxisOnly reports whether an axis is a dimension that its group's datasets have as a later axis, and
// never as the first of several. The members must then agree in it, so nothing is joined along it.
func isLaterAxisOnly(ctx context.Context, axis array.Axis) (bool, error) {
	if axis.Scale == nil {
		return false, nil
	}
	scale, err := axis.Scale(ctx)
	if scale == nil || err != nil {
		return false, err
	}
	var isFirst, isLater bool
	err = catalog.EachEntry(ctx, catalog.FirstDataset(scale).Group(), func(entry catalog.Entry) error {
		d := catalog.AsDataset(entry.Node)
		if d == nil || len(d.Shape()) < 2 {
			return nil
		}
		axes, err := d.Axes(ctx)
		at := slices.IndexFunc(axes, func(other array.Axis) bool { return other.DimensionPath == axis.DimensionPath })
		isFirst = isFirst || at == 0 && !isBounds(d, axes)
		isLater = isLater || at > 0
		return err
	})
	return isLater && !isFirst, err
}

// isBounds is true of a dataset with two values for each index of a dimension, which only describes that.
func isBounds(d *catalog.Dataset, axes []array.Axis) bool {
	return len(axes) == 2 && d.Shape()[1] == 2 && axes[1].Dimension != ""
}

package zarr

import (
	"context"
	"fmt"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
)

// dimension tells those apart that have one name in different groups or files.
type dimension struct {
	file uint64
	path string
}

func (v *variable) dimensionOf(axis array.Axis) dimension {
	return dimension{v.array.Origin().ID, axis.DimensionPath}
}

// measurer gives the length of the dimension for which a dataset stands.
type measurer func(context.Context, *catalog.Dataset) (int64, error)

// lengths are those of the dimensions of the variables that have been seen.
type lengths struct {
	measure measurer
	// unlimited has 0 for a dimension that is fixed.
	unlimited map[dimension]int64
	// finished go by name, since an axis that a join has added has no path.
	finished map[string]int64
}

func (d *groupDir) newLengths() *lengths {
	return &lengths{d.env.Tabulator.Conventions.Length, map[dimension]int64{}, map[string]int64{}}
}

// shapeOf a variable has the lengths of its unlimited dimensions, as in netCDF.
func (l *lengths) shapeOf(ctx context.Context, v *variable) ([]int64, error) {
	shape := make([]int64, len(v.axes))
	for i, axis := range v.axes {
		shape[i] = axis.Indexes.Count
		if cf.IsBareDimension(v.attributes) {
			continue
		}
		if shortest, known := l.finished[axis.Dimension]; v.mayGetLonger(i) && (!known || shape[i] < shortest) {
			l.finished[axis.Dimension] = shape[i]
		}
		if axis.Scale == nil { // as that of a join, which is padded already
			continue
		}
		length, known := l.unlimited[v.dimensionOf(axis)]
		if !known {
			var err error
			length, err = unlimitedLength(ctx, l.measure, axis)
			if err != nil {
				return nil, fmt.Errorf("the dimension %s: %w", axis.Dimension, err)
			}
			l.unlimited[v.dimensionOf(axis)] = length
		}
		shape[i] = max(shape[i], length)
	}
	return shape, nil
}

// finishedPart ends a dimension where the shortest variable does that a writer is still adding to.
func (l *lengths) finishedPart(dimension string, length int64) int64 {
	if shortest, known := l.finished[dimension]; known {
		return min(length, shortest)
	}
	return length
}

func unlimitedLength(ctx context.Context, measure measurer, axis array.Axis) (int64, error) {
	scale, err := axis.Scale(ctx)
	if scale == nil || err != nil || !catalog.FirstDataset(scale).Object().Appendable {
		return 0, err
	}
	return measure(ctx, catalog.FirstDataset(scale))
}

// mayGetLonger is true of an axis that is shared with other variables, and that a writer has begun to add to.
func (v *variable) mayGetLonger(axis int) bool {
	if !v.array.IsUnfinished() || v.axes[axis].Dimension == "" {
		return false
	}
	return v.mayGrowAlong(axis)
}

func (v *variable) mayGrowAlong(axis int) bool {
	if v.array.Members() != nil && axis == v.array.JoinedAxis() {
		return true
	}
	d := catalog.FirstDataset(v.array)
	added := len(v.array.Shape()) - len(d.Shape())
	return added >= 0 && axis >= added && d.Object().MayGrowAlong(axis-added)
}

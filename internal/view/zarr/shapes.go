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

// settleShapes gives each variable the lengths of its unlimited dimensions, as netCDF does. While a writer is
// still adding to a variable, its dimension ends where that variable does.
func settleShapes(ctx context.Context, measure measurer, variables []*variable) error {
	unlimited, err := unlimitedLengths(ctx, measure, variables)
	if err != nil {
		return err
	}
	finished := finishedLengths(variables)
	for _, v := range variables {
		for _, axis := range v.axes {
			length := axis.Indexes.Count
			if axis.Scale != nil {
				length = max(length, unlimited[v.dimensionOf(axis)])
			}
			if shortest, known := finished[axis.Dimension]; known {
				length = min(length, shortest)
			}
			v.shape = append(v.shape, length)
		}
	}
	return nil
}

// unlimitedLengths has 0 for a dimension that is fixed. The axis of a join has no scale, and is padded already.
func unlimitedLengths(ctx context.Context, measure measurer, variables []*variable) (map[dimension]int64, error) {
	lengths := map[dimension]int64{}
	for _, v := range variables {
		if cf.IsBareDimension(v.attributes) {
			continue
		}
		for _, axis := range v.axes {
			if _, known := lengths[v.dimensionOf(axis)]; known || axis.Scale == nil {
				continue
			}
			length, err := unlimitedLength(ctx, measure, axis)
			if err != nil {
				return nil, fmt.Errorf("%s: the dimension %s: %w", v.name, axis.Dimension, err)
			}
			lengths[v.dimensionOf(axis)] = length
		}
	}
	return lengths, nil
}

func unlimitedLength(ctx context.Context, measure measurer, axis array.Axis) (int64, error) {
	scale, err := axis.Scale(ctx)
	if scale == nil || err != nil || !catalog.FirstDataset(scale).Object().Appendable {
		return 0, err
	}
	return measure(ctx, catalog.FirstDataset(scale))
}

// finishedLengths go by name, since an axis that a join has added has no path.
func finishedLengths(variables []*variable) map[string]int64 {
	finished := map[string]int64{}
	for _, v := range variables {
		for i, axis := range v.axes {
			if cf.IsBareDimension(v.attributes) || !v.mayGetLonger(i) {
				continue
			}
			if shortest, known := finished[axis.Dimension]; !known || axis.Indexes.Count < shortest {
				finished[axis.Dimension] = axis.Indexes.Count
			}
		}
	}
	return finished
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

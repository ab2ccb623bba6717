package netcdf

import (
	"context"

	"h5fuse/internal/catalog"
)

// lengthOf an unlimited dimension is that of its longest variable, which may lie in any group below its own.
func lengthOf(ctx context.Context, scale *catalog.Dataset) (int64, error) {
	length := scale.Array().Length()
	if !scale.Object().Appendable {
		return length, nil
	}
	return longestIn(ctx, scale.Group(), scale.PathInFile(), length)
}

// longestIn reads the attributes only of those variables that could be longer than the longest so far.
func longestIn(ctx context.Context, group *catalog.HDF5Group, dimensionPath string, longest int64) (int64, error) {
	err := eachDatasetBelow(ctx, group, func(d *catalog.Dataset) error {
		if !mayExceed(d, longest) {
			return nil
		}
		axes, err := d.Axes(ctx)
		for _, axis := range axes {
			if axis.DimensionPath == dimensionPath {
				longest = max(longest, axis.Indexes.Count)
			}
		}
		return err
	})
	return longest, err
}

func mayExceed(d *catalog.Dataset, length int64) bool {
	for axis, own := range d.Shape() {
		if own > length && d.Object().MayGrowAlong(axis) {
			return true
		}
	}
	return false
}

// eachDatasetBelow passes on all that can use a group's dimensions: its own, and those of its groups in the same file.
func eachDatasetBelow(ctx context.Context, group *catalog.HDF5Group, use func(*catalog.Dataset) error) error {
	return catalog.EachEntry(ctx, group, func(entry catalog.Entry) error {
		if below, isGroup := entry.Node.(*catalog.HDF5Group); isGroup && below.Origin() == group.Origin() {
			return eachDatasetBelow(ctx, below, use)
		}
		if d := catalog.AsDataset(entry.Node); d != nil {
			return use(d)
		}
		return nil
	})
}

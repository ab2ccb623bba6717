package netcdf

import (
	"context"
	"errors"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/dtype"
)

// stringsOf joins characters along the last axis as xarray does: if that is a dimension without coordinates, which
// only arrays of characters have, and each as its last.
func stringsOf(ctx context.Context, a *array.Array) (*array.Array, error) {
	if !a.HoldsCharacters() {
		return nil, nil
	}
	axes, err := a.Axes(ctx)
	if err != nil {
		return nil, err
	}
	last := axes[len(axes)-1]
	if last.DimensionPath == "" {
		return nil, nil
	}
	if coordinates, err := last.Coordinates(ctx); coordinates != nil || err != nil {
		return nil, err
	}
	err = catalog.EachEntry(ctx, catalog.FirstDataset(a).Group(), func(entry catalog.Entry) error {
		return checkOnlyForCharacters(ctx, catalog.AsDataset(entry.Node), last.DimensionPath)
	})
	if errors.Is(err, errOtherUse) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return inUTF8(ctx, a.Strings())
}

var errOtherUse = errors.New("the dimension is not only the length of strings")

// checkOnlyForCharacters takes a dataset or nil.
func checkOnlyForCharacters(ctx context.Context, d *catalog.Dataset, dimension string) error {
	if d == nil || d.PathInFile() == dimension {
		return nil
	}
	axes, err := d.Axes(ctx)
	t := d.Types().Served
	for i, axis := range axes {
		if axis.DimensionPath == dimension && (i < len(axes)-1 || t.Class != dtype.String || t.Size != 1) {
			return errOtherUse
		}
	}
	return err
}

// Package scales is HDF5's own convention for axes: dimension scales and labels. netCDF builds on it.
package scales

import (
	"context"
	"encoding/json"
	"path"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
	"h5fuse/internal/convention"
)

// Convention names each axis by its label, or else by its scale.
var Convention = convention.Convention{Axes: nameAxes}

func nameAxes(d *catalog.Dataset, attributes attribute.Set, axes []array.Axis) {
	if len(axes) > 0 && cf.IsScale(attributes) {
		itself := func(context.Context) (*array.Array, error) { return d.Array(), nil }
		axes[0].Dimension = d.Name()
		axes[0].DimensionPath = d.PathInFile()
		axes[0].Scale = itself
		if len(axes) == 1 {
			axes[0].IsSelfDescribing = true
			axes[0].AllCoordinates = itself
		}
	}
	for i, scale := range pathsOf(attributes, len(axes)) {
		if scale != "" {
			axes[i].Dimension = path.Base(scale)
			axes[i].DimensionPath = scale
			axes[i].IsSelfDescribing = false
			axes[i].Scale = func(ctx context.Context) (*array.Array, error) { return at(ctx, d, scale) }
			axes[i].AllCoordinates = axes[i].Scale
		}
	}
	labels := attributes.Texts("DIMENSION_LABELS")
	for i := range axes {
		axes[i].Name = axes[i].Dimension
		if i < len(labels) && labels[i] != "" {
			axes[i].Name = labels[i]
		}
	}
}

// pathsOf has the first scale of each axis, or "".
func pathsOf(attributes attribute.Set, rank int) []string {
	var lists [][]string
	_ = json.Unmarshal(attributes.Values["DIMENSION_LIST"], &lists) // one that is absent, or has another form, names nothing
	paths := make([]string, rank)
	for i := range min(rank, len(lists)) {
		if len(lists[i]) > 0 {
			paths[i] = lists[i][0]
		}
	}
	return paths
}

// OfFirstAxis returns the scale that is attached there, or nil.
func OfFirstAxis(ctx context.Context, d *catalog.Dataset, attributes attribute.Set) (*array.Array, error) {
	scale := pathsOf(attributes, 1)[0]
	if scale == "" {
		return nil, nil
	}
	return at(ctx, d, scale)
}

func at(ctx context.Context, d *catalog.Dataset, path string) (*array.Array, error) {
	node, err := d.InOwnFile(ctx, path)
	scale, _ := node.(*array.Array)
	return scale, err
}

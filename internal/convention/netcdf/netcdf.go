// Package netcdf is the convention of netCDF-4 and of CF.
package netcdf

import (
	"context"
	"fmt"
	"strings"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
	"h5fuse/internal/convention"
	"h5fuse/internal/fault"
)

// Convention has nothing to restate of packing, which is in CF's words already.
var Convention = convention.Convention{
	Axes:          readCharactersAsLabels,
	IsPlaceholder: cf.IsBareDimension,
	Length:        lengthOf,
	Meaning:       inheritFromCoordinate,
	Joining:       findJoining,
	Legend:        legendOf,
	Decoded:       stringsOf,
}

// readCharactersAsLabels is for a coordinate variable of type char, whose second axis runs along each label.
func readCharactersAsLabels(_ *catalog.Dataset, _ attribute.Set, axes []array.Axis) {
	for i, axis := range axes {
		if axis.AllCoordinates == nil {
			continue
		}
		axes[i].AllCoordinates = func(ctx context.Context) (*array.Array, error) {
			stored, err := axis.AllCoordinates(ctx)
			if stored != nil && len(stored.Shape()) == 2 && stored.HoldsCharacters() {
				return stored.Strings(), nil
			}
			return stored, err
		}
	}
}

// legendOf knows CF's flags, and the indexes of its ragged arrays.
func legendOf(ctx context.Context, d *catalog.Dataset, attributes attribute.Set) (*convention.Legend, error) {
	if attributes.Has("flag_meanings") {
		meanings := strings.Fields(attributes.Text("flag_meanings"))
		text := fmt.Sprintf("%s %s %s", attributes.Values["flag_values"], attributes.Values["flag_masks"], meanings)
		return &convention.Legend{Of: "flags", Text: text}, nil
	}
	dimension := attributes.Text("instance_dimension")
	if dimension == "" {
		return nil, nil
	}
	node, err := d.Group().Child(ctx, dimension)
	if err != nil && !fault.IsAbsent(err) {
		return nil, err
	}
	legend := &convention.Legend{Of: "indexes of " + dimension}
	instances := catalog.AsDataset(node)
	legend.IsLocal = instances == nil || instances.Object().Appendable
	if legend.IsLocal {
		return legend, nil
	}
	legend.Arrays, err = variablesAlong(ctx, instances)
	return legend, err
}

// variablesAlong are those of a dimension's group that have it for their first axis, and so describe its indexes.
func variablesAlong(ctx context.Context, dimension *catalog.Dataset) (variables []*array.Array, _ error) {
	err := catalog.EachEntry(ctx, dimension.Group(), func(entry catalog.Entry) error {
		d := catalog.AsDataset(entry.Node)
		if d == nil {
			return nil
		}
		axes, err := d.Axes(ctx)
		if len(axes) > 0 && axes[0].DimensionPath == dimension.PathInFile() {
			variables = append(variables, d.Array())
		}
		return err
	})
	return variables, err
}

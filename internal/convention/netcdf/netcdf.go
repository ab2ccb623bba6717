// Package netcdf is the convention of netCDF-4 and of CF.
package netcdf

import (
	"context"

	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
	"h5fuse/internal/convention"
	"h5fuse/internal/convention/scales"
)

// Convention has nothing to restate of packing, which is in CF's words already.
var Convention = convention.Convention{
	IsPlaceholder: cf.IsBareDimension,
	Meaning:       inheritUnitsOfBounds,
	Record:        findRecord,
	Rows:          countRecords,
}

// inheritUnitsOfBounds gives the bounds of a coordinate its units and its calendar.
func inheritUnitsOfBounds(ctx context.Context, d *catalog.Dataset, meaning *convention.Meaning) error {
	shape := d.Shape()
	if meaning.Has("units") || len(shape) != 2 || shape[1] != 2 {
		return nil
	}
	coordinate, err := scales.OfFirstAxis(ctx, d, meaning.Set)
	if coordinate == nil || err != nil {
		return err
	}
	attributes, err := attribute.Load(ctx, coordinate, attribute.Small)
	if err != nil {
		return err
	}
	if attributes.Text("bounds") == d.Name() {
		meaning.Copy("units", attributes, "units")
		meaning.Copy("calendar", attributes, "calendar")
	}
	return nil
}

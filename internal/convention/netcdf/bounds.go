package netcdf

import (
	"context"
	"errors"
	"path"
	"strings"

	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/convention"
	"h5fuse/internal/convention/scales"
)

// inheritFromCoordinate gives bounds the units and the calendar of the coordinate that names them, where they
// have none of their own. Only times need either, and those have two bounds each.
func inheritFromCoordinate(ctx context.Context, d *catalog.Dataset, meaning *convention.Meaning) error {
	shape := d.Shape()
	mayLackCalendar := !meaning.Has("calendar") && strings.Contains(strings.ToLower(meaning.Text("units")), "since")
	if len(shape) == 0 || shape[len(shape)-1] != 2 || meaning.Has("units") && !mayLackCalendar || !meaning.Has("DIMENSION_LIST") {
		return nil
	}
	coordinate, err := coordinateOf(ctx, d, meaning.Set)
	if err != nil {
		return err
	}
	for _, name := range []string{"units", "calendar"} {
		if !meaning.Has(name) {
			meaning.Copy(name, coordinate, name)
		}
	}
	return nil
}

// coordinateOf returns the attributes of the variable whose bounds a dataset is, or none. That is mostly the scale of
// its first axis, and otherwise an auxiliary coordinate in its group.
func coordinateOf(ctx context.Context, bounds *catalog.Dataset, own attribute.Set) (attribute.Set, error) {
	var found attribute.Set
	errFound := errors.New("found")
	try := func(candidate attribute.Holder) error {
		attributes, err := attribute.Load(ctx, candidate, attribute.Small)
		if err != nil {
			return err
		}
		if path.Base(attributes.Text("bounds")) != bounds.Name() && path.Base(attributes.Text("climatology")) != bounds.Name() {
			return nil
		}
		found = attributes
		return errFound
	}
	scale, err := scales.OfFirstAxis(ctx, bounds, own)
	if scale != nil && err == nil {
		err = try(scale)
	}
	if err == nil {
		err = catalog.EachEntry(ctx, bounds.Group(), func(entry catalog.Entry) error {
			if d := catalog.AsDataset(entry.Node); d != nil && len(d.Shape()) == len(bounds.Shape())-1 {
				return try(d)
			}
			return nil
		})
	}
	if errors.Is(err, errFound) {
		return found, nil
	}
	return found, err
}

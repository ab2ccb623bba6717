package netcdf

import (
	"context"
	"strings"

	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
	"h5fuse/internal/convention"
	"h5fuse/internal/convention/scales"
	"h5fuse/internal/fault"
)

// findRecord takes the unlimited dimension, or else time.
func findRecord(ctx context.Context, group catalog.Group, known convention.Record) (convention.Record, error) {
	if known.Dimension != "" {
		return known, nil
	}
	isNetCDF := known.NamesAllAxes
	var unlimited, namedTime, countingTime []string
	err := catalog.EachEntry(ctx, group, func(entry catalog.Entry) error {
		d := catalog.AsDataset(entry.Node)
		if d == nil {
			return nil
		}
		attributes, err := attribute.Load(ctx, d, attribute.Small)
		if err != nil {
			return err
		}
		isNetCDF = isNetCDF || cf.IsNetCDF(attributes)
		if !cf.IsScale(attributes) {
			return nil
		}
		if d.Object().Appendable {
			unlimited = append(unlimited, entry.Name)
		}
		if strings.EqualFold(entry.Name, "time") {
			namedTime = append(namedTime, entry.Name)
		}
		if _, isTime := cf.ClockOf(attributes.Text("units"), attributes.Text("calendar")); isTime {
			countingTime = append(countingTime, entry.Name)
		}
		return nil
	})
	if err != nil {
		return known, err
	}
	for _, candidates := range [][]string{unlimited, namedTime, countingTime} {
		if len(candidates) == 1 {
			return convention.Record{Dimension: candidates[0], NamesAllAxes: isNetCDF}, nil
		}
	}
	if !isNetCDF {
		return known, nil
	}
	doubt := fault.Absent("%s has neither one unlimited dimension nor one of time, to join along", group.Path())
	return convention.Record{NamesAllAxes: true, Doubt: doubt}, nil
}

// countRecords is the length of a variable's unlimited dimension, to which netCDF pads one that is shorter.
func countRecords(ctx context.Context, d *catalog.Dataset) (int64, error) {
	if !d.Object().Appendable {
		return 0, nil
	}
	attributes, err := attribute.Load(ctx, d, attribute.Small)
	if err != nil {
		return 0, err
	}
	dimension, err := scales.OfFirstAxis(ctx, d, attributes)
	if dimension == nil || err != nil {
		return 0, err
	}
	if dimension.Length() <= d.Shape()[0] {
		return 0, nil
	}
	attributes, err = attribute.Load(ctx, dimension, attribute.Small)
	if err != nil || !cf.IsNetCDF(attributes) {
		return 0, err
	}
	return dimension.Length(), nil
}

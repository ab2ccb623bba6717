package netcdf

import (
	"context"
	"slices"
	"strings"

	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
	"h5fuse/internal/convention"
)

// dimension is one that a group defines.
type dimension struct {
	name, path                       string
	isUnlimited, countsTime, isEmpty bool
}

// outline has a group's own dimensions, and the variables that can use them.
type outline struct {
	isNetCDF   bool
	dimensions []dimension
	// variables, which include those of the groups below, have the paths of their dimensions.
	variables [][]string
}

// findJoining adds the group's own record dimensions to those of the groups above.
func findJoining(ctx context.Context, group *catalog.HDF5Group, known convention.Joining) (convention.Joining, error) {
	o, err := outlineOf(ctx, group)
	if err != nil {
		return known, err
	}
	if !o.isNetCDF && !known.HasDimensions {
		return known, nil
	}
	known.HasDimensions = true
	if len(o.dimensions) == 0 {
		return known, nil
	}
	if err := o.addVariables(ctx, group); err != nil {
		return known, err
	}
	own := o.recordDimensions(known.Dimensions)
	if len(own) == 0 {
		return known, nil
	}
	known.KeepsOrder = slices.ContainsFunc(known.Dimensions, o.isUsed)
	// netCDF makes every dimension of length 0 unlimited, and an empty time often lacks its variable.
	known.IsTentative = slices.ContainsFunc(own, func(d dimension) bool { return d.isEmpty })
	known.Dimensions = slices.Clone(known.Dimensions)
	for _, d := range own {
		known.Dimensions = append(known.Dimensions, d.path)
	}
	known.Main = nil
	if main, found := mainOf(own); found {
		known.Main = &convention.Dimension{Name: main.name}
	}
	return known, nil
}

func outlineOf(ctx context.Context, group *catalog.HDF5Group) (*outline, error) {
	attributes, err := attribute.Load(ctx, group, attribute.Small)
	if err != nil {
		return nil, err
	}
	o := &outline{isNetCDF: declaresNetCDF(attributes)}
	err = catalog.EachEntry(ctx, group, func(entry catalog.Entry) error {
		if d := catalog.AsDataset(entry.Node); d != nil {
			return o.add(ctx, d)
		}
		return nil
	})
	return o, err
}

// declaresNetCDF takes a file at its word if it claims CF's conventions. Early versions of netCDF-4 left no other mark.
func declaresNetCDF(root attribute.Set) bool {
	conventions := root.Text("Conventions")
	return root.Has("_NCProperties") || root.Has("_nc3_strict") || strings.Contains(conventions, "CF-") || strings.Contains(conventions, "COARDS")
}

func (o *outline) add(ctx context.Context, d *catalog.Dataset) error {
	attributes, err := attribute.Load(ctx, d, attribute.Small)
	if err != nil {
		return err
	}
	o.isNetCDF = o.isNetCDF || cf.IsNetCDF(attributes)
	if !cf.IsScale(attributes) {
		return nil
	}
	length, err := lengthOf(ctx, d)
	_, countsTime := cf.ClockOf(attributes.Text("units"), attributes.Text("calendar"))
	o.dimensions = append(o.dimensions, dimension{d.Name(), d.PathInFile(), d.Object().Appendable, countsTime, length == 0})
	return err
}

func (o *outline) addVariables(ctx context.Context, group *catalog.HDF5Group) error {
	return eachDatasetBelow(ctx, group, func(d *catalog.Dataset) error {
		axes, err := d.Axes(ctx)
		var paths []string
		for _, axis := range axes {
			paths = append(paths, axis.DimensionPath)
		}
		o.variables = append(o.variables, paths)
		return err
	})
}

func (o *outline) isUsed(path string) bool {
	return slices.ContainsFunc(o.variables, func(paths []string) bool { return slices.Contains(paths, path) })
}

// meets reports whether any variable has both a dimension and one that isOther.
func (o *outline) meets(d dimension, isOther func(path string) bool) bool {
	return slices.ContainsFunc(o.variables, func(paths []string) bool {
		return slices.Contains(paths, d.path) && slices.ContainsFunc(paths, isOther)
	})
}

// recordDimensions are the unlimited ones, or else time. A variable is joined along a single dimension, so its
// others are no record dimensions. Those of the groups above come first.
func (o *outline) recordDimensions(inherited []string) []dimension {
	records := slices.DeleteFunc(slices.Clone(o.dimensions), func(d dimension) bool { return !d.isUnlimited })
	indexOf := func(path string) int {
		return slices.IndexFunc(records, func(d dimension) bool { return d.path == path })
	}
	if time, hasTime := timeOf(o.dimensions); hasTime && len(records) == 0 {
		records = []dimension{time}
	}
	records = slices.DeleteFunc(records, func(d dimension) bool {
		return o.meets(d, func(path string) bool { return slices.Contains(inherited, path) })
	})
	for _, paths := range o.variables {
		var own []dimension
		for _, path := range paths {
			if i := indexOf(path); i >= 0 {
				own = append(own, records[i])
			}
		}
		if len(own) < 2 {
			continue
		}
		joined, found := timeOf(own)
		if !found {
			joined = own[0]
		}
		records = slices.DeleteFunc(records, func(d dimension) bool { return d != joined && slices.Contains(own, d) })
	}
	return records
}

func mainOf(records []dimension) (dimension, bool) {
	if len(records) == 1 {
		return records[0], true
	}
	return timeOf(records)
}

// timeOf finds the one that is named time, or else the only one that counts time.
func timeOf(dimensions []dimension) (dimension, bool) {
	var counting []dimension
	for _, d := range dimensions {
		if strings.EqualFold(d.name, "time") {
			return d, true
		}
		if d.countsTime {
			counting = append(counting, d)
		}
	}
	if len(counting) != 1 {
		return dimension{}, false
	}
	return counting[0], true
}

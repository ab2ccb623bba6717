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
	name, path              string
	isUnlimited, countsTime bool
}

// outline is what a group's own datasets say of its dimensions.
type outline struct {
	isNetCDF   bool
	dimensions []dimension
	// variables have the paths of their dimensions.
	variables [][]string
}

// findJoining adds the group's own unlimited dimensions, or else its time, to those of the groups above.
func findJoining(ctx context.Context, group *catalog.HDF5Group, known convention.Joining) (convention.Joining, error) {
	o, err := outlineOf(ctx, group)
	if err != nil {
		return known, err
	}
	if !o.isNetCDF && !known.HasDimensions {
		return known, nil
	}
	known.HasDimensions = true

	own := o.recordDimensions()
	if len(own) == 0 {
		return known, nil
	}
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
	if cf.IsScale(attributes) {
		_, countsTime := cf.ClockOf(attributes.Text("units"), attributes.Text("calendar"))
		o.dimensions = append(o.dimensions, dimension{d.Name(), d.PathInFile(), d.Object().Appendable, countsTime})
	}
	if len(d.Shape()) < 2 {
		return nil
	}
	axes, err := d.Axes(ctx)
	var paths []string
	for _, axis := range axes {
		paths = append(paths, axis.DimensionPath)
	}
	o.variables = append(o.variables, paths)
	return err
}

// recordDimensions are the unlimited ones, or else time. Where a variable has several unlimited dimensions,
// it is joined along one, and so the others are no record dimensions.
func (o *outline) recordDimensions() []dimension {
	records := slices.DeleteFunc(slices.Clone(o.dimensions), func(d dimension) bool { return !d.isUnlimited })
	if len(records) == 0 {
		if time, found := timeOf(o.dimensions); found {
			return []dimension{time}
		}
		return nil
	}
	for _, paths := range o.variables {
		var own []dimension
		for _, path := range paths {
			if i := slices.IndexFunc(records, func(d dimension) bool { return d.path == path }); i >= 0 {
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
	err := catalog.EachEntry(ctx, group, func(entry catalog.Entry) (err error) {
		if below, isGroup := entry.Node.(*catalog.HDF5Group); isGroup && below.Origin() == group.Origin() {
			longest, err = longestIn(ctx, below, dimensionPath, longest)
			return err
		}
		d := catalog.AsDataset(entry.Node)
		if d == nil || !mayExceed(d, longest) {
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

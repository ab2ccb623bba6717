package tabulate

import (
	"cmp"
	"context"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/cf"
	"h5fuse/internal/dtype"
	"h5fuse/internal/physical"
	"h5fuse/internal/table"
)

// physicalColumns takes an array of any type. Integers that mean themselves, such as the numbers of levels or
// of stations, stay integers, and are null where they are missing.
func (t Tabulator) physicalColumns(ctx context.Context, stored *array.Array, name string) ([]table.Column, error) {
	served, err := t.Unpacker.Served(ctx, stored)
	if err != nil {
		return nil, err
	}
	element := served.ElementType()
	if !cf.HasPacking(element) || element.Enum {
		return table.Columns(Dataset(served), name)
	}
	meaning, err := t.Unpacker.Meaning(ctx, stored)
	if err != nil {
		return nil, err
	}
	_, isTime := meaning.Clock()
	if element.BigEndian && !isTime && !meaning.IsPacked() {
		return table.Columns(Dataset(served), name)
	}
	values, err := t.Unpacker.Values(ctx, stored)
	if err != nil {
		return nil, err
	}
	if isTime || element.Class != dtype.Integer || !meaning.IsPlain(stored.ElementType()) {
		return t.valueColumns(ctx, values, name)
	}
	columns, err := table.Columns(Dataset(served), name)
	if err != nil {
		return nil, err
	}
	missing, err := table.Columns(Dataset(physical.Missing(values)), name)
	if err != nil {
		return nil, err
	}
	columns[0], err = table.Mask(columns[0], missing[0])
	return columns, err
}

// valueColumns has dates for physical values that are times.
func (t Tabulator) valueColumns(ctx context.Context, a *array.Array, name string) ([]table.Column, error) {
	if !a.IsMapped() {
		return table.Columns(Dataset(a), name)
	}
	times, err := t.Unpacker.Times(ctx, a)
	if err != nil {
		return nil, err
	}
	if times == nil {
		columns, err := table.Columns(Dataset(a), name)
		for i := range columns {
			columns[i].NaNIsMissing = true
		}
		return columns, err
	}
	columns, err := table.Columns(Dataset(times.Array), name)
	if err != nil {
		return nil, err
	}
	return []table.Column{table.Dates(columns[0], a.Count(), times.Calendar)}, nil
}

// padToLongest gives the variables of one of netCDF's unlimited dimensions one length, as its readers do.
func padToLongest(ctx context.Context, datasets []namedArray) error {
	longest := slices.MaxFunc(datasets, func(a, b namedArray) int { return cmp.Compare(a.Length(), b.Length()) })
	wanted, err := longest.Axes(ctx)
	if err != nil || wanted[0].DimensionPath == "" {
		return err
	}
	for i, d := range datasets {
		isBeingWritten := d.Origin().IsFollowed() && d.Origin().HasWriter()
		if d.Length() == longest.Length() || d.Members() != nil || !d.CanPad() || isBeingWritten {
			continue
		}
		axes, err := d.Axes(ctx)
		if err != nil {
			return err
		}
		attributes, err := attribute.Load(ctx, d, attribute.Small)
		if err != nil {
			return err
		}
		if axes[0].DimensionPath == wanted[0].DimensionPath && cf.IsNetCDF(attributes) {
			datasets[i].Array = d.Pad(0, longest.Length())
		}
	}
	return nil
}

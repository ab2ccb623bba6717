// Package tabulate makes tables of arrays and of groups.
package tabulate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/convention"
	"h5fuse/internal/coordinate"
	"h5fuse/internal/physical"
	"h5fuse/internal/table"
	"h5fuse/mapper"
)

// Tabulator asks the conventions what a table should hold.
type Tabulator struct {
	Conventions convention.Set
	Unpacker    *physical.Unpacker
}

// OfArray has a compound's members, or else a row for each element with its coordinates.
func (t Tabulator) OfArray(ctx context.Context, a *array.Array) (*table.Table, error) {
	a, err := t.Conventions.Decoded(ctx, a)
	if err != nil {
		return nil, err
	}
	columnsOf := t.elementColumns
	if a.ElementType().Structured() {
		columnsOf = t.memberColumns
	}
	columns, err := columnsOf(ctx, a)
	if err != nil {
		return nil, err
	}
	if err := t.Conventions.Columns(ctx, a, columns); err != nil {
		return nil, err
	}
	result := &table.Table{Rows: a.Count(), Columns: columns}
	return result, result.Check()
}

func (t Tabulator) memberColumns(_ context.Context, a *array.Array) ([]table.Column, error) {
	return table.Columns(Dataset(a), "")
}

func (t Tabulator) elementColumns(ctx context.Context, a *array.Array) ([]table.Column, error) {
	axes, err := a.Axes(ctx)
	if err != nil {
		return nil, err
	}
	var columns []table.Column
	rowsEach := a.Count()
	for i, axis := range axes {
		rowsEach /= max(1, axis.Indexes.Count)
		if axis.IsSelfDescribing {
			continue
		}
		axis.Name = cmp.Or(axis.Name, fmt.Sprint("axis", i))
		column, err := t.axisColumn(ctx, axis, rowsEach, a.IsMapped())
		if err != nil {
			return nil, fmt.Errorf("the coordinates of %s: %w", axis.Name, err)
		}
		columns = append(columns, column)
	}
	values, err := t.valueColumns(ctx, a, a.Name())
	if err != nil || !a.IsMapped() {
		return append(columns, values...), err
	}
	others, err := t.otherCoordinateColumns(ctx, a)
	return slices.Concat(columns, values, others), err
}

// axisColumn has the axis's coordinates, each for so many rows. If they are not single values, it has its indexes.
func (t Tabulator) axisColumn(ctx context.Context, axis array.Axis, rowsEach int64, wantsPhysical bool) (table.Column, error) {
	indexes := table.Positions(axis.Name, axis.Indexes, rowsEach)
	coordinates, err := axis.Coordinates(ctx)
	if coordinates == nil || err != nil {
		return indexes, err
	}
	column, err := t.coordinateColumn(ctx, coordinates, axis.Name, wantsPhysical)
	if column == nil || err != nil {
		return indexes, err
	}
	count := axis.Indexes.Count
	return table.Take(*column, count, table.Positions(axis.Name, mapper.Range{Step: 1, Count: count}, rowsEach))
}

// otherCoordinateColumns has those that were picked, and then the auxiliary ones.
func (t Tabulator) otherCoordinateColumns(ctx context.Context, a *array.Array) ([]table.Column, error) {
	picked, err := coordinate.Picked(ctx, a)
	if err != nil {
		return nil, err
	}
	auxiliaries, err := coordinate.Auxiliaries(ctx, a)
	if err != nil {
		return nil, err
	}
	var columns []table.Column
	for _, v := range slices.Concat(picked, auxiliaries) {
		column, err := t.coordinateColumn(ctx, v.Array, v.Name, true)
		if err != nil {
			return nil, fmt.Errorf("the coordinate %s: %w", v.Name, err)
		}
		if column == nil {
			continue
		}
		spread, err := table.Broadcast(*column, a.Shape(), v.Axes)
		if err != nil {
			return nil, err
		}
		columns = append(columns, spread)
	}
	return columns, nil
}

// coordinateColumn returns nil for coordinates that are not single values.
func (t Tabulator) coordinateColumn(ctx context.Context, stored *array.Array, name string, wantsPhysical bool) (*table.Column, error) {
	columns, err := table.Columns(Dataset(stored), name)
	if err != nil || len(columns) != 1 {
		return nil, nil
	}
	if wantsPhysical || stored.Withheld() != nil {
		columns, err = t.physicalColumns(ctx, stored, name)
	}
	if err != nil {
		return nil, err
	}
	return &columns[0], nil
}

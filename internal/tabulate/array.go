// Package tabulate makes tables of arrays and of groups.
package tabulate

import (
	"cmp"
	"context"
	"fmt"

	"h5fuse/internal/array"
	"h5fuse/internal/cf"
	"h5fuse/internal/convention"
	"h5fuse/internal/fault"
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
	columnsOf := t.elementColumns
	if a.ElementType().Structured() {
		columnsOf = t.memberColumns
	}
	columns, err := columnsOf(ctx, a)
	if err != nil {
		return nil, err
	}
	result := &table.Table{Rows: a.Count(), Columns: columns}
	return result, result.Check()
}

func (t Tabulator) memberColumns(ctx context.Context, a *array.Array) ([]table.Column, error) {
	columns, err := table.Columns(Dataset(a), "")
	if err != nil {
		return nil, err
	}
	return columns, t.Conventions.Columns(ctx, a, columns)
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
	return append(columns, values...), err
}

// axisColumn has the axis's coordinates, each for so many rows. If they are not single values, it has its indexes.
func (t Tabulator) axisColumn(ctx context.Context, axis array.Axis, rowsEach int64, wantsPhysical bool) (table.Column, error) {
	indexes := table.Positions(axis.Name, axis.Indexes, rowsEach)
	coordinates, err := axis.Coordinates(ctx)
	if coordinates == nil || err != nil {
		return indexes, err
	}
	coordinates, err = t.shownCoordinates(ctx, coordinates, wantsPhysical)
	if err != nil {
		return table.Column{}, err
	}
	values, err := t.valueColumns(ctx, coordinates, axis.Name)
	if fault.IsAbsent(err) || err == nil && len(values) != 1 {
		return indexes, nil
	}
	if err != nil {
		return table.Column{}, err
	}
	count := axis.Indexes.Count
	return table.Take(values[0], count, table.Positions(axis.Name, mapper.Range{Step: 1, Count: count}, rowsEach))
}

// shownCoordinates leaves integers alone that mean themselves, such as the numbers of levels.
func (t Tabulator) shownCoordinates(ctx context.Context, stored *array.Array, wantsPhysical bool) (*array.Array, error) {
	if !wantsPhysical && stored.Withheld() == nil || !cf.HasPacking(stored.ElementType()) {
		return t.Unpacker.Served(ctx, stored)
	}
	meaning, err := t.Unpacker.Meaning(ctx, stored)
	if err != nil {
		return nil, err
	}
	if _, isTime := meaning.Clock(); isTime || meaning.IsPacked() {
		return t.Unpacker.Values(ctx, stored)
	}
	return t.Unpacker.Served(ctx, stored)
}

// valueColumns has times for the physical values of a standard calendar.
func (t Tabulator) valueColumns(ctx context.Context, a *array.Array, name string) ([]table.Column, error) {
	columns, err := table.Columns(Dataset(a), name)
	if err != nil || !a.IsMapped() {
		return columns, err
	}
	clock, isTime, err := t.Unpacker.ClockOf(ctx, a)
	if err != nil {
		return nil, err
	}
	if isTime && clock.IsStandard() {
		columns[0] = table.Timestamps(columns[0], clock.Microseconds)
	}
	return columns, nil
}

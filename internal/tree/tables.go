package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"h5fuse/internal/builtin"
	"h5fuse/internal/cf"
	"h5fuse/internal/fault"
	"h5fuse/internal/table"
	"h5fuse/internal/view"
	"h5fuse/mapper"
)

// namedPerLength datasets stand for each length in the error about a group's.
const namedPerLength = 3

// table has a compound's members, or else a row for each element with its place.
func (d *Dataset) table(ctx context.Context) (_ *table.Table, err error) {
	if err := d.problem(); err != nil {
		return nil, err
	}
	t, valueName := &table.Table{Rows: d.Count()}, d.hdf5Name
	if d.member != nil {
		valueName = strings.Join(d.member, ".")
	}
	if d.ElementType().Structured() {
		if t.Columns, err = table.Columns(d, ""); err == nil {
			err = d.decodeOldCategories(ctx, t.Columns)
		}
	} else if t.Columns, err = d.axisColumns(ctx); err == nil {
		var values []table.Column
		values, err = d.valueColumns(ctx, valueName)
		t.Columns = append(t.Columns, values...)
	}
	return t, cmp.Or(err, t.Check())
}

func (d *Dataset) axisColumns(ctx context.Context) (columns []table.Column, _ error) {
	a, err := d.Conventions(ctx)
	if err != nil {
		return nil, err
	}
	rowsEach := d.Count()
	for i, x := range d.axesBy(a) {
		if rowsEach /= max(1, x.Count); x.isOwnScale && !a.IsBareDimension() {
			continue
		}
		name := cmp.Or(x.name, fmt.Sprint("axis", i))
		column := table.Positions(name, x.Range, rowsEach)
		scale, err := d.coordinates(ctx, x)
		if scale != nil && (d.packing != nil || refusalOf(scale) != nil) && cf.HasPacking(scale.ElementType()) {
			scale, err = scale.tablePhysical(ctx)
		}
		if err != nil {
			return nil, fmt.Errorf("the coordinates of %s: %w", name, err)
		} else if scale != nil {
			// Coordinates that are not single values leave the positions.
			if values, err := scale.valueColumns(ctx, name); fault.IsTransient(err) {
				return nil, err
			} else if err == nil && len(values) == 1 {
				column, _ = table.Take(values[0], x.Count, table.Positions(name, mapper.Range{Step: 1, Count: x.Count}, rowsEach)) // positions are integers
			}
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// tablePhysical leaves integers alone that mean themselves, such as the numbers of levels.
func (d *Dataset) tablePhysical(ctx context.Context) (*Dataset, error) {
	m, err := d.meaning(ctx)
	if _, isTime := m.clock(); err != nil || !isTime && refusalOf(d) == nil && !slices.ContainsFunc(cf.PackingAttributes, m.Has) {
		return d, err
	}
	return d.physical(ctx, d.child(builtin.Physical, ID{}, d.origin))
}

// valueColumns has times for the physical values of a standard calendar.
func (d *Dataset) valueColumns(ctx context.Context, name string) ([]table.Column, error) {
	columns, err := table.Columns(d, name)
	if err != nil || d.packing == nil {
		return columns, err
	}
	m, err := d.meaning(ctx)
	if clock, ok := m.clock(); ok && clock.IsStandard() {
		columns[0] = table.Timestamps(columns[0], clock.Microseconds)
	}
	return columns, err
}

// groupRows are some rows of a group's table. Only a view can be made of them.
type groupRows struct {
	Node
	group container
	index string
}

func (r *groupRows) table(ctx context.Context) (*table.Table, error) {
	return rowsOf(ctx, r.group, r.index)
}
func (g *Group) table(ctx context.Context) (*table.Table, error) { return rowsOf(ctx, g, ":") }

// groupTable gathers the columns of a group.
type groupTable struct {
	table.Table
	index    string
	byLength map[int64][]string
}

func rowsOf(ctx context.Context, g container, index string) (*table.Table, error) {
	t := &groupTable{index: index, byLength: map[int64][]string{}}
	var a cf.Attributes
	object, found, err := attributedOf(ctx, g)
	if found {
		a, err = object.values(ctx)
	}
	if err == nil && a.Text("encoding-type") == "dataframe" {
		err = t.addDataFrame(ctx, g)
	} else if err == nil && strings.HasPrefix(a.Text("pandas_type"), "frame") {
		err = errors.New("it is a pandas frame, whose columns lie in blocks with their names apart; read the datasets in it")
	} else if err == nil {
		err = g.eachEntry(ctx, func(entry Entry) (err error) {
			if entry.Node, err = g.paths().followed(ctx, entry); err != nil {
				return err
			}
			return t.addIfColumn(ctx, entry)
		})
	}
	switch {
	case len(t.byLength) > 1:
		return nil, t.lengthsDiffer()
	case err == nil && len(t.Columns) == 0:
		return nil, errors.New("the group has no dataset of one axis to be a column")
	}
	return &t.Table, cmp.Or(err, t.Check())
}

func (t *groupTable) addIfColumn(ctx context.Context, entry Entry) error {
	d, ok := entry.Node.(*Dataset)
	if !ok || d.problem() == nil && len(d.object.Shape) != 1 {
		return nil
	} else if d.problem() == nil && d.object.Offset == 0 { // a bare dimension is never written
		if a, err := d.Conventions(ctx); err != nil || a.IsBareDimension() {
			return err
		}
	}
	columns, err := t.columnsOf(d, entry.Name)
	if t.Columns = append(t.Columns, columns...); len(t.Columns) > table.MaxColumns {
		return t.Check()
	} else if len(t.byLength) > 1 {
		return nil // the lengths of all are wanted
	}
	return err
}

// columnsOf has the chosen rows of a dataset of one axis.
func (t *groupTable) columnsOf(d *Dataset, name string) ([]table.Column, error) {
	if err := d.problem(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	} else if len(d.object.Shape) != 1 {
		return nil, fmt.Errorf("%s has %d axes, and a column has one", name, len(d.object.Shape))
	}
	t.byLength[d.Count()] = append(t.byLength[d.Count()], name)
	rows, err := view.Whole(d.object.Shape).Index(t.index)
	if err != nil {
		return nil, err
	} else if len(rows.Shape) > 1 {
		return nil, errors.New("a table has one axis of rows")
	}
	t.Rows = rows.Ranges[0].Count
	p := d.part
	p.slice = rows
	return table.Columns(d.with(d.child(t.index, ID{}, d.origin), p), name)
}

func (t *groupTable) lengthsDiffer() error {
	var lengths []string
	for _, length := range slices.Sorted(maps.Keys(t.byLength)) {
		names := t.byLength[length]
		listed := strings.Join(names[:min(len(names), namedPerLength)], ", ")
		if len(names) > namedPerLength {
			listed += fmt.Sprintf(" and %d more", len(names)-namedPerLength)
		}
		lengths = append(lengths, fmt.Sprintf("%d (%s)", length, listed))
	}
	return fmt.Errorf("the group is no table, since its datasets differ in length: %s", strings.Join(lengths, ", "))
}

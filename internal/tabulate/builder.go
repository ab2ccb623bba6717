package tabulate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"h5fuse/internal/array"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/table"
)

// namedPerLength datasets stand for each length in the error about lengths that differ.
const namedPerLength = 3

// Builder makes a table of some rows of several datasets, which must all have one length.
type Builder struct {
	index    pathexpr.Index
	rows     int64
	columns  []table.Column
	leftOut  []table.Omission
	byLength map[int64][]string // the names of the datasets
}

// NewBuilder takes the index that picks the rows.
func NewBuilder(rows pathexpr.Index) *Builder {
	return &Builder{index: rows, byLength: map[int64][]string{}}
}

// ColumnsOf returns the chosen rows of a dataset of one axis, and notes its length. It does not add them.
func (b *Builder) ColumnsOf(a *array.Array, name string) ([]table.Column, error) {
	rows, err := b.rowsOf(a, name)
	if err != nil {
		return nil, err
	}
	return table.Columns(Dataset(rows), name)
}

func (b *Builder) rowsOf(a *array.Array, name string) (*array.Array, error) {
	if len(a.Shape()) != 1 {
		return nil, fault.Absent("%s has %d axes, and a column has one", name, len(a.Shape()))
	}
	b.noteLength(a.Length(), name)
	rows, err := a.Index(b.index)
	if err != nil {
		return nil, err
	}
	if len(rows.Shape()) > 1 {
		return nil, fault.Absent("a table has one axis of rows")
	}
	b.rows = rows.Count()
	return rows, nil
}

func (b *Builder) noteLength(length int64, name string) {
	b.byLength[length] = append(b.byLength[length], name)
}

// Add puts columns at the end of the table.
func (b *Builder) Add(columns ...table.Column) { b.columns = append(b.columns, columns...) }

// WideColumnsOf is ColumnsOf for a dataset of two axes. It has a column for each index of the second.
func (b *Builder) WideColumnsOf(a *array.Array, name string) ([]table.Column, error) {
	if a.IsFlat() && a.Shape()[1] > 0 && a.Shape()[1] <= table.MaxColumns {
		return b.ColumnsOf(a.Rows(), name) // so that all the columns share one read
	}
	return eachColumn(a, name, b.ColumnsOf)
}

// eachColumn takes a dataset of two axes, and makes columns of each index of the second.
func eachColumn(a *array.Array, name string, columnsOf func(*array.Array, string) ([]table.Column, error)) ([]table.Column, error) {
	if a.Shape()[1] > table.MaxColumns {
		return nil, table.ErrTooWide
	}
	var all []table.Column
	for i := range a.Shape()[1] {
		one, err := a.Index(pathexpr.Index{pathexpr.Slice{}, pathexpr.Integer(i)})
		if err != nil {
			return nil, err
		}
		columns, err := columnsOf(one, fmt.Sprint(name, ".", i))
		if err != nil {
			return nil, err
		}
		all = append(all, columns...)
		if len(all) > table.MaxColumns {
			return nil, table.ErrTooWide
		}
	}
	return all, nil
}

// LeaveOut notes a name that the table lacks. The reason is a clause about "it".
func (b *Builder) LeaveOut(name, reason string) {
	b.leftOut = append(b.leftOut, table.Omission{Name: name, Reason: reason})
}

// HasRoomFor reports whether so many more columns keep the table within its limit.
func (b *Builder) HasRoomFor(columns int) bool { return len(b.columns)+columns <= table.MaxColumns }

// Rows fails if the datasets differ in length.
func (b *Builder) Rows() (int64, error) {
	if len(b.byLength) <= 1 {
		return b.rows, nil
	}
	return 0, fault.Absent("the group is no table, since its datasets differ in length: %v", lengths(b.byLength))
}

// Table fails if the columns make none.
func (b *Builder) Table() (*table.Table, error) {
	rows, err := b.Rows()
	if err != nil {
		return nil, err
	}
	t := &table.Table{Rows: rows, Columns: b.columns, LeftOut: b.leftOut}
	if err := t.Check(); err != nil {
		return nil, err
	}
	return t, nil
}

// lengths are the names of datasets, by their length.
type lengths map[int64][]string

func (l lengths) String() string {
	var texts []string
	for _, length := range slices.Sorted(maps.Keys(l)) {
		names := l[length]
		listed := strings.Join(names[:min(len(names), namedPerLength)], ", ")
		if len(names) > namedPerLength {
			listed += fmt.Sprintf(" and %d more", len(names)-namedPerLength)
		}
		texts = append(texts, fmt.Sprintf("%d (%s)", length, listed))
	}
	return strings.Join(texts, ", ")
}

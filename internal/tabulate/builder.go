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
	b.noteLength(a, name)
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

func (b *Builder) noteLength(a *array.Array, name string) {
	b.byLength[a.Count()] = append(b.byLength[a.Count()], name)
}

// Add puts columns at the end of the table.
func (b *Builder) Add(columns ...table.Column) { b.columns = append(b.columns, columns...) }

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
	t := &table.Table{Rows: rows, Columns: b.columns}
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

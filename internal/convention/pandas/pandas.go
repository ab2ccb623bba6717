// Package pandas reads the frames and series that pandas stores, in its fixed format and as tables.
package pandas

import (
	"context"
	"fmt"
	"slices"

	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/convention"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/table"
	"h5fuse/internal/tabulate"
)

// Convention gives a frame its index and then its columns.
var Convention = convention.Convention{Table: tableOf, Legend: legendOf}

// seriesName is that of the values of a series that has none, as in the table format.
const seriesName = "values"

// stored is the group of a frame or a series.
type stored struct {
	group      *catalog.HDF5Group
	attributes attributes
}

// frame is what a stored object holds. An index that has no name has an empty one.
type frame struct {
	rows           int64
	index, columns []table.Column
}

func tableOf(ctx context.Context, group *catalog.HDF5Group, known attribute.Set, rows pathexpr.Index) (*table.Table, error) {
	if known.Text("pandas_type") == "" {
		return nil, nil
	}
	f, err := readFrame(ctx, group)
	if err != nil {
		return nil, err
	}
	f.nameIndex()
	whole := &table.Table{Rows: f.rows, Columns: slices.Concat(f.index, f.columns)}
	if err := whole.Check(); err != nil {
		return nil, err
	}
	return tabulate.PickRows(whole, rows)
}

func readFrame(ctx context.Context, group *catalog.HDF5Group) (*frame, error) {
	all, err := loadAttributes(ctx, group)
	if err != nil {
		return nil, err
	}
	s := stored{group, all}
	switch kind := all.text("pandas_type"); kind {
	case "frame":
		return s.fixedFrame(ctx)
	case "series":
		return s.fixedSeries(ctx)
	case "frame_table", "series_table":
		return s.appendable(ctx, missingAsStated)
	default:
		return nil, fault.Absent("pandas stored this as a %q, and only frames and series can be tables", kind)
	}
}

// nameIndex does as reset_index does.
func (f *frame) nameIndex() {
	isTaken := slices.ContainsFunc(f.columns, func(c table.Column) bool { return c.Name == "index" })
	for i := range f.index {
		switch {
		case f.index[i].Name != "":
		case len(f.index) == 1 && !isTaken:
			f.index[i].Name = "index"
		default:
			f.index[i].Name = fmt.Sprint("level_", i)
		}
	}
}

// labelled is the columns that one of pandas' becomes. A complex number makes two.
type labelled struct {
	label
	columns []table.Column
}

// inOrder takes the labels of a frame's columns, and the columns of its blocks.
func inOrder(order []label, found []labelled) ([]table.Column, error) {
	if len(order) != len(found) {
		return nil, fmt.Errorf("the frame is damaged: it names %d columns, and its blocks hold %d", len(order), len(found))
	}
	byLabel := map[label][]labelled{}
	for _, l := range found {
		byLabel[l.label] = append(byLabel[l.label], l)
	}
	var columns []table.Column
	for _, wanted := range order {
		waiting := byLabel[wanted]
		if len(waiting) == 0 {
			return nil, fmt.Errorf("the frame is damaged: no block holds its column %q", wanted.text)
		}
		columns = append(columns, waiting[0].columns...)
		byLabel[wanted] = waiting[1:]
	}
	return columns, nil
}

// Package anndata reads AnnData's data frames and embeddings as tables, and its sparse matrices as arrays.
package anndata

import (
	"context"
	"fmt"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/convention"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/table"
	"h5fuse/internal/tabulate"
)

// Convention knows frames as groups, and as the compounds that AnnData wrote before 0.7.
var Convention = convention.Convention{Table: tableOf, Columns: decodeColumns, Legend: legendOf, Matrix: matrixOf, Labels: denseLabels, InZarr: inZarr}

func tableOf(ctx context.Context, group *catalog.HDF5Group, attributes attribute.Set, rows pathexpr.Index) (*table.Table, error) {
	builder := tabulate.NewBuilder(rows)
	var err error
	switch encoding := attributes.Text("encoding-type"); {
	case encoding == "dataframe":
		err = decoder{builder}.addFrame(ctx, group)
	case encoding == "categorical" || slices.Contains(nullableEncodings, encoding):
		err = decoder{builder}.addLoneColumn(ctx, group)
	case group.Name() == "obsm" || group.Name() == "varm":
		return embeddings(ctx, group, builder)
	default:
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return builder.Table()
}

// addFrame adds the index, and then the columns in their order.
func (d decoder) addFrame(ctx context.Context, frame *catalog.HDF5Group) error {
	names, err := columnNames(ctx, frame)
	if err != nil {
		return err
	}
	return d.addColumns(ctx, frame, "", names)
}

func (d decoder) addColumns(ctx context.Context, frame *catalog.HDF5Group, prefix string, names []string) error {
	for _, name := range names {
		column, err := d.column(ctx, frame, name)
		if err != nil {
			return fmt.Errorf("column %q: %w", prefix+name, err)
		}
		column.Name = prefix + name
		d.builder.Add(column)
	}
	return nil
}

// addLoneColumn adds a column that is stored as a group, after the index of its frame if it has one.
func (d decoder) addLoneColumn(ctx context.Context, column *catalog.HDF5Group) error {
	holder := column.Parent()
	if holder == nil {
		return fault.Absent("the root of a file cannot be a column")
	}
	attributes, err := attribute.Load(ctx, holder, attribute.Small)
	if err != nil {
		return err
	}
	names := []string{column.Name()}
	if index := attributes.Text("_index"); index != "" && index != column.Name() {
		names = []string{index, column.Name()}
	}
	return d.addColumns(ctx, holder, "", names)
}

func columnNames(ctx context.Context, frame *catalog.HDF5Group) ([]string, error) {
	attributes, err := attribute.Load(ctx, frame, attribute.All) // the order of many columns is no small attribute
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"_index", "column-order"} {
		if problem, isUnreadable := attributes.Problems[name]; isUnreadable {
			return nil, fmt.Errorf("attribute %s: %s", name, problem)
		}
	}
	index, order := attributes.Text("_index"), attributes.Texts("column-order")
	if index == "" || order == nil {
		return nil, fault.Absent("the data frame lacks its attribute _index or column-order")
	}
	names := []string{index}
	for _, name := range order {
		if name != index {
			names = append(names, name)
		}
	}
	return names, nil
}

// decodeColumns is for a dataset that is a frame, or one column of a frame.
func decodeColumns(ctx context.Context, a *array.Array, columns []table.Column) error {
	d := catalog.FirstDataset(a) // the members of a join have the same categories
	if len(d.Shape()) != 1 {
		return nil
	}
	holder, err := attribute.Load(ctx, d.Group(), attribute.Small)
	if err != nil || !isOldFrame(d) && holder.Text("encoding-type") != "dataframe" {
		return err
	}
	for i, column := range columns {
		columns[i] = table.NullForNaN(column)
	}
	if !isOldFrame(d) || !a.ElementType().Structured() || a.MemberPath() != nil {
		return nil
	}
	return decodeOldCategories(ctx, d, columns)
}

// decodeOldCategories is for obs and var before AnnData 0.7: compounds, with the categories in /uns.
func decodeOldCategories(ctx context.Context, d *catalog.Dataset, columns []table.Column) error {
	for i, codes := range columns {
		if !codes.IsInteger() {
			continue
		}
		categories, err := d.InOwnFile(ctx, oldCategoriesPath(codes.Name))
		if _, isDataset := categories.(*array.Array); isDataset {
			columns[i], err = decodeCategories(ctx, categories, codes, false)
		}
		if err != nil {
			return fmt.Errorf("column %s: %w", codes.Name, err)
		}
	}
	return nil
}

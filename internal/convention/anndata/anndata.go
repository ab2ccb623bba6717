// Package anndata reads AnnData's data frames, obs and var, as tables.
package anndata

import (
	"context"
	"fmt"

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
var Convention = convention.Convention{Table: dataFrame, Columns: decodeOldCategories, Legend: legendOf}

// dataFrame has the index, and then the columns in their order.
func dataFrame(ctx context.Context, frame *catalog.HDF5Group, attributes attribute.Set, rows pathexpr.Index) (*table.Table, error) {
	if attributes.Text("encoding-type") != "dataframe" {
		return nil, nil
	}
	names, err := columnNames(ctx, frame)
	if err != nil {
		return nil, err
	}
	builder := tabulate.NewBuilder(rows)
	for _, name := range names {
		column, err := decoder{builder}.column(ctx, frame, name)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", name, err)
		}
		column.Name = name
		builder.Add(column)
	}
	return builder.Table()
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

// decodeOldCategories is for obs and var before AnnData 0.7: compounds, with the categories in /uns.
func decodeOldCategories(ctx context.Context, a *array.Array, columns []table.Column) error {
	d := catalog.FirstDataset(a) // the members of a join have the same categories
	if !isOldFrame(d) || a.MemberPath() != nil {
		return nil
	}
	for i, codes := range columns {
		if !codes.IsInteger() {
			continue
		}
		categories, err := d.InOwnFile(ctx, oldCategoriesPath(codes.Name))
		if _, isDataset := categories.(*array.Array); isDataset {
			columns[i], err = decodeCategories(ctx, categories, codes)
		}
		if err != nil {
			return fmt.Errorf("column %s: %w", codes.Name, err)
		}
	}
	return nil
}

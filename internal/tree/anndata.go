package tree

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"h5fuse/internal/cf"
	"h5fuse/internal/table"
)

// addDataFrame takes AnnData's obs or var: the index, and then the columns in their order.
func (t *groupTable) addDataFrame(ctx context.Context, frame container) error {
	g, ok := frame.(*Group)
	if !ok {
		return errors.New("data frames cannot be joined, since each has categories of its own")
	}
	all, err := Attributes(ctx, g) // the order of many columns does not fit an extended attribute
	if err != nil {
		return err
	}
	index, order := cf.Attributes{Values: all}.Text("_index"), cf.Attributes{Values: all}.Texts("column-order")
	if index == "" || order == nil {
		return errors.New("the data frame lacks its attribute _index or column-order")
	}
	for _, name := range slices.Insert(slices.DeleteFunc(order, func(name string) bool { return name == index }), 0, index) {
		column, err := t.encoded(ctx, g, name, 0)
		if err != nil {
			return fmt.Errorf("column %s: %w", name, err)
		}
		column.Name = name
		t.Columns = append(t.Columns, column)
	}
	return nil
}

// encoded decodes an element of AnnData's that is a column.
func (t *groupTable) encoded(ctx context.Context, in *Group, name string, depth int) (none table.Column, _ error) {
	node, err := in.realNode(ctx, name)
	if err != nil {
		return none, err
	} else if d, ok := node.(*Dataset); ok {
		return t.array(ctx, d, name, depth)
	}
	g := node.(*Group)
	a, err := g.attributed().values(ctx)
	switch encoding := a.Text("encoding-type"); {
	case err != nil:
		return none, err
	case encoding == "categorical" && depth == 0:
		codes, err := t.encoded(ctx, g, "codes", 1)
		if err != nil {
			return none, err
		}
		codes.Name = name
		return decodeCategories(ctx, g, "categories", codes)
	case slices.Contains([]string{"nullable-integer", "nullable-boolean", "nullable-string-array"}, encoding) && depth < 2:
		values, err := t.encoded(ctx, g, "values", 2)
		if err != nil {
			return none, err
		}
		mask, err := t.encoded(ctx, g, "mask", 2)
		if err != nil {
			return none, err
		}
		return table.Mask(values, mask)
	default:
		return none, fmt.Errorf("the encoding %q is not known", encoding)
	}
}

// array may hold codes, whose categories AnnData 0.7 names by a reference.
func (t *groupTable) array(ctx context.Context, d *Dataset, name string, depth int) (none table.Column, _ error) {
	columns, err := t.columnsOf(d, name)
	if err != nil {
		return none, err
	} else if len(columns) != 1 {
		return none, errors.New("its elements are not single values")
	} else if depth > 0 {
		return columns[0], nil
	}
	a, err := d.Conventions(ctx)
	var path string
	if err != nil || json.Unmarshal(a.Values["categories"], &path) != nil {
		return columns[0], err
	}
	categories, err := d.inOwnFile(ctx, path)
	if found, ok := categories.(*Dataset); ok {
		return decodeCategories(ctx, found.group, found.hdf5Name, columns[0])
	}
	return none, cmp.Or(err, errors.New("its categories are missing"))
}

func decodeCategories(ctx context.Context, in *Group, name string, codes table.Column) (table.Column, error) {
	all := &groupTable{index: ":", byLength: map[int64][]string{}}
	categories, err := all.encoded(ctx, in, name, 1)
	if err != nil {
		return categories, err
	} else if len(all.byLength) > 1 {
		return categories, all.lengthsDiffer()
	}
	return table.Take(categories, all.Rows, codes)
}

// decodeOldCategories is for obs and var before AnnData 0.7: compounds, with the categories in /uns.
func (d *Dataset) decodeOldCategories(ctx context.Context, columns []table.Column) error {
	if d.group.above != nil || d.hdf5Name != "obs" && d.hdf5Name != "var" || d.member != nil || d.join != nil {
		return nil
	}
	for i, codes := range columns {
		node, err := d.inOwnFile(ctx, "uns/"+codes.Name+"_categories")
		if found, ok := node.(*Dataset); ok && codes.IsInteger() {
			columns[i], err = decodeCategories(ctx, found.group, found.hdf5Name, codes)
		}
		if err != nil {
			return fmt.Errorf("column %s: %w", codes.Name, err)
		}
	}
	return nil
}

package anndata

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/table"
	"h5fuse/internal/tabulate"
)

var nullableEncodings = []string{"nullable-integer", "nullable-boolean", "nullable-string-array"}

// decoder turns AnnData's elements into columns with the builder's rows.
type decoder struct{ builder *tabulate.Builder }

// element finds one that the encoding requires.
func element(ctx context.Context, in *catalog.HDF5Group, name string) (catalog.Node, error) {
	node, err := in.Find(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, fault.Required(err))
	}
	return node, nil
}

// column decodes an element that may be categorical.
func (d decoder) column(ctx context.Context, frame *catalog.HDF5Group, name string) (table.Column, error) {
	node, err := element(ctx, frame, name)
	if err != nil {
		return table.Column{}, err
	}
	attributes, err := attribute.Load(ctx, node, attribute.Small)
	if err != nil {
		return table.Column{}, err
	}
	if group, ok := node.(*catalog.HDF5Group); ok && attributes.Text("encoding-type") == "categorical" {
		return d.categorical(ctx, group, attributes)
	}
	if codes, ok := node.(*array.Array); ok && attributes.Has("categories") {
		return d.referenced(ctx, codes, attributes)
	}
	values, err := d.values(ctx, node)
	return table.NullForNaN(values), err
}

func isOrdered(attributes attribute.Set) bool {
	value := string(attributes.Values["ordered"])
	return value == "true" || value == "1"
}

func (d decoder) categorical(ctx context.Context, group *catalog.HDF5Group, attributes attribute.Set) (table.Column, error) {
	codes, err := d.plainNamed(ctx, group, "codes")
	if err != nil {
		return table.Column{}, err
	}
	categories, err := element(ctx, group, "categories")
	if err != nil {
		return table.Column{}, err
	}
	return decodeCategories(ctx, categories, codes, isOrdered(attributes))
}

// referenced decodes the codes of AnnData 0.7, which names their categories by a reference.
func (d decoder) referenced(ctx context.Context, a *array.Array, attributes attribute.Set) (table.Column, error) {
	codes, err := d.plain(a)
	if err != nil {
		return table.Column{}, err
	}
	categories, err := catalog.FirstDataset(a).InOwnFile(ctx, attributes.Text("categories"))
	if err != nil {
		return table.Column{}, err
	}
	if _, isDataset := categories.(*array.Array); !isDataset {
		return table.Column{}, errors.New("its categories are missing")
	}
	own, err := attribute.Load(ctx, categories, attribute.Small)
	if err != nil {
		return table.Column{}, err
	}
	return decodeCategories(ctx, categories, codes, isOrdered(own))
}

func decodeCategories(ctx context.Context, node catalog.Node, codes table.Column, isOrdered bool) (table.Column, error) {
	all := tabulate.NewBuilder(nil)
	categories, err := decoder{all}.values(ctx, node)
	if err != nil {
		return table.Column{}, err
	}
	count, err := all.Rows()
	if err != nil {
		return table.Column{}, err
	}
	return table.Categorical(categories, count, codes, isOrdered)
}

// values decodes a dataset, or values with a mask.
func (d decoder) values(ctx context.Context, node catalog.Node) (table.Column, error) {
	group, isGroup := node.(*catalog.HDF5Group)
	if !isGroup {
		return d.plain(node)
	}
	attributes, err := attribute.Load(ctx, group, attribute.Small)
	if err != nil {
		return table.Column{}, err
	}
	if encoding := attributes.Text("encoding-type"); !slices.Contains(nullableEncodings, encoding) {
		return table.Column{}, fault.Absent("the encoding %q is not known", encoding)
	}
	values, err := d.plainNamed(ctx, group, "values")
	if err != nil {
		return table.Column{}, err
	}
	mask, err := d.plainNamed(ctx, group, "mask")
	if err != nil {
		return table.Column{}, err
	}
	values.IsMasked = true
	return table.Mask(values, mask)
}

func (d decoder) plainNamed(ctx context.Context, in *catalog.HDF5Group, name string) (table.Column, error) {
	node, err := element(ctx, in, name)
	if err != nil {
		return table.Column{}, err
	}
	return d.plain(node)
}

// plain takes a dataset of single values.
func (d decoder) plain(node catalog.Node) (table.Column, error) {
	if unreadable, ok := node.(*catalog.Unreadable); ok {
		return table.Column{}, unreadable.Problem
	}
	a, ok := node.(*array.Array)
	if !ok {
		return table.Column{}, fault.Absent("%s is a group, where a dataset belongs", node.Path())
	}
	columns, err := d.builder.ColumnsOf(a, a.Name())
	if err != nil {
		return table.Column{}, err
	}
	if len(columns) != 1 {
		return table.Column{}, fault.Absent("its elements are not single values")
	}
	return columns[0], nil
}

package anndata

import (
	"context"
	"errors"
	"fmt"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/table"
	"h5fuse/internal/tabulate"
)

// embeddings is the table of obsm or varm: the index of obs or var, and the columns of each array and frame. It is nil
// for a group that only has such a name.
func embeddings(ctx context.Context, group *catalog.HDF5Group, builder *tabulate.Builder) (*table.Table, error) {
	if group.Parent() == nil {
		return nil, nil
	}
	node, err := group.Parent().Find(ctx, group.Name()[:len("obs")])
	if fault.IsAbsent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	attributes, err := attribute.Load(ctx, node, attribute.Small)
	frame, isGroup := node.(*catalog.HDF5Group)
	if err != nil || !isGroup || attributes.Text("encoding-type") != "dataframe" {
		return nil, err
	}
	d := decoder{builder}
	if err := d.addColumns(ctx, frame, "", []string{attributes.Text("_index")}); err != nil {
		return nil, err
	}
	if err := catalog.EachEntry(ctx, group, func(entry catalog.Entry) error { return d.addEmbedding(ctx, group, entry.Name) }); err != nil {
		return nil, err
	}
	return builder.Table()
}

func (d decoder) addEmbedding(ctx context.Context, group *catalog.HDF5Group, name string) error {
	node, err := element(ctx, group, name)
	if err != nil {
		return err
	}
	if a, isArray := node.(*array.Array); isArray {
		return d.addArray(a, name)
	}
	attributes, err := attribute.Load(ctx, node, attribute.Small)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	frame, isGroup := node.(*catalog.HDF5Group)
	if !isGroup || attributes.Text("encoding-type") != "dataframe" {
		d.builder.LeaveOut(name, "it is neither a dense array nor a frame")
		return nil
	}
	names, err := columnNames(ctx, frame)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return d.addColumns(ctx, frame, name+".", names[1:]) // its index is the one that the table has
}

func (d decoder) addArray(a *array.Array, name string) error {
	columnsOf := d.builder.ColumnsOf
	if len(a.Shape()) == 2 {
		columnsOf = d.builder.WideColumnsOf
	} else if len(a.Shape()) != 1 {
		d.builder.LeaveOut(name, fmt.Sprintf("it has %d axes", len(a.Shape())))
		return nil
	}
	columns, err := columnsOf(a, name)
	if errors.Is(err, table.ErrTooWide) || !d.builder.HasRoomFor(len(columns)) {
		d.builder.LeaveOut(name, fmt.Sprintf("it would take the table past %d columns", table.MaxColumns))
		return nil
	}
	for _, column := range columns {
		d.builder.Add(table.NullForNaN(column))
	}
	return err
}

// Package convention says how the habits of a writer, such as netCDF or AnnData, get a say in what a path
// means. Each package below it is one convention.
package convention

import (
	"context"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/table"
)

// Convention is a set of hooks, each of which may be nil. Every hook is asked about every object, and must
// itself recognise those that its writer has made.
type Convention struct {
	// Axes gives names and coordinates to those of a dataset's axes that the convention knows.
	Axes func(d *catalog.Dataset, attributes attribute.Set, axes []array.Axis)
	// IsPlaceholder is true of a dataset whose values mean nothing. It is no coordinate and no column.
	IsPlaceholder func(attribute.Set) bool
	// Meaning restates in CF's words what a dataset's numbers stand for. Physical values, times and the
	// comparison of a join's members all follow from that.
	Meaning func(context.Context, *catalog.Dataset, *Meaning) error

	// Table returns some rows of a group, or nil if the convention does not know the group.
	Table func(ctx context.Context, group catalog.Group, attributes attribute.Set, rows pathexpr.Index) (*table.Table, error)
	// Columns may replace those that the members of a compound have become.
	Columns func(context.Context, *array.Array, []table.Column) error

	// Record finds the dimension along which groups like this one are joined. It is given what is known so
	// far, from the groups above and from other conventions.
	Record func(ctx context.Context, group catalog.Group, known Record) (Record, error)
	// Rows says how many a dataset has in a join, if that is more than it stores. The rest are fill.
	Rows func(context.Context, *catalog.Dataset) (int64, error)
}

// Meaning is a dataset's attributes, with CF's among them: scale_factor, add_offset, _FillValue, units and so on.
type Meaning struct {
	attribute.Set
	// Consumed are the attributes, beside CF's own, that no longer hold for physical values.
	Consumed []string
}

// Record is the dimension along which the variables of joined groups grow. One that lacks it is shared by all.
type Record struct {
	// Dimension is empty if there is none. Every dataset is then joined along its first axis.
	Dimension string
	// NamesAllAxes says that a dataset whose axes have no names cannot have the dimension either.
	NamesAllAxes bool
	// Doubt, unless nil, is why nothing can be joined without a dimension.
	Doubt error
}

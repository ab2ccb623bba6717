// Package convention says how the habits of a writer, such as netCDF or AnnData, get a say in what a path
// means. Each package below it is one convention.
package convention

import (
	"context"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/matrix"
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
	// Length is that of the dimension for which a dataset stands, which may be longer than that dataset.
	Length func(ctx context.Context, scale *catalog.Dataset) (int64, error)
	// Meaning restates in CF's words what a dataset's numbers stand for. Physical values, times and the
	// comparison of a join's members all follow from that.
	Meaning func(context.Context, *catalog.Dataset, *Meaning) error

	// Table returns some rows of a group, or nil if the convention does not know the group. A join of
	// such groups has the rows of each in turn.
	Table func(ctx context.Context, group *catalog.HDF5Group, attributes attribute.Set, rows pathexpr.Index) (*table.Table, error)
	// Columns may replace those of an array's table.
	Columns func(context.Context, *array.Array, []table.Column) error
	// Matrix returns what a group stores, or nil if the convention does not take it for a sparse matrix.
	Matrix func(ctx context.Context, group *catalog.HDF5Group, attributes attribute.Set) (*matrix.Sparse, error)
	// Labels returns axes by whose coordinates a dataset can be selected from, though they are not its own, or nil.
	Labels func(context.Context, *catalog.Dataset) ([]array.Axis, error)
	// Decoded returns what text and tables show of an array, or nil if that is the array as it is stored.
	Decoded func(context.Context, *array.Array) (*array.Array, error)
	// InZarr returns an array as the writer's library would store it in Zarr, or nil if that is as it is stored.
	InZarr func(context.Context, *array.Array) (*array.Array, error)

	// Joining says how groups like this one are joined. It is given what is known so far, from the joined
	// groups above and from other conventions.
	Joining func(ctx context.Context, group *catalog.HDF5Group, known Joining) (Joining, error)
	// Legend returns what gives a dataset's numbers their meaning if they are codes or pointers, and otherwise nil.
	Legend func(context.Context, *catalog.Dataset, attribute.Set) (*Legend, error)
	// DeclaresEmpty is asked about a name that a member of a join lacks. If it is true, the member has no rows there.
	DeclaresEmpty func(ctx context.Context, group *catalog.HDF5Group, name string) (bool, error)
}

// Meaning is a dataset's attributes, with CF's among them: scale_factor, add_offset, _FillValue, units and so on.
type Meaning struct {
	attribute.Set
	// Consumed are the attributes, beside CF's own, that no longer hold for physical values.
	Consumed []string
	// Foreign, unless empty, spells the attributes of a packing that cannot be restated. There are then no physical values.
	Foreign string
}

// Joining says along which axes the datasets of a group are joined. With the zero value, that is the first.
type Joining struct {
	// Dimensions are the paths in the file of those that the datasets are joined along.
	Dimensions []string
	// Main, unless nil, is the one of them that a dataset without any gains if it differs among the members.
	// If it is a time, it also puts the members in order.
	Main *Dimension
	// HasDimensions says that an axis is always a dimension that datasets share, and never a list of their own.
	// Datasets are then padded to the Length of their dimensions.
	HasDimensions bool
	// KeepsOrder says that datasets are also joined along a dimension of a group above, so that Main must not put
	// the members in another order than that group's.
	KeepsOrder bool
	// IsTentative says that the group has no records to judge by, and another member may know better.
	IsTentative bool
}

// Dimension is named by a dataset in the group, or in a joined group so many levels above it.
type Dimension struct {
	Name   string
	Levels int
}

// Legend is what codes or pointers refer to. They are joined only if all members have the same.
type Legend struct {
	// Of says what the numbers are, for a message: "codes of categories".
	Of string
	// IsLocal says that they can never mean the same in two members.
	IsLocal bool
	Arrays  []*array.Array
	Text    string
}

package offer

import (
	"context"
)

// exampleRows are enough to see what a table holds.
const exampleRows = 10

// Example is a name that suits an object, and what it gives.
type Example struct{ Name, Gives string }

// Examples are the few names that a user is most likely to want next.
func (o Object) Examples(ctx context.Context) (examples []Example) {
	add := func(name, gives string) {
		if name != "" {
			examples = append(examples, Example{name, gives})
		}
	}
	picture := o.Picture(ctx)
	add(picture, "a preview")
	if picture == "" {
		add(o.FirstRows(ctx, exampleRows), "the first rows, as text")
		add(o.table(ctx), "a table, for DuckDB or pandas")
	}
	if o.IsMatrix {
		add(o.first(ctx, ".mtx"), "the sparse matrix, in Matrix Market format")
		add(o.first(ctx, "[:10].npy"), "its first rows, for NumPy")
		return examples
	}
	if o.Array == nil {
		add(o.first(ctx, ".zarr"), "a Zarr store, for xarray")
		return examples
	}
	if members := o.Array.ElementType().Members; len(members) > 0 {
		add(o.first(ctx, "["+members[0].Name+"].npy"), "one member")
	}
	if picture != "" && len(o.Array.Shape()) == 3 {
		add(o.first(ctx, o.withMeaning(ctx, "[:,0,0].csv")...), "one pixel of every frame")
	}
	if picture != "" && o.hasFramesToShow(ctx) {
		add(o.Name+".frames/tif/", "a TIFF for each frame")
	}
	add(o.first(ctx, o.withMeaning(ctx, ".npy")...), "all values, for NumPy")
	return examples
}

func (o Object) table(ctx context.Context) string {
	if o.Array == nil {
		return o.first(ctx, ".parquet")
	}
	if len(o.Array.Shape()) == 0 || o.IsMatrix {
		return ""
	}
	return o.first(ctx, o.withMeaning(ctx, ".parquet")...)
}

func (o Object) hasFramesToShow(ctx context.Context) bool {
	shape := o.Array.Shape()
	return len(shape) > 2 && longSides(shape[1:]) >= 2 && o.first(ctx, "[0].tif") != ""
}

// Package builtin lists what h5fuse comes with.
package builtin

import (
	"h5fuse/internal/view"
	"h5fuse/internal/view/image"
	"h5fuse/internal/view/npy"
	"h5fuse/internal/view/parquet"
	"h5fuse/internal/view/text"
)

// The suffixes of the views that are a dataset and a directory, which the tree makes.
const Physical, Zarr = "cf", "zarr"

// Views are the formats that a path can end in.
var Views = []*view.Format{
	&npy.NPY,
	&text.JSON,
	&npy.Offsets,
	&image.NRRD,
	&image.TIFF,
	&image.PNG,
	&text.TXT,
	&text.CSV,
	&parquet.Parquet,
	{Suffix: Physical},
	{Suffix: Zarr, TakesGroups: true},
}

// FindView returns the format of a suffix, or nil.
func FindView(suffix string) *view.Format {
	for _, format := range Views {
		if format.Suffix == suffix {
			return format
		}
	}
	return nil
}

package builtin

import (
	"h5fuse/internal/join"
	"h5fuse/internal/view"
	"h5fuse/internal/view/frames"
	"h5fuse/internal/view/image"
	"h5fuse/internal/view/npy"
	"h5fuse/internal/view/parquet"
	"h5fuse/internal/view/text"
	"h5fuse/internal/view/zarr"
)

// views are the formats that a name can end in. Making a row must not use env or joiner, which are empty for Suffixes.
func views(env *view.Env, joiner *join.Joiner) []*view.Format {
	return []*view.Format{
		&npy.NPY,
		&text.JSON,
		&npy.Offsets,
		&image.NRRD,
		&image.TIFF,
		&image.PNG,
		&text.TXT,
		&text.CSV,
		&parquet.Parquet,
		&text.MTX,
		{Suffix: "cf", TakesGroups: true, NewArray: env.Tabulator.Unpacker.Values, NewGroup: env.Tabulator.Unpacker.Group},
		zarr.NewFormat(env),
		frames.NewFormat(env, &npy.NPY, &image.TIFF, &image.PNG),
		{Suffix: "stack", TakesGroups: true, NewOfName: joiner.Stack},
	}
}

// Suffixes are those of all views.
func Suffixes() (suffixes []string) {
	for _, format := range views(&view.Env{}, nil) {
		suffixes = append(suffixes, format.Suffix)
	}
	return suffixes
}

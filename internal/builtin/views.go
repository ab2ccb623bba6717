package builtin

import (
	"strings"

	"h5fuse/internal/join"
	"h5fuse/internal/view"
	"h5fuse/internal/view/frames"
	"h5fuse/internal/view/image"
	"h5fuse/internal/view/npy"
	"h5fuse/internal/view/parquet"
	"h5fuse/internal/view/text"
	"h5fuse/internal/view/zarr"
)

// View is a format, with its line in the help.
type View struct {
	*view.Format
	Example, Gives string
}

// table has the formats that a name can end in. Making a row must not use env or joiner, which are empty for Views.
func table(env *view.Env, joiner *join.Joiner) []View {
	unpacker := env.Tabulator.Unpacker
	physical := &view.Format{Suffix: "cf", TakesGroups: true, NewArray: unpacker.Values, NewGroup: unpacker.Group}
	stack := &view.Format{Suffix: "stack", TakesGroups: true, NewOfName: joiner.Stack}
	return []View{
		{&npy.NPY, "x.npy", "a NumPy array, which can be memory-mapped"},
		{&text.JSON, "x.json", "attributes, shape and type; also for a group"},
		{&npy.Offsets, "names.offsets", "where each variable-length element starts"},
		{&image.NRRD, "x.nhdr", "a NRRD header for the raw file"},
		{&image.TIFF, "x.tif", "exact values, with a page for each frame"},
		{&image.PNG, "x[0].png", "a preview of one frame"},
		{&text.TXT, "x.txt", "lines of text"},
		{&text.CSV, "events.csv", "a table of a dataset, a group or a pandas frame"},
		{&parquet.Parquet, "events.parquet", "the same table, for DuckDB, pandas or Polars"},
		{&text.MTX, "X.mtx", "a sparse matrix in Matrix Market format"},
		{physical, "t2m.cf", "physical values: scaled, and NaN where missing"},
		{zarr.NewFormat(env), "group.zarr/", "a Zarr store, for xarray or Dask"},
		{frames.NewFormat(env, &npy.NPY, &image.TIFF, &image.PNG), "x.frames/tif/", "a file for each frame; also raw/, npy/ and png/"},
		{stack, "frame_*.stack", "all that match, along a new first axis"},
	}
}

func formatsOf(views []View) (formats []*view.Format) {
	for _, v := range views {
		formats = append(formats, v.Format)
	}
	return formats
}

// Views describes all views. Their formats cannot be used.
func Views() []View { return table(&view.Env{}, nil) }

// Suffixes are those of all views.
func Suffixes() (suffixes []string) {
	for _, v := range Views() {
		suffixes = append(suffixes, v.Suffix)
	}
	return suffixes
}

// SuffixesFor takes "all", or one suffix in any of its spellings. The result is nil for any other word.
func SuffixesFor(word string) []string {
	if strings.EqualFold(word, "all") {
		return Suffixes()
	}
	if format := view.Named(formatsOf(Views()), strings.TrimPrefix(word, ".")); format != nil {
		return []string{format.Suffix}
	}
	return nil
}

// Package view turns a dataset's raw bytes into files of other formats, by headers and index
// mappings. None holds a copy of the data.
package view

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"h5fuse/internal/dtype"
	"h5fuse/mapper"
)

// Formats are the views that a path can end in.
var Formats = []Format{
	{Suffix: "npy", ofDataset: npy},
	{Suffix: "json", Text: true, ofAny: document},
	{Suffix: "offsets", ofDataset: offsets},
	{Suffix: "nhdr", Text: true, ofDataset: nrrd},
	{Suffix: "tif", ofDataset: tif},
	{Suffix: "png", ofDataset: png},
	{Suffix: "txt", Text: true, ofDataset: txt},
	{Suffix: "csv", Text: true, ofAny: tabular(openCSV)},
	{Suffix: "parquet", ofAny: tabular(openParquet)},
	{Suffix: Physical},
	{Suffix: Zarr},
}

// The suffixes of the views that are a dataset and a directory, which the tree makes.
const Physical, Zarr = "cf", "zarr"

// Format is one kind of view.
type Format struct {
	Suffix string
	Text   bool
	// One of these is set: the second for a view that groups have too.
	ofDataset func(context.Context, Subject) (File, error)
	ofAny     func(context.Context, Subject) (File, error)
}

// TakesGroups reports whether a group may have this view.
func (f *Format) TakesGroups() bool { return f.ofAny != nil || f.Suffix == Zarr }

// Find returns the format of a suffix, or nil.
func Find(suffix string) *Format {
	if i := slices.IndexFunc(Formats, func(f Format) bool { return f.Suffix == suffix }); i >= 0 {
		return &Formats[i]
	}
	return nil
}

// Subject is what a view shows.
type Subject struct {
	Dataset // nil for a group
	// Document renders the metadata.
	Document func(context.Context) ([]byte, error)
	// RawName is that of the raw file beside the view.
	RawName func() (string, error)
	Table   func(context.Context) (*Table, error)
	Engine  *mapper.Engine
}

// Dataset is an array that can be read.
type Dataset interface {
	// Shape is nil for a null dataset, and empty for a scalar.
	Shape() []int64
	ElementType() *dtype.Type
	Count() int64
	// Sliced applies the text between a pair of brackets.
	Sliced(index string) (Dataset, error)
	// Fills are the values that are declared to mean no data, the chief one first.
	Fills(context.Context) ([]float64, error)
	// Member takes a path for dtype.Type.At.
	Member(path []string) Dataset
	Open(context.Context) (Content, error)
	// OpenOffsets gives where each of the elements starts, if they differ in size, and the size of the longest.
	OpenOffsets(context.Context) (positions Content, longest int64, err error)
}

// UnknownSize is that of a File which must be opened to learn it.
const UnknownSize = -1

// File is a view that is not open yet.
type File struct {
	Size int64
	Open func(context.Context) (Content, error)
	// Bound, unless nil, gives an upper bound on a size that only rendering the whole would tell.
	Bound func(context.Context) (size int64, exact bool, err error)
	// Stream, unless nil, writes the content without learning its size first.
	Stream func(context.Context, io.Writer) error
}

// Of says why a view makes no sense for a subject, and leaves all other work for when it is opened.
func (f *Format) Of(ctx context.Context, s Subject) (File, error) {
	switch {
	case f.ofAny != nil:
		return f.ofAny(ctx, s)
	case s.Dataset == nil:
		return File{}, fmt.Errorf("only a dataset has a .%s view", f.Suffix)
	case s.Shape() == nil:
		return File{}, errNull
	}
	return f.ofDataset(ctx, s)
}

var errNull = errors.New("a null dataset has no shape")

func document(_ context.Context, s Subject) (File, error) {
	if s.Document == nil {
		return File{}, errors.New("a group has rows only as a table")
	}
	return File{Size: UnknownSize, Open: func(ctx context.Context) (Content, error) {
		text, err := s.Document(ctx)
		return contentOf(literal(text)), err
	}}, nil
}

func offsets(_ context.Context, s Subject) (File, error) {
	if s.ElementType().Flat() {
		return File{}, errors.New("only variable-length data has offsets")
	}
	return File{Size: (s.Count() + 1) * 8, Open: func(ctx context.Context) (Content, error) {
		positions, _, err := s.OpenOffsets(ctx)
		return positions, err
	}}, nil
}

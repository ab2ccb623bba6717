// Package view says what a view is. Each package below it turns a dataset's raw bytes into files of
// other formats, by headers and index mappings. None holds a copy of the data.
package view

import (
	"context"
	"io"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/table"
	"h5fuse/mapper"
)

// Format is one kind of view.
type Format struct {
	Suffix string
	Text   bool
	// TakesGroups is true if a group may have this view too.
	TakesGroups bool
	// New makes the view. Call it through Of.
	New func(context.Context, Subject) (File, error)
}

// Subject is what a view shows.
type Subject struct {
	table.Dataset // nil for a group
	// Document renders the metadata.
	Document func(context.Context) ([]byte, error)
	// RawName is that of the raw file beside the view.
	RawName func() (string, error)
	Table   func(context.Context) (*table.Table, error)
	Engine  *mapper.Engine
}

// UnknownSize is that of a File which must be opened to learn it.
const UnknownSize = -1

// File is a view that is not open yet.
type File struct {
	Size int64
	Open func(context.Context) (content.Content, error)
	// Bound, unless nil, gives an upper bound on a size that only rendering the whole would tell.
	Bound func(context.Context) (size int64, exact bool, err error)
	// Stream, unless nil, writes the content without learning its size first.
	Stream func(context.Context, io.Writer) error
}

// Of returns a fault.Absent if a view makes no sense for a subject, and leaves all other work for when it is opened.
func (f *Format) Of(ctx context.Context, s Subject) (File, error) {
	if f.TakesGroups {
		return f.New(ctx, s)
	}
	if s.Dataset == nil {
		return File{}, fault.Absent("only a dataset has a .%s view", f.Suffix)
	}
	if s.Shape() == nil {
		return File{}, errNull
	}
	return f.New(ctx, s)
}

var errNull = fault.Absent("a null dataset has no shape")

// CheckTable says why the subject is no table. It finds that out at once for a group, which needs its members.
func (s Subject) CheckTable(ctx context.Context) error {
	if s.Dataset == nil {
		_, err := s.Table(ctx)
		return err
	}
	if s.Shape() == nil {
		return errNull
	}
	_, err := table.Columns(s.Dataset, "")
	return err
}

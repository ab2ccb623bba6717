// Package view says what a view is. Each package below it turns a dataset's raw bytes into files of
// other formats. Most only add a header or map offsets. Those that render, such as text, keep their blocks in the cache and the spill.
package view

import (
	"context"
	"io"
	"strings"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/geo"
	"h5fuse/internal/table"
	"h5fuse/mapper"
)

// Format is one kind of view. It has one of New, NewArray, NewDir and NewOfName, which returns a fault.Absent if the
// view makes no sense for a subject, and leaves all other work for when the view is used.
type Format struct {
	Suffix string
	// LongSuffix, unless empty, is another spelling that people type.
	LongSuffix string
	Text       bool
	// TakesGroups is true if a group may have this view too.
	TakesGroups bool
	// IsTable is true if the view can show some rows of a group.
	IsTable bool
	// ShowsEntries is true of a view of a sparse matrix itself, and not of its array.
	ShowsEntries bool
	// NeedsRawFile is true of a header that names the file beside it.
	NeedsRawFile bool
	// ListedForFiles lets a directory list the view beside each of its files. It must need nothing of the file.
	ListedForFiles bool

	// New makes a view that is a file. Call it through Of.
	New func(context.Context, Subject) (File, error)
	// NewArray makes a view that is an array itself, and so has slices and views.
	NewArray func(context.Context, *array.Array) (*array.Array, error)
	// NewGroup, unless nil, is NewArray for a group. The result has the same rows.
	NewGroup func(catalog.Group) catalog.Group
	// NewOfName takes a name in a group, and not what that stands for. It makes a group or an array, which has
	// slices and views. So its suffix must come straight after the name.
	NewOfName func(ctx context.Context, in catalog.Group, name string) (catalog.Node, error)
	// NewDir makes a view that is a directory.
	NewDir func(context.Context, Subject) (Dir, error)
	// Rescue, unless nil, is told of each lookup that fails anywhere, in case a reader of this view relies
	// on its path. It returns a directory to stand in, or else the error to give.
	Rescue func(path string, failure error) (Dir, error)
}

// Named returns the format that a suffix stands for, in upper or lower case, or nil.
func Named(formats []*Format, suffix string) *Format {
	suffix = strings.ToLower(suffix)
	for _, format := range formats {
		if suffix == format.Suffix || suffix == format.LongSuffix && suffix != "" {
			return format
		}
	}
	return nil
}

// Subject is what a view shows.
type Subject struct {
	table.Dataset // nil for a group
	// Node is the group or the array. It is nil for some rows of a group.
	Node catalog.Node
	// Path is that of the view.
	Path string
	// Document renders the metadata.
	Document func(context.Context) ([]byte, error)
	// RawName is that of the raw file beside the view.
	RawName func() (string, error)
	Table   func(context.Context) (*table.Table, error)
	// Decoded is the array as its writer's library shows it in text.
	Decoded func(context.Context) (table.Dataset, error)
	// Entries is nil unless the subject is a sparse matrix. The table has their rows and columns, counted from 1, and then their values.
	Entries func(context.Context) (*table.Table, error)
	// Map returns nil unless the subject is one.
	Map    func(context.Context) (*geo.Map, error)
	Engine *mapper.Engine
}

// UnknownSize is that of a File which must be opened to learn it.
const UnknownSize = -1

// File is a view that is not open yet.
type File struct {
	Size int64
	Open func(context.Context) (content.Content, error)
	// Serve, unless nil, is Open for a reader. Open is then only used to learn the size.
	Serve func(context.Context) (content.Content, error)
	// Bound, unless nil, gives an upper bound on a size that only rendering the whole would tell.
	Bound func(context.Context) (size int64, exact bool, err error)
	// Stream, unless nil, writes the content without learning its size first.
	Stream func(context.Context, io.Writer) error
}

// Of returns a fault.Absent if a view makes no sense for a subject, and leaves all other work for when it is opened.
func (f *Format) Of(ctx context.Context, s Subject) (File, error) {
	if f.ShowsEntries && s.Entries == nil {
		return File{}, fault.Absent("only a whole sparse matrix has a .%s view", f.Suffix)
	}
	if f.TakesGroups {
		return f.New(ctx, s)
	}
	if s.Dataset == nil {
		return File{}, fault.Absent("only a dataset has a .%s view", f.Suffix)
	}
	if s.Shape() == nil {
		return File{}, array.ErrNull
	}
	return f.New(ctx, s)
}

// CheckTable says why the subject is no table. It finds that out at once for a group, which needs its members.
func (s Subject) CheckTable(ctx context.Context) error {
	if s.Dataset == nil {
		_, err := s.Table(ctx)
		return err
	}
	if s.Shape() == nil {
		return array.ErrNull
	}
	_, err := table.Columns(s.Dataset, "")
	return err
}

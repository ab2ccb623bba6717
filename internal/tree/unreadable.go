package tree

import (
	"context"
	"io/fs"

	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/content"
	"h5fuse/internal/source"
)

// unreadableFile can be listed, and gives its problem when it is opened.
type unreadableFile struct {
	place
	object *catalog.Unreadable
}

func (f *unreadableFile) Type() fs.FileMode     { return 0 }
func (f *unreadableFile) Origin() *source.Info  { return f.object.Origin() }
func (f *unreadableFile) Volatile() bool        { return f.object.Volatile() }
func (f *unreadableFile) Measured() bool        { return true }
func (f *unreadableFile) Footprint() int64      { return f.footprint() + f.object.Footprint() }
func (f *unreadableFile) Subject() catalog.Node { return f.object }
func (f *unreadableFile) IsView() bool          { return false }
func (f *unreadableFile) IsText() bool          { return false }

func (f *unreadableFile) Stat(context.Context) (Stat, error) {
	return failedStat(f.Origin(), f.object.Problem)
}

func (f *unreadableFile) Open(context.Context) (content.Content, error) { return nil, f.object.Problem }

func (f *unreadableFile) Xattrs(context.Context, attribute.Detail) ([]Xattr, error) {
	return nil, f.object.Problem
}

package tree

import (
	"context"
	"io/fs"

	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/source"
)

type symlink struct {
	place
	link *catalog.Link
}

func (s *symlink) Type() fs.FileMode     { return fs.ModeSymlink }
func (s *symlink) Origin() *source.Info  { return s.link.Origin() }
func (s *symlink) Volatile() bool        { return s.link.Volatile() }
func (s *symlink) Measured() bool        { return true }
func (s *symlink) Footprint() int64      { return s.footprint() + s.link.Footprint() }
func (s *symlink) Subject() catalog.Node { return s.link }
func (s *symlink) IsView() bool          { return false }
func (s *symlink) Target() string        { return s.link.Target() }

func (s *symlink) Xattrs(context.Context, attribute.Detail) ([]Xattr, error) { return nil, nil }

func (s *symlink) Stat(context.Context) (Stat, error) {
	return Stat{Mode: fs.ModeSymlink | 0o777, Size: int64(len(s.Target())), Links: 1}, nil
}

package h5fuse

import (
	"context"
	"io/fs"
	"path"
	"time"

	"h5fuse/internal/tree"
)

type fileInfo struct {
	name     string
	stat     tree.Stat
	modified time.Time
}

// infoOf never gives an upper bound for a size.
func infoOf(ctx context.Context, name string, node tree.Node) (fs.FileInfo, error) {
	stat, err := tree.ExactStat(ctx, node)
	if err != nil {
		return nil, err
	}
	return fileInfo{name, stat, node.Origin().Modified}, nil
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Size() int64        { return i.stat.Size }
func (i fileInfo) Mode() fs.FileMode  { return i.stat.Mode }
func (i fileInfo) ModTime() time.Time { return i.modified }
func (i fileInfo) IsDir() bool        { return i.stat.Mode.IsDir() }
func (i fileInfo) Sys() any           { return nil }

type dirEntry struct {
	fsys  *FS
	dir   string
	entry tree.Entry
}

func (e dirEntry) Name() string      { return e.entry.Name }
func (e dirEntry) IsDir() bool       { return e.Type().IsDir() }
func (e dirEntry) Type() fs.FileMode { return e.entry.Node.Type() }

func (e dirEntry) Info() (info fs.FileInfo, err error) {
	err = e.fsys.do("lstat", path.Join(e.dir, e.entry.Name), func(ctx context.Context) (err error) {
		info, err = infoOf(ctx, e.entry.Name, e.entry.Node)
		return err
	})
	return info, err
}

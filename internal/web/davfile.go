package web

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"time"

	"h5fuse/internal/tree"
)

// readOnly has the methods that the WebDAV library's interfaces demand, and that PROPFIND never calls.
type readOnly struct{}

func (readOnly) Mkdir(context.Context, string, fs.FileMode) error { return errReadOnly }
func (readOnly) RemoveAll(context.Context, string) error          { return errReadOnly }
func (readOnly) Rename(context.Context, string, string) error     { return errReadOnly }
func (readOnly) Write([]byte) (int, error)                        { return 0, errReadOnly }
func (readOnly) Read([]byte) (int, error)                         { return 0, errors.ErrUnsupported }
func (readOnly) Seek(int64, int) (int64, error)                   { return 0, errors.ErrUnsupported }

// davFile is a node that is open for its properties.
type davFile struct {
	readOnly
	info  fs.FileInfo
	names []listedName
}

func (f davFile) Close() error               { return nil }
func (f davFile) Stat() (fs.FileInfo, error) { return f.info, nil }

func (f davFile) Readdir(int) ([]fs.FileInfo, error) {
	infos := make([]fs.FileInfo, len(f.names))
	for i := range f.names {
		infos[i] = &f.names[i]
	}
	return infos, nil
}

// listedName is all that the library takes from a listing. It asks for the rest by that name.
type listedName struct{ name string }

func (n *listedName) Name() string     { return n.name }
func (*listedName) Size() int64        { return 0 }
func (*listedName) Mode() fs.FileMode  { return 0 }
func (*listedName) ModTime() time.Time { return time.Time{} }
func (*listedName) IsDir() bool        { return false }
func (*listedName) Sys() any           { return nil }

// davInfo has the properties of a node.
type davInfo struct {
	path string
	node tree.Node
	stat tree.Stat
}

func (i *davInfo) Name() string       { return path.Base(i.path) }
func (i *davInfo) Size() int64        { return i.stat.Size }
func (i *davInfo) Mode() fs.FileMode  { return i.stat.Mode }
func (i *davInfo) ModTime() time.Time { return i.node.Origin().Modified }
func (i *davInfo) IsDir() bool        { return i.stat.Mode.IsDir() }
func (i *davInfo) Sys() any           { return nil }

// ContentType implements webdav.ContentTyper.
func (i *davInfo) ContentType(context.Context) (string, error) {
	return contentType(i.node), nil
}

// ETag implements webdav.ETager.
func (i *davInfo) ETag(ctx context.Context) (string, error) {
	return etagOf(ctx, i.node), nil
}

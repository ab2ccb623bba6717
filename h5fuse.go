// Package h5fuse opens an HDF5 file, a directory of them or a URL as a file system in which every
// dataset is a flat file of decoded bytes. It needs no FUSE. Paths are those of a mount, with slices
// and views: "entry/frames[3].npy".
//
// libhdf5 runs in helper processes, where a damaged file cannot harm the caller. They are the calling
// program itself, started again; this package takes them over before main runs. Packages that are
// initialised earlier are initialised in each helper too.
package h5fuse

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"h5fuse/internal/fault"
	"h5fuse/internal/opened"
	"h5fuse/internal/source"
	"h5fuse/internal/tree"
)

// ErrStale means that a file has changed since it was opened. Open the source again.
var ErrStale = source.ErrStale

// ErrTransient matches an error that says nothing of the file, such as a server's outage. The same
// call may succeed later. A sound file that cannot be read matches errors.ErrUnsupported.
var ErrTransient = errors.New("transient error")

// FS is an open source. It is safe for concurrent use.
type FS struct{ source *opened.Source }

var _ interface {
	fs.StatFS
	fs.ReadLinkFS
} = (*FS)(nil)

// Open opens the path of a file or a directory, or an http, https or s3 URL. The context bounds
// only this call. The result must be closed.
func Open(ctx context.Context, source string, options Options) (*FS, error) {
	settled, err := options.settle()
	if err != nil {
		return nil, err
	}
	s, err := opened.Open(ctx, source, settled)
	if err != nil {
		return nil, withKind(err)
	}
	return &FS{s}, nil
}

// Close fails the calls under way, and frees all that the source holds, its open files included.
func (fsys *FS) Close() error {
	fsys.source.Close()
	return nil
}

// Open implements fs.FS. The result is a *File.
func (fsys *FS) Open(name string) (fs.File, error) {
	file, err := fsys.OpenFile(name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// OpenFile opens a dataset, a slice, a view, a group or a directory.
func (fsys *FS) OpenFile(name string) (file *File, err error) {
	err = fsys.at("open", name, true, func(ctx context.Context, node tree.Node) (err error) {
		file, err = fsys.newFile(ctx, name, node)
		return err
	})
	return file, err
}

// Stat implements fs.StatFS.
func (fsys *FS) Stat(name string) (fs.FileInfo, error) { return fsys.stat("stat", name, true) }

// Lstat implements fs.ReadLinkFS.
func (fsys *FS) Lstat(name string) (fs.FileInfo, error) { return fsys.stat("lstat", name, false) }

func (fsys *FS) stat(op, name string, follow bool) (info fs.FileInfo, err error) {
	err = fsys.at(op, name, follow, func(ctx context.Context, node tree.Node) (err error) {
		info, err = infoOf(ctx, path.Base(name), node)
		return err
	})
	return info, err
}

// ReadLink implements fs.ReadLinkFS.
func (fsys *FS) ReadLink(name string) (target string, err error) {
	err = fsys.at("readlink", name, false, func(_ context.Context, node tree.Node) error {
		link, ok := node.(tree.Link)
		if !ok {
			return fs.ErrInvalid
		}
		target = link.Target()
		return nil
	})
	return target, err
}

// at passes on the node at a path, or unless follow is set the link that ends it.
func (fsys *FS) at(op, name string, follow bool, use func(context.Context, tree.Node) error) error {
	return fsys.do(op, name, func(ctx context.Context) error {
		if !fs.ValidPath(strings.ToValidUTF8(name, "?")) { // HDF5's names need not be UTF-8
			return fs.ErrInvalid
		}
		walked, last := name, ""
		if !follow && name != "." {
			walked, last = path.Split(name)
		}
		node, err := tree.Find(ctx, fsys.source.Root(), walked)
		if err == nil && last != "" {
			node, err = node.(tree.Dir).Lookup(ctx, last) // only a directory is found before a slash
		}
		if err != nil {
			return err
		}
		return use(ctx, node)
	})
}

func (fsys *FS) do(op, name string, work func(context.Context) error) error {
	err := fsys.source.Do(work)
	if err == nil {
		return nil
	}
	if errors.Is(err, context.Canceled) {
		err = fs.ErrClosed
	}
	if errors.Is(err, fs.ErrNotExist) && !fault.IsAbsent(err) {
		err = fault.Of(err) // a missing source of a virtual dataset is no missing dataset
	}
	return &fs.PathError{Op: op, Path: name, Err: withKind(err)}
}

type kinded struct {
	error
	kind error
}

func (k kinded) Unwrap() []error { return []error{k.error, k.kind} }

func withKind(err error) error {
	if err == nil || errors.Is(err, ErrStale) { // which no repetition of the call would mend
		return err
	}
	switch fault.KindOf(err) {
	case fault.Transient:
		return kinded{err, ErrTransient}
	case fault.Unsupported:
		return kinded{err, errors.ErrUnsupported}
	}
	return err
}

package h5fuse

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"slices"
	"sync"
	"syscall"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/content"
	"h5fuse/internal/tree"
)

// File is an open dataset, slice, view, group or directory. It is safe for concurrent use, and reads
// ahead of sequential reads.
type File struct {
	fsys    *FS
	name    string
	node    tree.Node
	content content.Content // nil for a group or a directory
	ctx     context.Context
	cancel  context.CancelFunc

	mu     sync.Mutex
	reader *io.SectionReader // has the position of Read and Seek
	cursor *tree.Cursor      // has the position of ReadDir
}

var _ interface {
	fs.ReadDirFile
	io.ReaderAt
	io.Seeker
} = (*File)(nil)

func (fsys *FS) newFile(ctx context.Context, name string, node tree.Node) (_ *File, err error) {
	f, size := &File{fsys: fsys, name: name, node: node}, int64(1)
	if file, ok := node.(tree.File); ok {
		if f.content, err = file.Open(ctx); err != nil {
			return nil, err
		}
		size = f.content.Size()
	}
	f.ctx, f.cancel = context.WithCancel(ctx)
	f.reader = io.NewSectionReader(f, 0, size)
	return f, nil
}

func (f *File) do(op string, work func(context.Context) error) error {
	return f.fsys.do(op, f.name, func(context.Context) error {
		if err := f.ctx.Err(); err != nil {
			return err
		}
		return work(f.ctx)
	})
}

// Close fails the calls under way.
func (f *File) Close() error {
	if f.cancel(); f.content == nil {
		return nil
	}
	return f.content.Close()
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(dst []byte, offset int64) (n int, err error) {
	err = f.do("read", func(ctx context.Context) (err error) {
		if f.content == nil {
			return syscall.EISDIR
		} else if offset < 0 {
			return fs.ErrInvalid
		}
		if want := max(0, min(int64(len(dst)), f.content.Size()-offset)); want > 0 {
			if n, err = f.content.ReadAt(ctx, dst[:want], offset); int64(n) < want {
				return err
			}
		}
		return nil
	})
	if err == nil && n < len(dst) {
		return n, io.EOF
	}
	return n, err
}

// Read implements io.Reader.
func (f *File) Read(dst []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ctx.Err() != nil { // at the end, the reader would not ask
		return 0, &fs.PathError{Op: "read", Path: f.name, Err: fs.ErrClosed}
	}
	return f.reader.Read(dst)
}

// Seek implements io.Seeker.
func (f *File) Seek(offset int64, whence int) (position int64, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	err = f.do("seek", func(context.Context) (err error) {
		if position, err = f.reader.Seek(offset, whence); err != nil {
			return fs.ErrInvalid
		}
		return nil
	})
	return position, err
}

// Stat implements fs.File.
func (f *File) Stat() (info fs.FileInfo, err error) {
	err = f.do("stat", func(ctx context.Context) (err error) {
		info, err = infoOf(ctx, path.Base(f.name), f.node)
		return err
	})
	return info, err
}

// ReadDir implements fs.ReadDirFile.
func (f *File) ReadDir(count int) ([]fs.DirEntry, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var entries []tree.Entry
	err := f.do("readdir", func(ctx context.Context) (err error) {
		entries, err = f.nextEntries(ctx, count)
		return err
	})
	if err != nil {
		return nil, err
	}
	if count > 0 && len(entries) == 0 {
		return nil, io.EOF
	}
	list := make([]fs.DirEntry, len(entries))
	for i, entry := range entries {
		list[i] = dirEntry{f.fsys, f.name, entry}
	}
	return list, nil
}

func (f *File) nextEntries(ctx context.Context, count int) (_ []tree.Entry, err error) {
	dir, isDir := f.node.(tree.Dir)
	if !isDir {
		return nil, syscall.ENOTDIR
	}
	if f.cursor == nil {
		if f.cursor, err = tree.NewCursor(ctx, dir); err != nil {
			return nil, err
		}
	}
	if count <= 0 {
		count = math.MaxInt
	}
	return f.cursor.Next(ctx, count)
}

// Shape is that of the dataset or slice which the file is, or is a view of. It is empty for a scalar,
// and nil for a group or a null dataset.
func (f *File) Shape() []int64 {
	if a, ok := f.node.Subject().(*array.Array); ok {
		return slices.Clone(a.Shape())
	}
	return nil
}

// DType is the type of its elements as NumPy spells it: a string such as "<f4", or for a compound
// JSON that numpy.dtype accepts once parsed. It is empty for a group.
func (f *File) DType() string {
	if a, ok := f.node.Subject().(*array.Array); ok {
		return a.ElementType().Served().NumPy()
	}
	return ""
}

// Attributes are its HDF5 attributes, or a group's, as in the .json view. One that cannot be read
// makes an error, which comes with all the others.
func (f *File) Attributes() (attributes map[string]json.RawMessage, err error) {
	err = f.do("attributes", func(ctx context.Context) error {
		all, err := f.node.Subject().Attributes(ctx, attribute.All)
		attributes = map[string]json.RawMessage{}
		for _, a := range all {
			if a.Problem != nil {
				err = errors.Join(err, fmt.Errorf("attribute %s: %w", a.Name, a.Problem))
				continue
			}
			attributes[a.Name] = bytes.Clone(a.JSON)
		}
		return err
	})
	return attributes, err
}

package tree

import (
	"context"
	"io"
	"io/fs"
	"sync/atomic"

	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/content"
	"h5fuse/internal/keep"
	"h5fuse/internal/source"
	"h5fuse/internal/view"
)

// viewFileBytes is about what a view takes beside its place and its subject.
const viewFileBytes = 256

// viewFile is a file whose content is made from an array or a group.
type viewFile struct {
	place
	subject catalog.Node
	isText  bool
	file    view.File
	size    atomic.Int64
	// isListed is true if listings include the view. Stat must then be quick, and settles for an upper bound.
	isListed bool
	bound    keep.Once[int64]
}

func newViewFile(at place, subject catalog.Node, isText bool, file view.File) *viewFile {
	v := &viewFile{place: at, subject: subject, isText: isText, file: file}
	v.size.Store(file.Size)
	return v
}

// StreamOf returns a way to write a view that spares measuring it first, or nil.
func StreamOf(node Node) func(context.Context, io.Writer) error {
	if v, ok := node.(*viewFile); ok {
		return v.file.Stream
	}
	return nil
}

func (v *viewFile) Type() fs.FileMode     { return 0 }
func (v *viewFile) Origin() *source.Info  { return v.subject.Origin() }
func (v *viewFile) Volatile() bool        { return v.subject.Volatile() }
func (v *viewFile) Measured() bool        { return v.size.Load() != view.UnknownSize }
func (v *viewFile) Subject() catalog.Node { return v.subject }
func (v *viewFile) IsView() bool          { return true }
func (v *viewFile) IsText() bool          { return v.isText }

func (v *viewFile) Xattrs(context.Context, attribute.Detail) ([]Xattr, error) { return nil, nil }

// Footprint counts the subject twice, for a header that describes it.
func (v *viewFile) Footprint() int64 { return v.footprint() + viewFileBytes + 2*v.subject.Footprint() }

func (v *viewFile) Stat(ctx context.Context) (Stat, error) {
	if v.Measured() {
		return fileStat(v.Origin(), v.size.Load()), nil
	}
	bound, err := v.bound.Get(ctx, v.measure)
	if v.Measured() {
		return fileStat(v.Origin(), v.size.Load()), nil
	}
	if err != nil {
		return failedStat(v.Origin(), err)
	}
	stat := fileStat(v.Origin(), bound)
	stat.UpperBound = true
	return stat, nil
}

// measure returns an upper bound, and stores the size if it is exact.
func (v *viewFile) measure(ctx context.Context) (int64, error) {
	if v.isListed && v.file.Bound != nil {
		size, exact, err := v.file.Bound(ctx)
		if exact {
			v.size.Store(size)
		}
		return size, err
	}
	opened, err := v.open(ctx, v.file.Open)
	if err != nil {
		return 0, err
	}
	return opened.Size(), opened.Close()
}

func (v *viewFile) Open(ctx context.Context) (content.Content, error) {
	if v.file.Serve != nil {
		return v.open(ctx, v.file.Serve)
	}
	return v.open(ctx, v.file.Open)
}

func (v *viewFile) open(ctx context.Context, open content.Opener) (content.Content, error) {
	opened, err := open(ctx)
	if err != nil {
		return nil, err
	}
	v.size.Store(opened.Size())
	return opened, nil
}

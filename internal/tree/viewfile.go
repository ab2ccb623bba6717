package tree

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync/atomic"

	"h5fuse/internal/builtin"
	"h5fuse/internal/content"
	"h5fuse/internal/keep"
	"h5fuse/internal/table"
	"h5fuse/internal/view"
)

// viewFile is a file whose content is made from a dataset or a group.
type viewFile struct {
	name
	of     Node
	isText bool
	file   view.File
	size   atomic.Int64
	// listed is true if --show lists the view. Stat must then be quick, and settles for an upper bound.
	listed bool
	bound  keep.Once[int64]
}

// tabled is a node that may be a table.
type tabled interface {
	table(context.Context) (*table.Table, error)
}

// newView checks that a view makes sense, and leaves all other work for when it is used.
func (t *Tree) newView(ctx context.Context, dir *name, base Node, baseName string, format *view.Format, rawName func() (string, error)) (Node, error) {
	at := dir.child(baseName+"."+format.Suffix, t.current(base.ID()), base.Origin())
	source, ok := base.(tabled)
	if format.Suffix == builtin.Physical {
		return physicalView(ctx, at, base)
	} else if format.Suffix == builtin.Zarr {
		return t.zarrView(ctx, at, base)
	} else if err := refusalOf(base); err != nil {
		return nil, err
	} else if !ok {
		return nil, reasonedAbsence{errors.New("only groups and datasets have views")}
	}
	subject := view.Subject{RawName: rawName, Engine: t.engine, Table: source.table}
	if documented, ok := base.(Documented); ok {
		subject.Document = func(ctx context.Context) ([]byte, error) {
			document, err := documented.Document(ctx)
			if err != nil {
				return nil, err
			}
			return EncodeJSON(document)
		}
	}
	var unreadable error
	if d, ok := base.(*Dataset); ok {
		if unreadable = d.problem(); unreadable == nil {
			subject.Dataset = d
		}
	}
	switch file, err := format.Of(ctx, subject); {
	case err == nil:
		return newViewFile(at, base, format.Text, file), nil
	case unreadable != nil:
		return nil, unreadable
	default:
		return nil, senseless(err)
	}
}

func newViewFile(at name, of Node, isText bool, file view.File) *viewFile {
	v := &viewFile{name: at, of: of, isText: isText, file: file}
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

// Subject is what a view shows, or else the node itself.
func Subject(node Node) Node {
	if v, ok := node.(*viewFile); ok {
		return v.of
	}
	return node
}

func (v *viewFile) Type() fs.FileMode { return 0 }
func (v *viewFile) IsText() bool      { return v.isText }
func (v *viewFile) Volatile() bool    { return v.of.Volatile() }
func (v *viewFile) Measured() bool    { return v.size.Load() != view.UnknownSize }

// Footprint counts the subject twice, for a header that describes it.
func (v *viewFile) Footprint() int64 { return v.name.Footprint() + 2*v.of.Footprint() }

func (v *viewFile) Stat(ctx context.Context) (Stat, error) {
	if v.Measured() {
		return v.fileStat(v.size.Load()), nil
	}
	bound, err := v.bound.Get(ctx, v.measure)
	if v.Measured() {
		return v.fileStat(v.size.Load()), nil
	}
	if err != nil {
		return v.failedStat(err)
	}
	stat := v.fileStat(bound)
	stat.UpperBound = true
	return stat, nil
}

// markListed must come before any other use of a view.
func markListed(node Node) {
	if v, ok := node.(*viewFile); ok {
		v.listed = true
	}
}

// measure returns an upper bound, and stores the size if it is exact.
func (v *viewFile) measure(ctx context.Context) (int64, error) {
	if v.listed && v.file.Bound != nil {
		size, exact, err := v.file.Bound(ctx)
		if exact {
			v.size.Store(size)
		}
		return size, err
	}
	content, err := v.Open(ctx)
	if err != nil {
		return 0, err
	}
	return content.Size(), content.Close()
}

func (v *viewFile) Open(ctx context.Context) (content.Content, error) {
	content, err := v.file.Open(ctx)
	if err != nil {
		return nil, err
	}
	v.size.Store(content.Size())
	return content, nil
}

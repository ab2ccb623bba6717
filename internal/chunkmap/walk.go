package chunkmap

import (
	"context"
	"errors"
	"fmt"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/tree"
)

// visitor is told of each directory before what is in it.
type visitor interface {
	group(ctx context.Context, path string, dir tree.Dir, entries []tree.Entry) error
	dataset(ctx context.Context, path string, d *array.Array) error
}

// walk passes on only the errors of the visitor, which are those of writing.
func (o *Options) walk(ctx context.Context, v visitor, path string, node tree.Node) error {
	switch object := tree.Object(node).(type) {
	case *catalog.Link:
		return o.walkLink(ctx, v, path)
	case *array.Array:
		return v.dataset(ctx, path, object)
	case catalog.Group:
		return o.walkGroup(ctx, v, path, node.(tree.Dir))
	case *catalog.Unreadable:
		o.Fail(path, object.Problem)
	default:
		o.Fail(path, errors.New("a view has no storage of its own"))
	}
	return nil
}

func (o *Options) walkLink(ctx context.Context, v visitor, path string) error {
	target, err := tree.Find(ctx, o.Root, path)
	switch {
	case fault.IsAbsent(err):
		o.leftOut(path, unmappable{err})
	case err != nil:
		o.Fail(path, err)
	case target.Type().IsDir():
		o.leftOut(path, unmappable{fmt.Errorf("it is a link to the group %s", target.Path())})
	default:
		return o.walk(ctx, v, path, target)
	}
	return nil
}

func (o *Options) walkGroup(ctx context.Context, v visitor, path string, dir tree.Dir) error {
	entries, err := tree.Entries(ctx, dir)
	if err != nil {
		o.Fail(path, err)
		return nil
	}
	if err := v.group(ctx, path, dir, entries); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := o.walk(ctx, v, pathexpr.Join(path, entry.Name), entry.Node); err != nil {
			return err
		}
	}
	return nil
}

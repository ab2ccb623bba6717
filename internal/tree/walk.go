package tree

import (
	"context"
	"errors"

	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
)

// ErrUnresolved is an absence behind an external link, whose file may only be missing or out of bounds.
var ErrUnresolved = errors.New("h5fuse cannot follow the external link")

// MissingError says where a path ended.
type MissingError struct {
	In   Dir
	Name string
	Rest []string // the names after it
	Err  error
}

func (e *MissingError) Error() string { return e.Err.Error() }
func (e *MissingError) Unwrap() error { return e.Err }

// Find returns the node at a path, following symlinks as the kernel would in a mount.
func Find(ctx context.Context, root Dir, path string) (Node, error) {
	return pathexpr.Walker[Node]{
		Lookup: func(in Node, name string, rest []string) (Node, error) {
			dir := in.(Dir)
			node, err := dir.Lookup(ctx, name)
			if fault.IsAbsent(err) && catalog.IsUnresolved(name) {
				err = fault.Absent("%w to %s", ErrUnresolved, catalog.UnresolvedTarget(name))
			}
			if fault.IsAbsent(err) {
				return nil, &MissingError{dir, name, rest, err}
			}
			return node, err
		},
		IsDir: func(node Node) bool { return node.Type().IsDir() },
		Target: func(node Node) string {
			if link, ok := node.(Link); ok {
				return link.Target()
			}
			return ""
		},
	}.Walk([]Node{root}, path)
}

package tree

import (
	"context"
	"errors"
	"slices"
	"strings"

	"h5fuse/internal/builtin"
	"h5fuse/internal/fault"
	"h5fuse/internal/view"
)

// directory holds files: it is a Folder or a Prefix.
type directory interface {
	Dir
	child(ctx context.Context, name string) (Node, error)
	// namesFrom has at least all the names that start so, whether or not they lead to HDF5.
	namesFrom(ctx context.Context, start string) ([]string, error)
	isDangling(name string) bool
}

// IsDirectory is true of a directory of files, and false of a file or a group.
func IsDirectory(node Node) bool {
	_, ok := node.(directory)
	return ok
}

// files is the grammar of the names in a directory.
type files struct {
	directory
	tree *Tree
	at   *name
}

func (f files) lookUp(ctx context.Context, name string) (Node, error) {
	node, err := f.named(ctx, name)
	if format := formatOf(name); format != nil && format.TakesGroups && errors.Is(err, ErrNoEntry) {
		baseName := strings.TrimSuffix(name, "."+format.Suffix)
		switch base, baseErr := f.named(ctx, baseName); base := base.(type) {
		case *fileRoot:
			return f.viewOf(ctx, base, format)
		case *joinedGroup:
			return f.tree.newView(ctx, f.at, base, baseName, format, nil)
		default:
			if fault.IsTransient(baseErr) || isPattern(baseName) && baseErr != nil {
				return nil, baseErr
			}
		}
	}
	return node, err
}

// named is a real name, or else all that a pattern matches.
func (f files) named(ctx context.Context, name string) (Node, error) {
	node, err := f.child(ctx, name)
	if !errors.Is(err, ErrNoEntry) || !isPattern(name) {
		return node, err
	}
	return f.tree.keptJoin(ctx, f.at.id.child(name, ID{}), true, func(ctx context.Context) (Node, error) {
		nodes, err := matchesIn(ctx, f.directory, name)
		if err != nil {
			return nil, err
		}
		return f.tree.joinNodes(ctx, f.at, name, nodes, nil)
	})
}

// viewOf is that of a file's root group.
func (f files) viewOf(ctx context.Context, file *fileRoot, format *view.Format) (Node, error) {
	node, err := f.tree.newView(ctx, f.at, file, file.base, format, nil)
	view, isFile := node.(File)
	if !isFile || file.follower == nil {
		return node, err
	}
	return &steadyFile{view, ID{node.ID()[0], file.origin.ID}}, nil
}

// appendWithViews adds a file's .json too, if that view is listed. The names are sorted.
func (f files) appendWithViews(ctx context.Context, entries []Entry, entry Entry, names []string) []Entry {
	entries = append(entries, entry)
	name, format := entry.Name+".json", builtin.FindView("json")
	file, isFile := entry.Node.(*fileRoot)
	if !isFile || len(name) > maxName || !slices.Contains(f.tree.options.Show, format) {
		return entries
	}
	if _, exists := slices.BinarySearch(names, name); exists {
		if _, err := f.child(ctx, name); err == nil {
			return entries
		}
	}
	node, _ := f.viewOf(ctx, file, format) // every group has this one
	return append(entries, Entry{name, node})
}

package tree

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/content"
	"h5fuse/internal/key"
	"h5fuse/internal/source"
)

// RecheckAfter is how long a name may be kept that is Volatile.
const RecheckAfter = catalog.RecheckAfter

// Node is a Dir, a File or a Link.
type Node interface {
	// ID is the same for nodes that are the same version of the same thing.
	ID() key.Key
	// Type is fs.ModeDir, fs.ModeSymlink or 0.
	Type() fs.FileMode
	// Path is where the node was met, for messages.
	Path() string
	// Origin is the file that gives the node its owner, permissions and times.
	Origin() *source.Info
	// Volatile reports whether the node's name, or a name in it, may come to mean something else.
	Volatile() bool
	// Measured reports whether Stat costs nothing, and is exact.
	Measured() bool
	Stat(context.Context) (Stat, error)
	// Xattrs takes attribute.Small or attribute.NamesOnly.
	Xattrs(context.Context, attribute.Detail) ([]Xattr, error)
	// Footprint is about the memory that the node keeps alive.
	Footprint() int64
	// Subject is the group, array or link that the node is, or is a view of.
	Subject() catalog.Node
	// IsView is false of a node that is its Subject.
	IsView() bool
}

// Dir is a directory.
type Dir interface {
	Node
	// Lookup returns a fault.ErrAbsent only if the name makes no sense on healthy data.
	Lookup(ctx context.Context, name string) (Node, error)
	List(context.Context) (Listing, error)
}

// File is a regular file.
type File interface {
	Node
	// IsText reports whether the content is lines of text.
	IsText() bool
	// Open returns content that outlives the context.
	Open(context.Context) (content.Content, error)
}

// Link is a relative symbolic link.
type Link interface {
	Node
	Target() string
}

// Object is the Subject of a node that is no view, or else nil.
func Object(node Node) catalog.Node {
	if node.IsView() {
		return nil
	}
	return node.Subject()
}

// Listing is a directory's names as they stood at one moment. Their nodes are made a page at a time.
type Listing struct {
	// Pages may be too many, and then Page returns io.EOF for the first past the end.
	Pages int
	Page  func(ctx context.Context, page int) ([]Entry, error)
	// IsSorted says that the entries come in the order of their names.
	IsSorted bool
}

// Entry is one name in a Dir.
type Entry struct {
	Name string
	Node Node
}

// All yields the entries as they come, and holds one page at a time. It ends with the first error.
func (l Listing) All(ctx context.Context) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for page := range l.Pages {
			entries, err := l.Page(ctx, page)
			if err == io.EOF { //nolint:errorlint // one that is wrapped is a failure
				return
			}
			if err := cmp.Or(err, ctx.Err()); err != nil {
				yield(Entry{}, err)
				return
			}
			for _, entry := range entries {
				if !yield(entry, nil) {
					return
				}
			}
		}
	}
}

// Sorted returns all the entries, by name.
func (l Listing) Sorted(ctx context.Context) ([]Entry, error) {
	var all []Entry
	for entry, err := range l.All(ctx) {
		if err != nil {
			return nil, err
		}
		all = append(all, entry)
	}
	slices.SortFunc(all, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

// Entries returns all of a directory, sorted by name.
func Entries(ctx context.Context, dir Dir) ([]Entry, error) {
	listing, err := dir.List(ctx)
	if err != nil {
		return nil, err
	}
	return listing.Sorted(ctx)
}

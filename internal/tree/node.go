// Package tree is the namespace that users see: directories, files and symlinks with their names
// and attributes. It loads lazily, and serves the mount and the commands that need none.
package tree

import (
	"io"
	"strings"
	"sync/atomic"

	"h5fuse/internal/source"
)

// Node is a Dir, a File or a *Symlink.
type Node interface {
	// Ino is unique to the node in this process.
	Ino() uint64
	// Path is where the node was first met, for messages.
	Path() string
	// Origin is the file that gives the node its owner, permissions and times.
	Origin() *source.Info
}

// Entry is one name in a Dir.
type Entry struct {
	Name string
	Node Node
}

// Dir is a directory.
type Dir interface {
	Node
	// Lookup returns ErrNoEntry if there is no such name.
	Lookup(name string) (Node, error)
	// List returns the entries, which the caller must not change.
	List() ([]Entry, error)
}

// File is a regular file.
type File interface {
	Node
	// Size may read part of the source. A size that is not final is an estimate, until Open.
	Size() (size int64, final bool)
	// Measured reports whether Size is final and costs nothing.
	Measured() bool
	// IsText reports whether the content is lines of text.
	IsText() bool
	Open() (Handle, error)
}

// Handle is an open File.
type Handle interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// Lender is a Handle that can sometimes give bytes without copying them. Otherwise it returns nil.
type Lender interface {
	Lend(offset, size int64) (data []byte, release func())
}

// Sparse is a Handle that can skip holes. Both methods return io.EOF where lseek gives ENXIO.
type Sparse interface {
	SeekData(offset int64) (int64, error)
	SeekHole(offset int64) (int64, error)
}

// Attributed is a node with extended attributes.
type Attributed interface {
	Xattrs() ([]Xattr, error)
}

// Xattr is an extended attribute, or the reason why it has no value.
type Xattr struct {
	Name  string
	Value []byte
	Err   error
}

// Symlink is a relative symbolic link.
type Symlink struct {
	name
	Target string
}

var lastIno atomic.Uint64

// name is what every node has.
type name struct {
	ino    uint64
	parent *name
	base   string
	origin *source.Info
}

func newName(parent *name, base string, origin *source.Info) name {
	return name{lastIno.Add(1) + 1, parent, base, origin} // FUSE reserves 1 for the root
}

func (n *name) Ino() uint64          { return n.ino }
func (n *name) Origin() *source.Info { return n.origin }

func (n *name) Path() string {
	if n.parent == nil {
		return "/"
	}
	return Join(n.parent.Path(), n.base)
}

// Join appends a name to a path without cleaning it.
func Join(path, name string) string { return strings.TrimSuffix(path, "/") + "/" + name }

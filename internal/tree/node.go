// Package tree is the namespace that users see: directories, files and symlinks with their names
// and attributes. It loads lazily, and serves the mount and the library.
//
// Nodes are small, and are made anew by each lookup. What is dear to load is kept by their IDs, within a budget.
package tree

import (
	"context"
	"hash/maphash"
	"io"
	"io/fs"
	"slices"
	"strings"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/source"
)

// Node is a Dir, a File or a Link.
type Node interface {
	ID() ID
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
	Xattrs(context.Context, Detail) ([]Xattr, error)
	// Footprint is about the memory that the node keeps alive.
	Footprint() int64
}

// Stat is what a node adds to its Origin.
type Stat struct {
	Mode fs.FileMode
	// Size is never less than Open gives, since many programs read no further.
	Size int64
	// UpperBound says that Size may be too large. It is exact once the file has been opened.
	UpperBound bool
	// Unreadable, unless nil, is why the file has no size. Size is then unreadableSize.
	Unreadable error
	Links      uint32
}

// Xattr is an extended attribute, or the reason why it has no value.
type Xattr struct {
	Name     string
	Value    []byte
	TooLarge bool // for MaxXattrBytes
	Err      error
}

// Dir is a directory.
type Dir interface {
	Node
	// Lookup returns ErrNoEntry if there is no such name.
	Lookup(ctx context.Context, name string) (Node, error)
	List(context.Context) (Listing, error)
}

// Listing is a directory's names as they stood at one moment. Their nodes are made a page at a time.
type Listing struct {
	// Pages may be too many, and then Page returns io.EOF for the first past the end.
	Pages int
	Page  func(ctx context.Context, page int) ([]Entry, error)
}

// pageNames make one page of a listing, and one call to a helper.
const pageNames = 256

func pagesFor(names int) int { return (names + pageNames - 1) / pageNames }

// Entry is one name in a Dir.
type Entry struct {
	Name string
	Node Node
}

// Entries returns all of a directory, sorted by name.
func Entries(ctx context.Context, dir Dir) (all []Entry, _ error) {
	listing, err := dir.List(ctx)
	if err != nil {
		return nil, err
	}
	for page := range listing.Pages {
		entries, err := listing.Page(ctx, page)
		if err == io.EOF { //nolint:errorlint // one that is wrapped is a failure
			break
		} else if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
	slices.SortFunc(all, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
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

// ID is the same for nodes that are the same version of the same thing. It is a hash of the way to
// them, so nothing has to be kept for it to last, and is wide enough never to collide.
type ID [2]uint64

var idSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// Inode is a number for stat. 0 and 1 have other meanings to some programs.
func (id ID) Inode() uint64 { return max(2, id[0]>>1) }

// child is the ID of a version of what has a name.
func (id ID) child(name string, version ID) ID {
	key := struct {
		parent, version ID
		name            string
	}{id, version, name}
	return ID{maphash.Comparable(idSeeds[0], key), maphash.Comparable(idSeeds[1], key)}
}

// nodeBytes is about what the largest kind of node takes itself.
const nodeBytes = 320

// name is what every node has, with the behaviour that most share.
type name struct {
	id     ID
	parent *name
	base   string
	origin *source.Info
}

func rootName(origin *source.Info) name {
	return name{id: ID{}.child("", ID{origin.ID}), origin: origin}
}

func (n *name) child(base string, version ID, origin *source.Info) name {
	return name{n.id.child(base, version), n, base, origin}
}

func (n *name) ID() ID                                          { return n.id }
func (n *name) Origin() *source.Info                            { return n.origin }
func (n *name) Volatile() bool                                  { return false }
func (n *name) Measured() bool                                  { return true }
func (n *name) Xattrs(context.Context, Detail) ([]Xattr, error) { return nil, nil }
func (n *name) Footprint() int64                                { return nodeBytes + int64(len(n.base)) }

func (n *name) Path() string {
	if n.parent == nil {
		return "/"
	}
	return Join(n.parent.Path(), n.base)
}

// ownerWrite is kept though nothing can be written: a copy takes the mode, and its owner must be able
// to replace and remove it.
const ownerWrite = 0o200

func (n *name) fileStat(size int64) Stat {
	return Stat{Mode: n.origin.Mode & (0o444 | ownerWrite), Size: size, Links: 1}
}

// unreadableSize is not 0, because tar, rsync and Spark take an empty file's word for it, and never open it.
const unreadableSize = 1

// failedStat is for a file that could not be measured. Damage is left for Open to report, so that
// the file can still be listed.
func (n *name) failedStat(err error) (Stat, error) {
	if fault.IsTransient(err) {
		return Stat{}, err
	}
	stat := n.fileStat(unreadableSize)
	stat.Unreadable = err
	return stat, nil
}

// groupStat lets those enter who may read the file.
func (n *name) groupStat() Stat {
	readable := n.origin.Mode & 0o444
	return Stat{Mode: fs.ModeDir | readable | readable>>2 | n.origin.Mode&ownerWrite, Links: 1}
}

// Join appends a name to a path without cleaning it.
func Join(path, name string) string { return strings.TrimSuffix(path, "/") + "/" + name }

type symlink struct {
	name
	target      string
	provisional bool
}

func (n *name) symlink(base, target string, provisional bool) *symlink {
	return &symlink{n.child(base, ID{}.child(target, ID{}), n.origin), target, provisional}
}

func (s *symlink) Type() fs.FileMode { return fs.ModeSymlink }
func (s *symlink) Target() string    { return s.target }
func (s *symlink) Volatile() bool    { return s.provisional }
func (s *symlink) Footprint() int64  { return s.name.Footprint() + int64(len(s.target)) }

func (s *symlink) Stat(context.Context) (Stat, error) {
	return Stat{Mode: fs.ModeSymlink | 0o777, Size: int64(len(s.target)), Links: 1}, nil
}

package catalog

import (
	"context"
	"io"

	"h5fuse/internal/attribute"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/key"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/source"
)

// Node is a Group, an *array.Array, a *Link or an *Unreadable.
type Node interface {
	attribute.Holder
	// Key is the same for nodes that are the same version of the same thing.
	Key() key.Key
	// Path is where the node was met, for messages.
	Path() string
	// Origin is the file that gives the node its owner, permissions and times.
	Origin() *source.Info
	// Volatile reports whether the node's name, or a name in it, may come to mean something else while
	// the keys of the node and of its group stay the same.
	Volatile() bool
	// Footprint is about the memory that the node keeps alive.
	Footprint() int64
}

// Group is whatever holds names.
type Group interface {
	Node
	Kind() GroupKind
	// Child returns a fault.ErrAbsent if there is no such name.
	Child(ctx context.Context, name string) (Node, error)
	// Names has at least all that start with a prefix. Child may find some of them absent.
	Names(ctx context.Context, prefix string) ([]string, error)
	List(context.Context) (Listing, error)
}

// GroupKind says where a group's names come from.
type GroupKind uint8

const (
	// InFile is an HDF5 group, or the root of a file.
	InFile GroupKind = iota
	// Directory holds files, on this machine or in a bucket.
	Directory
	// Joined stands for several groups or directories.
	Joined
	// Derived is a DerivedGroup.
	Derived
)

// DerivedGroup has the names of another group, and makes something else of what each stands for.
type DerivedGroup interface {
	Group
	Source() Group
	// Derive takes what a name or a pattern stands for in the Source.
	Derive(context.Context, Node) (Node, error)
}

// PageNames make one page of a listing, and one call to a helper.
const PageNames = 256

// PagesFor is the number of pages that hold so many names.
func PagesFor(names int) int { return (names + PageNames - 1) / PageNames }

// Listing is a group's names as they stood at one moment. Their nodes are made a page at a time.
type Listing struct {
	// Pages may be too many, and then Page returns io.EOF for the first past the end.
	Pages int
	Page  func(ctx context.Context, page int) ([]Entry, error)
	// Has, unless nil, reports whether any page has a name.
	Has func(ctx context.Context, name string) bool
}

// Entry is one name in a Group.
type Entry struct {
	Name string
	Node Node
}

// EachEntry passes on all of a group until that fails, or use does.
func EachEntry(ctx context.Context, group Group, use func(Entry) error) error {
	listing, err := group.List(ctx)
	if err != nil {
		return err
	}
	for page := range listing.Pages {
		entries, err := listing.Page(ctx, page)
		if err == io.EOF { //nolint:errorlint // one that is wrapped is a failure
			return nil
		}
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if err := use(entry); err != nil {
				return err
			}
		}
	}
	return nil
}

const (
	// nodeBytes is about what the largest kind of node takes itself.
	nodeBytes = 192
	// fileBytes is about what an open source file takes.
	fileBytes = 768
)

// location is where a node was met, with the behaviour that most nodes share.
type location struct {
	key    key.Key
	parent *location
	name   string
	origin *source.Info
}

func rootLocation(origin *source.Info) location {
	return location{key: key.Key{}.And(key.Key{origin.ID}), origin: origin}
}

func (l *location) child(name string, version key.Key, origin *source.Info) location {
	return location{l.key.Child(name, version), l, name, origin}
}

func (l *location) Key() key.Key         { return l.key }
func (l *location) Origin() *source.Info { return l.origin }
func (l *location) Volatile() bool       { return false }
func (l *location) Footprint() int64     { return nodeBytes + int64(len(l.name)) }

func (l *location) Attributes(context.Context, attribute.Detail) ([]hdf5.Attribute, error) {
	return nil, nil
}

func (l *location) Path() string {
	if l.parent == nil {
		return "/"
	}
	return pathexpr.Join(l.parent.Path(), l.name)
}

// below is the location of a name in any group.
func below(group Group, name string, version key.Key) location {
	parent := &location{key: group.Key(), parent: &location{}, name: group.Path()[1:]}
	return parent.child(name, version, group.Origin())
}

// Unreadable is a name whose object cannot be described. It is listed, so that nothing goes missing unseen.
type Unreadable struct {
	location
	Problem *fault.Error
	ref     hdf5.Ref // zero unless it is one object in a file
	mayHeal bool
}

// NewUnreadable gives a name in a group the error that its lookup has met.
func NewUnreadable(group Group, name string, problem error) *Unreadable {
	return &Unreadable{location: below(group, name, key.Key{}.With(problem.Error())), Problem: fault.Of(problem)}
}

// Volatile implements Node.
func (u *Unreadable) Volatile() bool { return u.mayHeal }

// Attributes implements Node.
func (u *Unreadable) Attributes(context.Context, attribute.Detail) ([]hdf5.Attribute, error) {
	return nil, u.Problem
}

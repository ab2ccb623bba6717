package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/fault"
	"h5fuse/internal/key"
	"h5fuse/internal/pathexpr"
)

// Link is a relative symbolic link.
type Link struct {
	location
	target string
	// provisional says that a file was not to be had, and may yet be.
	provisional bool
	// One of these is set.
	in       *HDF5Group
	ancestor Group
}

// NewLinkToAncestor stands for a group that holds itself, so many levels above the group that has the name.
func NewLinkToAncestor(group Group, name string, levels int, ancestor Group) *Link {
	return &Link{location: below(group, name, ancestor.Key()), target: relativePath(levels, nil), ancestor: ancestor}
}

func (g *HDF5Group) link(name, target string, provisional bool) *Link {
	at := g.child(name, key.Key{}.With(target), g.origin)
	return &Link{location: at, target: target, provisional: provisional, in: g}
}

// Target is a path from the group that holds the link.
func (l *Link) Target() string { return l.target }

// Volatile implements Node.
func (l *Link) Volatile() bool { return l.provisional }

// Footprint implements Node.
func (l *Link) Footprint() int64 { return l.location.Footprint() + int64(len(l.target)) }

// Follow returns what the link leads to, which is no link. The error is a fault.ErrAbsent if it dangles.
func (l *Link) Follow(ctx context.Context) (Node, error) {
	if l.ancestor != nil {
		return l.ancestor, nil
	}
	return l.in.Find(ctx, l.name)
}

// Followed returns a node that is no link as it is. A link that dangles is a failure here.
func Followed(ctx context.Context, node Node) (Node, error) {
	link, ok := node.(*Link)
	if !ok {
		return node, nil
	}
	target, err := link.Follow(ctx)
	if err == nil {
		return target, nil
	}
	failure := fmt.Errorf("the link %s leads nowhere: %w", link.Path(), fault.Required(err))
	if IsPending(err) {
		return nil, pending{failure}
	}
	return nil, failure
}

// Find follows a path of real names from the group, and any links on it.
func (g *HDF5Group) Find(ctx context.Context, path string) (Node, error) {
	var chain []Node
	for ancestor := g; ancestor != nil; ancestor = ancestor.above {
		chain = append(chain, ancestor)
	}
	slices.Reverse(chain)
	return pathexpr.Walker[Node]{
		Lookup: func(dir Node, name string, _ []string) (Node, error) {
			node, err := dir.(Group).Child(ctx, name)
			if link, ok := node.(*Link); ok && link.provisional && link.origin.IsFollowed() {
				return nil, pending{fault.ErrAbsent}
			}
			return node, err
		},
		IsDir: func(node Node) bool {
			_, ok := node.(Group)
			return ok
		},
		Target: func(node Node) string {
			if link, ok := node.(*Link); ok {
				return link.target
			}
			return ""
		},
	}.Walk(chain, path)
}

// pending is an error about something that a writer has yet to finish.
type pending struct{ error }

func (p pending) Unwrap() error { return p.error }

// Pending marks an error as being about something that is still to come.
func Pending(err error) error { return pending{err} }

// IsPending can be true only where files are followed.
func IsPending(err error) bool { return errors.As(err, &pending{}) }

// FindArray is Find for a dataset, and returns nil if there is none. One that cannot be read is an error.
func (g *HDF5Group) FindArray(ctx context.Context, path string) (*array.Array, error) {
	node, err := g.Find(ctx, path)
	if fault.IsAbsent(err) {
		return nil, nil
	}
	if unreadable, ok := node.(*Unreadable); ok {
		return nil, unreadable.Problem
	}
	a, _ := node.(*array.Array)
	return a, err
}

// Package tree is the namespace that users see. It turns names into nodes by evaluating them: a stem is
// looked up in the catalog or joined, and each step after it makes one value of another.
//
// It knows no view and no convention by name. Nodes are small, and each lookup makes them anew.
package tree

import (
	"slices"

	"h5fuse/internal/catalog"
	"h5fuse/internal/coordinate"
	"h5fuse/internal/join"
	"h5fuse/internal/view"
)

// Options are what a Tree evaluates names with.
type Options struct {
	Env   *view.Env
	Views []*view.Format
	// Show are the suffixes of the views that listings include.
	Show     []string
	Joiner   *join.Joiner
	Selector *coordinate.Selector
}

// Tree is what the nodes of one namespace share.
type Tree struct {
	Options
	shown []*view.Format
}

// New leaves out of listings any suffix that no view has.
func New(options Options) *Tree {
	t := &Tree{Options: options}
	for _, suffix := range options.Show {
		if format := t.formatOf(suffix); format != nil && !slices.Contains(t.shown, format) {
			t.shown = append(t.shown, format)
		}
	}
	return t
}

// Root shows a group as the top of the namespace.
func (t *Tree) Root(group catalog.Group) Dir {
	return &groupDir{place: place{id: group.Key()}, tree: t, group: group}
}

func (t *Tree) formatOf(suffix string) *view.Format { return view.Named(t.Views, suffix) }
func (t *Tree) isView(suffix string) bool           { return t.formatOf(suffix) != nil }

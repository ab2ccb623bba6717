package physical

import (
	"context"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
	"h5fuse/internal/fault"
	"h5fuse/internal/key"
)

// Group has the names of another, with physical values in place of its numbers, and such groups in place of its
// groups. It is a catalog.DerivedGroup.
type Group struct {
	catalog.Group
	unpacker *Unpacker
}

// Group wraps one whose numbers are as they are stored.
func (u *Unpacker) Group(stored catalog.Group) catalog.Group {
	if _, isPhysical := stored.(*Group); isPhysical {
		return stored
	}
	return &Group{stored, u}
}

// Key implements catalog.Node.
func (g *Group) Key() key.Key { return g.Group.Key().With("physical") }

// Kind implements catalog.Group.
func (g *Group) Kind() catalog.GroupKind { return catalog.Derived }

// Source implements catalog.DerivedGroup.
func (g *Group) Source() catalog.Group { return g.Group }

// Child implements catalog.Group.
func (g *Group) Child(ctx context.Context, name string) (catalog.Node, error) {
	node, err := g.Group.Child(ctx, name)
	if err != nil {
		return nil, err
	}
	return g.Derive(ctx, node)
}

// Derive implements catalog.DerivedGroup. It follows a link, which could otherwise lead back to stored numbers.
func (g *Group) Derive(ctx context.Context, node catalog.Node) (catalog.Node, error) {
	node, err := catalog.Followed(ctx, node)
	if err != nil {
		return nil, err
	}
	switch node := node.(type) {
	case catalog.Group:
		return g.unpacker.Group(node), nil
	case *array.Array:
		if t := node.ElementType(); node.Shape() == nil || !cf.HasPacking(t) || t.Enum {
			return node, nil
		}
		values, err := g.unpacker.exact(ctx, node)
		if err != nil {
			return nil, err
		}
		return values, nil
	}
	return node, nil
}

// List implements catalog.Group. It leaves out links to groups, in which a walk could go round for ever.
func (g *Group) List(ctx context.Context) (catalog.Listing, error) {
	listing, err := g.Group.List(ctx)
	page := func(ctx context.Context, page int) ([]catalog.Entry, error) {
		stored, err := listing.Page(ctx, page)
		if err != nil {
			return nil, err
		}
		var entries []catalog.Entry
		for _, entry := range stored {
			node, err := g.Derive(ctx, entry.Node)
			if fault.IsTransient(err) {
				return nil, err
			}
			link, isLink := entry.Node.(*catalog.Link)
			if err != nil {
				node = catalog.NewUnreadable(g, entry.Name, err)
			}
			if isLink && err != nil && !catalog.IsPending(err) && dangles(ctx, link) {
				node = link // which each reader then treats as it does in the stored group
			}
			if _, isGroup := node.(catalog.Group); !isLink || !isGroup {
				entries = append(entries, catalog.Entry{Name: entry.Name, Node: node})
			}
		}
		return entries, nil
	}
	return catalog.Listing{Pages: listing.Pages, Page: page, Has: listing.Has}, err
}

func dangles(ctx context.Context, link *catalog.Link) bool {
	_, err := link.Follow(ctx)
	return fault.IsAbsent(err)
}

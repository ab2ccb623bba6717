package catalog

import (
	"context"
	"iter"
)

// Distinct yields root and all but the links below it, parents first. It yields an object in a file, or a
// folder, once however many names lead there. A group comes with the error, if any, of listing it.
func Distinct(ctx context.Context, root Node) iter.Seq2[Node, error] {
	return func(yield func(Node, error) bool) {
		w := distinctWalk{yield: yield, seen: map[any]bool{}}
		w.visit(ctx, root)
	}
}

type distinctWalk struct {
	yield func(Node, error) bool
	seen  map[any]bool
}

// visit returns false once the walk is to stop.
func (w *distinctWalk) visit(ctx context.Context, node Node) bool {
	if _, isLink := node.(*Link); isLink {
		return true
	}
	if identity := identityOf(node); identity != nil {
		if w.seen[identity] {
			return true
		}
		w.seen[identity] = true
	}
	group, isGroup := node.(Group)
	if !isGroup {
		return w.yield(node, nil)
	}
	var children []Node
	err := EachEntry(ctx, group, func(entry Entry) error {
		children = append(children, entry.Node)
		return nil
	})
	if !w.yield(node, err) {
		return false
	}
	for _, child := range children {
		if !w.visit(ctx, child) {
			return false
		}
	}
	return true
}

// identityOf is nil for a node that no other name can lead to, such as a join.
func identityOf(node Node) any {
	switch node := node.(type) {
	case *Folder:
		return node.path
	case *HDF5Group:
		return node.place.Ref
	case *Unreadable:
		if node.ref.Addr != 0 {
			return node.ref
		}
	}
	if d := AsDataset(node); d != nil {
		return d.ref
	}
	return nil
}

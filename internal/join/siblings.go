package join

import (
	"context"
	"strings"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
)

// siblings are the arrays that are joined from the same members as the surveyor's.
func (s *surveyor) siblings() array.Siblings {
	g, isJoined := s.in.(*Group)
	if !isJoined || s.isPattern {
		return array.NoSiblings
	}
	how := min(s.mode, stacking)
	return func(ctx context.Context, path string) (*array.Array, error) { return g.sibling(ctx, path, how) }
}

// sibling returns nil if a path leads out of the join, or to nothing that can be joined.
func (g *Group) sibling(ctx context.Context, path string, how mode) (*array.Array, error) {
	var node catalog.Node = g
	for name := range strings.SplitSeq(path, "/") {
		in, isJoined := node.(*Group)
		switch {
		case !isJoined:
			return nil, nil
		case name == "" || name == ".":
		case name == ".." && (in.above == nil || len(in.above.members) != len(in.members)):
			return nil, nil
		case name == "..":
			node = in.above
		default:
			var err error
			node, err = in.child(ctx, name, how)
			if fault.IsAbsent(err) {
				return nil, nil
			}
			if err != nil {
				return nil, err
			}
		}
	}
	a, _ := node.(*array.Array)
	return a, nil
}

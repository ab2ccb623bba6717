package chunkmap

import (
	"context"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/tree"
	"h5fuse/internal/zarr"
)

// scopeOf a group's entries takes that of the group above, or nil.
func scopeOf(ctx context.Context, above *zarr.Scope, entries []tree.Entry) *zarr.Scope {
	members := make([]zarr.Member, len(entries))
	for i, entry := range entries {
		members[i].Name = entry.Name
		if a, ok := tree.Object(entry.Node).(*array.Array); ok {
			members[i].Shape = a.Shape()
			members[i].Attributes, _ = attribute.Load(ctx, a, attribute.Small) // an error is reported when the dataset's turn comes
		}
	}
	return zarr.NewScope(above, slices.Values(members))
}

// Package zarr shows a group as a Zarr store whose chunks are served decoded.
package zarr

import (
	"context"
	"sync"

	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/keep"
	"h5fuse/internal/key"
	"h5fuse/internal/view"
)

// stores is what the stores of one source share.
type stores struct {
	env      *view.Env
	outlines *keep.Map[key.Key, *outline]
	metadata *keep.Map[key.Key, *consolidated]
	readers  *readers
}

// NewFormat returns the row for one source.
func NewFormat(env *view.Env) *view.Format {
	shared := sync.OnceValue(func() *stores {
		return &stores{
			env:      env,
			outlines: keep.NewMap[key.Key](env.Budget, (*outline).footprint),
			metadata: keep.NewMap[key.Key](env.Budget, (*consolidated).footprint),
			readers:  newReaders(env.MayChange),
		}
	})
	return &view.Format{
		Suffix:      "zarr",
		TakesGroups: true,
		NewDir:      func(ctx context.Context, s view.Subject) (view.Dir, error) { return shared().open(ctx, s) },
		Rescue:      func(path string, failure error) (view.Dir, error) { return shared().readers.rescue(path, failure) },
	}
}

func (s *stores) open(ctx context.Context, subject view.Subject) (view.Dir, error) {
	group, isGroup := subject.Node.(catalog.Group)
	if !isGroup {
		return nil, fault.Absent("only a group has a .zarr view")
	}
	if _, err := catalog.AsHDF5Group(ctx, group); err != nil {
		return nil, err
	}
	return &groupDir{stores: s, at: place{store: subject.Path, path: subject.Path}, group: group}, nil
}

package catalog

import (
	"context"
	"sync/atomic"

	"h5fuse/internal/array"
	"h5fuse/internal/fault"
	"h5fuse/internal/key"
	"h5fuse/internal/source"
)

// FollowedFile is a source that is one file, which may change or give its name to another.
type FollowedFile struct {
	catalog *Catalog
	first   *source.Local
	last    atomic.Pointer[source.Local]
}

// FollowFile needs a file of a scope that follows.
func (c *Catalog) FollowFile(file *source.Local) *FollowedFile {
	f := &FollowedFile{catalog: c, first: file}
	f.last.Store(file)
	return f
}

// Latest returns the present version. While no file has the name, that is of the last one that had it.
func (f *FollowedFile) Latest() (*File, error) {
	if successor, err := f.first.OpenSuccessor(); err == nil {
		f.last.Store(successor)
	}
	follower := f.last.Load().Follower()
	now, err := follower.Now()
	if err != nil {
		return nil, err
	}
	file := f.catalog.newFile(rootLocation(now.Info()), now)
	file.follower = follower
	file.latest = func(context.Context) (Node, error) { return f.Latest() }
	return file, nil
}

// Follower is nil unless the dataset was reached through a file that is followed.
func (d *Dataset) Follower() *source.Follower {
	if file := d.group.top().file; file != nil {
		return file.follower
	}
	return nil
}

// Renewal finds the latest versions of datasets. It looks at each file once, so that all datasets from
// one file stay together. The zero value is ready for use, by one goroutine.
type Renewal struct {
	files map[key.Key]*File
}

// Latest returns a dataset that is not followed as it is.
func (r *Renewal) Latest(ctx context.Context, d *Dataset) (*Dataset, error) {
	if d.Follower() == nil {
		return d, nil
	}
	group, err := r.latestGroup(ctx, d.group)
	if err != nil {
		return nil, err
	}
	if group == d.group {
		return d, nil
	}
	node, err := group.Child(ctx, d.name)
	if unreadable, ok := node.(*Unreadable); ok {
		return nil, unreadable.Problem
	}
	if later := AsDataset(node); later != nil {
		return later, nil
	}
	return nil, goneOr(err)
}

func (r *Renewal) latestGroup(ctx context.Context, g *HDF5Group) (*HDF5Group, error) {
	if g.above == nil {
		file, err := r.latestFile(ctx, g.file)
		if err != nil {
			return nil, err
		}
		return file.Root(ctx)
	}
	above, err := r.latestGroup(ctx, g.above)
	if err != nil {
		return nil, err
	}
	if above == g.above {
		return g, nil
	}
	node, err := above.Child(ctx, g.name)
	if later, ok := node.(*HDF5Group); ok {
		return later, nil
	}
	return nil, goneOr(err)
}

func (r *Renewal) latestFile(ctx context.Context, old *File) (*File, error) {
	if file, known := r.files[old.key]; known {
		return file, nil
	}
	node, err := old.latest(ctx)
	file, ok := node.(*File)
	if err != nil || !ok {
		return nil, goneOr(err)
	}
	if file.key == old.key {
		file = old
	}
	if r.files == nil {
		r.files = map[key.Key]*File{}
	}
	r.files[old.key] = file
	return file, nil
}

// goneOr is for a lookup that has failed, or has found another kind of node than it did.
func goneOr(err error) error {
	if err == nil || fault.IsAbsent(err) {
		return array.ErrGone
	}
	return err
}

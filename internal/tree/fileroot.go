package tree

import (
	"context"
	"io/fs"
	"sync/atomic"
	"time"

	"h5fuse/internal/keep"
	"h5fuse/internal/source"
	"h5fuse/internal/table"
)

// fileBytes is about what an open source file takes.
const fileBytes = 768

// fileRoot is the root group of a file in a directory, or of one that is followed. libhdf5 sees the file
// only when it is entered.
type fileRoot struct {
	name
	tree     *Tree
	file     source.File
	open     func(context.Context) (source.File, error) // in place of a file that takes a request
	refusal  error                                      // why there is no file
	follower *source.Follower                           // nil unless it is followed
	latest   atomic.Pointer[rootVersion]
}

type rootVersion struct {
	file  source.File
	group keep.Once[*Group]
}

func (r *fileRoot) Type() fs.FileMode { return fs.ModeDir }
func (r *fileRoot) Volatile() bool    { return r.follower != nil }
func (r *fileRoot) Footprint() int64  { return r.name.Footprint() + fileBytes }

func (r *fileRoot) Stat(context.Context) (Stat, error) {
	if r.follower != nil {
		_, _ = r.version(source.PollInterval) // entering it tells of an error
	}
	return r.groupStat(), nil
}

func (r *fileRoot) Origin() *source.Info {
	if latest := r.latest.Load(); latest != nil && r.open == nil {
		return latest.file.Info()
	}
	return r.origin
}

func (r *fileRoot) Lookup(ctx context.Context, name string) (Node, error) {
	if r.follower != nil {
		return lookUpLatest(ctx, &r.name, r.group, name)
	}
	return inRoot(ctx, r, func(g *Group, ctx context.Context) (Node, error) { return g.Lookup(ctx, name) })
}

func (r *fileRoot) List(ctx context.Context) (Listing, error) {
	if r.follower != nil {
		return listLatest(ctx, &r.name, r.group)
	}
	return inRoot(ctx, r, (*Group).List)
}

func (r *fileRoot) Xattrs(ctx context.Context, detail Detail) ([]Xattr, error) {
	return inRoot(ctx, r, func(g *Group, ctx context.Context) ([]Xattr, error) { return g.Xattrs(ctx, detail) })
}

func (r *fileRoot) Document(ctx context.Context) (*Document, error) {
	return inRoot(ctx, r, (*Group).Document)
}

func (r *fileRoot) table(ctx context.Context) (*table.Table, error) {
	return inRoot(ctx, r, (*Group).table)
}

func (r *fileRoot) version(maxAge time.Duration) (_ *rootVersion, err error) {
	for file := r.file; ; {
		known := r.latest.Load()
		if r.follower != nil {
			if file, err = r.follower.Now(maxAge); err != nil {
				return nil, err
			}
		}
		if known != nil && known.file == file {
			return known, nil
		} else if next := (&rootVersion{file: file}); r.latest.CompareAndSwap(known, next) {
			return next, nil
		}
	}
}

// group is as the file was no more than maxAge ago, if that is followed.
func (r *fileRoot) group(ctx context.Context, maxAge time.Duration) (*Group, error) {
	if r.refusal != nil {
		return nil, r.refusal
	}
	v, err := r.version(maxAge)
	if err != nil {
		return nil, err
	}
	return v.group.Get(ctx, func(ctx context.Context) (*Group, error) {
		if r.open != nil {
			file, err := r.open(ctx)
			if err != nil {
				return nil, err
			}
			return r.tree.openFile(ctx, file, name{r.id, r.parent, r.base, file.Info()})
		} else if r.follower == nil {
			return r.tree.openFile(ctx, v.file, r.name)
		}
		group, err := r.tree.openFile(ctx, v.file, name{r.id.child("", ID{v.file.Info().ID}), r.parent, r.base, v.file.Info()})
		if err == nil {
			group.followed = r
		}
		return group, err
	})
}

func inRoot[T any](ctx context.Context, r *fileRoot, use func(*Group, context.Context) (T, error)) (result T, err error) {
	group, err := r.group(ctx, source.PollInterval)
	if err != nil {
		return result, err
	}
	return use(group, ctx)
}

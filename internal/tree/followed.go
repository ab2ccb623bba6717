package tree

import (
	"context"
	"errors"
	"io/fs"
	"sync/atomic"
	"time"

	"h5fuse/internal/content"
	"h5fuse/internal/source"
)

// Each version of a followed file is a tree of its own. The nodes here keep their IDs, and stand for
// whatever has their path in the latest version.

var errGone = source.Changed{Reason: "the object has been removed or replaced since it was opened"}

// latestFunc gives a group as it was no more than maxAge ago.
type latestFunc func(ctx context.Context, maxAge time.Duration) (*Group, error)

// latest is a latestFunc.
func (g *Group) latest(ctx context.Context, maxAge time.Duration) (*Group, error) {
	if g.above == nil {
		return g.followed.group(ctx, maxAge)
	}
	return latestChild[*Group](ctx, g.above, g.base, maxAge)
}

// latest is the whole dataset, even for a slice.
func (d *Dataset) latest(ctx context.Context, maxAge time.Duration) (*Dataset, error) {
	if d.join != nil {
		return latestChild[*Dataset](ctx, d.join.in, d.join.pattern, maxAge)
	}
	return latestChild[*Dataset](ctx, d.group, d.hdf5Name, maxAge)
}

func latestChild[T *Group | *Dataset](ctx context.Context, parent *Group, name string, maxAge time.Duration) (T, error) {
	parent, err := parent.latest(ctx, maxAge)
	if err != nil {
		return nil, err
	}
	node, err := parent.paths().named(ctx, name)
	child, ok := node.(T)
	if !ok && (err == nil || errors.Is(err, ErrNoEntry)) {
		return nil, errGone
	}
	return child, err
}

// follower is nil unless the group's file is followed.
func (g *Group) follower() *source.Follower {
	if root := g.top().followed; root != nil {
		return root.follower
	}
	return nil
}

// Version differs whenever the file of a followed dataset, slice or view has changed.
func Version(node Node) uint64 {
	if steady, ok := node.(*steadyFile); ok {
		node = Subject(steady.File)
	} else if followed, ok := node.(*followedDataset); ok {
		node = followed.seen.Load()
	}
	if d, ok := node.(*Dataset); ok && d.group.follower() != nil {
		if now, err := d.group.follower().Now(source.PollInterval); err == nil {
			return now.Info().ID
		}
	}
	return 0
}

func lookUpLatest(ctx context.Context, dir *name, latest latestFunc, base string) (Node, error) {
	var before *Group
	var node Node
	var err error
	// A slice or a view stays as it is, and a missing name is final, so those are worth a fresh look.
	for _, maxAge := range []time.Duration{source.PollInterval, 0} {
		group, failure := latest(ctx, maxAge)
		if failure != nil {
			return nil, failure
		} else if before != nil && group.id == before.id {
			break
		} else if node, err = group.Lookup(ctx, base); err == nil {
			node = dir.followedChild(base, node)
		}
		if _, steady := node.(*steadyFile); err == nil && !steady {
			break
		}
		before = group
	}
	return node, err
}

func listLatest(ctx context.Context, dir *name, latest latestFunc) (Listing, error) {
	group, err := latest(ctx, 0)
	if err != nil {
		return Listing{}, err
	}
	listing, err := group.List(ctx)
	return Listing{listing.Pages, func(ctx context.Context, page int) ([]Entry, error) {
		entries, err := listing.Page(ctx, page)
		for i, entry := range entries {
			entries[i].Node = dir.followedChild(entry.Name, entry.Node)
		}
		return entries, err
	}}, err
}

func (n *name) followedChild(base string, node Node) Node {
	at := n.child(base, ID{uint64(node.Type())}, node.Origin())
	switch node := node.(type) {
	case *Group:
		return &followedGroup{at, node}
	case Link:
		return n.symlink(base, node.Target(), true)
	case Dir: // a join or a Zarr store, which stays as it was
		return node
	case *Dataset:
		if !node.IsSlice() {
			d := &followedDataset{name: at}
			d.seen.Store(node)
			return d
		}
	}
	return &steadyFile{node.(File), ID{at.id[0], node.ID()[1]}}
}

// steadyFile is one version of a slice or a view. All versions have one inode number, since cp refuses
// a file whose number changes between stat and open.
type steadyFile struct {
	File
	id ID
}

func (s *steadyFile) ID() ID         { return s.id }
func (s *steadyFile) Volatile() bool { return true }

type followedGroup struct {
	name
	first *Group
}

func (g *followedGroup) Type() fs.FileMode { return fs.ModeDir }
func (g *followedGroup) Volatile() bool    { return true }
func (g *followedGroup) Footprint() int64  { return 2*g.name.Footprint() + fileBytes }

func (g *followedGroup) Stat(ctx context.Context) (Stat, error) {
	_, err := g.first.top().followed.Stat(ctx)
	return g.groupStat(), err
}

// Origin has the time of the latest change.
func (g *followedGroup) Origin() *source.Info {
	if g.origin == g.first.top().origin {
		return g.first.top().followed.Origin()
	}
	return g.origin
}

func (g *followedGroup) Lookup(ctx context.Context, name string) (Node, error) {
	return lookUpLatest(ctx, &g.name, g.first.latest, name)
}

func (g *followedGroup) List(ctx context.Context) (Listing, error) {
	return listLatest(ctx, &g.name, g.first.latest)
}

func (g *followedGroup) Xattrs(ctx context.Context, detail Detail) ([]Xattr, error) {
	latest, err := g.first.latest(ctx, source.PollInterval)
	if err != nil {
		return nil, err
	}
	return latest.Xattrs(ctx, detail)
}

// followedDataset is a whole dataset, which grows.
type followedDataset struct {
	name
	seen atomic.Pointer[Dataset]
}

func (d *followedDataset) Type() fs.FileMode    { return 0 }
func (d *followedDataset) Volatile() bool       { return true }
func (d *followedDataset) Measured() bool       { return false }
func (d *followedDataset) Origin() *source.Info { return d.seen.Load().origin }
func (d *followedDataset) IsText() bool         { return d.seen.Load().IsText() }

func (d *followedDataset) Footprint() int64 {
	return d.name.Footprint() + d.seen.Load().Footprint() + fileBytes
}

func (d *followedDataset) latest(ctx context.Context, maxAge time.Duration) (*Dataset, error) {
	latest, err := d.seen.Load().latest(ctx, maxAge)
	if err == nil {
		d.seen.Store(latest)
	}
	return latest, err
}

func (d *followedDataset) Stat(ctx context.Context) (Stat, error) {
	latest, err := d.latest(ctx, source.PollInterval)
	if err != nil {
		return Stat{}, err
	}
	return latest.Stat(ctx)
}

func (d *followedDataset) Xattrs(ctx context.Context, detail Detail) ([]Xattr, error) {
	latest, err := d.latest(ctx, source.PollInterval)
	if err != nil {
		return nil, err
	}
	return latest.Xattrs(ctx, detail)
}

func (d *followedDataset) Open(ctx context.Context) (content.Content, error) {
	content, err := d.open(ctx)
	if err != nil {
		return nil, err
	}
	return content, nil
}

func (d *followedDataset) open(ctx context.Context) (*liveContent, error) {
	latest, err := d.latest(ctx, 0)
	if err != nil {
		return nil, err
	}
	return openLive(ctx, latest, part{})
}

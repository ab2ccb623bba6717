package hdf5

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"h5fuse/internal/fault"
	"h5fuse/internal/keep"
	"h5fuse/internal/source"
)

const (
	// maxLinkHops is libhdf5's own limit on the soft and external links that one path may cross.
	maxLinkHops = 16
	// keptMetadataBytes holds the descriptions of about 80,000 datasets.
	keptMetadataBytes = 24 << 20
)

// Resolver is Metadata across files. It opens other files by way of a source.Finder, never libhdf5.
type Resolver struct {
	Metadata
	// Budget is for all that is kept of the metadata, here and in the packages above.
	Budget *keep.Budget

	finder  *source.Finder
	storage *keep.Map[revisionKey, *Storage]
	// series are the blocks that each mapping of a followed dataset was last found to have.
	series *keep.Map[revisionKey, *sync.Map]
	names  *keep.Map[uint64, keptNames] // by a file's revision
}

// revisionKey names an object for as long as its own file is unchanged.
type revisionKey struct{ revision, addr uint64 }

func revisionOf(ref Ref) revisionKey { return revisionKey{ref.File.Info().Revision, ref.Addr} }

// NewResolver asks metadata about the files that finder finds.
func NewResolver(metadata Metadata, finder *source.Finder) *Resolver {
	budget := keep.NewBudget(keptMetadataBytes)
	return &Resolver{
		metadata, budget, finder, keep.NewMap[revisionKey](budget, (*Storage).Footprint),
		keep.NewMap[revisionKey](budget, func(*sync.Map) int64 { return 1 << 10 }), keep.NewMap[uint64](budget, keptNames.footprint),
	}
}

// Root implements Metadata. The root of a family or a split file lies in the whole of it.
func (r *Resolver) Root(ctx context.Context, file source.File) (root Ref, declaredSize int64, err error) {
	if file, err = r.finder.Assemble(ctx, file); err != nil {
		return Ref{}, 0, err
	}
	return r.Metadata.Root(ctx, file)
}

// LaterMembers names the files that belong to one which starts a family or a split file.
func (r *Resolver) LaterMembers(ctx context.Context, first source.File) []string {
	whole, _ := r.finder.Assemble(ctx, first) // an error is met again by whoever opens the file
	if assembled, ok := whole.(*source.Assembled); ok {
		return assembled.LaterMembers(ctx)
	}
	return nil
}

// Objects implements Metadata, with the shapes that virtual datasets get from their sources.
func (r *Resolver) Objects(ctx context.Context, file source.File, addrs []uint64) ([]Object, error) {
	objects, err := r.Metadata.Objects(ctx, file, addrs)
	virtual := extents{r, map[Ref][]int64{}}
	for i := range objects {
		if err := virtual.grow(ctx, Ref{file, addrs[i]}, &objects[i], 0); err != nil {
			return nil, err
		}
	}
	return objects, err
}

// Describe is Objects for one object.
func (r *Resolver) Describe(ctx context.Context, ref Ref) (Object, error) {
	objects, err := r.Objects(ctx, ref.File, []uint64{ref.Addr})
	if err != nil {
		return Object{}, err
	}
	return objects[0], nil
}

// Storage implements Metadata. The result is shared, and must not be changed.
func (r *Resolver) Storage(ctx context.Context, dataset Ref) (*Storage, error) {
	return r.storage.Get(ctx, revisionOf(dataset), func(ctx context.Context) (*Storage, error) { return r.Metadata.Storage(ctx, dataset) })
}

// ExpectStorage gets that of many datasets of a file in one call. Whatever that lacks is left for Storage.
func (r *Resolver) ExpectStorage(ctx context.Context, file source.File, addrs []uint64) {
	addrs = slices.DeleteFunc(slices.Clone(addrs), func(addr uint64) bool { return r.storage.Expects(revisionOf(Ref{file, addr})) })
	batch, _ := r.BatchStorage(ctx, file, addrs, false)
	for addr, found := range batch {
		_, _ = r.storage.Get(ctx, revisionOf(Ref{file, addr}), func(context.Context) (*Storage, error) { return found.Storage, nil }) // it only adds
	}
}

// Place is an object, with a path of hard links from its file's root.
type Place struct {
	Ref
	Path []string
}

// Child is where a hard link in the group leads.
func (p Place) Child(name string, addr uint64) Place {
	return Place{Ref{p.File, addr}, append(slices.Clip(p.Path), name)}
}

// SplitPath returns the names in an HDF5 path, where ".." is a name like any other.
func SplitPath(path string) []string {
	return slices.DeleteFunc(strings.Split(path, "/"), func(name string) bool { return name == "" || name == "." })
}

// Follow returns the object that a link in a group leads to.
func (r *Resolver) Follow(ctx context.Context, group Place, link Link) (Place, error) {
	hops := maxLinkHops
	return r.follow(ctx, group, link, &hops)
}

func (r *Resolver) follow(ctx context.Context, at Place, link Link, hops *int) (_ Place, err error) {
	switch link.Kind {
	case HardLink:
		return at.Child(link.Name, link.Addr), nil
	case UserLink:
		return Place{}, errors.New("the link is user-defined or damaged, and cannot be followed")
	case ExternalLink:
		if at.File, err = r.finder.Find(ctx, at.File, source.LinkTarget, link.File, r.namesIn(at.File)); err != nil {
			return Place{}, err
		}
	}
	if *hops--; *hops < 0 {
		return Place{}, fmt.Errorf("the path crosses more than %d links, and probably loops", maxLinkHops)
	}
	if link.Kind == ExternalLink || strings.HasPrefix(link.Path, "/") {
		root, _, err := r.Root(ctx, at.File)
		if err != nil && !fault.IsCancellation(err) && at.File.Info().IsFollowed() && at.File.Info().IsBusy() {
			return Place{}, fmt.Errorf("%s has not been flushed yet: %w", at.File.Info().Name, fs.ErrNotExist)
		} else if err != nil {
			return Place{}, fmt.Errorf("%s: %w", at.File.Info().Name, err)
		}
		at = Place{Ref: root}
	}
	for _, name := range SplitPath(link.Path) {
		next, err := r.Link(ctx, at.Ref, name)
		if err != nil {
			return Place{}, err
		}
		if next == nil {
			return Place{}, fmt.Errorf("%s in %s: %w", link.Path, at.File.Info().Name, fs.ErrNotExist)
		}
		if at, err = r.follow(ctx, at, *next, hops); err != nil {
			return Place{}, err
		}
	}
	return at, nil
}

// RawFile opens the file of a segment of a dataset's external storage.
func (r *Resolver) RawFile(ctx context.Context, dataset Ref, segment Segment) (source.File, error) {
	return r.finder.Find(ctx, dataset.File, source.RawStorage, segment.File, r.namesIn(dataset.File))
}

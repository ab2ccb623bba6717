package zarr

import (
	"context"
	"errors"
	"path"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/keep"
	"h5fuse/internal/key"
	"h5fuse/internal/source"
)

const (
	// maxPromises arrays are remembered to be in use.
	maxPromises = 1 << 16
	// promisedBytes are for the layouts of those, which serve readers once the array has changed.
	promisedBytes = 16 << 20
	// maxWatchedFiles are watched for records that are appended in place. Each keeps its file on the disk.
	maxWatchedFiles = 64
)

var errChanged = source.Changed{Reason: "the store has changed since its metadata was read; open it again"}

// readers keeps a store that is in use from changing under them.
//
// A reader of Zarr reads an array's metadata once, and then opens chunks by their paths. It holds nothing open
// in between. So serving the metadata is a promise: until that is read again, the chunks at that path belong
// to the layout which it described, or to a later one that only has more rows. It is safe for concurrent use.
type readers struct {
	mayChange bool
	promises  *lru.Cache[string, *promise] // by the path of an array
	// directories are those on the way to the arrays. Each is true if it is part of a store.
	directories *lru.Cache[string, bool]
	layouts     *keep.Map[key.Key, *layout]
	watched     *lru.Cache[key.Key, *source.Continuity] // by the fingerprint of a file
	// hasForgotten says that an array without a promise may have had one.
	hasForgotten atomic.Bool
}

// promise is small, and keeps no file alive.
type promise struct {
	layout, encoding key.Key
	shape            []int64
	mark             array.Mark
	replacements     uint64
	// These describe the file of the last rows, and the group, for a writer that appends in place.
	lastFile      key.Key
	lastFileBytes int64
	growth        groupGrowth
	// isOutdated says that somebody has since listed the chunks of another layout, and may expect those.
	isOutdated atomic.Bool
}

// groupGrowth is what tells that records were appended to a group.
type groupGrowth struct {
	elements int64
	mayGrow  bool
}

func (g *groupGrowth) add(a *array.Array) {
	g.elements += a.Count()
	g.mayGrow = g.mayGrow || catalog.FirstDataset(a).Object().OpenAxes != 0
}

func newReaders(mayChange bool) *readers {
	r := &readers{mayChange: mayChange, layouts: keep.NewMap[key.Key](keep.NewBudget(promisedBytes), (*layout).footprint)}
	// Only a size below 1 fails.
	r.promises, _ = lru.NewWithEvict(maxPromises, func(string, *promise) { r.hasForgotten.Store(true) })
	r.directories, _ = lru.New[string, bool](4 * maxPromises)
	r.watched, _ = lru.New[key.Key, *source.Continuity](maxWatchedFiles)
	return r
}

// promise notes that a reader has been told of a layout.
func (r *readers) promise(ctx context.Context, at place, l *layout) {
	if !r.mayChange {
		return
	}
	p := &promise{layout: l.key, encoding: l.encoding, shape: l.shape, replacements: l.replacements(), growth: l.growth}
	var last array.Source
	p.mark, last = l.array.Mark()
	if last != nil {
		p.lastFile = last.File().Info().Fingerprint()
		p.lastFileBytes = last.File().Info().Size
	}
	if last != nil && l.growth.mayGrow && !r.watched.Contains(p.lastFile) {
		if continuity := source.WatchContinuity(last.File()); continuity != nil {
			r.watched.Add(p.lastFile, continuity)
		}
	}
	_, _ = r.layouts.Get(ctx, l.key, func(context.Context) (*layout, error) { return l, nil }) // it only adds
	r.promises.Add(at.path, p)
	r.touchDirectories(at)
}

func (r *readers) touchDirectories(at place) {
	for dir := at.path; dir != "/"; dir = path.Dir(dir) {
		r.directories.Add(dir, len(dir) >= len(at.store))
	}
}

// served returns the layout whose chunks the array's readers expect.
func (r *readers) served(at place, latest *layout) (*layout, error) {
	p, isPromised := r.promises.Get(at.path)
	if !isPromised && r.hasForgotten.Load() {
		return nil, errChanged
	}
	if !isPromised {
		return latest, nil
	}
	if latest.replacements() != p.replacements {
		return nil, errChanged // the old layout would follow the new sources too
	}
	if latest.key == p.layout || r.isKeptBy(p, latest) {
		return latest, nil
	}
	if promised := r.layoutOf(p); promised != nil {
		return promised, nil
	}
	return nil, errChanged
}

// layoutOf is nil unless a promised layout can still serve in place of the latest.
func (r *readers) layoutOf(p *promise) *layout {
	if p.isOutdated.Load() {
		return nil
	}
	l, _ := r.layouts.Loaded(p.layout)
	return l
}

// noteListing ends the serving of old chunks at a path. A program that copies the store lists the latest
// chunks, and may open them before the metadata. Nothing tells it from a reader who wants the old ones.
func (r *readers) noteListing(at place, latest *layout) {
	p, isPromised := r.promises.Peek(at.path)
	if isPromised && latest.key != p.layout && !r.isKeptBy(p, latest) {
		p.isOutdated.Store(true)
	}
}

// serve is served, for a chunk that is being opened. Its reader may have got the metadata from elsewhere.
func (r *readers) serve(ctx context.Context, at place, latest *layout) (*layout, error) {
	served, err := r.served(at, latest)
	if err != nil || !r.mayChange {
		return served, err
	}
	if r.promises.Contains(at.path) {
		r.touchDirectories(at)
	} else {
		r.promise(ctx, at, served)
	}
	return served, nil
}

// isKeptBy reports whether a layout is the promised one with no more than rows added.
func (r *readers) isKeptBy(p *promise, l *layout) bool {
	if l.encoding != p.encoding || !hdf5.Contains(l.shape, p.shape) {
		return false
	}
	isSameFile := func(file source.File) bool {
		continuity, isWatched := r.watched.Get(p.lastFile)
		hasGrown := file.Info().Size > p.lastFileBytes || l.growth.elements > p.growth.elements
		return isWatched && hasGrown && continuity.Includes(file)
	}
	err := l.array.Continues(p.mark, isSameFile)
	return err == nil || errors.Is(err, array.ErrRegrown) // chunks keep their place as any axis grows
}

// replacements counts those among the files that a followed, composite array may read.
func (l *layout) replacements() uint64 {
	follower := catalog.FirstDataset(l.array).Follower()
	if !l.isComposite || follower == nil {
		return 0
	}
	return follower.Replacements()
}

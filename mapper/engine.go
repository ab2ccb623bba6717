// Package mapper presents an HDF5 dataset as a reader of bytes. It chooses the dataset's layout once,
// and leaves the rest to its internal packages: geometry maps a byte range to chunks, layout loads
// those, schedule does so on every core and ahead of sequential readers, and spill keeps some on disk.
package mapper

import (
	"cmp"
	"context"
	"slices"

	"h5fuse/cache"
	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/keep"
	"h5fuse/mapper/internal/layout"
	"h5fuse/mapper/internal/schedule"
)

// Options configure an Engine.
type Options struct {
	CacheBytes    int64           // cached and prefetched data together
	Workers       int             // concurrent decodes
	SpillDirs     cache.SpillDirs // where the cache's second level is kept
	SpillBytes    int64
	MaxChunkBytes int64 // a dataset with larger decoded chunks is refused
	StoredTypes   bool  // serve fixed-size types as stored, without swapping or conversion
	Follow        bool  // the files change often, and come in a new version each time
	FillMissing   bool  // give the fill value where a virtual dataset's source is missing
}

// Engine holds what all datasets share: the cache, the spill and the workers.
type Engine struct {
	options  Options
	files    *hdf5.Resolver
	env      *layout.Env
	virtuals *keep.Map[virtualKey, *layout.Mapped]
	filled   *filledSources
}

// NewEngine returns an engine that asks files where the data lies. It must be closed.
func NewEngine(files *hdf5.Resolver, options Options) *Engine {
	working, most := files.Concurrency()
	cacheBytes := cmp.Or(options.CacheBytes, 1<<20) // with no room at all, slabs would be single bytes
	scheduler := schedule.New(schedule.Options{CacheBytes: cacheBytes, Workers: options.Workers, HelperCalls: working, MostHelperCalls: most, Fleeting: options.Follow})
	env := layout.NewEnv(scheduler, files, files.Budget, cache.NewSpill(options.SpillDirs, options.SpillBytes))
	return &Engine{options, files, env, keep.NewMap[virtualKey](files.Budget, mappedFootprint), newFilledSources(files, env.Tasks)}
}

// OnSpillFailure, before any other use, names who is told when reads have to do without the spill.
func (e *Engine) OnSpillFailure(report func(error)) { e.env.Spill.OnFailure(report) }

// Close ends the work in the background, and frees the cache and the spill.
func (e *Engine) Close() {
	e.env.Close()
	e.env.Spill.Close()
}

// ServedType is the type of the elements that Open serves for a dataset.
func (e *Engine) ServedType(object *hdf5.Object) *dtype.Type {
	if e.options.StoredTypes {
		return object.Types.Stored
	}
	return object.Types.Converted.LittleEndian()
}

// ServedFill is one element of unwritten storage as it is served, or empty for zeros.
func (e *Engine) ServedFill(object *hdf5.Object, storage *hdf5.Storage) []byte {
	fill := slices.Clone(storage.Fill)
	if !e.options.StoredTypes && object.Types.Stored.Standard() {
		swapsOf(object.Types.Stored).Apply(fill)
	}
	return fill
}

// ElementBytes is the size of ServedType.
func (e *Engine) ElementBytes(object *hdf5.Object) int64 {
	if e.options.StoredTypes {
		return int64(object.Types.Stored.Size)
	}
	return int64(object.Types.Converted.Size)
}

// Blocks are bytes that are made from those of datasets, a block at a time.
type Blocks = layout.Blocks

// Shelf keeps the Blocks of one file from the time when they were rendered to be measured.
type Shelf = layout.Shelf

// NewShelf returns an empty one.
func (e *Engine) NewShelf() *Shelf { return e.env.NewShelf() }

// Compute returns a stream that caches blocks, and renders them on every core. It must be closed.
func (e *Engine) Compute(ctx context.Context, blocks Blocks) (*Stream, error) {
	return (&Dataset{engine: e, store: e.env.Computed(blocks, e.env.Rendering), size: blocks.Start(blocks.Count)}).Stream(ctx)
}

// Derive is Compute for the blocks of a flat dataset, which views may read. They may read only flat datasets
// that are stored.
func (e *Engine) Derive(blocks Blocks, footprint int64) *Dataset {
	if blocks.Count == 0 {
		return e.Repeat(nil, 0)
	}
	return &Dataset{engine: e, store: e.env.Computed(blocks, e.env.Derived), size: blocks.Start(blocks.Count), footprint: storeFootprint + footprint}
}

// Render runs work that takes so much memory, once the budget for the blocks of Compute has room for it.
// The work may read datasets, but no stream of Compute.
func (e *Engine) Render(ctx context.Context, workingBytes int64, work func() error) error {
	if err := e.env.Rendering.Enter(ctx, schedule.Demanded, workingBytes); err != nil {
		return err
	}
	defer e.env.Rendering.Leave(workingBytes)
	return work()
}

// Reserve takes room from the cache for memory that is held elsewhere, until release is called.
func (e *Engine) Reserve(bytes int64) (release func()) { return e.env.Cache.Reserve(bytes) }

// Workers is the number of chunks that are decoded at once.
func (e *Engine) Workers() int { return e.options.Workers }

// Stats are an engine's counters.
type Stats struct {
	CacheHits     int64 `json:"cache_hits"`
	CacheMisses   int64 `json:"cache_misses"`
	ChunksDecoded int64 `json:"chunks_decoded"`
	CacheBytes    int64 `json:"cache_bytes"`
	CacheLimit    int64 `json:"cache_limit"`
}

// Stats returns the present figures.
func (e *Engine) Stats() Stats {
	return Stats{e.env.Hits.Load(), e.env.Misses.Load(), e.env.Decoded.Load(), e.env.Cache.Used(), e.options.CacheBytes}
}

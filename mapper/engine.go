// Package mapper presents an HDF5 dataset as an io.ReaderAt. It maps a byte range to chunks, loads
// those on every core through a shared cache, and reads ahead of sequential readers.
package mapper

import (
	"sync/atomic"

	"h5fuse/cache"
	"h5fuse/internal/hdf5"
)

// Options configure an Engine.
type Options struct {
	CacheBytes    int64  // cached and prefetched data together
	Workers       int    // concurrent decodes
	SpillDir      string // where rows of chunks that exceed the cache are kept
	SpillBytes    int64
	MaxChunkBytes int64 // a dataset with larger decoded chunks is refused
	StoredTypes   bool  // serve fixed-size types as stored, without swapping or conversion
	FillMissing   bool  // give the fill value where a virtual dataset's source is missing
}

// Engine holds what all datasets share: the cache, the workers and the helper processes.
type Engine struct {
	options Options
	helpers *hdf5.Pool
	cache   *cache.Cache
	spill   *cache.Spill
	pages   *indexPages
	workers chan *worker
	local   *gate // admits loads from local files
	remote  *gate // admits loads from remote files
	helped  *gate // admits loads that a helper decodes
	streams streamCount

	variants, hits, misses, decoded atomic.Int64
}

// NewEngine returns an engine that asks helpers where the data lies.
func NewEngine(helpers *hdf5.Pool, options Options) *Engine {
	e := &Engine{
		options: options, helpers: helpers, cache: cache.New(options.CacheBytes + freeWorkerMemory - workerMemory(options)), pages: newIndexPages(),
		spill:   cache.NewSpill(options.SpillDir, options.SpillBytes),
		workers: make(chan *worker, options.Workers), local: newGate(options.Workers, loadBudget(options), nil),
		remote: newGate(remoteLoads, loadBudget(options), nil),
		helped: newGate(helpers.Capacity(), loadBudget(options), nil),
	}
	for range options.Workers {
		e.workers <- &worker{cache: e.cache, keepBytes: int(workerMemory(options)) / options.Workers / 2}
	}
	return e
}

// helperGate returns a gate for one dataset's loads through helpers. It is narrower than the one
// that all share, so that a dataset that hangs libhdf5 leaves room for the others.
func (e *Engine) helperGate() *gate { return newGate(e.helpers.Size(), maxSize, e.helped) }

// loadBudget bounds the memory of the loads under way. Only very large chunks reach it.
func loadBudget(options Options) int64 { return max(options.CacheBytes/2, 64<<20) }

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
	return Stats{e.hits.Load(), e.misses.Load(), e.decoded.Load(), e.cache.Used(), e.options.CacheBytes}
}

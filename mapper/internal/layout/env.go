// Package layout has a Store for each way in which a dataset's bytes may be kept.
package layout

import (
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"h5fuse/cache"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/format"
	"h5fuse/internal/keep"
	"h5fuse/internal/source"
	"h5fuse/mapper/internal/schedule"
	"h5fuse/mapper/internal/spill"
)

// Env is what all stores share.
type Env struct {
	*schedule.Scheduler
	Metadata hdf5.Metadata
	Spill    *spill.Loader
	// Decoded counts chunks.
	Decoded atomic.Int64

	pages   *keep.Map[pageKey, []hdf5.Chunk]
	written *keep.Map[hdf5.Ref, writtenList]
	// collections of the heap are kept if they are too large to walk for each block of elements.
	collections *keep.Map[collectionKey, format.Collection]
	// unfinished are the chunks that writers without SWMR are adding rows to.
	unfinished *lru.Cache[unfinishedKey, unfinishedChunk]
	variants   atomic.Int64
}

// NewEnv keeps the addresses of chunks within budget.
func NewEnv(scheduler *schedule.Scheduler, metadata hdf5.Metadata, budget *keep.Budget, disk *cache.Spill) *Env {
	unfinished, _ := lru.New[unfinishedKey, unfinishedChunk](keptUnfinished)
	return &Env{
		Scheduler: scheduler, Metadata: metadata, Spill: spill.NewLoader(disk, scheduler), unfinished: unfinished,
		collections: keep.NewMap[collectionKey](budget, format.Collection.Footprint),
		pages:       keep.NewMap[pageKey](budget, pageFootprint), written: keep.NewMap[hdf5.Ref](budget, writtenList.footprint),
	}
}

// The forms in which a dataset's data may be cached, as cache.Key.Variant.
const (
	storedChunks = iota
	swappedChunks
	expandedChunks  // by a decode.Stream
	decodedContent  // whose key is a digest of the stored chunk
	storedStretches // of a remote file, whose keys are their start and end
	firstOwnVariant // from here on each belongs to one store, by newVariant
)

func (e *Env) newVariant() int64 { return firstOwnVariant + e.variants.Add(1) }

// batching says how much of a file is best read at a time.
type batching struct {
	entryBytes int64 // of small chunks make one task
	gap        int64 // may lie between chunks that are read together
}

var (
	// localBatching has tasks long enough to hide the cost of scheduling, and spans a node of the chunk index.
	localBatching  = batching{entryBytes: 128 << 10, gap: 8 << 10}
	remoteBatching = batching{entryBytes: schedule.RemoteRequestBytes, gap: 32 << 10}
)

func batchingOf(file source.File) batching {
	if file.Info().Remote {
		return remoteBatching
	}
	return localBatching
}

package mapper

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/task"
)

const (
	// Missing sources are looked for every searchInterval, but for a tenth of the time at most.
	searchInterval = 500 * time.Millisecond
	// Past maxFilledSources, all are taken to have arrived, and those that are read again are noted again.
	maxFilledSources = 1 << 15
)

// filledSources are the missing sources of virtual datasets for which fill has been served. Whatever was
// made from that fill is outdated once one of them arrives.
type filledSources struct {
	files    *hdf5.Resolver
	tasks    *task.Group
	arrivals atomic.Uint64
	arrived  chan struct{}

	mu        sync.Mutex
	missing   map[filledKey]hdf5.Mapping
	overflows bool
	searching bool
}

type filledKey struct {
	dataset hdf5.Ref
	name    hdf5.SourceName
	block   int64
}

func newFilledSources(files *hdf5.Resolver, tasks *task.Group) *filledSources {
	return &filledSources{files: files, tasks: tasks, arrived: make(chan struct{}, 1), missing: map[filledKey]hdf5.Mapping{}}
}

// Arrivals rises whenever a source has arrived for which fill was served.
func (e *Engine) Arrivals() uint64 { return e.filled.arrivals.Load() }

// Arrived wakes one receiver after Arrivals has risen.
func (e *Engine) Arrived() <-chan struct{} { return e.filled.arrived }

func (f *filledSources) add(dataset hdf5.Ref, mapping hdf5.Mapping, block int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	key := filledKey{dataset, mapping.SourceOf(block), block}
	if _, known := f.missing[key]; !known && len(f.missing) == maxFilledSources {
		f.overflows = true
		return
	}
	f.missing[key] = mapping
	if !f.searching {
		f.searching = f.tasks.Go(f.search)
	}
}

// search runs for as long as a source is missing.
func (f *filledSources) search(ctx context.Context) {
	for pause := searchInterval; task.Sleep(ctx, pause) == nil; {
		started := time.Now()
		if f.hasAnyArrived(ctx) {
			f.forgetAll()
			return
		}
		pause = max(searchInterval, 10*time.Since(started))
	}
}

// hasAnyArrived also counts a source that has become an error, and one whose virtual dataset is outdated.
func (f *filledSources) hasAnyArrived(ctx context.Context) bool {
	f.mu.Lock()
	missing, overflows := maps.Clone(f.missing), f.overflows
	f.mu.Unlock()
	for key, mapping := range missing {
		_, err := f.files.Sources(key.dataset).Find(ctx, mapping, key.block)
		if !errors.Is(err, fs.ErrNotExist) && !fault.IsTransient(err) || key.dataset.File.Check() != nil {
			return true
		}
	}
	return overflows
}

func (f *filledSources) forgetAll() {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.missing)
	f.overflows, f.searching = false, false
	f.arrivals.Add(1)
	select {
	case f.arrived <- struct{}{}:
	default:
	}
}

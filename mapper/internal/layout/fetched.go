package layout

import (
	"math/bits"
	"sync"

	"h5fuse/cache"
)

const (
	// leastFetchedBytes is what a load counts as, which bounds how many wait.
	leastFetchedBytes = 16 << 10
	// underWayBytes of loads have taken their room in the cache, and are not counted yet.
	underWayBytes = 128 << 20
)

// fetched keeps what came from a server on the disk, so that it never comes twice. Nothing is written
// until nearly half the cache has been fetched, since none of it has been evicted by then.
type fetched struct {
	mu      sync.Mutex
	bytes   int64
	waiting []fetchedCells
}

// fetchedCells are some parts of one entry of a tiled store.
type fetchedCells struct {
	key                cache.Key // of the entry
	parts              cache.Parts
	perEntry, cellSize int64
	// whole is set if they are all that it has, and go to the spill as one block.
	whole bool
}

// span is where a run of neighbouring parts lies in the entry.
func (c fetchedCells) span(run cache.Parts) (from, to int64) {
	return int64(bits.TrailingZeros64(uint64(run))) * c.cellSize, int64(bits.Len64(uint64(run))) * c.cellSize
}

// keyOf is the spill's key for one cell.
func (c fetchedCells) keyOf(part int) cache.Key {
	c.key.Index = c.key.Index*c.perEntry + int64(part)
	return c.key
}

// wholeKey is the spill's key for all the cells of the entry.
func (c fetchedCells) wholeKey() cache.Key {
	c.key.Index = ^c.key.Index
	return c.key
}

// keepFetched returns the work of spilling an entry's cells, and of those that have waited, or nil.
func (e *Env) keepFetched(cells fetchedCells) func() {
	f := &e.fetched
	f.mu.Lock()
	defer f.mu.Unlock()
	if cells.parts == 0 {
		return nil
	}
	f.bytes, f.waiting = f.bytes+max(leastFetchedBytes, cells.perEntry*cells.cellSize), append(f.waiting, cells)
	if f.bytes+underWayBytes <= e.CacheBytes/2 {
		return nil
	}
	due := f.waiting
	f.waiting = nil
	return func() {
		// The earlier ones go through the page cache: no load waits for them, so they could be evicted
		// before a slow disk had taken them.
		hurried := func(key cache.Key, entry *cache.Entry, offset, size int64) {
			e.Spill.Put(key, entry.Bytes()[offset:][:size])
		}
		for i := 0; i < len(due)-1 && e.Tasks.Context().Err() == nil; i++ {
			e.spillCells(due[i], hurried)
		}
		e.spillCells(cells, e.Spill.PutAside)
	}
}

func (e *Env) spillCells(cells fetchedCells, put func(key cache.Key, entry *cache.Entry, offset, size int64)) {
	entry := e.Cache.Find(cells.key)
	if entry == nil {
		return
	}
	defer entry.Release(0)
	if cells.whole && entry.Has(cells.parts) {
		put(cells.wholeKey(), entry, 0, int64(len(entry.Bytes())))
		return
	}
	for part := range cells.parts.All() {
		if entry.Has(1<<part) && e.Tasks.Context().Err() == nil {
			put(cells.keyOf(part), entry, int64(part)*cells.cellSize, cells.cellSize)
		}
	}
}

// readSpilled reports whether it could fill dst from an offset in a cell.
func (e *Env) readSpilled(key cache.Key, dst []byte, offset int64) bool {
	block := e.Spill.Find(key)
	if block == nil {
		return false
	}
	defer block.Release(0, 0)
	_, err := block.ReadAt(dst, offset)
	return err == nil
}

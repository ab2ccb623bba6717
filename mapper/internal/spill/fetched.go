package spill

import (
	"sync"

	"h5fuse/cache"
)

const (
	// leastFetchedBytes is what a load counts as, which bounds how many wait.
	leastFetchedBytes = 16 << 10
	// underWayBytes of loads have taken their room in the cache, and are not counted yet.
	underWayBytes = 128 << 20
)

// Fetched are the parts of one cache entry that came from a server.
type Fetched struct {
	Entry int64
	Parts cache.Parts
	// AsOneBlock may be set if they are all that the entry has. Only ReadEntry finds them then.
	AsOneBlock bool
}

// fetchedQueue holds loads back until nearly half the cache has been fetched, since none of it has been
// evicted by then.
type fetchedQueue struct {
	mu      sync.Mutex
	bytes   int64
	waiting []fetchedLoad
}

type fetchedLoad struct {
	Fetched
	cells *Cells
}

// add returns the loads that are due to be written, of which the new one is the last.
func (q *fetchedQueue) add(load fetchedLoad, cacheBytes int64) (due []fetchedLoad) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.bytes += max(leastFetchedBytes, load.cells.PerEntry*load.cells.Size)
	q.waiting = append(q.waiting, load)
	if q.bytes+underWayBytes <= cacheBytes/2 {
		return nil
	}
	due, q.waiting = q.waiting, nil
	return due
}

// KeepFetched keeps what came from a server, so that it never comes twice. It returns the work of spilling
// these parts and any that have waited, or nil.
func (c *Cells) KeepFetched(fetched Fetched) func() {
	if fetched.Parts == 0 {
		return nil
	}
	l := c.Loader
	latest := fetchedLoad{fetched, c}
	due := l.fetched.add(latest, l.scheduler.CacheBytes)
	if due == nil {
		return nil
	}
	return func() {
		// The earlier ones go through the page cache: no load waits for them, so they could be evicted
		// before a slow disk had taken them.
		putAtOnce := func(key cache.Key, entry *cache.Entry, offset, size int64) {
			l.disk.Put(key, entry.Bytes()[offset:][:size])
		}
		for _, earlier := range due[:len(due)-1] {
			if l.isClosing() {
				break
			}
			earlier.write(putAtOnce)
		}
		latest.write(l.disk.PutAside)
	}
}

// write spills those of the parts that the cache still has.
func (f fetchedLoad) write(put func(key cache.Key, entry *cache.Entry, offset, size int64)) {
	c := f.cells
	entry := c.Loader.scheduler.Cache.Find(c.key(f.Entry))
	if entry == nil {
		return
	}
	defer entry.Release(0)
	if f.AsOneBlock && entry.Has(f.Parts) {
		put(c.entryKey(f.Entry), entry, 0, int64(len(entry.Bytes())))
		return
	}
	for part := range f.Parts.All() {
		if entry.Has(1<<part) && !c.Loader.isClosing() {
			put(c.key(f.Entry*c.PerEntry+int64(part)), entry, int64(part)*c.Size, c.Size)
		}
	}
}

package spill

import (
	"sync"

	"h5fuse/cache"
)

const (
	// A smaller load counts as leastFetchedBytes, so that tiny loads cannot make the queue very long.
	leastFetchedBytes = 16 << 10
	// underWayBytes allows for loads that already take room in the cache, but have not reached the queue yet.
	underWayBytes = 128 << 20
)

// Fetched are the parts of one cache entry that came from a server.
type Fetched struct {
	Entry int64
	Parts cache.Parts
	// AsOneBlock spills the entry whole, and not part by part. Parts must then cover the entry, and only ReadEntry can read it back.
	AsOneBlock bool
}

// fetchedQueue delays spilling until the fetched data fills nearly half the cache. Nothing is evicted before
// then, so a small transfer never touches the disk.
type fetchedQueue struct {
	mu      sync.Mutex
	bytes   int64
	waiting []fetchedLoad
}

type fetchedLoad struct {
	Fetched
	cells *Cells
}

// add queues a load. Once spilling has begun, it empties the queue and returns its loads, oldest first.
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

// KeepFetched spills what came from a server, so that it is never downloaded twice. It returns a function that
// writes these parts and any that were queued, or nil if nothing is to be written yet.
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
		// The queued loads are written through the page cache, which is quick. Nothing holds their entries,
		// so the cache could evict them while direct writes waited for a slow disk.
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

// write spills the parts that are still in the cache.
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

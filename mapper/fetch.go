package mapper

import (
	"fmt"
	"sync"

	"h5fuse/cache"
)

// The forms in which a dataset's data may be cached, as cache.Key.Variant.
const (
	storedChunks = iota
	swappedChunks
	firstOwnVariant // from here on each belongs to one store, by Engine.newVariant
)

func (e *Engine) newVariant() int64 { return firstOwnVariant + e.variants.Add(1) }

// loader produces cache entries.
type loader interface {
	// prepare does what may block on a helper, before a load takes up a place at its gate.
	prepare(entry int64, parts cache.Parts) (load, error)
}

// load is the prepared work of filling parts of one entry.
type load struct {
	gate  *gate
	bytes int64 // of working memory
	// run fills the parts in dst, and returns the errors of those that it could not.
	run func(parts cache.Parts, dst []byte) map[int]error
}

// wanted names parts of a cache entry, and how to load them.
type wanted struct {
	key    cache.Key
	size   int
	parts  cache.Parts
	loader loader
}

// fetch is the work of one read. It starts every load before it waits for any.
type fetch struct {
	engine  *Engine
	pending sync.WaitGroup
	once    sync.Once
	err     error
}

// get passes an entry's bytes to use, now or from another goroutine; use returns how many it read.
// An entry is held only that long, so a read may touch far more data than the cache can hold.
func (f *fetch) get(want wanted, use func([]byte) int) {
	entry := f.engine.cache.Find(want.key)
	if entry != nil && entry.Has(want.parts) {
		f.engine.hits.Add(1)
		entry.Release(use(entry.Bytes()))
		return
	}
	f.engine.misses.Add(1)
	entry, finish, err := f.engine.start(entry, want, demanded)
	if err != nil {
		f.fail(err)
		return
	}
	f.pending.Go(func() {
		finish()
		read := 0
		if err := entry.Wait(want.parts); err != nil {
			f.fail(err)
		} else {
			read = use(entry.Bytes())
		}
		entry.Release(read)
	})
}

func (f *fetch) fail(err error) { f.once.Do(func() { f.err = err }) }

func (f *fetch) wait() error {
	f.pending.Wait()
	return f.err
}

// prefetch returns once the load has started. A failure is left for a reader to meet.
func (e *Engine) prefetch(want wanted) {
	entry := e.cache.Find(want.key)
	if entry != nil && entry.Expects(want.parts) {
		entry.Release(0)
	} else if entry, finish, err := e.start(entry, want, prefetched); err == nil {
		go func() {
			finish()
			entry.Release(0)
		}()
	}
}

// start makes sure that somebody loads the wanted parts. It takes over found, which may be nil, and
// returns the entry with the caller's share of the loading.
func (e *Engine) start(found *cache.Entry, want wanted, rank priority) (*cache.Entry, func(), error) {
	if found != nil {
		if found.Expects(want.parts) {
			return found, func() {}, nil
		}
		found.Release(0)
	}
	work, err := want.loader.prepare(want.key.Index, want.parts)
	if err != nil {
		return nil, nil, err
	}
	weight := work.bytes + int64(want.size)
	work.gate.enter(rank, weight)
	entry, err := e.cache.Obtain(want.key, want.size)
	if err != nil {
		work.gate.leave(weight)
		return nil, nil, err
	}
	claimed := entry.Claim(want.parts)
	return entry, func() {
		defer work.gate.leave(weight)
		if claimed != 0 {
			entry.Finish(claimed, work.guarded(claimed, entry.Bytes()))
		}
	}, nil
}

// guarded runs a load outside any FUSE handler, where a panic would otherwise end the daemon.
func (l load) guarded(parts cache.Parts, dst []byte) (failures map[int]error) {
	defer func() {
		if cause := recover(); cause != nil {
			failures = failAll(parts, fmt.Errorf("internal error: %v", cause))
		}
	}()
	return l.run(parts, dst)
}

// failAll gives each part the same error, if there is one.
func failAll(parts cache.Parts, err error) map[int]error {
	if err == nil {
		return nil
	}
	failures := map[int]error{}
	for part := range parts.All() {
		failures[part] = err
	}
	return failures
}

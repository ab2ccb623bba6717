package cache

import (
	"context"
	"iter"
	"math/bits"
	"sync"
	"sync/atomic"
	"time"
)

// Parts is a set of an entry's parts, a bit for each.
type Parts uint64

// All yields the numbers of the parts in rising order.
func (p Parts) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := uint64(p); rest != 0 && yield(bits.TrailingZeros64(rest)); {
			rest &= rest - 1
		}
	}
}

// Runs yields the parts in runs of neighbours.
func (p Parts) Runs() iter.Seq[Parts] {
	return func(yield func(Parts) bool) {
		for rest := p; rest != 0; {
			later := rest & (rest + rest&-rest) // the carry clears the lowest run
			if !yield(rest &^ later) {
				return
			}
			rest = later
		}
	}
}

const evicted = -1

// Entry is a buffer in the cache. It may be used only until it is released.
type Entry struct {
	cache *Cache
	key   Key
	data  []byte
	pins  atomic.Int32 // the number of users, or evicted
	read  atomic.Int64
	ready atomic.Uint64

	traits  Traits
	absence int64
	order   *order    // guarded by the cache's lock, as placed is
	placed  time.Time // of a fleeting entry

	mu       sync.Mutex
	changed  sync.Cond
	loading  Parts
	failures map[int]error
}

func (e *Entry) pin() bool {
	for {
		pins := e.pins.Load()
		if pins == evicted {
			return false
		}
		if e.pins.CompareAndSwap(pins, pins+1) {
			return true
		}
	}
}

// Bytes is the entry's buffer. Only loaded parts may be read, and only claimed ones written.
func (e *Entry) Bytes() []byte { return e.data }

// Absence is 0, unless an entry of this key was read, and evicted for lack of room. Then it is the bytes that
// have been evicted from that one on: a second level of that size would have kept it.
func (e *Entry) Absence() int64 { return e.absence }

// Release ends a use of the entry that read so many of its bytes.
func (e *Entry) Release(bytesRead int) {
	if bytesRead > 0 {
		e.cache.touch(e, bytesRead)
	}
	if e.pins.Add(-1) == 0 && e.cache.closed.Load() {
		e.cache.freeUnused()
	}
}

// Has reports whether all the parts are loaded.
func (e *Entry) Has(parts Parts) bool { return Parts(e.ready.Load())&parts == parts }

// Expects reports whether all the parts are loaded or being loaded.
func (e *Entry) Expects(parts Parts) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.Has(parts &^ e.loading)
}

// Claim returns those of the parts that nobody has loaded or is loading. The caller must Finish them.
func (e *Entry) Claim(parts Parts) Parts {
	e.mu.Lock()
	defer e.mu.Unlock()
	claimed := parts &^ e.loading &^ Parts(e.ready.Load())
	e.loading |= claimed
	return claimed
}

// Finish ends the loading of claimed parts. Those without an entry in failures are now loaded.
func (e *Entry) Finish(claimed Parts, failures map[int]error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.loading &^= claimed
	for part, err := range failures {
		if e.failures == nil {
			e.failures = map[int]error{}
		}
		e.failures[part] = err
		claimed &^= 1 << part
	}
	e.ready.Or(uint64(claimed))
	e.changed.Broadcast()
}

// Wait waits for parts that were expected or claimed, and returns the error of the first that failed.
// The load goes on even if ctx ends.
func (e *Entry) Wait(ctx context.Context, parts Parts) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.loading&parts != 0 {
		defer context.AfterFunc(ctx, func() {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.changed.Broadcast()
		})()
	}
	for e.loading&parts != 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		e.changed.Wait()
	}
	for part := range (parts &^ Parts(e.ready.Load())).All() {
		return e.failures[part]
	}
	return nil
}

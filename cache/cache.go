// Package cache keeps decoded data in memory under a byte budget.
//
// An entry has up to 64 parts, loaded separately. Each part is loaded by whoever claims it first,
// however many want it; the others wait, and get the bytes or the loader's error. A failure is not
// kept: the next to come claims the part again. An entry in use is never evicted, so one larger
// than the budget still serves all its waiters, and stays until room is next needed.
package cache

import (
	"io/fs"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Key names an entry. Its fields mean nothing to the cache.
type Key struct {
	File, Object   uint64
	Variant, Index int64
}

const (
	// firstAllowance of spent, cheap entries serves readers who follow each other closely. With it a
	// scan goes round in memory that the processor's cache still holds.
	firstAllowance = 2 << 20
	// rememberedKeys of evicted entries take about 3 MiB.
	rememberedKeys = 16 << 10
	// fleetingFor is how long a fleeting entry stays unused.
	fleetingFor = time.Second
	// maxReservedShare leaves the room that a row of slabs is planned for.
	maxReservedShare = 3.0 / 8
)

// Cache is safe for concurrent use. Finding an entry takes no lock. Releasing one takes the cache's
// lock when the entry has just been read through, and otherwise only if that is free.
type Cache struct {
	entries sync.Map // *Entry by Key
	closed  atomic.Bool

	mu     sync.Mutex
	memory memory
	// The memory's budget is the full one, less what Reserve has taken.
	fullBudget, reserved int64
	// An entry that has been read through exactly once is spent, or if it is cheap, passed. Those go
	// first, so that a long scan leaves alone what others are using. Passed ones go even from a cache
	// with room, beyond an allowance that grows whenever one of them is missed.
	recent, spent, passed order
	fleeting              order
	allowance             int64
	departures            *simplelru.LRU[Key, departure]
	evictedBytes          int64
}

// order is entries from the least recently used on.
type order struct {
	*simplelru.LRU[Key, *Entry]
	bytes int64
}

type departure struct {
	evictedBefore int64
	early         bool // the cache had room for it
}

// New returns a cache of at most budget bytes.
func New(budget int64) *Cache {
	c := &Cache{memory: memory{budget: budget, free: map[int][][]byte{}}, fullBudget: budget, allowance: firstAllowance}
	for _, o := range []*order{&c.recent, &c.spent, &c.passed, &c.fleeting} {
		o.LRU, _ = simplelru.NewLRU[Key, *Entry](math.MaxInt, nil)
	}
	c.departures, _ = simplelru.NewLRU[Key, departure](rememberedKeys, nil)
	return c
}

// Close frees the memory. What is in use stays valid until it is released or returned.
func (c *Cache) Close() {
	c.closed.Store(true)
	c.freeUnused()
}

func (c *Cache) freeUnused() {
	c.mu.Lock()
	defer c.unlockAndUnmap()
	for c.evict() {
	}
	c.memory.budget = 0
	c.memory.trim(0, 0)
	c.memory.discarded, c.memory.uncut = append(c.memory.discarded, c.memory.uncut), nil
}

// Used is the memory that the cache holds.
func (c *Cache) Used() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.memory.used
}

// Find returns the entry for key, which the caller must release, or nil.
func (c *Cache) Find(key Key) *Entry {
	found, _ := c.entries.Load(key)
	if entry, ok := found.(*Entry); ok && entry.pin() {
		return entry
	}
	return nil
}

// Traits tell the cache when it may let go of an entry.
type Traits struct {
	// Padding is the bytes that no reader will want.
	Padding int
	// Cheap entries are loaded again at little more than the cost of fresh memory.
	Cheap bool
	// Fleeting entries are soon outdated, and go once they have been unused for a second.
	Fleeting bool
}

// Obtain is Find, but makes an entry of size bytes with no part loaded if there is none.
func (c *Cache) Obtain(key Key, size int, traits Traits) (*Entry, error) {
	c.mu.Lock()
	defer c.unlockAndUnmap()
	if entry := c.Find(key); entry != nil {
		return entry, nil
	}
	absence := c.welcomeBack(key)
	data, err := c.allocate(size)
	if err != nil {
		return nil, err
	}
	entry := &Entry{cache: c, key: key, data: data, traits: traits, absence: absence}
	entry.changed.L = &entry.mu
	entry.pins.Store(1)
	c.entries.Store(key, entry)
	c.place(entry, c.usualOrder(entry))
	return entry, nil
}

func (c *Cache) usualOrder(entry *Entry) *order {
	if entry.traits.Fleeting {
		return &c.fleeting
	}
	return &c.recent
}

func (c *Cache) hasExpired() bool {
	_, oldest, found := c.fleeting.GetOldest()
	return found && time.Since(oldest.placed) > fleetingFor && oldest.pins.Load() == 0
}

// welcomeBack returns what Entry.Absence will.
func (c *Cache) welcomeBack(key Key) int64 {
	left, known := c.departures.Peek(key)
	if !known {
		return 0
	}
	c.departures.Remove(key)
	absence := c.evictedBytes - left.evictedBefore
	if left.early && absence <= c.memory.budget-c.memory.used+c.memory.idle {
		c.allowance = min(c.memory.budget, c.allowance+absence)
		return 0
	}
	return absence
}

// Borrow takes working memory out of the budget until it is returned. Its content is undefined.
func (c *Cache) Borrow(size int) ([]byte, error) {
	c.mu.Lock()
	defer c.unlockAndUnmap()
	return c.allocate(size)
}

// Return gives back what Borrow lent.
func (c *Cache) Return(data []byte) {
	c.mu.Lock()
	defer c.unlockAndUnmap()
	c.memory.put(data)
	c.memory.trim(0, 0)
}

// Reserve shrinks the budget, for memory that is held elsewhere, until release is called. All reservations
// together take no more than maxReservedShare of it.
func (c *Cache) Reserve(bytes int64) (release func()) {
	c.addReserved(bytes)
	return func() { c.addReserved(-bytes) }
}

func (c *Cache) addReserved(bytes int64) {
	c.mu.Lock()
	defer c.unlockAndUnmap()
	c.reserved += bytes
	c.memory.budget = c.fullBudget - min(c.reserved, int64(maxReservedShare*float64(c.fullBudget)))
	for !c.memory.trim(0, 0) && c.evict() {
	}
}

// unlockAndUnmap keeps munmap, which waits for every core's page faults, outside the lock.
func (c *Cache) unlockAndUnmap() {
	discarded := c.memory.discarded
	c.memory.discarded = nil
	c.mu.Unlock()
	for _, region := range discarded {
		unmap(region)
	}
}

func (c *Cache) allocate(size int) ([]byte, error) {
	if c.closed.Load() {
		return nil, fs.ErrClosed
	}
	for c.passed.bytes > c.allowance && c.evictFrom(&c.passed, true) {
	}
	for c.hasExpired() && c.evictFrom(&c.fleeting, true) {
	}
	// Some free buffers of other sizes are spared, or two sizes in use would keep unmapping each other's.
	for !c.memory.makeRoom(size, c.memory.budget/8) {
		if !c.evict() {
			c.memory.makeRoom(size, 0)
			break
		}
	}
	return c.memory.get(size)
}

func (c *Cache) evict() bool {
	return c.evictFrom(&c.passed, false) || c.evictFrom(&c.spent, false) || c.evictFrom(&c.recent, false) || c.evictFrom(&c.fleeting, false)
}

func (c *Cache) evictFrom(o *order, early bool) bool {
	for range o.Len() {
		key, entry, _ := o.GetOldest()
		if entry.pins.CompareAndSwap(0, evicted) {
			c.place(entry, nil)
			c.entries.Delete(key)
			c.memory.put(entry.data)
			if entry.read.Load() > 0 { // nobody comes back for what was only prefetched
				c.departures.Add(key, departure{c.evictedBytes, early})
			}
			c.evictedBytes += int64(len(entry.data))
			return true
		}
		o.Get(key) // in use, and so recent
	}
	return false
}

// place makes an entry the latest of an order, or of none.
func (c *Cache) place(entry *Entry, to *order) {
	cost := costOf(cap(entry.data))
	if from := entry.order; from != nil {
		from.Remove(entry.key)
		from.bytes -= cost
	}
	if to == &c.fleeting {
		entry.placed = time.Now()
	}
	if entry.order = to; to != nil {
		to.Add(entry.key, entry)
		to.bytes += cost
	}
}

// touch records that count more bytes of a pinned entry were read.
func (c *Cache) touch(entry *Entry, count int) {
	size, read := int64(len(entry.data)-entry.traits.Padding), entry.read.Add(int64(count))
	to := c.usualOrder(entry)
	switch {
	case read == size && entry.traits.Cheap:
		to = &c.passed
	case entry.traits.Fleeting:
	case read == size:
		to = &c.spent
	case read-int64(count) != size:
		if c.mu.TryLock() { // under contention, a slightly stale order beats a queue
			c.recent.Get(entry.key)
			c.mu.Unlock()
		}
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.place(entry, to)
}

package cache

import (
	"container/list"
	"context"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// maxKeptBlocks bounds the memory that describes what Put has stored, to about 12 MiB.
const maxKeptBlocks = 48 << 10

// Spill is a second level of the cache, in unlinked temporary files of bounded size. They form a
// ring: new blocks push out the oldest. A block also goes once its end, and as many bytes as it holds,
// have been read, unless that has happened to it before. The spill is only ever a shortcut, so its
// failures are misses.
type Spill struct {
	disk  spillDisk
	count atomic.Int64 // of blocks, so that finding nothing in an unused spill takes no lock

	mu      sync.Mutex
	blocks  map[Key]*Block
	ring    list.List // of the blocks that have a place, oldest first
	head    int64
	wrapped bool
	usedUp  *simplelru.LRU[Key, struct{}]
}

// NewSpill makes its files when they are first needed, and takes at most half the free space.
func NewSpill(dirs SpillDirs, limit int64) *Spill {
	s := &Spill{disk: spillDisk{dirs: dirs, limit: limit}, blocks: map[Key]*Block{}}
	s.usedUp, _ = simplelru.NewLRU[Key, struct{}](rememberedKeys, nil)
	return s
}

// OnFailure, before any other use, names who is told when the disk fails.
func (s *Spill) OnFailure(report func(error)) { s.disk.report = report }

// Close gives the disk space back. Every block is absent from then on.
func (s *Spill) Close() { s.disk.close() }

// Limit is the most that the spill holds. It is 0 for a while after the disk has failed.
func (s *Spill) Limit() int64 { return s.disk.room() }

// Has reports whether a block is present or being loaded.
func (s *Spill) Has(key Key) bool {
	if s.count.Load() == 0 {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.blocks[key] != nil
}

// Find returns a block that is present, to be released, or else nil.
func (s *Spill) Find(key Key) *Block {
	if s.count.Load() == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.blocks[key]
	if b == nil || b.loading != nil {
		return nil
	}
	b.users++
	return b
}

// Obtain returns the block of a key, to be released. If that is absent the caller loads it, and
// others wait until it is published or released.
func (s *Spill) Obtain(ctx context.Context, key Key) (_ *Block, absent bool, _ error) {
	for {
		b, absent, loading := s.claim(key)
		if b != nil {
			return b, absent, nil
		}
		select {
		case <-loading:
		case <-ctx.Done():
			return nil, false, ctx.Err()
		}
	}
}

// claim returns no block while another loads it.
func (s *Spill) claim(key Key) (_ *Block, absent bool, loading <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b, present := s.blocks[key]
	if !present {
		b = &Block{spill: s, key: key, loading: make(chan struct{}), lasting: s.usedUp.Remove(key)}
		s.blocks[key] = b
		s.count.Add(1)
	} else if b.loading != nil {
		return nil, false, b.loading
	}
	b.users++
	return b, !present, nil
}

// ExpectAgain has the next block of a key stay however often it is read.
func (s *Spill) ExpectAgain(key Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.blocks[key] == nil {
		s.usedUp.Add(key, struct{}{})
	}
}

// Put stores a block that stays however often it is read, unless the spill has it.
func (s *Spill) Put(key Key, data []byte) { s.put(key, func(b *Block) { b.store(data) }) }

func (s *Spill) put(key Key, store func(*Block)) {
	if b, absent, _ := s.claim(key); b != nil {
		defer b.Release(0, 0)
		if absent {
			b.lasting = true
			store(b)
		}
	}
}

// Read fills dst from offset in a block. If the block is absent, load must pass it to keep or fail;
// other readers of the block wait for that.
func (s *Spill) Read(ctx context.Context, key Key, dst []byte, offset int64, load func(keep func(block []byte)) error) error {
	b, absent, err := s.Obtain(ctx, key)
	if err != nil {
		return err
	}
	defer b.Release(offset, len(dst))
	if !absent {
		if _, err := b.ReadAt(dst, offset); err == nil {
			return nil
		}
	}
	return load(func(data []byte) {
		if copy(dst, data[offset:]) < len(data) && absent {
			b.store(data)
		}
	})
}

// reserve finds a block its place, unless what is there is in use. An earlier block may have left its
// bytes at that place in a file that this one will not overwrite.
func (s *Spill) reserve(b *Block, size int64) (reserved, inOtherFile bool) {
	limit := s.Limit()
	s.mu.Lock()
	defer s.mu.Unlock()
	if size > limit {
		return false, false
	}
	if s.ring.Len() == 0 {
		s.head = 0
	}
	start, wraps := s.head, s.head+size > limit
	if wraps {
		start, s.wrapped = 0, true
	}
	for s.ring.Len() > 0 {
		oldest := s.ring.Front().Value.(*Block)
		inTheWay := wraps && oldest.offset >= s.head || oldest.offset >= start && oldest.offset < start+size
		if !inTheWay && (!b.lasting || !oldest.lasting || s.ring.Len() < maxKeptBlocks) {
			break
		}
		if oldest.users > 0 {
			return false, false
		}
		s.forget(oldest)
		s.ring.Remove(oldest.place)
	}
	b.offset, b.room, b.place, s.head = start, size, s.ring.PushBack(b), start+size
	return true, s.wrapped && s.disk.aside.Load() != nil
}

func (s *Spill) forget(b *Block) {
	if s.blocks[b.key] == b {
		delete(s.blocks, b.key)
		s.count.Add(-1)
	}
}

package layout

import (
	"sync/atomic"

	"h5fuse/cache"
)

// Shelf keeps blocks that were rendered before anybody read them, and lets all their readers share them.
// It takes the first blocks and no more, since a reader starts with those: later ones would only push them out.
// It is safe for concurrent use.
type Shelf struct {
	env *Env
	key cache.Key
	// bytes counts all that has been offered.
	bytes atomic.Int64
}

// NewShelf is for the blocks of one file.
func (e *Env) NewShelf() *Shelf { return &Shelf{env: e, key: cache.Key{Variant: e.newVariant()}} }

func (s *Shelf) keyOf(block int64) cache.Key {
	key := s.key
	key.Index = block
	return key
}

// Offer copies a block to the cache, or once half of that is taken to the spill.
func (s *Shelf) Offer(block int64, data []byte) {
	e := s.env
	beyondCache := s.bytes.Add(int64(len(data))) - e.CacheBytes/2
	if beyondCache > 0 {
		if !e.Fleeting { // a followed file is measured again after each change
			e.Spill.KeepRendered(s.keyOf(block), data, beyondCache)
		}
		return
	}
	entry, err := e.Cache.Obtain(s.keyOf(block), len(data), cache.Traits{Cheap: true, Fleeting: e.Fleeting})
	if err != nil {
		return // its reader renders it again
	}
	defer entry.Release(0)
	if claimed := entry.Claim(1); claimed != 0 {
		copy(entry.Bytes(), data)
		entry.Finish(claimed, nil)
	}
}

// Take fills dst with a block that was offered, and reports whether that is still kept.
func (s *Shelf) Take(block int64, dst []byte) bool {
	if entry := s.env.Cache.Find(s.keyOf(block)); entry != nil {
		defer entry.Release(0)
		if entry.Has(1) {
			copy(dst, entry.Bytes())
			return true
		}
	}
	return s.env.Spill.ReadRendered(s.keyOf(block), dst)
}

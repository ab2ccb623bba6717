package schedule

import (
	"context"
	"sync"

	"h5fuse/cache"
)

// Loan is a read without a copy: stretches of cache entries, which stay until it is released.
type Loan struct {
	// Blame, unless nil, adds to the error of a load.
	Blame func(error) error

	scheduler  *Scheduler
	assistance assistance
	held       []heldEntry
	stretches  []stretch
	pieces     [][]byte // empty until Wait has worked
	heldBytes  int64    // unless 0, some entries were missing
}

type heldEntry struct {
	Request
	entry *cache.Entry // nil while it is missing
	bytes int          // that the stretches take from it
}

type stretch struct{ held, offset, size int }

// loans are reused, since a scan would otherwise keep the collector running.
var loans = sync.Pool{New: func() any { return new(Loan) }}

// NewLoan returns an empty loan, which must be released.
func (s *Scheduler) NewLoan() *Loan {
	l := loans.Get().(*Loan)
	l.scheduler = s
	return l
}

// Add appends bytes of the entry with an index, which lie in the given parts, and returns the numbers of
// entries and pieces so far.
func (l *Loan) Add(index int64, describe func(index int64) Request, parts cache.Parts, offset, size int) (entries, pieces int) {
	i := 0
	for i < len(l.held) && l.held[i].Key.Index != index {
		i++
	}
	if i == len(l.held) {
		l.held = append(l.held, heldEntry{Request: describe(index)})
	}
	l.held[i].Parts |= parts
	l.held[i].bytes += size
	if last := len(l.stretches) - 1; last >= 0 && l.stretches[last].held == i && l.stretches[last].offset+l.stretches[last].size == offset {
		l.stretches[last].size += size
	} else {
		l.stretches = append(l.stretches, stretch{i, offset, size})
	}
	return len(l.held), len(l.stretches)
}

// Secure holds the entries that are loaded. It fails if one is missing, unless mayWait agrees to that
// one and there is room to hold them all meanwhile.
func (l *Loan) Secure(mayWait func(Request) bool) bool {
	s := l.scheduler
	var bytes, hits int64
	for i := range l.held {
		h := &l.held[i]
		bytes += int64(h.Size)
		entry := s.Cache.Find(h.Key)
		if entry != nil && entry.Has(h.Parts) {
			h.entry, hits = entry, hits+1
			continue
		} else if entry != nil {
			entry.Release(0)
		}
		if !mayWait(h.Request) {
			return false
		}
	}
	if hits < int64(len(l.held)) {
		if !s.held.TryAcquire(bytes) {
			return false
		}
		l.heldBytes = bytes
	}
	s.Hits.Add(hits)
	return true
}

// Ready reports whether Wait would return at once.
func (l *Loan) Ready() bool { return l.heldBytes == 0 }

// Wait returns the bytes, in pieces. It is called once at most.
func (l *Loan) Wait(ctx context.Context) ([][]byte, error) {
	if !l.Ready() {
		if err := l.fetch(ctx); err != nil && l.Blame != nil {
			return nil, l.Blame(err)
		} else if err != nil {
			return nil, err
		}
	}
	for _, s := range l.stretches {
		l.pieces = append(l.pieces, l.held[s.held].entry.Bytes()[s.offset:][:s.size])
	}
	return l.pieces, nil
}

// awaitsOthers reports whether somebody is loading one of the missing entries.
func (l *Loan) awaitsOthers() bool {
	for _, h := range l.held {
		if h.entry != nil {
			continue
		}
		entry := l.scheduler.Cache.Find(h.Key)
		if entry == nil {
			continue
		}
		isOnItsWay := entry.Expects(h.Parts) && !entry.Has(h.Parts)
		entry.Release(0)
		if isOnItsWay {
			return true
		}
	}
	return false
}

func (l *Loan) fetch(ctx context.Context) error {
	l.assist(ctx)
	fetch := l.scheduler.NewFetch()
	for i := range l.held {
		if h := &l.held[i]; h.entry == nil {
			fetch.hold(ctx, h.Request, func(entry *cache.Entry) { h.entry = entry })
		}
	}
	return fetch.Wait()
}

// Release ends the loan, and with it the pieces.
func (l *Loan) Release() {
	for _, h := range l.held {
		if h.entry != nil && len(l.pieces) > 0 {
			h.entry.Release(h.bytes)
		} else if h.entry != nil {
			h.entry.Release(0)
		}
	}
	if l.heldBytes > 0 {
		l.scheduler.held.Release(l.heldBytes)
	}
	clear(l.held)
	clear(l.pieces)
	*l = Loan{held: l.held[:0], stretches: l.stretches[:0], pieces: l.pieces[:0]}
	loans.Put(l)
}

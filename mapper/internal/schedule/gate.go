package schedule

import (
	"context"
	"slices"
	"sync"
)

// Priority orders loads. A load that a reader waits for passes those that are only expected.
type Priority int

// The priorities.
const (
	Demanded Priority = iota
	Prefetched
)

// prefetching marks the context of a load that is only expected, and holdingUpReader that of one which a reader has
// taken on. At the lower rank, that reader would wait for as long as others keep demanding.
type (
	prefetching     struct{}
	holdingUpReader struct{}
)

// RankOf gives the priority of the load that a context belongs to.
func RankOf(ctx context.Context) Priority {
	if ctx.Value(prefetching{}) != nil && ctx.Value(holdingUpReader{}) == nil {
		return Prefetched
	}
	return Demanded
}

// maxAway loads may wait for a disk beside those that use a gate's slots.
const maxAway = 64

// Gate admits a bounded number of loads, of bounded total memory. Each reader queues for one load
// at a time, so readers take turns and a large scan cannot starve the others.
type Gate struct {
	slots  int
	budget int64
	// awayBudget bounds the memory when loads are admitted in place of those that are away.
	awayBudget int64
	outer      *Gate // also to be passed, or nil

	mu      sync.Mutex
	inside  int
	away    int // of those inside, and not using their slots
	bytes   int64
	waiting [2][]waiter // by priority
}

type waiter struct {
	bytes    int64
	admitted chan struct{}
}

func newGate(slots int, budget int64, outer *Gate) *Gate {
	return &Gate{slots: slots, budget: budget, outer: outer}
}

// Enter waits for a place. Unless it fails, Leave must follow with the same bytes.
func (g *Gate) Enter(ctx context.Context, rank Priority, bytes int64) error {
	if err := g.enterOwn(ctx, rank, bytes); err != nil || g.outer == nil {
		return err
	}
	err := g.outer.Enter(ctx, rank, bytes)
	if err != nil {
		g.leaveOwn(bytes)
	}
	return err
}

func (g *Gate) enterOwn(ctx context.Context, rank Priority, bytes int64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	self := waiter{bytes, make(chan struct{})}
	g.mu.Lock()
	g.waiting[rank] = append(g.waiting[rank], self)
	g.admit()
	g.mu.Unlock()
	select {
	case <-self.admitted:
		return nil
	case <-ctx.Done():
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if i := slices.Index(g.waiting[rank], self); i >= 0 {
		g.waiting[rank] = slices.Delete(g.waiting[rank], i, i+1)
	} else {
		g.inside, g.bytes = g.inside-1, g.bytes-bytes
	}
	g.admit()
	return ctx.Err()
}

// Leave frees a place.
func (g *Gate) Leave(bytes int64) {
	if g.outer != nil {
		g.outer.Leave(bytes)
	}
	g.leaveOwn(bytes)
}

func (g *Gate) leaveOwn(bytes int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.inside, g.bytes = g.inside-1, g.bytes-bytes
	g.admit()
}

func (g *Gate) hasFreeSlot() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.inside < g.slots
}

// whileAway lets another load use a slot until wait returns. The memory stays counted.
func (g *Gate) whileAway(wait func() error) error {
	add := func(n int) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.away += n
		g.admit()
	}
	add(1)
	defer add(-1)
	return wait()
}

func (g *Gate) admit() {
	for rank := range g.waiting {
		for len(g.waiting[rank]) > 0 {
			next := g.waiting[rank][0]
			slots := g.slots
			if g.bytes+next.bytes <= g.awayBudget {
				slots += min(g.away, maxAway)
			}
			if g.inside >= slots || g.inside > 0 && g.bytes+next.bytes > g.budget {
				return
			}
			g.waiting[rank] = g.waiting[rank][1:]
			g.inside, g.bytes = g.inside+1, g.bytes+next.bytes
			close(next.admitted)
		}
	}
}

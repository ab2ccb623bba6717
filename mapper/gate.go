package mapper

import "sync"

// priority orders loads. A load that a reader waits for passes those that are only expected.
type priority int

const (
	demanded priority = iota
	prefetched
)

// gate admits a bounded number of loads, of bounded total memory. Each reader queues for one load
// at a time, so readers take turns and a large scan cannot starve the others.
type gate struct {
	slots  int
	budget int64
	outer  *gate // also to be passed, or nil

	mu      sync.Mutex
	inside  int
	bytes   int64
	waiting [2][]waiter // by priority
}

type waiter struct {
	bytes    int64
	admitted chan struct{}
}

func newGate(slots int, budget int64, outer *gate) *gate {
	return &gate{slots: slots, budget: budget, outer: outer}
}

func (g *gate) enter(rank priority, bytes int64) {
	admitted := make(chan struct{})
	g.mu.Lock()
	g.waiting[rank] = append(g.waiting[rank], waiter{bytes, admitted})
	g.admit()
	g.mu.Unlock()
	<-admitted
	if g.outer != nil {
		g.outer.enter(rank, bytes)
	}
}

func (g *gate) leave(bytes int64) {
	if g.outer != nil {
		g.outer.leave(bytes)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.inside, g.bytes = g.inside-1, g.bytes-bytes
	g.admit()
}

func (g *gate) admit() {
	for rank := range g.waiting {
		for len(g.waiting[rank]) > 0 {
			next := g.waiting[rank][0]
			if g.inside >= g.slots || g.inside > 0 && g.bytes+next.bytes > g.budget {
				return
			}
			g.waiting[rank] = g.waiting[rank][1:]
			g.inside, g.bytes = g.inside+1, g.bytes+next.bytes
			close(next.admitted)
		}
	}
}

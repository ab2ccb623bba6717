package catalog

import "sync"

// walkGap members may be skipped in a walk, since a tool leaves out what it has no use for.
const walkGap = 4

// walkDetector notices that a group's members are being used in the order of their names, as by find,
// tar or a shell pattern.
type walkDetector struct {
	mu sync.Mutex
	// next is one past the member last used, and prepared one past the last that was made ready.
	next, prepared int
}

// continues reports whether a member is the one last used, or comes soon after it.
func (w *walkDetector) continues(member int) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.next > 0 && member >= w.next-1 && member < w.next+walkGap
}

// advance notes the use of a member, and reports whether that takes a walk further. If so, it also
// returns the range of members, up to so many ahead, that have not been made ready yet.
func (w *walkDetector) advance(member, ahead int) (from, to int, isWalking bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if member == w.next-1 {
		return 0, 0, false // the same again neither furthers a walk nor ends it
	}
	isWalking = w.next > 0 && member >= w.next && member < w.next+walkGap
	w.next = member + 1
	if !isWalking {
		w.prepared = w.next
		return 0, 0, false
	}
	from = max(w.prepared, w.next)
	w.prepared = max(w.prepared, w.next+ahead)
	return from, w.prepared, true
}

// indexOf finds a member's place in the group, if all its names are at hand.
func (g *HDF5Group) indexOf(name string) (*names, int, bool) {
	names, listed := g.catalog.names.Loaded(g.key)
	if !listed {
		return nil, 0, false
	}
	i, found := names.find(name)
	return names, i, found
}

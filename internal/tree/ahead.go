package tree

import "sync"

const (
	// A walk through a group's datasets has this many after the present one made ready, if small.
	datasetsAhead     = 16
	smallDatasetBytes = 1 << 20
	// A walk through its subgroups has this many listed.
	groupsAhead = 2
)

// walkProgress notices that a group's children are being used in the order of their names, as by find, tar
// or a shell pattern, and hides the helpers' latency for the next ones.
type walkProgress struct {
	mu           sync.Mutex
	last, warmed int // one past the entry last used, and past the last made ready
}

// used notes the use of a child, and makes ready up to ahead entries after it.
func (g *Group) used(name string, ahead int) {
	g.mu.Lock()
	i, found := search(g.entries, name)
	entries := g.entries
	g.mu.Unlock()
	if !found {
		return
	}
	w := &g.progress
	w.mu.Lock()
	defer w.mu.Unlock()
	// A gap of a few entries is still a walk: the tool may have skipped what it has no use for.
	const gap = 4
	if walking := w.last > 0 && i >= w.last && i < w.last+gap; !walking {
		w.last, w.warmed = i+1, i+1
		return
	}
	w.last = i + 1
	for w.warmed = max(w.warmed, w.last); w.warmed < min(len(entries), w.last+ahead); w.warmed++ {
		switch next := entries[w.warmed].Node.(type) {
		case *Dataset:
			if ahead == datasetsAhead && next.worthWarming() {
				go next.warm()
			}
		case *Group:
			if ahead == groupsAhead {
				go func() { _, _ = next.list() }() // an error is met again by whoever lists it
			}
		}
	}
}

// worthWarming leaves out local contiguous datasets, which need no helper and no decoding.
func (d *Dataset) worthWarming() bool {
	if !d.Measured() || d.object.Offset > 0 && !d.origin.Remote {
		return false
	}
	size, _ := d.Size()
	return size > 0 && size <= smallDatasetBytes
}

func (d *Dataset) warm() {
	if data, err := d.data(); err == nil {
		data.Prefetch()
	}
}

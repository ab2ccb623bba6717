package schedule

import (
	"context"
	"sync"

	"h5fuse/mapper/internal/geometry"
)

const (
	// maxRuns is how many sequential readers one handle may interleave.
	maxRuns = 8
	// slack is how far out of order the kernel's own read-ahead may arrive, and how far past the
	// end of an application's read it may go.
	slack = 512 << 10
	// In a long run the kernel may ask for 1 MiB at a time, and a request may come up to maxEarly before its turn.
	maxEarly = 2 << 20
	// The reader and the workers take the processor from each other for whole time slices. This keeps
	// each side busy while the other is off it.
	aheadPerWorker = 8 << 20
	// slowDiskAhead more are loaded while reads wait for a disk. That covers 50 ms at 1.3 GB/s.
	slowDiskAhead = 64 << 20

	// RemoteRequestBytes makes requests large enough for their overhead not to count.
	RemoteRequestBytes = 4 << 20
	// Transfer costs money, so a remote run that may be just one frame reads ahead only to
	// remoteProbe. Past remoteProven it opens its window fast, to remoteAhead, which covers 100 ms
	// at more than 1 GB/s.
	remoteProbe  = 8 << 20
	remoteProven = 5 << 20
	remoteAhead  = 128 << 20
)

// AheadCost says what reading ahead takes: each row of output needs so much cache. The zero cost
// means that reading ahead is of no use.
type AheadCost struct {
	geometry.Row
	Remote bool // loads wait for a network
	// OnlyDecodes says that loads need no server, writer or plugin, so that a reader may take them on.
	OnlyDecodes bool
}

// ReadAhead watches the reads of one handle, and loads ahead of those that are sequential. It is
// safe for concurrent use.
type ReadAhead struct {
	scheduler *Scheduler
	history   *RunHistory
	size      int64
	cost      AheadCost
	prefetch  func(ctx context.Context, offset, size int64)

	mu     sync.Mutex
	runs   []*run          // most recently used first
	loads  context.Context // nil until something is loaded
	cancel context.CancelFunc
}

// run is a sequence of reads that each begin about where the last ended.
type run struct {
	start, next   int64
	bytes         int64 // read so far
	ahead, target int64 // prefetching has reached ahead, and is to reach target
	loaders       int   // goroutines that take its steps
	promised      bool  // the reader has said that it will go on to the end
	assisted      bool  // the reader takes the place of a loader
	second        int64 // in which the run was last counted as active
	// early spans the reads that left a gap after next. It is empty if there are none.
	early struct{ from, to int64 }
}

func (r *run) continuesAt(offset int64) bool {
	reach := min(max(slack, r.bytes/4), maxEarly)
	return offset >= max(r.start-slack, r.next-4*reach) && offset <= r.next+reach
}

// isSparse is true of a reader who takes a little from each frame. Short frames make that look like a scan
// whose requests overtake each other, but for the bytes that are never asked for.
func (r *run) isSparse() bool { return 2*r.bytes+slack < r.next-r.start }

// add counts an early read only once the gap before it is filled, which a reader who skips never does.
func (r *run) add(offset, size int64) {
	switch early := &r.early; {
	case offset <= r.next+slack:
		r.next, r.bytes = max(r.next, offset+size), r.bytes+size
		if early.from <= r.next+slack && early.to > 0 {
			r.bytes += max(0, early.to-max(early.from, r.next))
			r.next, early.to = max(r.next, early.to), 0
		}
	case early.to == 0:
		early.from, early.to = offset, offset+size
	default:
		early.from, early.to = min(early.from, offset), max(early.to, offset+size)
	}
}

// NewReadAhead is for size bytes, of which prefetch starts to load a range. It must be closed.
func (s *Scheduler) NewReadAhead(history *RunHistory, size int64, cost AheadCost, prefetch func(ctx context.Context, offset, size int64)) *ReadAhead {
	return &ReadAhead{scheduler: s, history: history, size: size, cost: cost, prefetch: prefetch}
}

// NewLastingReadAhead belongs to no handle, and is never closed. Its loads end with their window, or with the scheduler.
func (s *Scheduler) NewLastingReadAhead(history *RunHistory, size int64, cost AheadCost, prefetch func(ctx context.Context, offset, size int64)) *ReadAhead {
	ahead := s.NewReadAhead(history, size, cost, prefetch)
	ahead.loads = s.Tasks.Context()
	return ahead
}

// Close stops reading ahead, and gives up the loads that are waiting for a server or a helper.
func (a *ReadAhead) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.runs) > 0 {
		a.abandon(a.runs[0])
	}
	for _, r := range a.runs {
		a.retire(r)
	}
	if a.runs = nil; a.loads != nil {
		a.cancel()
		a.loads = nil
	}
}

// Observe notes a read.
func (a *ReadAhead) Observe(offset, size int64) { a.observe(read{offset: offset, size: size}) }

// ExpectScan starts to load for a reader who will go from the start to the end.
func (a *ReadAhead) ExpectScan() { a.observe(read{promises: true}) }

// read is what ReadAhead hears of one.
type read struct {
	offset, size int64
	promises     bool // to go on to the end
	assists      bool
}

// observe returns the run of a read, or nil if nothing is loaded ahead of it.
func (a *ReadAhead) observe(latest read) *run {
	if a.cost.OutBytes == 0 || latest.offset < 0 || latest.offset >= a.size {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	r := a.runAt(latest.offset)
	r.add(latest.offset, latest.size)
	r.promised = r.promised || latest.promises
	r.assisted = latest.assists
	a.extend(r)
	return r
}

// extend moves a run's target as far as its reads have earned.
func (a *ReadAhead) extend(r *run) {
	if a.cost.Remote && !r.promised && r.isSparse() {
		return
	}
	evidence := r.bytes
	if r.promised {
		evidence = maxPatience
	} else if a.cost.Remote && r.start == 0 {
		evidence *= 2 // waiting for the kernel's second request would cost every scan a round trip
	}
	limit := a.history.limit(evidence)
	if limit <= r.next-r.start {
		return
	}
	window := a.window(r)
	r.ahead = max(r.ahead, r.next)
	// Waking up for a fair share of the window at a time keeps small chunks in large tasks.
	edge, worthWaking := r.next+window, window/8
	if step := a.step(); a.cost.Remote && window >= 4*step { // a step that the window cut would take two requests
		edge, worthWaking = edge-edge%step, 0
	}
	r.target = min(edge, r.start+limit, a.size)
	if due := r.target - r.ahead; due > 0 && (due >= worthWaking || r.target < edge) {
		a.startLoaders(r, geometry.CeilDiv(due, a.step()))
	}
}

// mostLoaders is one for each worker. One in all is enough for a server.
func (a *ReadAhead) mostLoaders(r *run) int {
	switch {
	case a.cost.Remote:
		return 1
	case r.assisted:
		return a.scheduler.Workers - 1
	}
	return a.scheduler.Workers
}

// startLoaders starts no more than there are steps to take.
func (a *ReadAhead) startLoaders(r *run, steps int64) {
	wanted := int(min(steps, int64(a.mostLoaders(r))))
	if a.loads == nil {
		a.loads, a.cancel = context.WithCancel(a.scheduler.Tasks.Context())
	}
	ctx := a.loads
	for r.loaders < wanted && a.scheduler.Tasks.Go(func(context.Context) { a.load(ctx, r) }) {
		r.loaders++
	}
}

// runAt returns the run that a read continues, or a new one, and makes it the most recent.
func (a *ReadAhead) runAt(offset int64) *run {
	place := 0
	for place < len(a.runs) && !a.runs[place].continuesAt(offset) {
		place++
	}
	if place == len(a.runs) {
		if place > 0 {
			a.abandon(a.runs[0])
		}
		if place == maxRuns {
			place--
			a.retire(a.runs[place])
		}
		a.runs = append(a.runs[:place], &run{start: offset, next: offset})
	}
	found := a.runs[place]
	copy(a.runs[1:], a.runs[:place])
	a.runs[0] = found
	return found
}

func (a *ReadAhead) abandon(r *run) {
	if r.next < a.size {
		a.history.record(r.bytes)
	} else if r.bytes > a.history.last.Load() {
		a.history.record(0)
	}
}

func (a *ReadAhead) retire(r *run) {
	r.target = 0
	a.scheduler.runs.leave(r)
}

// window is how far ahead of a run to load. It grows with the run, so that a short one wastes
// little, up to what keeps the workers busy and fits the run's share of the cache.
func (a *ReadAhead) window(r *run) int64 {
	s := a.scheduler
	share, useful, earned := s.CacheBytes/4*3, aheadPerWorker*int64(s.Workers), 4*r.bytes
	// Chunks that are slow to arrive also take memory as they are stored.
	if a.cost.Remote {
		share, useful, earned = s.CacheBytes/2, max(useful, remoteAhead), 12*r.bytes
		if r.bytes < remoteProven {
			earned = remoteProbe - r.bytes
		}
	} else if isRecent(&s.slowAt) {
		share, useful = s.CacheBytes/2, useful+slowDiskAhead
	}
	if r.promised {
		earned = a.size
	}
	rows := min(share/s.runs.count(r)/a.cost.CachedBytes-1, geometry.CeilDiv(useful, a.cost.CachedBytes))
	return min(max(0, rows)*a.cost.OutBytes, earned)
}

// step is how much is asked for at a time. Short steps let a closed or overtaken run stop soon.
func (a *ReadAhead) step() int64 {
	stepBytes := int64(1 << 20)
	if a.cost.Remote {
		stepBytes = RemoteRequestBytes
	}
	return max(1, min(a.cost.OutBytes, stepBytes), stepBytes/a.cost.CachedBytes*a.cost.OutBytes)
}

func (a *ReadAhead) load(ctx context.Context, r *run) {
	here := decodingItself(ctx)
	for ctx.Err() == nil {
		from, size, isFullCrew := a.nextStep(r)
		if size == 0 {
			return
		}
		if isFullCrew {
			a.prefetch(here, from, size)
		} else {
			a.prefetch(ctx, from, size)
		}
	}
}

// nextStep also reports whether the run has all the loaders that it may. A size of 0 ends the one that has asked.
func (a *ReadAhead) nextStep(r *run) (from, size int64, isFullCrew bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	most := a.mostLoaders(r)
	if r.loaders <= most {
		from, size = a.advance(r)
	}
	if size == 0 {
		r.loaders--
	}
	return from, size, r.loaders == most && !a.cost.Remote
}

// advance hands out a run's next step, whose size is 0 at the target.
func (a *ReadAhead) advance(r *run) (from, size int64) {
	if r.ahead >= r.target {
		return 0, 0
	}
	step := a.step()
	from, r.ahead = r.ahead, min(r.target, r.ahead+step-r.ahead%step)
	return from, r.ahead - from
}

package mapper

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxRuns is how many sequential readers one handle may interleave.
	maxRuns = 8
	// slack is how far out of order the kernel's own read-ahead may arrive, and how far past the
	// end of an application's read it may go.
	slack = 512 << 10
	// firstPatience is how much a run must read before it counts as sequential.
	firstPatience = 256 << 10
	// maxPatience bounds what a history of abandoned runs may add to that.
	maxPatience = 64 << 20
	// aheadPerWorker keeps a worker busy while the reader is off the processor.
	aheadPerWorker = 4 << 20
)

// Stream is one reader's handle on a dataset. It watches the reads, and loads ahead of those that
// are sequential. It is safe for concurrent use.
type Stream struct {
	dataset *Dataset
	size    int64
	pace    pace

	mu   sync.Mutex
	runs []*run // most recently used first
}

// run is a sequence of reads that each begin about where the last ended.
type run struct {
	start, next   int64
	bytes         int64 // read so far
	ahead, target int64 // prefetching has reached ahead, and is to reach target
	loading       bool
	second        int64 // in which the run was last counted as active
}

func (r *run) continuesAt(offset int64) bool {
	return offset >= max(r.start-slack, r.next-4*slack) && offset <= r.next+slack
}

// habit remembers how long a dataset's runs were before readers jumped elsewhere. A data loader
// reads whole samples in random order: each looks sequential until it stops.
type habit struct{ last, before atomic.Int64 }

func (h *habit) record(length int64) { h.before.Store(h.last.Swap(length)) }

// limit is how far past its start a run of the given length should be prefetched.
func (h *habit) limit(length int64) int64 {
	last, before := h.last.Load(), h.before.Load()
	if length >= min(maxPatience, firstPatience+last+last/2) {
		return maxSize
	}
	if max(last-before, before-last) <= slack {
		return min(last, before) - slack
	}
	return 0
}

// Stream returns a new handle, which must be closed.
func (d *Dataset) Stream() (*Stream, error) {
	size, err := d.Size()
	if err != nil {
		return nil, err
	}
	return &Stream{dataset: d, size: size, pace: d.store.pace()}, nil
}

// ReadAt implements io.ReaderAt.
func (s *Stream) ReadAt(dst []byte, offset int64) (int, error) {
	s.observe(offset, int64(len(dst)))
	return s.dataset.ReadAt(dst, offset)
}

// Lend is a read without a copy. It returns nil unless the bytes lie in one piece in the cache.
// They stay valid until release is called.
func (s *Stream) Lend(offset, size int64) (data []byte, release func()) {
	inner := s.dataset.store
	if sparse, ok := inner.(withHoles); ok {
		inner = sparse.store
	}
	t, ok := inner.(*tiled)
	if !ok || offset < 0 || size < 1 || size > s.size-offset {
		return nil, nil
	}
	data, entry := t.lend(offset, size)
	if data == nil {
		return nil, nil
	}
	s.observe(offset, size)
	return data, func() { entry.Release(len(data)) }
}

// Size is the dataset's.
func (s *Stream) Size() int64 { return s.size }

// Close stops reading ahead.
func (s *Stream) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.runs) > 0 {
		s.abandon(s.runs[0])
	}
	for _, r := range s.runs {
		s.retire(r)
	}
	s.runs = nil
	return nil
}

func (s *Stream) observe(offset, size int64) {
	if s.pace.stride == 0 || offset < 0 || offset >= s.size {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.runAt(offset)
	r.next, r.bytes = max(r.next, offset+size), r.bytes+size
	evidence := r.bytes
	if s.pace.remote && r.start == 0 {
		evidence *= 2 // waiting for the kernel's second request would cost every scan a round trip
	}
	limit := s.dataset.habit.limit(evidence)
	if limit <= r.next-r.start {
		return
	}
	window := s.window(r)
	r.ahead = max(r.ahead, r.next)
	r.target = min(r.next+window, r.start+limit, s.size)
	// Waking up for a fair share of the window at a time keeps small chunks in large tasks.
	if due := r.target - r.ahead; !r.loading && due > 0 && (due >= window/8 || r.target < r.next+window) {
		r.loading = true
		go s.loadAhead(r)
	}
}

// runAt returns the run that a read continues, or a new one, and makes it the most recent.
func (s *Stream) runAt(offset int64) *run {
	place := 0
	for place < len(s.runs) && !s.runs[place].continuesAt(offset) {
		place++
	}
	if place == len(s.runs) {
		if place > 0 {
			s.abandon(s.runs[0])
		}
		if place == maxRuns {
			place--
			s.retire(s.runs[place])
		}
		s.runs = append(s.runs[:place], &run{start: offset, next: offset})
	}
	found := s.runs[place]
	copy(s.runs[1:], s.runs[:place])
	s.runs[0] = found
	return found
}

func (s *Stream) abandon(r *run) {
	if r.next < s.size {
		s.dataset.habit.record(r.bytes)
	} else if r.bytes > s.dataset.habit.last.Load() {
		s.dataset.habit.record(0)
	}
}

func (s *Stream) retire(r *run) {
	r.target = 0
	s.dataset.engine.streams.leave(r)
}

// window is how far ahead of a run to load. It grows with the run, so that a short one wastes
// little, up to what keeps the workers busy and fits the run's share of the cache.
func (s *Stream) window(r *run) int64 {
	e := s.dataset.engine
	share, useful, earned := e.options.CacheBytes/4*3, aheadPerWorker*int64(e.options.Workers), 4*r.bytes
	if s.pace.remote {
		// The chunks also take memory as they are stored, while they arrive.
		share, useful, earned = e.options.CacheBytes/2, max(useful, remoteAhead), 12*r.bytes
		if r.bytes < remoteProven {
			earned = remoteProbe - r.bytes
		}
	}
	rows := min(share/e.streams.count(r)/s.pace.memory-1, ceilDiv(useful, s.pace.memory))
	return min(max(0, rows)*s.pace.stride, earned)
}

func (s *Stream) loadAhead(r *run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Short steps let a closed or overtaken run stop soon.
	stepBytes := int64(1 << 20)
	if s.pace.remote {
		stepBytes = remoteReach.entryBytes
	}
	step := max(1, min(s.pace.stride, stepBytes), stepBytes/s.pace.memory*s.pace.stride)
	for r.ahead < r.target {
		from := r.ahead
		r.ahead = min(r.target, from+step-from%step)
		size := r.ahead - from
		s.mu.Unlock()
		s.dataset.store.prefetch(from, size)
		s.mu.Lock()
	}
	r.loading = false
}

// started makes the count's seconds monotonic: it would never be reset after the clock was set back.
var started = time.Now()

// streamCount counts the runs that have read ahead in this second or the last, and so share the cache.
type streamCount struct {
	mu     sync.Mutex
	second int64
	counts [2]atomic.Int64 // by the second's parity
}

func (c *streamCount) count(r *run) int64 {
	if now := 1 + int64(time.Since(started)/time.Second); r.second != now {
		c.leave(r)
		c.mu.Lock()
		for c.second = max(c.second, now-2); c.second < now; c.second++ {
			c.counts[(c.second+1)%2].Store(0)
		}
		r.second = now
		c.counts[now%2].Add(1)
		c.mu.Unlock()
	}
	return max(1, c.counts[0].Load()+c.counts[1].Load())
}

func (c *streamCount) leave(r *run) {
	if r.second == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.second >= c.second-1 {
		c.counts[r.second%2].Add(-1)
	}
	r.second = 0
}

// Package pool answers hdf5.Metadata from helper processes, where a damaged file can crash or hang
// libhdf5 without harm. Helpers are started on demand, killed when they spin, and replaced when dead.
package pool

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/wire"
)

const (
	// maxSize keeps the helpers, at some 20 MiB each, inside the daemon's stated overhead.
	maxSize = 4
	// keptVerdicts is far more than the fatal objects of any file. One that is forgotten costs another helper.
	keptVerdicts = 4096
	// largeHelperIdle is how long a helper that holds a large chunk waits for its reader to go on.
	largeHelperIdle = 2 * time.Second
)

var errClosed = fault.Mark(fault.Transient, fs.ErrClosed)

// job is one kind of work on one object.
type job struct {
	op         wire.Operation
	file, addr uint64
}

// Pool is safe for concurrent use.
type Pool struct {
	size  int
	start func() (*helper, error)

	mu       sync.Mutex
	freed    sync.Cond
	alive    map[*helper]struct{}
	idle     []*helper
	running  int         // calls under way
	stalled  int         // those of them that have stopped making progress
	byJob    map[job]int // calls under way
	verdicts *simplelru.LRU[verdictKey, error]
	restarts int
	closed   bool
}

var _ hdf5.Metadata = (*Pool)(nil)

// New returns a pool that serves up to workers calls at once, and must be closed. It starts each
// helper through withDescriptors.
func New(workers int, withDescriptors func(func() error) error) *Pool {
	environment := helperEnvironment()
	return newPool(workers, func() (started *helper, err error) {
		if early := earlyHelper.Swap(nil); early != nil {
			return early, nil
		}
		err = withDescriptors(func() (err error) {
			started, err = startProcess(environment)
			return err
		})
		return started, err
	})
}

func newPool(workers int, start func() (*helper, error)) *Pool {
	p := &Pool{size: min(workers, maxSize), start: start, alive: map[*helper]struct{}{}, byJob: map[job]int{}}
	p.verdicts, _ = simplelru.NewLRU[verdictKey, error](keptVerdicts, nil)
	p.freed.L = &p.mu
	return p
}

// Concurrency implements hdf5.Metadata.
func (p *Pool) Concurrency() (working, most int) { return p.size, 2*p.size + 2 }

// Stats describes a pool at one moment.
type Stats struct {
	Helpers, Restarts int
	MemoryBytes       int64 // resident in this process and its helpers
}

// Stats returns the present figures.
func (p *Pool) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	stats := Stats{len(p.alive), p.restarts, usageOf(os.Getpid()).residentBytes}
	for h := range p.alive {
		stats.MemoryBytes += h.usage().residentBytes
	}
	return stats
}

// Close ends every helper and waits until they are gone.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.freed.Broadcast()
	for h := range p.alive {
		h.kill()
	}
	for p.running > 0 {
		p.freed.Wait()
	}
	for _, h := range p.idle {
		h.stop()
	}
	p.idle, p.alive = nil, nil
}

// lease is the right to run one call.
type lease struct {
	job     job
	helper  *helper // nil until one is started
	stalled bool
}

// acquire waits for a turn. One job never gets more than size helpers, so an object that hangs
// libhdf5 cannot take them all.
func (p *Pool) acquire(ctx context.Context, file uint64, request *wire.Request) (*lease, error) {
	l := &lease{job: job{request.Op, file, request.Addr}}
	_, most := p.Concurrency()
	p.mu.Lock()
	defer p.mu.Unlock()
	for waited := false; ; waited = true {
		if err := ctx.Err(); err != nil {
			return nil, err
		} else if p.closed {
			return nil, errClosed
		} else if err := p.verdictOn(l.job, request); err != nil {
			return nil, err
		} else if p.running-p.stalled < p.size && p.running < most && p.byJob[l.job] < p.size {
			break
		}
		if !waited {
			defer context.AfterFunc(ctx, p.wake)()
		}
		p.freed.Wait()
	}
	p.running++
	p.byJob[l.job]++
	if i := p.bestIdle(l.job); i >= 0 {
		l.helper = p.idle[i]
		l.helper.calls++
		p.idle = slices.Delete(p.idle, i, i+1)
	}
	return l, nil
}

// bestIdle is -1 if a new helper is better.
func (p *Pool) bestIdle(j job) int {
	for _, wanted := range []func(*helper) bool{
		func(h *helper) bool { return h.keptFor == j },
		func(h *helper) bool { return h.suits(j) && h.lastFile == j.file },
		func(h *helper) bool { return h.suits(j) },
		func(*helper) bool { return len(p.alive) > p.size },
	} {
		if i := slices.IndexFunc(p.idle, wanted); i >= 0 {
			return i
		}
	}
	return -1
}

// retireIfUnused ends a helper that has stayed idle since it had served so many calls.
func (p *Pool) retireIfUnused(h *helper, calls int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.idle, h); i >= 0 && h.calls == calls {
		p.idle = slices.Delete(p.idle, i, i+1)
		delete(p.alive, h)
		h.stop()
	}
}

func (p *Pool) wake() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.freed.Broadcast()
}

// equip gives a lease a new helper, or leaves it with none.
func (p *Pool) equip(l *lease) error {
	started, err := p.start()
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.helper, p.alive[started] = started, struct{}{}; p.closed {
		started.kill()
	}
	return nil
}

func (p *Pool) stall(l *lease) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !l.stalled {
		l.stalled = true
		p.stalled++
		p.freed.Broadcast()
	}
}

// discard ends a lease's helper and reports whether it had crashed.
func (p *Pool) discard(l *lease, lost bool) bool {
	h := l.helper
	l.helper = nil
	p.mu.Lock()
	delete(p.alive, h)
	if lost {
		p.restarts++
	}
	p.mu.Unlock()
	return h.stop()
}

func (p *Pool) release(l *lease) {
	p.mu.Lock()
	replaced := l.helper != nil && l.stalled && len(p.alive) > p.size
	p.mu.Unlock()
	if replaced {
		p.discard(l, false)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if h := l.helper; h != nil {
		h.lastFile, p.idle = l.job.file, slices.Insert(p.idle, 0, h)
		if calls := h.calls; h.keptFor != (job{}) {
			time.AfterFunc(largeHelperIdle, func() { p.retireIfUnused(h, calls) })
		}
	}
	if l.stalled {
		p.stalled--
	}
	p.running--
	if p.byJob[l.job]--; p.byJob[l.job] == 0 {
		delete(p.byJob, l.job)
	}
	p.freed.Broadcast()
}

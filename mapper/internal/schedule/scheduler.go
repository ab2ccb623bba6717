// Package schedule decides when cache entries are loaded: through gates, on workers, and ahead of
// sequential readers. It knows nothing of what they hold.
package schedule

import (
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"h5fuse/cache"
	"h5fuse/internal/buffer"
	"h5fuse/internal/task"
)

const (
	// remoteLoads are under way at once, whatever the number of workers: they mostly wait.
	remoteLoads = 64
	// scratchBytes is for all the reads that gather or convert bytes on their way to the reader.
	scratchBytes = 16 << 20
	// A read that takes slowRead has waited for a disk, and not just copied.
	slowRead = time.Millisecond
)

// Options configure a Scheduler.
type Options struct {
	CacheBytes int64
	Workers    int
	// HelperCalls make progress at once, and MostHelperCalls may be under way.
	HelperCalls, MostHelperCalls int
	// Fleeting says that what is loaded is soon outdated.
	Fleeting bool
}

// Scheduler is what all the datasets of a source share.
type Scheduler struct {
	Options
	Cache   *cache.Cache
	Scratch *buffer.Pool
	Tasks   *task.Group
	// Spare is for the pieces of a read that wait for different sources.
	Spare task.Spare
	// Local and Remote admit the loads that workers decode.
	Local, Remote *Gate
	// Derived admits the loads that are made of other loads.
	Derived *Gate
	// Rendering admits the blocks of views, which are made of any of those.
	Rendering *Gate

	Hits, Misses atomic.Int64

	helped  *Gate
	workers *workers
	runs    activeRuns
	held    *semaphore.Weighted // bytes of entries that loans hold while they wait for others
	// A load last waited for a disk at waitedAt, and for long at slowAt.
	waitedAt, slowAt atomic.Pointer[time.Time]
}

// New returns a scheduler that must be closed.
func New(options Options) *Scheduler {
	// Only very large chunks reach this bound on the memory of the loads under way.
	loadBytes := max(options.CacheBytes/2, 32<<20)
	s := &Scheduler{
		Options: options, Cache: cache.New(options.CacheBytes + freeWorkerMemory - workerMemory(options)),
		Scratch: buffer.NewPool(scratchBytes), Tasks: task.NewGroup(), Spare: make(task.Spare, remoteLoads+options.Workers),
		Local: newGate(options.Workers, loadBytes, nil), Remote: newGate(remoteLoads, loadBytes, nil),
		Derived: newGate(2*options.Workers, scratchBytes, nil), helped: newGate(options.MostHelperCalls, loadBytes, nil),
		Rendering: newGate(8+2*options.Workers, scratchBytes, nil), held: semaphore.NewWeighted(options.CacheBytes / 8),
	}
	s.Local.awayBudget = options.CacheBytes / 2
	s.workers, s.runs.started = newWorkers(options, s.Cache), time.Now()
	return s
}

// NewHelperGate returns a gate for one dataset's loads through helpers. It is narrower than the one
// that all share, so that a dataset that hangs libhdf5 leaves room for the others.
func (s *Scheduler) NewHelperGate(calls int) *Gate { return newGate(calls, s.helped.budget, s.helped) }

// WaitForDisk runs a read that a load of the Local gate cannot have at once. Meanwhile other loads
// are admitted, so that the decoders stay busy; and a slow read makes scans look further ahead.
func (s *Scheduler) WaitForDisk(read func() error) error {
	started := time.Now()
	s.waitedAt.Store(&started)
	err := s.Local.whileAway(read)
	if now := time.Now(); now.Sub(started) >= slowRead {
		s.slowAt.Store(&now)
	}
	return err
}

func isRecent(moment *atomic.Pointer[time.Time]) bool {
	at := moment.Load()
	return at != nil && time.Since(*at) < time.Second
}

// Close ends the work in the background, and frees the memory.
func (s *Scheduler) Close() {
	s.Tasks.Close()
	s.workers.close()
	s.Scratch.Close()
	s.Cache.Close()
}

package hdf5

import (
	"fmt"
	"sync"
	"time"
)

const (
	watchInterval = 100 * time.Millisecond
	// stallAfter is when a call stops counting against the pool, so that other reads go on.
	stallAfter = 500 * time.Millisecond
	// spinLimit is how long libhdf5 may work on one object, link or chunk.
	spinLimit = 10 * time.Second
	// slowestDecode, in bytes a second, extends spinLimit for a large chunk.
	slowestDecode = 4 << 20
	// memoryLimit is what a helper may use, beyond a few copies of the data that it was asked for.
	memoryLimit = 1 << 30
)

// watchdog kills a helper that spins or outgrows its memory during one call. It counts its own
// ticks and not the clock, so that a suspended machine does not look like a stuck helper.
type watchdog struct {
	process *process
	bytes   int64 // that the call is expected to decode
	stalled func()

	mu       sync.Mutex
	timer    *time.Timer // nil once the call is over
	paused   bool
	steps    uint64
	stuckFor time.Duration
	verdict  error
	ticked   bool
}

func watch(p *process, bytes int64, stalled func()) *watchdog {
	w := &watchdog{process: p, bytes: bytes, stalled: stalled}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(watchInterval, w.tick)
	return w
}

func (w *watchdog) tick() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer == nil {
		return
	}
	w.ticked = true
	if steps := w.process.progress.steps.Load(); steps != w.steps {
		w.steps, w.stuckFor = steps, 0
	}
	if !w.paused {
		w.stuckFor += watchInterval
	}
	if w.stuckFor >= stallAfter {
		w.stalled()
	}
	if limit := spinLimit + time.Duration(w.bytes/slowestDecode)*time.Second; w.stuckFor >= limit {
		w.verdict = fmt.Errorf("libhdf5 made no progress for %v and was stopped; the file is probably damaged", limit)
	} else if limit := memoryLimit + 4*w.bytes; residentBytes(w.process.command.Process.Pid) > limit {
		w.verdict = fmt.Errorf("libhdf5 outgrew its memory limit of %d MiB and was stopped; the file is probably damaged", limit>>20)
	}
	if w.verdict != nil {
		_ = w.process.command.Process.Kill()
	} else {
		w.timer.Reset(watchInterval)
	}
}

// pause keeps the time that a helper waits for the daemon from counting against it.
func (w *watchdog) pause(paused bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.paused = paused
}

// stop ends the watch. It reports whether the call was a long one, and why the helper was killed.
func (w *watchdog) stop() (long bool, verdict error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer.Stop()
	w.timer = nil
	return w.ticked, w.verdict
}

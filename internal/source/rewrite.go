package source

import (
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// renameGrace is how long the kernel is given to finish a rename, which moves ctime before the name.
const renameGrace = 20 * time.Millisecond

// inodeStatus is what renaming, linking, deleting, chmod and chown change, beside ctime.
type inodeStatus struct {
	path           string
	links          uint64
	mode, uid, gid uint32
}

func statusOf(path string, stat *syscall.Stat_t) inodeStatus {
	return inodeStatus{path, uint64(stat.Nlink), stat.Mode, stat.Uid, stat.Gid} //nolint:unconvert // it is narrower on arm64
}

// rewriteDetector notices a write after which the size and mtime are as before, as "cp -p" can leave
// them. Only ctime shows that, but it also moves when a file is renamed, linked or given another mode.
// The kernel's events tell these apart. Where those are incomplete, a new ctime must have a visible cause.
type rewriteDetector struct {
	watcher *watcher
	ctime   atomic.Int64 // the latest that is known to be harmless

	mu      sync.Mutex
	status  inodeStatus
	watch   *watch // nil while the file is not watched
	written bool   // an earlier watch has seen a write that was not allowed
	// idleCleanup removes a watch that has outlived its descriptor, once the file is forgotten.
	idleCleanup runtime.Cleanup
}

func newRewriteDetector(watcher *watcher, path string, stat *syscall.Stat_t) *rewriteDetector {
	d := &rewriteDetector{watcher: watcher, status: statusOf(path, stat)}
	d.ctime.Store(stat.Ctim.Nano())
	return d
}

// knows reports whether a ctime has been found harmless.
func (d *rewriteDetector) knows(stat *syscall.Stat_t) bool { return stat.Ctim.Nano() == d.ctime.Load() }

// startWatching reports whether the file is untouched up to the start of the watch, as far as can be told.
func (d *rewriteDetector) startWatching(open *os.File, device uint64) (intact bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.idleCleanup.Stop()
	if d.watch != nil && !d.watcher.history(d.watch).ended {
		return true
	}
	if d.watch != nil {
		d.watcher.remove(d.watch)
		d.written = true // the file was deleted, and another may have the number of its inode
	}
	d.watch = d.watcher.add(open, device)
	if d.watch == nil {
		return true // each check looks for a cause
	}
	var stat syscall.Stat_t
	if syscall.Fstat(int(open.Fd()), &stat) != nil {
		return false
	}
	return d.knows(&stat) || !d.written && d.acceptIfExplained(open)
}

// watchWriter is startWatching for a file that is expected to change. It returns the watch, if that is new.
func (d *rewriteDetector) watchWriter(open *os.File, device uint64) *watch {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.watch != nil {
		return nil
	}
	d.watch = d.watcher.add(open, device)
	return d.watch
}

// rest is for a file that nobody may write, and that loses its descriptor. The watch stays if it can,
// or else "chmod -R" would make most sources of a large virtual dataset stale.
func (d *rewriteDetector) rest() {
	if !d.keepIdleWatch() {
		d.stopWatching(func(h writeHistory) bool { return h.written })
	}
}

func (d *rewriteDetector) keepIdleWatch() (kept bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.idleCleanup.Stop()
	if d.watch == nil || !d.watcher.mayKeepIdle(d.watch) {
		return false
	}
	d.idleCleanup = runtime.AddCleanup(d, d.watcher.remove, d.watch)
	return true
}

// stopWatching remembers whether the file was written in a way that it may not be.
func (d *rewriteDetector) stopWatching(isForbidden func(writeHistory) bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.watch == nil {
		return
	}
	d.written = d.written || isForbidden(d.watcher.history(d.watch))
	d.watcher.remove(d.watch)
	d.watch = nil
}

// noteClosed says that the file has no writer, which the watch may have begun too late to see.
func (d *rewriteDetector) noteClosed() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.watch != nil {
		d.watcher.noteClosed(d.watch)
	}
}

func (d *rewriteDetector) history() writeHistory {
	d.mu.Lock()
	defer d.mu.Unlock()
	history := d.watcher.history(d.watch)
	history.written = history.written || d.written
	history.laterWriter = history.laterWriter || d.written
	return history
}

// isIntact is for a file that nobody may write, and whose size and mtime are unchanged.
func (d *rewriteDetector) isIntact(open *os.File, stat *syscall.Stat_t) bool {
	if d.knows(stat) {
		return true
	}
	return !d.history().written && d.isHarmless(open, stat)
}

// isHarmless judges a new ctime, given that the kernel has told of no write that matters.
func (d *rewriteDetector) isHarmless(open *os.File, stat *syscall.Stat_t) bool {
	if d.history().complete {
		d.accept(open, stat)
		return true
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.acceptIfExplained(open)
}

// accept takes a ctime for harmless.
func (d *rewriteDetector) accept(open *os.File, stat *syscall.Stat_t) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.status = statusOf(d.presentPath(open), stat)
	d.ctime.Store(stat.Ctim.Nano())
}

func (d *rewriteDetector) acceptIfExplained(open *os.File) bool {
	for _, pause := range []time.Duration{0, renameGrace} {
		time.Sleep(pause)
		path := d.presentPath(open)
		var stat syscall.Stat_t
		if syscall.Fstat(int(open.Fd()), &stat) != nil {
			return false
		}
		if d.knows(&stat) {
			return true
		}
		if status := statusOf(path, &stat); status != d.status {
			d.status = status
			d.ctime.Store(stat.Ctim.Nano())
			return true
		}
	}
	return false
}

func (d *rewriteDetector) presentPath(open *os.File) string {
	path, err := os.Readlink(pathOfDescriptor(open))
	if err != nil {
		return d.status.path
	}
	return path
}

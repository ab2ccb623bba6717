package source

import (
	"context"
	"os"
	"runtime"
	"syscall"

	"h5fuse/internal/task"
)

// A file that a SWMR writer holds is served as a snapshot, unless it is followed. That writer only appends.
// Any later one may reuse space, and once it has closed the file, neither stat nor the superblock tells its
// changes from the first writer's last ones. So the first writer's leaving must be seen as it happens.

// keepsSnapshot reports whether only the SWMR writer has changed the file.
func (w *Writer) keepsSnapshot(open *os.File, stat *syscall.Stat_t, mark Mark) bool {
	rewrites := w.file.rewrites
	if rewrites.history().laterWriter {
		return false
	}
	if w.now.Mark == SWMR && mark == Closed {
		rewrites.noteClosed()
		return true
	}
	if w.now.Mark == SWMR {
		return mark == SWMR && stat.Size >= w.seen.size
	}
	if versionOf(stat) != w.seen {
		return false
	}
	return rewrites.knows(stat) || rewrites.isHarmless(open, stat)
}

// watch is for a file that has just got a descriptor.
func (w *Writer) watch(open *os.File) {
	scope := w.file.scope
	if !scope.following && w.Latest().Mark != SWMR {
		if !w.file.rewrites.startWatching(open, w.file.state.device) {
			w.file.markStale()
		}
		w.file.rewrites.noteClosed()
		return
	}
	if watch := w.file.rewrites.watchWriter(open, w.file.state.device); watch != nil {
		runtime.AddCleanup(w, scope.watcher.remove, watch)
	}
	if !scope.following && w.polling.CompareAndSwap(false, true) {
		scope.tasks.Go(w.pollUntilClosed)
	}
}

// pollUntilClosed looks once for a writer that left before the watch began. It goes on looking where the
// kernel does not hear of every write, as on a network file system.
func (w *Writer) pollUntilClosed(ctx context.Context) {
	defer w.polling.Store(false)
	for w.file.hasDescriptor() {
		now, err := w.Look()
		if err != nil || now.Mark != SWMR || w.file.rewrites.history().complete {
			return
		}
		if task.Sleep(ctx, PollInterval) != nil {
			return
		}
	}
}

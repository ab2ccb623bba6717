package source

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"h5fuse/internal/fault"
	"h5fuse/internal/task"
)

const (
	// Settle is how long a writer is given to finish a flush.
	Settle = 150 * time.Millisecond
	// patience is how long a read is tried again on a file that keeps changing.
	patience = time.Second
	// A change may follow within timeGrain of another, and leave the size and the time as they were.
	timeGrain = 50 * time.Millisecond
)

// Mark is what a file's superblock says of its writer. One that has died leaves its mark. In a followed
// file, a writer who is known by other signs counts as Plain.
type Mark uint8

// The marks.
const (
	Closed Mark = iota
	Plain
	SWMR
)

// Activity is the state of a file that may change.
type Activity struct {
	Mark     Mark
	Size     int64
	Modified time.Time
	// Flushed is false while a Plain writer has written past the end that the superblock states.
	Flushed bool
	// Changed is when, by our clock, it last did.
	Changed time.Time
	// Revision is an ID that rises whenever it may have.
	Revision uint64
	// Moved is the latest revision in which space may have been reused, which SWMR never does.
	Moved uint64
}

// IsBusy reports whether a writer holds the file, or has only just touched it.
func (a Activity) IsBusy() bool { return a.Mark != Closed || time.Since(a.Changed) < patience }

// Writer watches a file that is allowed to change: one that is followed, or else one in SWMR mode,
// until that ends.
type Writer struct {
	file *Local

	mu       sync.Mutex
	seen     version
	unsure   bool // the time of seen is too recent to vouch for the content
	unmarked bool // the mark is not the superblock's, and can go without a change to the file
	now      Activity
	tripwire *tripwire
	cleanup  runtime.Cleanup
	polling  atomic.Bool
	growth   map[uint64]Growth // of the datasets of a followed file, by their addresses
}

// newWriter returns nil for a file that must stay as it is.
func newWriter(file *Local, open *os.File, stat *syscall.Stat_t) *Writer {
	w := &Writer{file: file, seen: file.state.version, unsure: isTooRecent(file.state.modified)}
	w.now = Activity{Mark: markOf(open, w.seen.size), Size: w.seen.size, Modified: file.info.Modified, Changed: time.Now(), Revision: file.info.ID}
	if w.now.Mark != SWMR && !file.scope.following {
		return nil
	}
	if w.now.Modified.Before(w.now.Changed) {
		w.now.Changed = w.now.Modified
	}
	w.unmarked = w.now.Mark == Closed && w.hasUnmarkedWriter(open, stat)
	if w.unmarked {
		w.now.Mark = Plain
	}
	w.now.Flushed = w.now.Mark != Plain || isFlushed(open, stat.Size)
	w.arm(open)
	return w
}

func (w *Writer) arm(open *os.File) {
	if w.tripwire == nil {
		if w.tripwire = newTripwire(open); w.tripwire != nil {
			w.file.scope.tripwires.Store(w.tripwire, struct{}{})
			w.cleanup = runtime.AddCleanup(w, w.file.scope.releaseTripwire, w.tripwire)
		}
	}
}

func (s *Scope) releaseTripwire(t *tripwire) {
	s.tripwires.Delete(t)
	t.release()
}

// rest is for a file that loses its descriptor. Only one that is being written keeps its tripwire and its watch.
func (w *Writer) rest() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.now.IsBusy() {
		return
	}
	w.file.rewrites.stopWatching(func(h writeHistory) bool { return h.laterWriter && !w.file.scope.following })
	if w.tripwire != nil && !w.tripwire.isSprung() {
		w.cleanup.Stop()
		w.file.scope.releaseTripwire(w.tripwire)
		w.tripwire = nil
	}
}

// resume reports whether a new descriptor is of the same file, as far as that has been watched.
func (w *Writer) resume(open *os.File, found version) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if found != w.seen && (w.tripwire == nil || found.device != w.seen.device || found.inode != w.seen.inode) {
		return false
	}
	if found != w.seen && !w.file.scope.following && !w.file.rewrites.history().complete {
		return false // nobody has polled it meanwhile
	}
	w.arm(open)
	return true
}

// Latest is what the last read or Look has seen.
func (w *Writer) Latest() Activity {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.now
}

// Look returns ErrStale if the file has changed in a way that it may not.
func (w *Writer) Look() (Activity, error) {
	err := w.file.checked(func(open *os.File) error {
		askServer(int(open.Fd()), "")
		return nil
	})
	return w.Latest(), err
}

// askServer has a network file system renew the attributes that it keeps, which hide other machines' writes.
func askServer(dir int, path string) {
	_ = unix.Statx(dir, path, unix.AT_EMPTY_PATH|unix.AT_STATX_FORCE_SYNC, unix.STATX_BASIC_STATS, &unix.Statx_t{}) // the stat that follows meets any error
}

func isTooRecent(modified syscall.Timespec) bool {
	grain := timeGrain
	if modified.Nsec == 0 { // the file system counts whole seconds, or two
		grain += 2 * time.Second
	}
	return time.Since(time.Unix(modified.Unix())).Abs() < grain
}

// accept notes the file's state, and reports whether all that was read of it before still holds.
func (w *Writer) accept(open *os.File, stat *syscall.Stat_t) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	isUntouched := versionOf(stat) == w.seen && !w.unsure && w.file.rewrites.knows(stat)
	if isUntouched && (!w.unmarked || w.hasUnmarkedWriter(open, stat)) {
		return true
	}
	// The mark is the last thing that a writer clears, so the state after it is the final one.
	mark := markOf(open, stat.Size)
	if syscall.Fstat(int(open.Fd()), stat) != nil {
		return false
	}
	found := versionOf(stat)
	if w.wasEmptied(found) {
		return false
	}
	if !w.file.scope.following && !w.keepsSnapshot(open, stat, mark) {
		return false
	}
	w.file.rewrites.accept(open, stat)
	w.unmarked = mark == Closed && w.file.scope.following && w.hasUnmarkedWriter(open, stat)
	if w.unmarked {
		mark = Plain
	}
	w.now.Flushed = mark != Plain || isFlushed(open, found.size)
	if found != w.seen {
		w.now.Changed = time.Now()
		w.arm(open)
	}
	w.now.Revision = lastID.Add(1)
	if mark != SWMR || w.now.Mark != SWMR {
		w.now.Moved = w.now.Revision
	}
	w.seen, w.unsure = found, isTooRecent(found.modified)
	w.now.Mark, w.now.Size, w.now.Modified = mark, found.size, time.Unix(found.modified.Unix())
	return true
}

func (w *Writer) wasEmptied(found version) bool {
	if found.size == 0 && w.seen.size > 0 {
		return true
	}
	return w.tripwire != nil && w.tripwire.isSprung()
}

// Changed is ErrStale for a file that is followed, and so needs no new mount.
type Changed struct{ Reason string }

// ErrReplaced is for a reader of a followed file that is no longer the same.
var ErrReplaced = Changed{"the file has been rewritten or replaced since it was opened; open it again"}

func (c Changed) Error() string { return c.Reason }

// Unwrap implements errors.Is.
func (Changed) Unwrap() error { return ErrStale }

// Retry runs work on a file that a writer may be flushing, until it finds no damage or the file is at rest.
func (i *Info) Retry(ctx context.Context, work func() error) error {
	if i.Writer == nil {
		return work()
	}
	for first, pause := time.Now(), time.Millisecond; ; pause = min(2*pause, Settle/8) {
		started := time.Now()
		failure := work()
		if failure == nil || fault.KindOf(failure) != fault.Damage {
			return failure
		}
		now, err := i.Writer.Look()
		switch rest := started.Sub(now.Changed); {
		case err != nil:
			return err
		case rest > Settle && now.Mark != Plain:
			return failure
		case rest > patience || time.Since(first) > patience:
			return Changed{fmt.Sprintf("the file is being written, and this part is not whole: %s", failure.Error())}
		}
		if err := task.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

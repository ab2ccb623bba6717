package source

import (
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"h5fuse/internal/task"
)

// drainInterval keeps a fast writer from waking us at each write. The kernel queues 16,384 events meanwhile.
const drainInterval = 50 * time.Millisecond

// localFileSystems are those that no other machine writes to, so that inotify hears of every write.
var localFileSystems = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC,
	unix.TMPFS_MAGIC, unix.RAMFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, unix.MSDOS_SUPER_MAGIC, unix.EXFAT_SUPER_MAGIC, zfsMagic,
}

const zfsMagic = 0x2fc12fc1

// maxIdleWatches bounds the inodes that the kernel must keep in memory for files without a descriptor.
const maxIdleWatches = 1 << 14

// idleWatchLimit leaves most of the user's watches to other programs.
func idleWatchLimit() int {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	allowed, _ := strconv.Atoi(strings.TrimSpace(string(text))) // 0 if it is unknown
	return min(maxIdleWatches, allowed/8)
}

// writeHistory is what the kernel has told of the writes to a file since its watch began.
type writeHistory struct {
	// complete is false if the file can be written without the kernel's knowing, or is not watched.
	complete bool
	written  bool
	// laterWriter is set once a writer has closed the file, and another has opened and written to it.
	laterWriter bool
	// ended is set once the kernel has removed the watch, as it does for a deleted file.
	ended bool

	closed, reopened bool
}

func (h *writeHistory) note(event uint32) {
	switch {
	case event&unix.IN_Q_OVERFLOW != 0:
		h.written = true
		h.laterWriter = true
		h.closed = true // so that nobody waits for an event that was lost
	case event&unix.IN_IGNORED != 0:
		h.ended = true
	case event&unix.IN_CLOSE_WRITE != 0:
		h.written = true // a write through a memory map has no event of its own
		h.closed = true
	case event&unix.IN_OPEN != 0:
		h.reopened = h.closed
	case event&unix.IN_MODIFY != 0:
		h.written = true
		h.laterWriter = h.laterWriter || h.reopened
		h.closed = false // if nobody has opened the file since, its writer is still there
	}
}

// watch is one user's interest in a file. Its history is guarded by the watcher's lock.
type watch struct {
	descriptor int32
	history    writeHistory
}

// watcher is an inotify instance. It is safe for concurrent use, and the zero value watches nothing
// until it is started.
type watcher struct {
	mu      sync.Mutex
	events  *os.File // nil unless it runs
	fd      int
	watches map[int32][]*watch // hard links and versions of a file share a descriptor
	isLocal map[uint64]bool    // by device
	// idleLimit is the number of watches past which a file loses its watch with its descriptor.
	idleLimit int
}

// start does nothing if the user has no inotify instance left. The tasks must be closed after the watcher.
func (w *watcher) start(tasks *task.Group) {
	w.mu.Lock()
	defer w.mu.Unlock()
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return
	}
	events := os.NewFile(uintptr(fd), "inotify")
	w.events, w.fd = events, fd
	w.watches = map[int32][]*watch{}
	w.isLocal = map[uint64]bool{}
	w.idleLimit = idleWatchLimit()
	tasks.Go(func(ctx context.Context) { w.listen(ctx, events) })
}

// listen keeps the kernel's queue from overflowing.
func (w *watcher) listen(ctx context.Context, events *os.File) {
	raw, _ := events.SyscallConn() // it fails only for a nil file
	drained := func(uintptr) bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.drain()
	}
	for raw.Read(drained) == nil {
		if task.Sleep(ctx, drainInterval) != nil {
			return
		}
	}
}

// drain reports whether there was any event.
func (w *watcher) drain() (found bool) {
	var buffer [256 * unix.SizeofInotifyEvent]byte
	for w.events != nil {
		n, err := unix.Read(w.fd, buffer[:])
		if err != nil {
			break
		}
		found = true
		// Only the events of a directory carry a name, so these all have one size.
		for event := range slices.Chunk(buffer[:n], unix.SizeofInotifyEvent) {
			w.dispatch(int32(binary.NativeEndian.Uint32(event)), binary.NativeEndian.Uint32(event[4:]))
		}
	}
	return found
}

func (w *watcher) dispatch(descriptor int32, event uint32) {
	for _, watch := range w.watches[descriptor] {
		watch.history.note(event)
	}
	if event&unix.IN_Q_OVERFLOW == 0 {
		return
	}
	for _, watches := range w.watches {
		for _, watch := range watches {
			watch.history.note(event)
		}
	}
}

// add returns nil if the file cannot be watched.
func (w *watcher) add(open *os.File, device uint64) *watch {
	isLocal := w.isOnLocalFileSystem(open, device)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.events == nil {
		return nil
	}
	const events = unix.IN_OPEN | unix.IN_MODIFY | unix.IN_CLOSE_WRITE
	descriptor, err := unix.InotifyAddWatch(w.fd, pathOfDescriptor(open), events)
	if err != nil {
		return nil
	}
	added := &watch{descriptor: int32(descriptor), history: writeHistory{complete: isLocal}}
	if len(w.watches[added.descriptor]) > 0 {
		w.drain() // what is queued happened before this watch began
	}
	w.watches[added.descriptor] = append(w.watches[added.descriptor], added)
	return added
}

func pathOfDescriptor(open *os.File) string { return fmt.Sprint("/proc/self/fd/", open.Fd()) }

// isOnLocalFileSystem holds no lock while it waits for a server.
func (w *watcher) isOnLocalFileSystem(open *os.File, device uint64) bool {
	w.mu.Lock()
	isLocal, known := w.isLocal[device]
	running := w.events != nil
	w.mu.Unlock()
	if known || !running {
		return isLocal
	}
	var stat unix.Statfs_t
	isLocal = unix.Fstatfs(int(open.Fd()), &stat) == nil && slices.Contains(localFileSystems, uint32(stat.Type))
	w.mu.Lock()
	defer w.mu.Unlock()
	w.isLocal[device] = isLocal
	return isLocal
}

// history includes every write that has returned.
func (w *watcher) history(of *watch) writeHistory {
	if of == nil {
		return writeHistory{}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drain()
	return of.history
}

func (w *watcher) noteClosed(of *watch) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drain()
	of.history.closed = true
}

// mayKeepIdle reports whether a watch is worth keeping for a file without a descriptor, and has room.
func (w *watcher) mayKeepIdle(of *watch) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.events != nil && of.history.complete && len(w.watches) <= w.idleLimit
}

// remove may be called more than once.
func (w *watcher) remove(removed *watch) {
	w.mu.Lock()
	defer w.mu.Unlock()
	watches := w.watches[removed.descriptor]
	i := slices.Index(watches, removed)
	if i < 0 || w.events == nil {
		return
	}
	if len(watches) > 1 {
		w.watches[removed.descriptor] = slices.Delete(watches, i, i+1)
		return
	}
	delete(w.watches, removed.descriptor)
	_, _ = unix.InotifyRmWatch(w.fd, uint32(removed.descriptor)) // the kernel has removed that of a deleted file
}

func (w *watcher) close() {
	w.mu.Lock()
	events := w.events
	w.events = nil
	w.mu.Unlock()
	if events != nil {
		_ = events.Close() // nothing was written
	}
}

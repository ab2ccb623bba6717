package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"h5fuse/internal/fault"
)

// version identifies a file's content, but for what a rewriteDetector notices. It leaves out ctime, which
// renaming and deleting change too.
type version struct {
	device, inode uint64
	size          int64
	modified      syscall.Timespec
}

func versionOf(stat *syscall.Stat_t) version {
	return version{stat.Dev, stat.Ino, stat.Size, stat.Mtim}
}

// state is a file's content and permissions.
type state struct {
	version
	mode, uid, gid uint32
}

func stateOf(stat fs.FileInfo) state {
	sys := stat.Sys().(*syscall.Stat_t)
	return state{versionOf(sys), sys.Mode, sys.Uid, sys.Gid}
}

// infoOf describes the local file at path.
func infoOf(path string, stat fs.FileInfo) Info {
	sys := stat.Sys().(*syscall.Stat_t)
	return Info{Name: path, Size: stat.Size(), Modified: stat.ModTime(), Mode: stat.Mode(), UID: sys.Uid, GID: sys.Gid, inode: inodeStateOf(sys)}
}

// Local is a file on this machine.
type Local struct {
	info         Info
	state        state
	scope        *Scope
	path         string   // with symlinks resolved
	allowed      []string // the trees, beyond the scope's, that it was opened by
	rewrites     *rewriteDetector
	stale        atomic.Bool
	isSuperseded atomic.Bool
	holders      atomic.Int64
	follower     atomic.Pointer[Follower]

	mu   sync.RWMutex // held for reading while open is in use
	open *os.File     // nil while the scope has closed it
}

// Info implements File.
func (f *Local) Info() *Info { return &f.info }

// Read implements File. The kernel offers no way to give up on a disk.
func (f *Local) Read(_ context.Context, dst []byte, offset int64) error {
	if err := f.info.CheckRange(offset, int64(len(dst))); err != nil {
		return err
	}
	return f.checked(func(open *os.File) error {
		_, err := open.ReadAt(dst, offset)
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		}
		return err
	})
}

// ReadAtOnce implements File. It never works on a file system that cannot tell, such as FUSE.
func (f *Local) ReadAtOnce(dst []byte, offset int64) bool {
	n := 0
	return f.checked(func(open *os.File) (err error) {
		n, err = unix.Preadv2(int(open.Fd()), [][]byte{dst}, offset, unix.RWF_NOWAIT)
		return err
	}) == nil && n == len(dst)
}

// ReadMetadata implements File.
func (f *Local) ReadMetadata(ctx context.Context, dst []byte, offset int64) error {
	return f.Read(ctx, dst, offset)
}

// Check implements File.
func (f *Local) Check() error {
	return f.checked(func(*os.File) error { return nil })
}

// checked looks for changes after use has run: a write moves mtime before it moves data, so an
// unchanged mtime vouches for all that use has read.
func (f *Local) checked(use func(*os.File) error) error {
	return f.Share(func(open *os.File) error {
		err := use(open)
		var stat syscall.Stat_t
		if err := syscall.Fstat(int(open.Fd()), &stat); err != nil {
			return fmt.Errorf("%s: %w", f.info.Name, err)
		}
		if f.stale.Load() || !f.isSameVersion(open, &stat) {
			f.markStale()
			return f.staleError()
		}
		return err
	})
}

// staleFiles is what StaleFiles returns.
var staleFiles atomic.Uint64

// StaleFiles rises whenever a local file is found to have been changed in place. Whatever was made from files
// that may have later versions is then worth making again.
func StaleFiles() uint64 { return staleFiles.Load() }

func (f *Local) markStale() {
	if !f.stale.Swap(true) {
		staleFiles.Add(1)
	}
}

func (f *Local) isSameVersion(open *os.File, stat *syscall.Stat_t) bool {
	if f.info.Writer != nil {
		return f.info.Writer.accept(open, stat)
	}
	return versionOf(stat) == f.state.version && f.rewrites.isIntact(open, stat)
}

// watchWrites has the kernel tell of writes to the file, if the scope has begun to listen.
func (f *Local) watchWrites(open *os.File) {
	if f.info.Writer != nil {
		f.info.Writer.watch(open)
		return
	}
	if !f.rewrites.startWatching(open, f.state.device) {
		f.markStale()
	}
}

// watchWritesIfOpen leaves a file without a descriptor until it gets one.
func (f *Local) watchWritesIfOpen() {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.open != nil {
		f.watchWrites(f.open)
	}
}

func (f *Local) hasDescriptor() bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.open != nil
}

func (f *Local) staleError() error {
	if f.scope.following {
		return ErrReplaced
	}
	return fault.Advise(ErrStale, fault.Follow, "")
}

// isCurrent reports whether the file at its path is still this version.
func (f *Local) isCurrent(stat fs.FileInfo) bool {
	found := stateOf(stat)
	if w := f.info.Writer; w != nil && found.device == f.state.device && found.inode == f.state.inode {
		now, err := w.Look()
		if err == nil && (f.scope.following || now.Mark == SWMR) {
			found.version = f.state.version
		}
	}
	if found != f.state || f.stale.Load() {
		return false
	}
	return f.rewrites.knows(stat.Sys().(*syscall.Stat_t)) || f.Check() == nil
}

// Hold implements File.
func (f *Local) Hold() (release func()) {
	f.holders.Add(1)
	return sync.OnceFunc(func() {
		f.holders.Add(-1)
		f.retireIfUnused()
	})
}

func (f *Local) retireIfUnused() {
	if f.isSuperseded.Load() && f.holders.Load() == 0 {
		f.scope.superseded.Add(f, struct{}{})
	}
}

// Share lends use the open file. Whoever reads through it calls Check afterwards.
func (f *Local) Share(use func(*os.File) error) error {
	f.mu.RLock()
	for f.open == nil {
		f.mu.RUnlock()
		if err := f.reopen(); err != nil {
			return err
		}
		f.mu.RLock()
	}
	defer f.mu.RUnlock()
	return use(f.open)
}

func (f *Local) reopen() error {
	open, stat, err := f.scope.openAllowed(f.path, f.allowed)
	if errors.Is(err, fs.ErrNotExist) {
		return f.staleError()
	} else if err != nil {
		return err
	}
	if found, w := stateOf(stat).version, f.info.Writer; w == nil && found != f.state.version || w != nil && !w.resume(open, found) {
		_ = open.Close()
		if w != nil {
			f.stale.Store(true)
		}
		staleFiles.Add(1)
		return f.staleError()
	}
	f.replace(open)
	f.scope.opened(f)
	return nil
}

// replace closes the descriptor, once nobody uses it, and installs another or none.
func (f *Local) replace(open *os.File) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.open != nil {
		_ = f.open.Close()
	}
	f.open = open
	switch {
	case open != nil:
		f.watchWrites(open)
	case f.info.Writer != nil:
		f.info.Writer.rest()
	default:
		f.rewrites.rest()
	}
}

package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
	"weak"

	"h5fuse/internal/fault"
	"h5fuse/internal/task"

	securejoin "github.com/cyphar/filepath-securejoin"
	lru "github.com/hashicorp/golang-lru/v2"
)

// keptSuperseded old versions that nobody holds stay open, for a virtual dataset that is reading
// them. Each may keep a deleted file on the disk.
const keptSuperseded = 8

// watchAfter spares short commands an inotify instance, whose closing takes the kernel some 20 ms.
const watchAfter = time.Second

// readFlags has O_NONBLOCK so that opening a FIFO returns at once, to be refused.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOCTTY

// The reasons why a path is refused.
var (
	ErrOutside = errors.New("outside the source's directory")
	ErrInMount = errors.New("the path leads into the mount itself")
)

// Scope is the set of directory trees that a mount may read.
type Scope struct {
	trees      []string
	mountPoint string
	recent     *lru.Cache[*Local, struct{}] // the files with a descriptor, but for a pinned one
	superseded *lru.Cache[*Local, struct{}] // those of them whose path leads to a later version
	freeOthers func()                       // closes idle descriptors that are not ours
	following  bool
	tripwires  sync.Map // a set of *tripwire
	watcher    watcher
	listening  sync.Once
	tasks      *task.Group

	mu     sync.Mutex
	byPath map[string]weak.Pointer[Local] // a version is forgotten with the last that uses it
	pinned *Local
}

// NewScope allows the given trees. It must be closed.
func NewScope(trees []string) (*Scope, error) {
	scope := &Scope{byPath: map[string]weak.Pointer[Local]{}, freeOthers: func() {}, tasks: task.NewGroup()}
	for _, tree := range trees {
		resolved, err := RealPath(tree)
		if err != nil {
			return nil, err
		}
		scope.trees = append(scope.trees, resolved)
	}
	scope.superseded, _ = lru.NewWithEvict(keptSuperseded, func(file *Local, _ struct{}) { scope.recent.Remove(file) })
	var err error
	scope.recent, err = lru.NewWithEvict(openFileLimit(), func(file *Local, _ struct{}) { file.replace(nil) })
	scope.tasks.Go(func(ctx context.Context) {
		if task.Sleep(ctx, watchAfter) == nil {
			scope.WatchWrites()
		}
	})
	return scope, err
}

// WatchWrites has the kernel tell of writes to the open files from now on, which otherwise starts after a while.
func (s *Scope) WatchWrites() {
	s.listening.Do(func() {
		s.watcher.start(s.tasks)
		s.mu.Lock()
		pinned := s.pinned
		s.mu.Unlock()
		if pinned != nil {
			pinned.watchWritesIfOpen()
		}
		for _, file := range s.recent.Keys() {
			file.watchWritesIfOpen()
		}
	})
}

// Avoid keeps the scope out of a mount point, since a daemon that reads its own mount can deadlock.
// The path is absolute, with symlinks resolved. Call it before the scope is shared.
func (s *Scope) Avoid(mountPoint string) { s.mountPoint = mountPoint }

// Follow lets the files change under their readers, who must each use a Follower. Call it before any
// other use of the scope.
func (s *Scope) Follow() { s.following = true }

// IsFollowing reports whether Follow was called.
func (s *Scope) IsFollowing() bool { return s.following }

// Close closes every file.
func (s *Scope) Close() {
	s.listening.Do(func() {}) // it must not start now
	s.watcher.close()
	s.tasks.Close()
	s.superseded.Purge()
	s.recent.Purge()
	if s.pinned != nil {
		s.pinned.replace(nil)
	}
	for t := range s.tripwires.Range {
		s.releaseTripwire(t.(*tripwire))
	}
}

// RealPath makes a path absolute and resolves its symlinks.
func RealPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// Within reports whether the clean, absolute path is tree or lies below it.
func Within(tree, path string) bool {
	return path == tree || strings.HasPrefix(path, strings.TrimSuffix(tree, "/")+"/")
}

// Pin opens the file that the user named and keeps it open, so that it outlives renaming and
// deletion. Its directory joins the scope. Call it before any other use of the scope.
func (s *Scope) Pin(path string) (*Local, error) {
	open, stat, err := regular(os.OpenFile(path, readFlags, 0))
	if err != nil {
		return nil, err
	}
	resolved, err := RealPath(path)
	if err != nil {
		resolved = path // a descriptor's name under /proc may lead nowhere
	}
	base, err := RealPath(filepath.Dir(path))
	if err != nil {
		_ = open.Close()
		return nil, err
	}
	file := s.newLocal(open, stat, filepath.Join(base, filepath.Base(path)), resolved)
	s.trees = append(s.trees, base, filepath.Dir(resolved))
	s.mu.Lock()
	s.pinned = file
	s.byPath[resolved] = weak.Make(file)
	s.mu.Unlock()
	s.watchNew(file)
	return file, nil
}

// Open returns the current version of the regular file at an absolute path, if that lies in the
// scope or in one of the further trees.
func (s *Scope) Open(path string, trees ...string) (*Local, error) {
	resolved, err := s.resolve(path)
	if errors.Is(err, fs.ErrPermission) && s.treeOf(filepath.Clean(path), trees) == "" {
		return nil, fs.ErrNotExist // as far as anybody can tell
	} else if err != nil {
		return nil, err
	}
	if s.pinned != nil && resolved == s.pinned.path && !s.following {
		return s.pinned, nil
	}
	s.mu.Lock()
	earlier := s.byPath[resolved].Value()
	s.mu.Unlock()
	if stat, err := os.Lstat(resolved); err == nil && earlier != nil && s.treeOf(resolved, trees) != "" && earlier.isCurrent(stat) {
		return earlier, nil
	}
	open, stat, err := s.openAllowed(resolved, trees)
	if err != nil {
		return nil, err
	}
	base, err := s.resolve(filepath.Dir(path))
	if err != nil {
		base = filepath.Dir(resolved)
	}
	file := s.newLocal(open, stat, filepath.Join(base, filepath.Base(path)), resolved)
	file.allowed = trees
	s.mu.Lock()
	if meanwhile := s.byPath[resolved].Value(); meanwhile != earlier && meanwhile != nil {
		s.mu.Unlock()
		_ = open.Close() // nothing was written
		return s.Open(path, trees...)
	}
	s.byPath[resolved] = weak.Make(file)
	s.mu.Unlock()
	if earlier != nil {
		earlier.isSuperseded.Store(true)
		earlier.retireIfUnused()
	}
	runtime.AddCleanup(file, s.forget, resolved)
	s.opened(file)
	s.watchNew(file)
	return file, nil
}

// watchNew starts to listen at once for a file that may change, whose writer can leave at any moment.
func (s *Scope) watchNew(file *Local) {
	if file.info.Writer != nil {
		s.WatchWrites()
	}
	file.watchWritesIfOpen()
}

func (s *Scope) forget(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byPath[path].Value() == nil {
		delete(s.byPath, path)
	}
}

// Stat describes what an absolute path leads to, if the scope allows it. The name is the resolved path.
func (s *Scope) Stat(path string) (*Info, error) {
	resolved, err := s.resolve(path)
	if err != nil {
		return nil, err
	}
	stat, err := os.Lstat(resolved)
	if err != nil {
		return nil, err
	}
	if s.treeOf(resolved, nil) == "" {
		return nil, outside(resolved)
	}
	info := infoOf(resolved, stat)
	return &info, nil
}

// OpenFiles counts the files that have a descriptor.
func (s *Scope) OpenFiles() int {
	if s.pinned != nil {
		return s.recent.Len() + 1
	}
	return s.recent.Len()
}

func (s *Scope) opened(file *Local) { s.recent.Add(file, struct{}{}) }

func (s *Scope) newLocal(open *os.File, stat fs.FileInfo, named, path string) *Local {
	file := &Local{info: infoOf(path, stat).Opened(named, path), state: stateOf(stat), scope: s, path: path, open: open}
	sys := stat.Sys().(*syscall.Stat_t)
	file.rewrites = newRewriteDetector(&s.watcher, path, sys)
	file.info.Writer = newWriter(file, open, sys)
	return file
}

// resolve follows the symlinks in path without touching the mount.
func (s *Scope) resolve(path string) (string, error) {
	return securejoin.SecureJoinVFS("/", path, outsideMount{s.mountPoint})
}

type outsideMount struct{ mountPoint string }

func (o outsideMount) Readlink(path string) (string, error) { return os.Readlink(path) }

func (o outsideMount) Lstat(path string) (fs.FileInfo, error) {
	if o.mountPoint != "" && Within(o.mountPoint, filepath.Clean(path)) {
		return nil, ErrInMount
	}
	return os.Lstat(path)
}

// treeOf returns the tree that holds a resolved path, or "".
func (s *Scope) treeOf(path string, further []string) string {
	for _, tree := range s.trees {
		if Within(tree, path) {
			return tree
		}
	}
	for _, tree := range further {
		if resolved, err := s.resolve(tree); err == nil && filepath.IsAbs(tree) && Within(resolved, path) {
			return resolved
		}
	}
	return ""
}

// openAllowed opens a resolved path through the tree that holds it, so that a symlink put in place
// meanwhile cannot lead out.
func (s *Scope) openAllowed(path string, further []string) (*os.File, fs.FileInfo, error) {
	tree := s.treeOf(path, further)
	if tree == "" {
		if _, err := os.Lstat(path); err != nil {
			return nil, nil, err
		}
		return nil, nil, outside(path)
	}
	if tree == path {
		tree = filepath.Dir(path)
	}
	var open *os.File
	var stat fs.FileInfo
	err := s.WithDescriptors(func() error {
		root, err := os.OpenRoot(tree)
		if err != nil {
			return err
		}
		defer root.Close()
		open, stat, err = regular(root.OpenFile("./"+path[len(tree):], readFlags, 0))
		return err
	})
	if failure := (*fs.PathError)(nil); errors.As(err, &failure) {
		err = fmt.Errorf("%s: %w", path, failure.Err)
	}
	return open, stat, err
}

func outside(path string) error {
	return fault.Advise(fmt.Errorf("%s is %w", path, ErrOutside), fault.Allow, filepath.Dir(path))
}

func regular(open *os.File, err error) (*os.File, fs.FileInfo, error) {
	if err != nil {
		return nil, nil, err
	}
	stat, err := open.Stat()
	if err == nil && !stat.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", open.Name())
	}
	if err != nil {
		_ = open.Close()
		return nil, nil, err
	}
	return open, stat, nil
}

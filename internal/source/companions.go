package source

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// recheckedAtOnce directories, and as many paths, are looked at in one call of Generation.
	recheckedAtOnce = 256
	// A follower asks far more often. It takes polledAtOnce, and as many of those that have changed last.
	polledAtOnce = 16
)

// Generation rises when a path at which one of the file's names was sought leads to another file or
// version than it did.
func (f *Local) Generation() uint64 { return f.info.derived.named.recheck(f.scope) }

// recheck opens nothing, and takes the paths by turns if they are many. One that is created, replaced
// or removed also changes its directory, which has all its paths looked at.
func (c *companions) recheck(scope *Scope) (generation uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	atOnce := recheckedAtOnce
	if scope.following {
		atOnce = polledAtOnce
	}
	recheck := func(p *watched) {
		if p.changed(scope) {
			c.generation++
			c.noteBusy(scope, p)
		}
	}
	for _, p := range slices.Clone(c.busy) {
		recheck(p)
	}
	for range min(atOnce, len(c.directories)) {
		c.nextDirectory = (c.nextDirectory + 1) % len(c.directories)
		if directory := c.directories[c.nextDirectory]; directory.changed(scope) {
			for _, p := range directory.inside {
				recheck(p)
			}
		}
	}
	for range min(atOnce, len(c.files)) {
		c.nextFile = (c.nextFile + 1) % len(c.files)
		recheck(c.files[c.nextFile])
	}
	return c.generation
}

func (c *companions) noteBusy(scope *Scope, p *watched) {
	if scope.following && time.Since(time.Unix(p.seen.modified.Unix())) < time.Hour && !slices.Contains(c.busy, p) {
		c.busy = append(c.busy, p)
		slices.SortFunc(c.busy, func(a, b *watched) int { return cmp.Compare(b.seen.modified.Nano(), a.seen.modified.Nano()) })
		c.busy = c.busy[:min(len(c.busy), polledAtOnce)]
	}
}

// companions are the paths at which a file's names were sought.
type companions struct {
	mu                       sync.Mutex
	byPath                   map[string]*watched
	files, directories, busy []*watched
	nextFile, nextDirectory  int
	generation               uint64
}

// watched is what a path last led to. The zero state is nowhere.
type watched struct {
	path   string
	seen   state
	ctime  int64
	unsure bool       // a change could follow that seen would not show
	inside []*watched // of a directory
}

func (w *watched) changed(scope *Scope) bool {
	before := *w
	w.seen, w.ctime = state{}, 0
	if resolved, err := scope.resolve(w.path); err == nil {
		if scope.following {
			askServer(unix.AT_FDCWD, resolved)
		}
		if stat, err := os.Lstat(resolved); err == nil {
			w.seen = stateOf(stat)
			w.ctime = stat.Sys().(*syscall.Stat_t).Ctim.Nano()
		}
	}
	w.unsure = scope.following && isTooRecent(w.seen.modified)
	return w.seen != before.seen || w.ctime != before.ctime || before.unsure
}

// watch comes before the path is opened, so that a change in between counts.
func (c *companions) watch(scope *Scope, path string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byPath == nil {
		c.byPath = map[string]*watched{}
	}
	add := func(list *[]*watched, path string) *watched {
		w := &watched{path: path}
		w.changed(scope)
		c.byPath[path], *list = w, append(*list, w)
		return w
	}
	if known := c.byPath[path]; known == nil {
		parent, _ := filepath.Split(path)
		directory := c.byPath[parent]
		if directory == nil {
			directory = add(&c.directories, parent)
		}
		directory.inside = append(directory.inside, add(&c.files, path))
		c.noteBusy(scope, c.byPath[path])
	} else if known.changed(scope) {
		c.generation++
		c.noteBusy(scope, known)
	}
}

package source

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// PollInterval is how often, at most, a followed file is looked at for a reader who waits for more.
const PollInterval = 20 * time.Millisecond

// Follower gives a new version of a file each time that it has changed, or a file that it names has.
// It looks only when it is asked, so it costs nothing while nobody reads.
type Follower struct {
	file  *Local
	named companions

	mu         sync.Mutex
	current    *moment
	rechecked  time.Time
	generation uint64

	metMu        sync.Mutex
	met          map[string]*Local // by path, the file itself included
	replacements uint64
}

// round is the versions of files that belong together: each is made when it is first needed, and none is renewed.
type round struct {
	follower *Follower
	moments  map[*Local]*moment // guarded by the follower's metMu
}

// moment is a version of a followed file. It has all that was flushed when it was made, and may have more.
type moment struct {
	*Local
	info Info
}

func (m *moment) Info() *Info { return &m.info }

// Follower returns the one that the file has. It needs a scope that follows.
func (f *Local) Follower() *Follower {
	if f.follower.Load() == nil {
		f.follower.CompareAndSwap(nil, &Follower{file: f, met: map[string]*Local{}})
	}
	return f.follower.Load()
}

// OpenSuccessor returns the file that now has the name by which this one was opened. That may be the same.
func (f *Local) OpenSuccessor() (*Local, error) { return f.scope.Open(f.info.locations[0]) }

// Now returns the latest version. It fails once the file has been rewritten.
func (f *Follower) Now() (File, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	activity, err := f.file.info.Writer.Look()
	if err != nil {
		return nil, err
	}
	before := f.generation
	if time.Since(f.rechecked) >= PollInterval {
		f.rechecked = time.Now()
		f.generation = f.named.recheck(f.file.scope)
	}
	if f.current == nil || f.current.info.Revision != activity.Revision || f.generation != before {
		f.current = (&round{f, map[*Local]*moment{}}).of(f.file)
	}
	return f.current, nil
}

func (r *round) of(file *Local) *moment {
	f := r.follower
	f.metMu.Lock()
	defer f.metMu.Unlock()
	if m := r.moments[file]; m != nil {
		return m
	} else if earlier := f.met[file.path]; earlier != nil && earlier != file {
		f.replacements++
	}
	m, now := &moment{file, file.info.Opened(file.info.locations...)}, file.info.Writer.Latest()
	m.info.Size, m.info.Modified, m.info.Revision, m.info.derived.round = now.Size, now.Modified, now.Revision, r
	f.met[file.path], r.moments[file] = file, m
	return m
}

// Replacements counts the files met so far that have been replaced or rewritten.
func (f *Follower) Replacements() uint64 {
	f.metMu.Lock()
	defer f.metMu.Unlock()
	return f.replacements
}

// Any reports whether a condition holds for one of the files met so far. It looks again only at those
// for which it did.
func (f *Follower) Any(holds func(Activity) bool) bool {
	f.metMu.Lock()
	met := slices.Collect(maps.Values(f.met))
	f.metMu.Unlock()
	return slices.ContainsFunc(met, func(file *Local) bool {
		if !holds(file.info.Writer.Latest()) {
			return false
		}
		now, err := file.info.Writer.Look()
		return err == nil && holds(now)
	})
}

// IsFollowed is true of the versions that a Follower gives, and of those that they name.
func (i *Info) IsFollowed() bool { return i.derived != nil && i.derived.round != nil }

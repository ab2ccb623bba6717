package source

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
)

// Companion implements File. Like libhdf5, it falls back from an absolute name to a file of the
// same base name beside this one, so that a set of files still works after it has been moved.
func (f *Local) Companion(name string) (File, error) {
	found, err := f.findCompanion(name)
	f.named.record(name, found)
	if err != nil {
		return nil, err
	}
	return found, nil
}

// Generation rises when a name that the file holds leads to another file or version than it did.
// It looks each one up again.
func (f *Local) Generation() uint64 {
	f.named.mu.Lock()
	names := slices.Collect(maps.Keys(f.named.found))
	f.named.mu.Unlock()
	for _, name := range names {
		_, _ = f.Companion(name) // a failure is recorded like any other outcome
	}
	return f.named.generation.Load()
}

// companions is what the names in a file last led to: nil where they led nowhere.
type companions struct {
	mu         sync.Mutex
	found      map[string]*Local
	generation atomic.Uint64
}

func (c *companions) record(name string, file *Local) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.found == nil {
		c.found = map[string]*Local{}
	}
	if before, known := c.found[name]; known && before != file {
		c.generation.Add(1)
	}
	c.found[name] = file
}

func (f *Local) findCompanion(name string) (*Local, error) {
	var candidates []string
	if filepath.IsAbs(name) {
		candidates, name = append(candidates, name), filepath.Base(name)
	}
	for _, base := range f.bases {
		candidates = append(candidates, base+"/"+name)
	}
	var first error
	for _, path := range candidates {
		found, err := f.scope.Open(path)
		if err == nil {
			return found, nil
		}
		if first == nil || errors.Is(first, fs.ErrNotExist) && !errors.Is(err, fs.ErrNotExist) {
			first = err
		}
	}
	return nil, first
}

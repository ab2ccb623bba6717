package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"sync"
	"weak"

	"h5fuse/internal/fault"
	"h5fuse/internal/keep"
	"h5fuse/internal/source"
)

// keptFileBytes hold some 8,000 files that nobody is using. Opening another again takes one request.
const keptFileBytes = 8 << 20

// files are those that a client has opened. They are safe for concurrent use.
type files struct {
	recent *keep.Map[string, *file]
	pins   *pins

	mu sync.Mutex
	// inUse finds a file that has left recent, for as long as somebody holds it. Callers compare
	// files by identity, to tell whether two names lead to the same one.
	inUse map[string]weak.Pointer[file]
}

func newFiles(keptBytes int64) *files {
	return &files{
		recent: keep.NewMap[string](keep.NewBudget(keptBytes), (*file).footprint),
		pins:   newPins(),
		inUse:  map[string]weak.Pointer[file]{},
	}
}

// find returns nil unless the file is in use.
func (s *files) find(name string) *file {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.inUse[name].Value()
}

func (s *files) add(f *file) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inUse[f.name] = weak.Make(f)
	runtime.AddCleanup(f, s.removeIfUnused, f.name)
}

func (s *files) removeIfUnused(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inUse[name].Value() == nil {
		delete(s.inUse, name)
	}
}

// load returns the file that the client has for a name, if that suits. Otherwise it asks the server.
func (c *Client) load(ctx context.Context, name string, suits func(*file) bool) (*file, error) {
	return c.files.recent.Fresh(ctx, name, suits, func(ctx context.Context) (*file, error) {
		if f := c.files.find(name); f != nil && suits(f) {
			return f, nil
		}
		f, err := c.identify(ctx, name)
		if err != nil {
			return nil, err
		}
		c.files.add(f)
		return f, nil
	})
}

// open keeps to the version of a file that it first met.
func (c *Client) open(ctx context.Context, name string) (source.File, error) {
	f, err := c.load(ctx, name, func(*file) bool { return true })
	mayPassForAbsence := errors.Is(err, fs.ErrNotExist) || source.IsRefused(err)
	if mayPassForAbsence && c.files.pins.has(name) {
		// The cause is not wrapped, or fill or a namesake could take the place of the file.
		return nil, fault.New(fault.Transient, fmt.Sprintf("the file was read earlier, and cannot be opened again: %v", err))
	}
	if err != nil {
		return nil, err
	}
	if err := c.files.pins.checkNamed(name, f.version); err != nil {
		return nil, err
	}
	return f, nil
}

// Object implements source.Bucket.
func (c *Client) Object(ctx context.Context, name string, info *source.Info) (source.File, error) {
	listed := version{modified: info.Modified, size: info.Size}
	suits := func(f *file) bool { return f.adoptListing(listed) }
	f, err := c.load(ctx, name, suits)
	if err != nil {
		return nil, err
	}
	f.adoptListing(listed)
	if err := c.files.pins.checkListed(name, f.version, listed); err != nil {
		return nil, err
	}
	return f, nil
}

// adoptListing notes what a listing says of the file, and reports whether no earlier one said otherwise.
func (f *file) adoptListing(listed version) bool {
	listing := uint64(listed.digest())
	return f.listing.CompareAndSwap(0, listing) || f.listing.Load() == listing
}

// footprint is about the memory that the file holds, without its blocks.
func (f *file) footprint() int64 {
	const fixedBytes = 640
	return fixedBytes + int64(len(f.name)+len(f.info.Name)+len(f.version.etag))
}

package zarr

import (
	"context"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/key"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/source"
	"h5fuse/internal/view"
)

var errRemoved = source.Changed{Reason: "it has gone while a Zarr store that needs it was in use"}

// rescue keeps a directory on the way to a promised array from being absent, since Zarr would read the
// chunks below it as fill. If a part of a store fails, as it does while a new file is being written, a
// standIn goes on serving what was promised.
func (r *readers) rescue(path string, failure error) (view.Dir, error) {
	isInStore, isNeeded := r.directories.Peek(path)
	switch {
	case !isNeeded || fault.IsCancellation(failure):
		return nil, failure
	case fault.IsAbsent(failure):
		return nil, errRemoved
	case isInStore:
		return &standIn{r, path, failure}, nil
	}
	return nil, failure
}

// standIn has only promised chunks, and the directories that lead to them. All else gives the failure.
type standIn struct {
	readers *readers
	path    string
	failure error
}

func (s *standIn) Version() key.Key { return key.Key{}.With(s.failure.Error()) }
func (s *standIn) Volatile() bool   { return true }

func (s *standIn) List(context.Context) (view.Listing, error) { return view.Listing{}, s.failure }

func (s *standIn) Lookup(_ context.Context, name string) (view.Entry, error) {
	below := pathexpr.Join(s.path, name)
	if s.readers.directories.Contains(below) {
		return view.Entry{Name: name, Dir: &standIn{s.readers, below, s.failure}}, nil
	}
	l := s.promised()
	if l == nil {
		return view.Entry{}, s.failure
	}
	corner, found := l.cornerOf(name)
	if !found {
		return view.Entry{}, s.failure
	}
	entry := l.chunkEntry(corner)
	entry.File.Serve = func(ctx context.Context) (content.Content, error) {
		if now := s.promised(); now == nil || now.key != l.key {
			return nil, errChanged
		}
		return entry.File.Open(ctx)
	}
	return entry, nil
}

// promised is nil unless the directory is an array's, whose layout is still kept.
func (s *standIn) promised() *layout {
	p, isPromised := s.readers.promises.Get(s.path)
	if !isPromised {
		return nil
	}
	l := s.readers.layoutOf(p)
	if l == nil || l.replacements() != p.replacements {
		return nil
	}
	return l
}

package catalog

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"

	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/source"
)

// BadFileError is why a Folder leaves out a file that is damaged, or that it fails to examine.
type BadFileError struct{ error }

func (e BadFileError) Unwrap() error { return e.error }

// NotHDF5Error is the absence of a file that is there, but is no HDF5 file and does not claim to be one.
type NotHDF5Error struct {
	// IsEmpty is true too of a symlink that leads nowhere.
	IsEmpty bool
	// IsBusy says that the file is followed, and that its writer may be about to give it a signature.
	IsBusy bool
}

func (NotHDF5Error) Error() string { return fault.ErrAbsent.Error() }
func (NotHDF5Error) Unwrap() error { return fault.ErrAbsent }

// withoutSignature decides what it means that a regular file is not HDF5.
func withoutSignature(name string, size int64, err error) error {
	switch {
	case errors.As(err, &source.OtherFormatError{}):
		return fault.Absent("%w", err)
	case !source.NamedAsHDF5(name):
		return NotHDF5Error{IsEmpty: size == 0}
	case size == 0:
		return BadFileError{fault.Absent("the file is named as HDF5, but is empty")}
	}
	return BadFileError{fault.Absent("the file is named as HDF5, but has no HDF5 signature")}
}

// omissions are what a listing of a folder has left out.
type omissions struct {
	mu      sync.Mutex
	reasons map[string]error
	others  int
}

// skipper is the part of a listing that judges the files which it cannot show.
type skipper struct {
	*omissions
	folder       *Folder
	names        []string
	before       map[string]error                // the reasons of the listing before
	laterMembers atomic.Pointer[map[string]bool] // nil until a file lacks its signature
}

func (f *Folder) newSkipper(names []string) *skipper {
	before, _ := f.Skipped()
	latest := &skipper{folder: f, names: names, before: before, omissions: &omissions{reasons: map[string]error{}}}
	f.omitted.Store(latest.omissions)
	return latest
}

// Skipped returns, by name, why the latest listing left out what is worth a word, and counts the rest.
func (f *Folder) Skipped() (reasons map[string]error, others int) {
	s := f.omitted.Load()
	if s == nil {
		return nil, 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.reasons), s.others
}

// add keeps quiet about what the last listing reported, or an archive of classic netCDF would fill
// the log at each one. It holds no lock over what may report, since the receiver may list the folder.
func (s *skipper) add(ctx context.Context, name string, err error) {
	if errors.As(err, &BadFileError{}) && s.isLaterMember(ctx, name) {
		return
	}
	if fault.IsUnknownName(err) {
		s.record(name, nil)
		return
	}
	if !fault.IsAbsent(err) {
		err = BadFileError{err}
	}
	s.record(name, err)
	if before := s.before[name]; before == nil || before.Error() != err.Error() {
		s.folder.catalog.options.Report(pathexpr.Join(s.folder.Path(), name), err)
	}
}

// record only counts a file that has no reason worth a word.
func (o *omissions) record(name string, reason error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if reason == nil {
		o.others++
	} else {
		o.reasons[name] = reason
	}
}

// isLaterMember is true of the files of a family or a split file that are read through the first.
func (s *skipper) isLaterMember(ctx context.Context, name string) bool {
	if s.laterMembers.Load() == nil {
		later := map[string]bool{}
		for _, sibling := range s.names {
			for _, member := range s.folder.laterMembersOf(ctx, sibling) {
				later[member] = true
			}
		}
		s.laterMembers.Store(&later)
	}
	return (*s.laterMembers.Load())[name]
}

// laterMembersOf leaves any error for the file's own turn in the listing.
func (f *Folder) laterMembersOf(ctx context.Context, name string) []string {
	node, _ := f.Child(ctx, name)
	file, ok := node.(*File)
	if !ok {
		return nil
	}
	first, err := file.open(ctx)
	if err != nil {
		return nil
	}
	return f.catalog.files.LaterMembers(ctx, first)
}

package catalog

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"
	"syscall"

	"h5fuse/internal/fault"
	"h5fuse/internal/key"
	"h5fuse/internal/source"
)

// Folder is a directory on this machine. It shows its subdirectories and its HDF5 files, as they are at
// the moment of each call.
type Folder struct {
	location
	catalog *Catalog
	scope   *source.Scope
	above   *Folder
	path    string // with symlinks resolved
	status  atomic.Pointer[source.Info]
	omitted atomic.Pointer[omissions] // by the latest listing
}

// OpenFolder returns the root of a directory that the scope allows.
func (c *Catalog) OpenFolder(scope *source.Scope, path string) (*Folder, error) {
	info, err := scope.Stat(path)
	if err != nil {
		return nil, err
	}
	root := &Folder{location: rootLocation(info), catalog: c, scope: scope, path: info.Name}
	root.status.Store(info)
	return root, nil
}

// Kind implements Group.
func (f *Folder) Kind() GroupKind { return Directory }

// Volatile implements Node.
func (f *Folder) Volatile() bool { return true }

// IsFollowed reports whether the files in it are shown as they change.
func (f *Folder) IsFollowed() bool { return f.scope.IsFollowing() }

// Origin implements Node. It is as Refresh last saw it.
func (f *Folder) Origin() *source.Info { return f.status.Load() }

// Refresh looks at the directory's owner, permissions and times again. One that has gone stays as it was last seen.
func (f *Folder) Refresh() {
	if info, err := f.scope.Stat(f.path); err == nil && info.Mode.IsDir() && info.Name == f.path {
		f.status.Store(info)
	}
}

// leadsNowhere reports whether an error of the system only means that there is nothing to show at a path.
func leadsNowhere(err error) bool {
	for _, absence := range []error{fs.ErrNotExist, syscall.ENOTDIR, syscall.ENAMETOOLONG, source.ErrInMount} {
		if errors.Is(err, absence) {
			return true
		}
	}
	return false
}

// Child implements Group. A name keeps its key for as long as it leads to the same directory, or to the
// same version of a file.
func (f *Folder) Child(ctx context.Context, name string) (Node, error) {
	node, err := f.examine(ctx, name)
	switch {
	case err == nil || fault.IsAbsent(err):
		return node, err
	case leadsNowhere(err):
		return nil, f.nothingAt(name)
	case errors.Is(err, source.ErrOutside) || errors.Is(err, syscall.ELOOP):
		return nil, fault.Absent("%w", err)
	}
	return nil, err
}

// nothingAt has a reason for a symlink whose name promises an HDF5 file.
func (f *Folder) nothingAt(name string) error {
	if stat, err := os.Lstat(f.path + "/" + name); err != nil || stat.Mode().Type() != fs.ModeSymlink {
		return fault.ErrAbsent
	}
	if source.NamedAsHDF5(name) {
		return fault.Absent("the symlink leads to no HDF5 file")
	}
	return NotHDF5Error{IsEmpty: true}
}

func (f *Folder) examine(ctx context.Context, name string) (Node, error) {
	path := f.path + "/" + name
	info, err := f.scope.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Mode.IsDir() {
		return f.subfolder(name, info), nil
	}
	if !info.Mode.IsRegular() {
		return nil, f.nothingAt(name)
	}
	file, err := f.scope.Open(path)
	if errors.Is(err, fs.ErrPermission) {
		// It may be an HDF5 file, and hiding it would pass for success.
		refuse := func(context.Context) (source.File, error) { return nil, err }
		return &File{location: f.child(name, key.Key{}, info), catalog: f.catalog, open: refuse}, nil
	}
	if err != nil {
		return nil, err
	}
	if f.scope.IsFollowing() {
		return f.followedFile(ctx, name, file)
	}
	return f.settledFile(ctx, name, file)
}

// subfolder is a link if a symlink has led to one of the folder's own ancestors.
func (f *Folder) subfolder(name string, info *source.Info) Node {
	levels := 0
	for ancestor := f; ancestor != nil; ancestor = ancestor.above {
		if ancestor.path == info.Name {
			return NewLinkToAncestor(f, name, levels, ancestor)
		}
		levels++
	}
	at := f.child(name, key.Key{}.With(info.Name), info)
	folder := &Folder{location: at, catalog: f.catalog, scope: f.scope, above: f, path: info.Name}
	folder.status.Store(info)
	return folder
}

func (f *Folder) settledFile(ctx context.Context, name string, local *source.Local) (Node, error) {
	info := local.Info()
	err := source.CheckSignature(ctx, local)
	switch {
	case errors.Is(err, source.ErrNotHDF5):
		return nil, withoutSignature(name, info.Size, err)
	case errors.Is(err, source.ErrStale) && !source.NamedAsHDF5(name):
		return nil, NotHDF5Error{} // such as a log that is being written
	case err != nil:
		// It is being written, or the disk has failed. Entering it tells which.
		return f.catalog.newFile(f.child(name, key.Key{info.ID}.With("unchecked"), info), local), nil
	}
	generation := local.Generation()
	file := f.catalog.newFile(f.child(name, key.Key{info.ID, generation}, info), local)
	file.generation = generation
	return file, nil
}

func (f *Folder) followedFile(ctx context.Context, name string, local *source.Local) (Node, error) {
	follower := local.Follower()
	now, err := follower.Now()
	if err != nil {
		return nil, err
	}
	info := now.Info()
	if err := source.CheckSignature(ctx, now); errors.Is(err, source.ErrNotHDF5) {
		return nil, awaitingSignature(name, info, err)
	}
	file := f.catalog.newFile(f.child(name, key.Key{info.ID}, info), now)
	file.follower = follower
	file.latest = func(ctx context.Context) (Node, error) { return f.Child(ctx, name) }
	return file, nil
}

// awaitingSignature is withoutSignature for a followed file, whose writer may be about to give it one.
func awaitingSignature(name string, info *source.Info, err error) error {
	if !info.IsBusy() {
		return withoutSignature(name, info.Size, err)
	}
	if source.NamedAsHDF5(name) {
		return pending{fault.ErrAbsent}
	}
	return NotHDF5Error{IsEmpty: info.Size == 0, IsBusy: true}
}

// Names implements Group. They are all in the directory, sorted.
func (f *Folder) Names(context.Context, string) ([]string, error) {
	var names []string
	err := f.scope.WithDescriptors(func() error {
		dir, err := os.Open(f.path)
		if err != nil {
			return err
		}
		defer dir.Close()
		names, err = dir.Readdirnames(0)
		return err
	})
	if leadsNowhere(err) {
		return nil, fault.ErrAbsent
	}
	slices.Sort(names)
	return names, err
}

// List implements Group. A file that cannot be shown is left out, and reported.
func (f *Folder) List(ctx context.Context) (Listing, error) {
	names, err := f.Names(ctx, "")
	if err != nil {
		return Listing{}, err
	}
	skipped := f.newSkipper(names)
	page := func(ctx context.Context, page int) ([]Entry, error) {
		var entries []Entry
		for _, name := range names[page*PageNames : min(len(names), (page+1)*PageNames)] {
			node, err := f.Child(ctx, name)
			if fault.IsTransient(err) || ctx.Err() != nil {
				return nil, errors.Join(err, ctx.Err())
			}
			if err != nil {
				skipped.add(ctx, name, err)
				continue
			}
			entries = append(entries, Entry{name, node})
		}
		return entries, nil
	}
	has := func(ctx context.Context, name string) bool {
		if _, listed := slices.BinarySearch(names, name); !listed {
			return false
		}
		_, err := f.Child(ctx, name)
		return err == nil
	}
	return Listing{PagesFor(len(names)), page, has}, nil
}

package tree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"
	"syscall"

	"h5fuse/internal/fault"
	"h5fuse/internal/source"
)

// Folder is a directory of the source tree. It shows its subdirectories and its HDF5 files, as
// they are at the moment of each call.
type Folder struct {
	name
	tree    *Tree
	scope   *source.Scope
	above   *Folder
	path    string // with symlinks resolved
	status  atomic.Pointer[source.Info]
	omitted atomic.Pointer[omissions] // by the latest listing
}

// OpenFolder returns the root of a directory that the scope allows.
func (t *Tree) OpenFolder(scope *source.Scope, path string) (*Folder, error) {
	info, err := scope.Stat(path)
	if err != nil {
		return nil, err
	}
	root := &Folder{name: rootName(info), tree: t, scope: scope, path: info.Name}
	root.status.Store(info)
	return root, nil
}

// Type implements Node.
func (f *Folder) Type() fs.FileMode { return fs.ModeDir }

// Volatile implements Node.
func (f *Folder) Volatile() bool { return true }

// Origin implements Node. It is as Stat last saw it.
func (f *Folder) Origin() *source.Info { return f.status.Load() }

// Stat implements Node. A directory that has gone stays as it was last seen.
func (f *Folder) Stat(context.Context) (Stat, error) {
	if info, err := f.scope.Stat(f.path); err == nil && info.Mode.IsDir() && info.Name == f.path {
		f.status.Store(info)
	}
	return Stat{Mode: fs.ModeDir | f.Origin().Mode&(0o555|ownerWrite), Links: 1}, nil
}

// leadsNowhere reports whether an error only means that there is nothing to show at a path.
func leadsNowhere(err error) bool {
	return !errors.Is(err, ErrNoEntry) && slices.ContainsFunc([]error{fs.ErrNotExist, syscall.ENOTDIR, syscall.ENAMETOOLONG, source.ErrInMount},
		func(absent error) bool { return errors.Is(err, absent) })
}

// Lookup implements Dir.
func (f *Folder) Lookup(ctx context.Context, name string) (Node, error) {
	return files{f, f.tree, &f.name}.lookUp(ctx, name)
}

func (f *Folder) namesFrom(context.Context, string) ([]string, error) { return f.names() }

func (f *Folder) isDangling(name string) bool { return isSymlink(f.path + "/" + name) }

func (f *Folder) child(ctx context.Context, name string) (Node, error) {
	node, err := f.examine(ctx, name)
	if leadsNowhere(err) {
		return nil, ErrNoEntry
	} else if errors.Is(err, source.ErrOutside) || errors.Is(err, syscall.ELOOP) {
		return nil, reasonedAbsence{err}
	}
	return node, err
}

// examine gives a name the same ID for as long as it leads to the same directory or version of a file.
func (f *Folder) examine(ctx context.Context, name string) (Node, error) {
	path := f.path + "/" + name
	info, err := f.scope.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Mode.IsDir() {
		for ancestor, up := f, 0; ancestor != nil; ancestor, up = ancestor.above, up+1 {
			if ancestor.path == info.Name {
				return f.symlink(name, relativePath(up, nil), false), nil
			}
		}
		folder := &Folder{name: f.name.child(name, ID{}.child(info.Name, ID{}), info), tree: f.tree, scope: f.scope, above: f, path: info.Name}
		folder.status.Store(info)
		return folder, nil
	} else if !info.Mode.IsRegular() {
		return nil, ErrNoEntry
	}
	file, err := f.scope.Open(path)
	if errors.Is(err, fs.ErrPermission) {
		// It may be an HDF5 file, and hiding it would pass for success.
		return &fileRoot{name: f.name.child(name, ID{}, info), refusal: err}, nil
	} else if err != nil {
		return nil, err
	} else if f.scope.IsFollowing() {
		return f.follow(ctx, name, file)
	} else if err := source.CheckSignature(ctx, file); errors.Is(err, source.ErrNotHDF5) {
		return nil, withoutSignature(path, file.Info().Size, err)
	} else if errors.Is(err, source.ErrStale) && !source.NamedAsHDF5(name) {
		return nil, ErrNoEntry // such as a log that is being written
	} else if err != nil {
		// It is being written, or the disk has failed. Entering it tells which.
		return &fileRoot{name: f.name.child(name, ID{file.Info().ID, 1 << 63}, file.Info()), tree: f.tree, file: file}, nil
	}
	return &fileRoot{name: f.name.child(name, ID{file.Info().ID, file.Generation()}, file.Info()), tree: f.tree, file: file}, nil
}

// follow gives a name the same ID whatever becomes of its file.
func (f *Folder) follow(ctx context.Context, name string, file *source.Local) (Node, error) {
	follower := file.Follow()
	now, err := follower.Now(0)
	if err != nil {
		return nil, err
	} else if err := source.CheckSignature(ctx, now); errors.Is(err, source.ErrNotHDF5) {
		if now.Info().IsBusy() { // it may be about to get one
			return nil, ErrNoEntry
		}
		return nil, withoutSignature(f.path+"/"+name, now.Info().Size, err)
	}
	return &fileRoot{name: f.name.child(name, ID{}, now.Info()), tree: f.tree, file: now, follower: follower}, nil
}

// names are all in the directory, sorted.
func (f *Folder) names() (names []string, _ error) {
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
		return nil, ErrNoEntry
	}
	slices.Sort(names)
	return names, err
}

// List implements Dir. A file that cannot be shown is left out, and reported.
func (f *Folder) List(context.Context) (Listing, error) {
	names, err := f.names()
	if err != nil {
		return Listing{}, err
	}
	left := f.newSkipper(names)
	return Listing{pagesFor(len(names)), func(ctx context.Context, page int) (entries []Entry, _ error) {
		for _, name := range names[page*pageNames : min(len(names), (page+1)*pageNames)] {
			node, err := f.child(ctx, name)
			if fault.IsTransient(err) || ctx.Err() != nil {
				return nil, errors.Join(err, ctx.Err())
			} else if err != nil {
				left.add(ctx, name, err)
			} else {
				entries = files{f, f.tree, &f.name}.appendWithViews(ctx, entries, Entry{name, node}, names)
			}
		}
		return entries, nil
	}}, nil
}

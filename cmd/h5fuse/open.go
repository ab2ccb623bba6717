package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"h5fuse/internal/hdf5"
	"h5fuse/internal/remote"
	"h5fuse/internal/source"
	"h5fuse/internal/tree"
	"h5fuse/mapper"
)

// spareProcs are scheduler slots beyond the workers'. A call into a codec or the kernel keeps its
// slot for a while, and requests should not queue behind it.
const spareProcs = 4

// gcPercent trades a little time for memory. The heap is mostly the tree; data lies outside it.
const gcPercent = 50

// startProfile does something only in a build with the profile tag.
var startProfile = func() (stop func()) { return func() {} }

// opened is a source with all that serves it.
type opened struct {
	root        tree.Dir
	scope       *source.Scope
	client      *remote.Client // nil for a local source
	helpers     *hdf5.Pool
	engine      *mapper.Engine
	stopProfile func()
}

// open opens a source, which the caller must close. The mount point may be empty.
func (f *readFlags) open(name, mountPoint string, options tree.Options) (*opened, error) {
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), int(f.workers)) + spareProcs)
	debug.SetGCPercent(gcPercent)
	trees := f.allowExternal
	if stat, err := os.Stat(name); err == nil && stat.IsDir() {
		trees = append(trees, name)
	}
	scope, err := source.NewScope(trees, mountPoint)
	if err != nil {
		return nil, fmt.Errorf("--allow-external: %w", err)
	}
	o := &opened{scope: scope, helpers: hdf5.NewPool(int(f.workers)), stopProfile: startProfile()}
	o.engine = mapper.NewEngine(o.helpers, mapper.Options{
		CacheBytes: int64(f.cache), Workers: int(f.workers), MaxChunkBytes: int64(f.maxChunk),
		// /tmp is often memory, which is what spilling is meant to save.
		SpillDir: cmp.Or(os.Getenv("TMPDIR"), "/var/tmp"), SpillBytes: int64(f.spill),
		StoredTypes: f.types.value == "stored", FillMissing: f.missing.value == "fill",
	})
	if o.root, err = o.openRoot(name, f.remote, tree.New(o.helpers, o.engine, options)); err != nil {
		o.close()
		if failed := (*fs.PathError)(nil); errors.As(err, &failed) {
			err = failed.Err
		}
		if remote.IsURL(name) {
			name, _, _ = strings.Cut(name, "?") // a query that is malformed may hold spaces
			name = remote.Redact(name)
		}
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return o, nil
}

func (o *opened) openRoot(name string, options remote.Options, names *tree.Tree) (_ tree.Dir, err error) {
	if remote.IsURL(name) {
		if o.client, err = remote.NewClient(name, options); err != nil {
			return nil, err
		}
		file, err := o.client.Root()
		if err != nil {
			return nil, err
		}
		return names.OpenFile(file)
	}
	if stat, err := os.Stat(name); err == nil && stat.IsDir() {
		path, err := source.RealPath(name)
		if err != nil {
			return nil, err
		}
		return names.OpenFolder(o.scope, path)
	}
	file, err := o.scope.Pin(name)
	if err != nil {
		return nil, err
	}
	return names.OpenFile(file)
}

func (o *opened) close() {
	o.stopProfile()
	if o.client != nil {
		o.client.Close()
	}
	o.helpers.Close()
}

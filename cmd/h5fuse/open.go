package main

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"runtime/debug"

	"h5fuse"
	"h5fuse/internal/opened"
	"h5fuse/internal/source"
)

// spareProcs are scheduler slots beyond the workers'. A call into a codec or the kernel keeps its
// slot for a while, and requests should not queue behind it.
const spareProcs = 4

// gcPercent trades a little time for memory. The heap is mostly the tree; data lies outside it.
const gcPercent = 50

// ballastBytes are never touched, and so take no memory. They keep the collector from running after each
// megabyte while the heap is small.
const ballastBytes = 8 << 20

// startProfile does something only in a build with the profile tag.
var startProfile = func() (stop func()) { return func() {} }

// open opens a source through the library, and looks behind its fs.FS: a mount and the commands need
// more of a node than that tells. The mount point may be empty.
func (f *readFlags) open(ctx context.Context, name, mountPoint string, show []string, warn func(string, error)) (_ *opened.Source, closeSource func(), _ error) {
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), int(f.workers)) + spareProcs)
	debug.SetGCPercent(gcPercent)
	ballast := make([]byte, ballastBytes)
	if f.follow && source.IsURL(name) {
		return nil, nil, errors.New("--follow needs a local file or directory; a server gives only whole versions of a file")
	} else if f.follow {
		ctx = opened.Following(ctx)
	}
	const none = -1
	var spillBytes int64 // the library's default keeps out of memory, and a size that was given need not
	if f.spillFlag.Changed {
		spillBytes = int64(cmp.Or(f.spill, none))
	}
	fsys, err := h5fuse.Open(ctx, name, h5fuse.Options{
		CacheBytes: int64(cmp.Or(f.cache, none)), SpillBytes: spillBytes, MaxChunkBytes: int64(cmp.Or(f.maxChunk, none)),
		Workers: int(f.workers), StoredTypes: f.types.value == "stored", FillMissing: f.missing.value == "fill", Show: show,
		AllowExternal: f.allowExternal, Remap: f.remaps, Warn: warn,
		Timeout: f.remote.Timeout, EndpointURL: f.remote.Endpoint, NoSignRequest: f.remote.Unsigned,
		MaxRequests: int(f.maxRequests), RequesterPays: f.remote.RequesterPays,
	})
	if err != nil {
		return nil, nil, err
	}
	source, stopProfile := (*opened.Source)(fsys), startProfile()
	source.Prepare(mountPoint, explain)
	return source, func() {
		stopProfile()
		source.Close()
		runtime.KeepAlive(ballast)
	}, nil
}

package main

import (
	"context"
	"runtime"

	"h5fuse/internal/collector"
	"h5fuse/internal/opened"
)

// spareProcs are scheduler slots beyond the workers'. A call into a codec or the kernel keeps its
// slot for a while, and requests should not queue behind it.
const spareProcs = 4

// ballastBytes are for collector.Tune.
const ballastBytes = 8 << 20

// startProfile does something only in a build with the profile tag.
var startProfile = func() (stop func()) { return func() {} }

// open takes a mount point that may be empty.
func (f *readFlags) open(ctx context.Context, name, mountPoint string, show []string, warn func(string, error)) (_ *opened.Source, closeSource func(), _ error) {
	if err := checkNotMounted(name); err != nil {
		return nil, nil, err
	}
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), int(f.workers)) + spareProcs)
	collector.Tune(ballastBytes)

	options := f.options()
	options.MountPoint = mountPoint
	options.Show = show
	options.Report = warn
	source, err := opened.Open(ctx, name, options)
	if err != nil {
		return nil, nil, err
	}
	stopProfile := startProfile()
	return source, func() {
		stopProfile()
		source.Close()
	}, nil
}

func (f *readFlags) options() opened.Options {
	o := opened.Defaults()
	o.Engine.CacheBytes = int64(f.cache)
	o.Engine.SpillBytes = int64(f.spill)
	o.Engine.SpillDirs.AllowMemory = f.spillFlag.Changed // whoever gives a size knows where it goes
	o.Engine.MaxChunkBytes = int64(f.maxChunk)
	o.Engine.Workers = int(f.workers)
	o.Engine.StoredTypes = f.types.value == "stored"
	o.Engine.FillMissing = f.missing.value == "fill"
	o.Engine.Follow = f.follow
	o.Remote = f.remote
	o.Remote.MaxRequests = int(f.maxRequests)
	o.Allowed = f.allowExternal
	o.Remaps = f.remaps
	o.Explain = explain
	return o
}

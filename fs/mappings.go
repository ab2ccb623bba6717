package fs

import (
	"context"
	"time"

	"h5fuse/internal/key"
	"h5fuse/internal/live"
	"h5fuse/internal/task"
)

const mappingInterval = 250 * time.Millisecond

// refreshMappings drops the pages of the open files that have changed, until ctx ends. Reads pass those
// by, but memory maps cannot.
func (f *fileSystem) refreshMappings(ctx context.Context) {
	type seen struct {
		version key.Key
		since   time.Time
	}
	for before := map[uint64]seen{}; task.Sleep(ctx, mappingInterval) == nil; {
		now := map[uint64]seen{}
		for _, handle := range f.files.open.Range {
			file := handle.(*openFile)
			if _, done := now[file.number]; done {
				continue
			}
			if file.oversized && f.nodes.reportedSize(file.number) == upperBound {
				continue // the kernel would ignore a short reply that is under way, and so miss the true end
			}
			latest := before[file.number]
			if version := live.Version(ctx, file.node); version != latest.version {
				latest = seen{version, time.Now()}
			}
			// A page that is read again at once may still come from the version before.
			if now[file.number] = latest; time.Since(latest.since) < live.KeepVersionFor+mappingInterval {
				f.kernel.DropPages(file.number)
			}
		}
		before = now
	}
}

package fs

import (
	"context"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"h5fuse/internal/task"
)

// repeatAfter is for the replies that were on their way during the first round.
const repeatAfter = 250 * time.Millisecond

// forgetOutdated has the kernel drop all that it keeps each time that it is signalled, until ctx ends.
func (f *fileSystem) forgetOutdated(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.options.Outdated:
		}
		f.forgetAll()
		if task.Sleep(ctx, repeatAfter) == nil {
			f.forgetAll()
		}
	}
}

func (f *fileSystem) forgetAll() {
	f.kernel.dropPages(fuse.FUSE_ROOT_ID)
	for _, node := range f.nodes.all() {
		f.kernel.dropPages(node.number)
		if f.kernel.granted&fuse.CAP_HAS_EXPIRE_ONLY != 0 {
			f.kernel.withdrawName(node, fuse.EXPIRE_ONLY)
			continue
		}
		// Before Linux 6.5 a name can only be withdrawn outright, which would break getcwd inside a directory.
		if !node.isDir {
			f.kernel.withdrawName(node, 0)
		}
	}
}

func (t *nodeTable) all() (names []nodeName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, known := range t.known.Values() {
		names = append(names, known.nodeName)
	}
	return names
}

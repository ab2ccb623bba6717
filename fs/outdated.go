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
	f.kernel.DropPages(fuse.FUSE_ROOT_ID)
	for _, node := range f.nodes.all() {
		f.kernel.DropPages(node.number)
		if f.kernel.Granted(fuse.CAP_HAS_EXPIRE_ONLY) {
			f.kernel.WithdrawName(node.parent, node.name, fuse.EXPIRE_ONLY)
			continue
		}
		// Before Linux 6.5 a name can only be withdrawn outright, which would break getcwd inside a directory.
		if !node.isDir {
			f.kernel.WithdrawName(node.parent, node.name, 0)
		}
	}
}

// dropNodes asks the kernel to forget those of the nodes that nobody is using.
func (f *fileSystem) dropNodes(nodes []nodeName) {
	numbers := make([]uint64, len(nodes))
	for i, node := range nodes {
		numbers[i] = node.number
	}
	if f.kernel.Prune(numbers) {
		return
	}
	// Before Linux 6.18 a name can only be withdrawn, which would break getcwd inside a directory.
	for _, node := range nodes {
		if !node.isDir {
			f.kernel.WithdrawName(node.parent, node.name, 0)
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

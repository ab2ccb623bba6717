package fs

import (
	"context"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"h5fuse/internal/content"
	"h5fuse/internal/tree"
)

// A tool that goes through many small files spends its time on round trips. So once manySmallFiles of up to
// smallFileBytes have been read, the kernel is sent the bytes of further ones unasked: with their opening, or
// even earlier if they are being opened in the order of their listing.
const (
	manySmallFiles = 64
	smallFileBytes = 32 << 10
)

func isSmall(size int64) bool { return size > 0 && size <= smallFileBytes }

// noteListed chains the small files of a listing.
func (f *fileSystem) noteListed(dir *openDir, entry *fuse.EntryOut) {
	if entry.Mode&syscall.S_IFMT != syscall.S_IFREG || !isSmall(int64(entry.Size)) {
		return
	}
	previous := dir.lastSmall.Swap(entry.NodeId)
	f.nodes.update(previous, func(known *knownNode) { known.next = entry.NodeId })
}

// claimSending reports whether a file may be sent. Each has one chance.
func (f *fileSystem) claimSending(number uint64, file tree.File) (claimed bool) {
	f.nodes.update(number, func(known *knownNode) {
		claimed = !known.sent && !known.opened && known.size == exactSize
		known.sent = true
	})
	return claimed && !f.options.DirectIO && !file.Origin().Remote
}

// sendIfSmall leaves a failure for the file's read to meet.
func (f *fileSystem) sendIfSmall(ctx context.Context, number uint64, content content.Content) {
	size := content.Size()
	if !isSmall(size) || f.smallFilesRead.Load() < manySmallFiles || !f.kernel.CanStore(size) {
		return
	}
	data, err := f.replies.Take(ctx, size)
	if err != nil {
		return
	}
	defer f.replies.Put(data)
	if n, _ := content.ReadAt(ctx, data, 0); n == len(data) && f.storeUnlessOpened(number, data) {
		f.reads.Add(1)
		f.bytesRead.Add(size)
	}
}

// storeUnlessOpened must never meet a page that is being read. It would wait for that beyond the reach of any signal,
// and so keep a daemon that has been killed from ending.
func (f *fileSystem) storeUnlessOpened(number uint64, data []byte) (stored bool) {
	f.storing.Lock()
	defer f.storing.Unlock()
	isUnread := false
	f.nodes.update(number, func(known *knownNode) { isUnread = !known.opened })
	return isUnread && f.kernel.Store(number, data) == nil
}

// noteOpened comes before the reply that lets the kernel read a file.
func (f *fileSystem) noteOpened(number uint64) {
	f.storing.Lock()
	defer f.storing.Unlock()
	f.nodes.update(number, func(known *knownNode) { known.opened = true })
}

// sendNext sends the file that is listed after one that has just been opened, if that one was next too.
func (f *fileSystem) sendNext(ctx context.Context, opened uint64) {
	var number uint64
	f.nodes.update(opened, func(known *knownNode) { number = known.next })
	if f.expectedNext.Swap(number) != opened || f.smallFilesRead.Load() < manySmallFiles {
		return
	}
	var file tree.File
	f.nodes.update(number, func(known *knownNode) { file, _ = known.node.(tree.File) })
	if file == nil || !f.claimSending(number, file) {
		return
	}
	content, err := file.Open(ctx)
	if err != nil {
		return // its own opening meets that
	}
	f.sendIfSmall(ctx, number, content)
	_ = content.Close() // nothing was written
}

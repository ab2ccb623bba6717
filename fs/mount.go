// Package fs serves a tree through FUSE.
package fs

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"h5fuse/fs/internal/conn"
	"h5fuse/internal/buffer"
	"h5fuse/internal/fault"
	"h5fuse/internal/source"
	"h5fuse/internal/tree"
)

// replyBytes are for all the reads that are being answered. Others wait their turn.
const replyBytes = 24 << 20

// Options configure a mount.
type Options struct {
	AllowOther bool
	// DirectIO has reads bypass the kernel's page cache.
	DirectIO bool
	// Follow is for a tree whose files grow and change. The kernel then keeps nothing. It needs DirectIO.
	Follow bool
	// Outdated signals that files have changed which the kernel was allowed to keep.
	Outdated <-chan struct{}
	// UID and GID, unless nil, own every file in place of the source's.
	UID, GID *uint32
	// NoSymfollow keeps the kernel from following symlinks.
	NoSymfollow bool
	// Contexts are SELinux's mount options, with their values quoted.
	Contexts []string
	Logger   *log.Logger
	// Report is told the cause of each error, of which the reader sees only an errno.
	Report func(path string, err error)
	// Status gives the value of the root's unlisted attribute mountpoint.StatusXattr.
	Status func(reads, bytesRead int64) []byte
}

// fileSystem implements the kernel's requests. Those that it leaves out change things, and never
// arrive on a read-only mount.
type fileSystem struct {
	fuse.RawFileSystem
	options Options
	kernel  *conn.Conn
	nodes   *nodeTable
	files   handleTable[*openFile]
	dirs    handleTable[*openDir]
	replies *buffer.Pool
	storing sync.Mutex // keeps the sending of a small file apart from the end of an opening

	reads, bytesRead atomic.Int64
	smallFilesRead   atomic.Int64
	expectedNext     atomic.Uint64 // the node that a walk through small files would open now
	lastXattrs       atomic.Pointer[nodeXattrs]
}

// Mount mounts root at dir, and returns once it answers. The channel closes when it is unmounted.
func Mount(dir string, root tree.Dir, options Options) (unmounted <-chan struct{}, err error) {
	device, err := conn.Mount(dir, root.Origin().Name, conn.MountOptions{AllowOther: options.AllowOther, NoSymfollow: options.NoSymfollow, Contexts: options.Contexts})
	if err != nil {
		return nil, fmt.Errorf("cannot mount on %s: %w", dir, err)
	}
	if unmounted, err = serve(device, root, options); err != nil {
		return nil, fmt.Errorf("cannot mount on %s: %w", dir, err)
	}
	return unmounted, nil
}

var errNoSharedMmap = errors.New("this kernel cannot combine direct I/O with shared memory maps, so those will fail with ENODEV; Linux 6.6 and later can")

// serve answers the requests that arrive on a device, which it takes over.
func serve(device int, root tree.Dir, options Options) (unmounted <-chan struct{}, _ error) {
	f := &fileSystem{RawFileSystem: fuse.NewDefaultRawFileSystem(), options: options, replies: buffer.NewPool(replyBytes)}
	f.kernel = conn.New(device, f, conn.FileHandlers{Open: f.open, Read: f.read, Release: f.release}, options.Logger)
	f.nodes = newNodeTable(root, keptNodeBytes)
	if err := f.kernel.Start(); err != nil {
		return nil, err
	} else if options.DirectIO && !f.kernel.Granted(fuse.CAP_DIRECT_IO_ALLOW_MMAP) {
		options.Report(root.Path(), errNoSharedMmap)
	}
	f.kernel.Go(func(ctx context.Context) { f.nodes.shed(ctx, f.dropNodes) })
	f.kernel.Go(f.forgetOutdated)
	if options.Follow {
		f.kernel.Go(f.refreshMappings)
	}
	done := make(chan struct{})
	go func() {
		<-f.kernel.Ended()
		close(done) // before the wait for requests, which a disk may hold up
		f.kernel.Close()
		f.replies.Close()
	}()
	return done, nil
}

// do runs the part of a request that may wait, and reports its error under a path. Unless the status
// is OK, the kernel will never hear of what work has made.
func (f *fileSystem) do(header *fuse.InHeader, path func() string, work func(context.Context) error) fuse.Status {
	err := f.kernel.Run(header, work)
	switch {
	case err == nil:
		return fuse.OK
	case errors.Is(err, conn.ErrAbandoned):
		return fuse.EINTR
	case !fault.IsUnknownName(err):
		f.options.Report(path(), err)
	}
	if fault.IsAbsent(err) {
		return fuse.ENOENT
	} else if errors.Is(err, source.ErrStale) {
		return fuse.Status(syscall.ESTALE)
	}
	return fuse.EIO
}

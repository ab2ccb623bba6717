// Package conn is the loop on /dev/fuse. It mounts, carries requests and replies, and gives up the
// requests of readers that are being killed. It knows nothing of the files that are served, and is the
// only user of go-fuse's experimental protocol server.
package conn

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"h5fuse/internal/task"
)

// The operations of linux/fuse.h that are not simply left to go-fuse.
const (
	opForget      = 2
	opOpen        = 14
	opRead        = 15
	opRelease     = 18
	opGetXattr    = 22
	opListXattr   = 23
	opReadDir     = 28
	opInterrupt   = 36
	opBatchForget = 42
	opReadDirPlus = 44
)

const (
	// MaxRead is the most that the kernel allows without being reconfigured.
	MaxRead = 1 << 20
	// maxBackground lets the kernel read ahead for many readers at once.
	maxBackground = 64
	// messageBytes is the least that the kernel lets us read at a time. It holds any request of a
	// read-only mount, and any reply but for the size that its request asks for.
	messageBytes = 8 << 10
	// smallestWrite goes with messageBytes.
	smallestWrite = 4 << 10
)

// Conn carries the kernel's requests to go-fuse's protocol server, and those on open files to the file
// system. go-fuse's own loop would give each read a buffer before it could wait its turn, and could
// not answer a request whose handler is stuck. Its methods are safe for concurrent use once it has started.
type Conn struct {
	device   device
	files    FileHandlers
	protocol *fuse.ProtocolServer
	requests *requests
	tasks    *task.Group
	ended    chan struct{} // closed once the mount is gone
	granted  uint64        // the capabilities that the kernel and we have agreed on

	clearsPartialPages bool // whether the kernel does, when it stores them

	end          sync.Once
	listeners    atomic.Int32  // that are not handling a request
	soleThread   atomic.Uint32 // whose request was the only one, or 0
	watching     atomic.Bool
	unattended   atomic.Uint64          // counts the requests that were handled with nobody listening
	postponed    atomic.Pointer[[]byte] // a release
	replyBuffers sync.Pool
}

// FileHandlers take the requests on open files, which come in the greatest numbers. Each sends its own reply.
type FileHandlers struct {
	// Open may work on after its reply, until the context ends.
	Open    func(context.Context, *fuse.OpenIn)
	Read    func(*fuse.ReadIn)
	Release func(*fuse.ReleaseIn)
}

// New takes over a device. The requests that files does not take go to fileSystem.
func New(descriptor int, fileSystem fuse.RawFileSystem, files FileHandlers, logger *log.Logger) *Conn {
	c := &Conn{device: device{number: descriptor}, files: files, tasks: task.NewGroup(), ended: make(chan struct{})}
	c.protocol = fuse.NewProtocolServer(fileSystem, &fuse.MountOptions{
		Logger: logger, MaxWrite: MaxRead, MaxBackground: maxBackground, EnableSymlinkCaching: true, ExplicitDataCacheControl: true,
		ExtraCapabilities: fuse.CAP_DIRECT_IO_ALLOW_MMAP | fuse.CAP_HAS_EXPIRE_ONLY,
	})
	c.requests = newRequests(c.tasks.Context(), isLeaving, func(id uint64) { c.Reply(id, fuse.EINTR) })
	c.clearsPartialPages = clearsPartialPages(kernelRelease())
	c.replyBuffers.New = func() any { return new([]byte) }
	return c
}

// Start answers the kernel's first request, and leaves the others to listeners.
func (c *Conn) Start() error {
	in, out := make([]byte, messageBytes), make([]byte, messageBytes)
	n, err := c.device.receive(in)
	if err == nil {
		n, _ = c.protocol.HandleRequest([][]byte{in[:n]}, [][]byte{out})
		// go-fuse ties the size of reads to that of writes, for which each listener would need room.
		agreed := as[fuse.InitOut](out[unsafe.Sizeof(fuse.OutHeader{}):])
		agreed.MaxWrite, c.granted = smallestWrite, agreed.Flags64()
		err = c.device.send(out[:n])
	}
	if err != nil {
		c.Close()
		return fmt.Errorf("the kernel's first request failed: %w", err)
	}
	c.addListener()
	return nil
}

// Close cancels the requests under way, and waits for them.
func (c *Conn) Close() {
	c.tasks.Close()
	c.device.close()
}

// Ended is closed once the mount is gone.
func (c *Conn) Ended() <-chan struct{} { return c.ended }

// Granted reports whether the kernel has agreed to a capability.
func (c *Conn) Granted(capability uint64) bool { return c.granted&capability != 0 }

// Go runs work in the background. Close cancels it, and waits for it.
func (c *Conn) Go(work func(context.Context)) { c.tasks.Go(work) }

// Run does the part of a request that may wait. If the reader or the mount goes meanwhile, work is
// cancelled and the result is ErrAbandoned.
func (c *Conn) Run(header *fuse.InHeader, work func(context.Context) error) error {
	return c.requests.run(header.Unique, int(header.Pid), work)
}

func as[T any](message []byte) *T { return (*T)(unsafe.Pointer(unsafe.SliceData(message))) }

func bytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

func (c *Conn) handle(in []byte) {
	if task.Guard(func() error { return c.dispatch(in) }) != nil {
		c.Reply(as[fuse.InHeader](in).Unique, fuse.EIO)
	}
}

func (c *Conn) dispatch(in []byte) error {
	switch as[fuse.InHeader](in).Opcode {
	case opOpen:
		c.files.Open(c.tasks.Context(), as[fuse.OpenIn](in))
	case opRead:
		c.files.Read(as[fuse.ReadIn](in))
	case opRelease:
		c.files.Release(as[fuse.ReleaseIn](in))
	case opReadDir, opReadDirPlus:
		return c.passToProtocol(in, messageBytes+int(as[fuse.ReadIn](in).Size))
	case opGetXattr, opListXattr:
		return c.passToProtocol(in, messageBytes+int(as[fuse.GetXAttrIn](in).Size))
	default:
		return c.passToProtocol(in, messageBytes)
	}
	return nil
}

func (c *Conn) passToProtocol(in []byte, replyBytes int) error {
	out := c.replyBuffers.Get().(*[]byte)
	defer c.replyBuffers.Put(out)
	if len(*out) < replyBytes {
		*out = make([]byte, replyBytes)
	}
	n, status := c.protocol.HandleRequest([][]byte{in}, [][]byte{*out})
	if !status.Ok() {
		return unix.Errno(status)
	}
	if n > 0 {
		_ = c.device.send((*out)[:n]) // see Reply
	}
	return nil
}

// ReplyOpened answers an opening that has worked.
func (c *Conn) ReplyOpened(request uint64, opened fuse.OpenOut) {
	c.Reply(request, fuse.OK, bytesOf(&opened))
}

// Reply ignores a failure, which means that the request has had its answer or the mount has gone.
func (c *Conn) Reply(request uint64, status fuse.Status, data ...[]byte) {
	_ = c.message(request, status, data...)
}

// message is a reply, or with no request a notification.
func (c *Conn) message(request uint64, status fuse.Status, parts ...[]byte) error {
	header := &fuse.OutHeader{Length: uint32(unsafe.Sizeof(fuse.OutHeader{})), Status: -int32(status), Unique: request}
	for _, part := range parts {
		header.Length += uint32(len(part))
	}
	return c.device.send(bytesOf(header), parts...)
}

// Prune asks the kernel to forget those of the nodes that nobody is using. Linux supports that from 6.18.
func (c *Conn) Prune(nodes []uint64) (supported bool) {
	numbers := make([]byte, 0, 8*len(nodes))
	for _, node := range nodes {
		numbers = binary.NativeEndian.AppendUint64(numbers, node)
	}
	err := c.message(0, fuse.NOTIFY_PRUNE, bytesOf(&fuse.NotifyPruneOut{Count: uint32(len(nodes))}), numbers)
	return !errors.Is(err, unix.EINVAL)
}

// WithdrawName has the kernel look a name up again. It may have forgotten it already.
func (c *Conn) WithdrawName(parent uint64, name string, flags uint32) {
	header := fuse.NotifyInvalEntryOut{Parent: parent, NameLen: uint32(len(name)), Flags: flags}
	_ = c.message(0, fuse.NOTIFY_INVAL_ENTRY, bytesOf(&header), append([]byte(name), 0))
}

// DropPages has the kernel read a node again. It may have forgotten it already.
func (c *Conn) DropPages(node uint64) {
	_ = c.message(0, fuse.NOTIFY_INVAL_INODE, bytesOf(&fuse.NotifyInvalInodeOut{Ino: node}))
}

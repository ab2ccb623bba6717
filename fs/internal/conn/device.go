package conn

import (
	"io/fs"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"h5fuse/internal/descriptor"
)

// device is the descriptor of /dev/fuse. Unlike os.File, it allocates nothing for a call, so that a stream of small
// requests does not keep the collector running. It is safe for concurrent use.
type device struct {
	mu     sync.RWMutex // keeps the number from being reused during a call
	number int
	closed bool
}

// receive waits for a request.
func (d *device) receive(dst []byte) (int, error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for !d.closed {
		// ENOENT is a request that was withdrawn.
		switch n, err := unix.Read(d.number, dst); err {
		case unix.EINTR, unix.ENOENT, unix.EAGAIN:
		default:
			return n, err
		}
	}
	return 0, fs.ErrClosed
}

// send writes one message.
func (d *device) send(header []byte, parts ...[]byte) error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if d.closed {
		return fs.ErrClosed
	}
	_, err := descriptor.Writev(d.number, header, parts)
	return err
}

// isReady reports whether receive would return at once.
func (d *device) isReady() bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if d.closed {
		return true
	}
	poll := unix.PollFd{Fd: int32(d.number), Events: unix.POLLIN}
	var noWait unix.Timespec
	_, _, _ = unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&poll)), 1, uintptr(unsafe.Pointer(&noWait)), 0, 0, 0)
	return poll.Revents != 0
}

// close waits for the calls under way.
func (d *device) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.closed {
		d.closed = true
		_ = unix.Close(d.number)
	}
}

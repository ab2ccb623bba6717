package conn

import (
	"context"
	"runtime"
	"time"
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	// maxListeners wait for reads. More would only take turns at them with cold caches.
	maxListeners = 16
	// unattendedFor is how long a brief request that turns out to wait may hold up the others.
	unattendedFor = time.Millisecond
	// awakeFor is about what it costs to sleep and be woken, and as long as a tool takes to send its next request.
	awakeFor = 50 * time.Microsecond
	// A read of up to briefReadBytes is mostly copied from the cache in less time than that.
	briefReadBytes = 64 << 10
)

func (c *Conn) addListener() {
	c.listeners.Add(1)
	c.tasks.Go(func(context.Context) { c.listen() })
}

// listen handles requests itself, which spares each a handover. During a large read, another listens. Other
// requests are mostly briefer than waking a thread, so a tool that sends one after another is served by one
// listener, which does not sleep in between.
func (c *Conn) listen() {
	in, forReads := make([]byte, messageBytes), int32(min(maxListeners, runtime.GOMAXPROCS(0)))
	for {
		n, err := c.receive(in)
		if err != nil {
			c.end.Do(func() { close(c.ended) })
			return
		}
		header := as[fuse.InHeader](in)
		switch header.Opcode {
		case opInterrupt: // any signal sends one; requests finds out which readers are really leaving
			continue
		case opForget, opBatchForget: // which never wait, and may come faster than goroutines end
			c.handle(header, in[:n])
			continue
		}
		brief, most := header.Opcode != opRead || as[fuse.ReadIn](in).Size <= briefReadBytes, forReads
		if brief {
			most = 1
		}
		if c.listeners.Add(-1) == 0 {
			if brief && (header.Opcode == opRelease || !c.hasRequest()) {
				c.leaveUnattended()
			} else {
				c.addListener()
			}
		}
		if c.handle(header, in[:n]); c.listeners.Add(1) > most {
			if c.listeners.Add(-1) > 0 {
				return
			}
			c.listeners.Add(1)
		}
		if brief {
			c.stayAwake()
		}
	}
}

// stayAwake yields to whoever wants the core, so it spends only time that nobody else has a use for.
func (c *Conn) stayAwake() {
	for started := time.Now(); runtime.NumCPU() > 1 && time.Since(started) < awakeFor && !c.hasRequest(); {
		_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
	}
}

func (c *Conn) hasRequest() bool {
	device, now := unix.PollFd{Events: unix.POLLIN}, unix.Timespec{}
	return c.raw.Control(func(fd uintptr) {
		device.Fd = int32(fd)
		_, _, _ = unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&device)), 1, uintptr(unsafe.Pointer(&now)), 0, 0, 0)
	}) != nil || device.Revents != 0
}

// leaveUnattended sees to it that another listens, should the present request last.
func (c *Conn) leaveUnattended() {
	if seen := c.unattended.Add(1); c.watching.CompareAndSwap(false, true) {
		c.watchFrom(seen)
	}
}

func (c *Conn) watchFrom(seen uint64) {
	time.AfterFunc(unattendedFor, func() {
		c.watching.Store(false)
		if now := c.unattended.Load(); now == seen && c.listeners.Load() == 0 {
			c.addListener()
		} else if now != seen && c.watching.CompareAndSwap(false, true) {
			c.watchFrom(now)
		}
	})
}

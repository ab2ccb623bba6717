package conn

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	// maxListeners wait for reads. More would only take turns at them with cold caches.
	maxListeners = 16
	// A brief request that turns out to wait holds up the others for unattendedFor, until a timer adds a listener.
	unattendedFor = time.Millisecond
	// That timer takes the listener's core for some 50 µs. So in a stream of brief requests it fires only after
	// unattendedInStream, and the others may wait for twice that.
	unattendedInStream = 5 * time.Millisecond
	// awakeFor is about what it costs to sleep and be woken, and as long as a tool takes to send its next request.
	awakeFor = 50 * time.Microsecond
	// A yield takes longer than several polls of the device, and a request that comes meanwhile waits.
	pollsPerYield = 16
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
	in := make([]byte, messageBytes)
	for {
		n, err := c.device.receive(in)
		if err != nil {
			c.end.Do(func() { close(c.ended) })
			return
		}
		if stays := c.serve(in[:n]); !stays {
			return
		}
	}
}

// serve reports whether the listener is still needed afterwards.
func (c *Conn) serve(request []byte) (stays bool) {
	header := as[fuse.InHeader](request)
	switch header.Opcode {
	case opInterrupt: // any signal sends one; requests finds out which readers are really leaving
		return true
	case opForget, opBatchForget: // which never wait, and may come faster than goroutines end
		c.handle(request)
		return true
	case opRelease:
		if c.postpone(request) {
			return true
		}
	}
	isBrief := header.Opcode != opRead || as[fuse.ReadIn](request).Size <= briefReadBytes
	if c.listeners.Add(-1) == 0 {
		if isBrief && c.isAlone(header) {
			c.leaveUnattended()
		} else {
			c.addListener()
		}
	}
	c.handle(request)
	c.handlePostponed()
	if !isBrief {
		return c.rejoin(int32(min(maxListeners, runtime.GOMAXPROCS(0))))
	}
	if !c.rejoin(1) {
		return false
	}
	c.stayAwake()
	return true
}

// isAlone reports whether no other request seems to be waiting. Asking the kernel takes a tenth of the time of a small
// read, so a thread that has been found alone is taken to stay so until the timer next fires.
func (c *Conn) isAlone(request *fuse.InHeader) bool {
	if request.Opcode == opRelease { // for which nobody waits
		return true
	}
	// All threads in other namespaces have the number 0.
	if request.Pid != 0 && c.soleThread.Load() == request.Pid {
		return true
	}
	if c.device.isReady() {
		c.soleThread.Store(0)
		return false
	}
	c.soleThread.Store(request.Pid)
	return true
}

// rejoin counts a listener as free again, unless so many are free already.
func (c *Conn) rejoin(most int32) bool {
	for {
		free := c.listeners.Load()
		if free >= most {
			return false
		}
		if c.listeners.CompareAndSwap(free, free+1) {
			return true
		}
	}
}

// postpone lets the next request pass the release of a file, for which nobody waits. That request is mostly the
// opening of another file. Whoever gets it then handles the release too.
func (c *Conn) postpone(release []byte) bool {
	if !c.stayAwake() {
		return false
	}
	kept := slices.Clone(release)
	if !c.postponed.CompareAndSwap(nil, &kept) {
		return false
	}
	c.leaveUnattended()
	return true
}

func (c *Conn) handlePostponed() {
	if release := c.postponed.Swap(nil); release != nil {
		c.handle(*release)
	}
}

// stayAwake reports whether a request has come. It yields to whoever wants the core, so it spends only time that
// nobody else has a use for.
func (c *Conn) stayAwake() bool {
	started := time.Now()
	for polls := 0; runtime.NumCPU() > 1 && time.Since(started) < awakeFor; polls++ {
		if c.device.isReady() {
			return true
		}
		if polls%pollsPerYield == 0 {
			_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
		}
	}
	return false
}

// leaveUnattended sees to it that another listens, should the present request last, and that no release stays postponed.
func (c *Conn) leaveUnattended() {
	if seen := c.unattended.Add(1); c.watching.CompareAndSwap(false, true) {
		c.watchFrom(seen, unattendedFor)
	}
}

func (c *Conn) watchFrom(seen uint64, wait time.Duration) {
	time.AfterFunc(wait, func() {
		c.watching.Store(false)
		c.soleThread.Store(0)
		if now := c.unattended.Load(); now != seen {
			if c.watching.CompareAndSwap(false, true) {
				c.watchFrom(now, unattendedInStream)
			}
			return
		}
		if c.postponed.Load() != nil {
			c.tasks.Go(func(context.Context) { c.handlePostponed() })
		}
		if c.listeners.Load() == 0 {
			c.addListener()
		}
	})
}

package conn

import (
	"context"
	"testing"
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// stuckRoot has no names, and takes until the end of the mount to say so of "stuck".
type stuckRoot struct {
	fuse.RawFileSystem
	conn     *Conn
	entered  chan struct{}
	released chan uint64
}

func (r *stuckRoot) release(in *fuse.ReleaseIn) {
	r.released <- in.Fh
	r.conn.Reply(in.Unique, fuse.OK)
}

func (r *stuckRoot) Lookup(_ <-chan struct{}, header *fuse.InHeader, name string, _ *fuse.EntryOut) fuse.Status {
	if name == "stuck" {
		r.entered <- struct{}{}
		_ = r.conn.Run(header, func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		})
	}
	return fuse.ENOENT
}

// fakeKernel serves root on a socket, and returns the other end, which has sent the first request.
func fakeKernel(t *testing.T, root *stuckRoot) int {
	const opInit = 26
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	first := fuse.InitIn{Major: 7, Minor: 38}
	first.InHeader = fuse.InHeader{Length: uint32(unsafe.Sizeof(first)), Opcode: opInit, Unique: 1}
	if _, err := unix.Write(pair[0], bytesOf(&first)); err != nil {
		t.Fatal(err)
	}
	root.conn = New(pair[1], root, FileHandlers{Release: root.release}, nil)
	if err := root.conn.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_, _ = unix.Write(pair[1], []byte{0}) // a socket that is closed with a message unread resets the connection
		_ = unix.Close(pair[0])
		<-root.conn.Ended()
		go root.conn.Close() // only one listener hears of the reset
	})
	return pair[0]
}

func TestALookupThatWaitsHoldsUpNoLaterOne(t *testing.T) {
	const opLookup = 1
	root := &stuckRoot{RawFileSystem: fuse.NewDefaultRawFileSystem(), entered: make(chan struct{})}
	kernel := fakeKernel(t, root)
	lookUp := func(id uint64, name string) {
		header := fuse.InHeader{Opcode: opLookup, Unique: id, NodeId: fuse.FUSE_ROOT_ID}
		header.Length = uint32(int(unsafe.Sizeof(header)) + len(name) + 1)
		if _, err := unix.Write(kernel, append(bytesOf(&header), name+"\x00"...)); err != nil {
			t.Fatal(err)
		}
	}
	reply := make([]byte, messageBytes)
	if _, err := unix.Read(kernel, reply); err != nil { // that to the first request
		t.Fatal(err)
	}
	for id := uint64(2); id < 40; id += 2 {
		lookUp(id, "stuck")
		<-root.entered
		lookUp(id+1, "other")
		if _, err := unix.Read(kernel, reply); err != nil || as[fuse.OutHeader](reply).Unique != id+1 {
			t.Fatalf("after %d stuck lookups: %+v, %v", id/2, as[fuse.OutHeader](reply), err)
		}
	}
}

func TestEveryFileIsReleasedWhateverFollows(t *testing.T) {
	const files = 50
	root := &stuckRoot{RawFileSystem: fuse.NewDefaultRawFileSystem(), released: make(chan uint64, files)}
	kernel := fakeKernel(t, root)
	reply := make([]byte, messageBytes)
	for handle := range uint64(files) {
		release := fuse.ReleaseIn{Fh: handle}
		release.InHeader = fuse.InHeader{Length: uint32(unsafe.Sizeof(release)), Opcode: opRelease, Unique: 2 + handle}
		// An interrupt gets no answer, so nothing that follows it would get to the release.
		interrupt := fuse.InterruptIn{}
		interrupt.InHeader = fuse.InHeader{Length: uint32(unsafe.Sizeof(interrupt)), Opcode: opInterrupt}
		for _, request := range [][]byte{bytesOf(&release), bytesOf(&interrupt)} {
			if _, err := unix.Write(kernel, request); err != nil {
				t.Fatal(err)
			}
		}
		if released := <-root.released; released != handle {
			t.Fatalf("file %d was released in place of %d", released, handle)
		}
		if _, err := unix.Read(kernel, reply); err != nil {
			t.Fatal(err)
		}
	}
}

// unstartedConn has no listener. It also returns the kernel's end of its socket.
func unstartedConn(t *testing.T) (_ *Conn, kernel int) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	c := New(pair[1], fuse.NewDefaultRawFileSystem(), FileHandlers{}, nil)
	t.Cleanup(func() {
		c.Close()
		_ = unix.Close(pair[0])
	})
	return c, pair[0]
}

func TestOnlyAKnownThreadIsTakenToStayAlone(t *testing.T) {
	c, kernel := unstartedConn(t)
	for i, step := range []struct {
		thread           uint32
		anotherWaits     bool
		wantTakenAsAlone bool
	}{{0, false, true}, {0, true, false}, {7, false, true}, {7, true, true}, {8, true, false}, {7, true, false}} {
		if step.anotherWaits {
			if _, err := unix.Write(kernel, []byte{0}); err != nil {
				t.Fatal(err)
			}
		}
		request := fuse.InHeader{Opcode: opRead, Caller: fuse.Caller{Pid: step.thread}}
		if got := c.isAlone(&request); got != step.wantTakenAsAlone {
			t.Errorf("step %d, %+v: got %t", i, step, got)
		}
		if step.anotherWaits {
			if _, err := c.device.receive(make([]byte, 1)); err != nil {
				t.Fatal(err)
			}
		}
	}
}

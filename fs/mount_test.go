package fs

import (
	"errors"
	"testing"
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"h5fuse/internal/tree"
)

type bareRoot struct{ tree.Dir }

func (bareRoot) Path() string { return "/" }

// fakeKernel serves root on a socket, and returns the other end, which has sent the first request.
func fakeKernel(t *testing.T, offered uint64, root tree.Dir, options Options) int {
	const opInit = 26
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	first := fuse.InitIn{Major: 7, Minor: 38, Flags: fuse.CAP_INIT_EXT, Flags2: uint32(offered >> 32)}
	first.InHeader = fuse.InHeader{Length: uint32(unsafe.Sizeof(first)), Opcode: opInit, Unique: 1}
	if _, err := unix.Write(pair[0], unsafe.Slice((*byte)(unsafe.Pointer(&first)), first.Length)); err != nil {
		t.Fatal(err)
	}
	unmounted, err := serve(pair[1], root, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_, _ = unix.Write(pair[1], []byte{0}) // a socket that is closed with a message unread resets the connection
		_ = unix.Close(pair[0])
		<-unmounted
	})
	return pair[0]
}

func TestDirectIOSaysWhenTheKernelCannotAlsoMap(t *testing.T) {
	for _, c := range []struct {
		directIO bool
		offered  uint64
		want     error
	}{{true, 0, errNoSharedMmap}, {true, fuse.CAP_DIRECT_IO_ALLOW_MMAP, nil}, {false, 0, nil}} {
		var said error
		fakeKernel(t, c.offered, bareRoot{}, Options{DirectIO: c.directIO, Report: func(_ string, err error) { said = err }})
		if !errors.Is(said, c.want) {
			t.Errorf("%+v: said %v", c, said)
		}
	}
}

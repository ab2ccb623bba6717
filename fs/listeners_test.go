package fs

import (
	"context"
	"testing"
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"h5fuse/internal/fault"
	"h5fuse/internal/tree"
)

// stuckRoot has no names, and takes for ever to say so of "stuck".
type stuckRoot struct {
	bareRoot
	entered chan struct{}
}

func (r stuckRoot) Lookup(ctx context.Context, name string) (tree.Node, error) {
	if name == "stuck" {
		r.entered <- struct{}{}
		<-ctx.Done()
	}
	return nil, fault.ErrAbsent
}

func TestALookupThatWaitsHoldsUpNoLaterOne(t *testing.T) {
	const opLookup = 1
	root := stuckRoot{entered: make(chan struct{})}
	kernel := fakeKernel(t, 0, root, Options{})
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

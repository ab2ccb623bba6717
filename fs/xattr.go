package fs

import (
	"strings"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"h5fuse/internal/mountpoint"
	"h5fuse/internal/tree"
)

// The kernel's limits on a name, and on a value or the list of names.
const (
	maxXattrName  = 255
	maxXattrBytes = 64 << 10
)

func (f *fileSystem) xattrs(id uint64) ([]tree.Xattr, fuse.Status) {
	node := f.nodes.get(id)
	attributed, ok := node.(tree.Attributed)
	if !ok {
		return nil, fuse.OK
	}
	xattrs, err := attributed.Xattrs()
	if err != nil {
		return nil, f.failed(node.Path(), err)
	}
	return xattrs, fuse.OK
}

func (f *fileSystem) GetXAttr(_ <-chan struct{}, in *fuse.InHeader, name string, dst []byte) (uint32, fuse.Status) {
	if !strings.HasPrefix(name, "user.") {
		return 0, fuse.ENOATTR // ls -l asks every file for its security label
	}
	if in.NodeId == fuse.FUSE_ROOT_ID && name == mountpoint.StatusXattr {
		return answer(dst, f.options.Status(f.reads.Load(), f.bytesRead.Load()))
	}
	xattrs, status := f.xattrs(in.NodeId)
	if !status.Ok() {
		return 0, status
	}
	for _, xattr := range xattrs {
		if xattr.Name == name && xattr.Err != nil {
			return 0, f.failed(f.nodes.get(in.NodeId).Path()+" "+name, xattr.Err)
		} else if xattr.Name == name {
			return answer(dst, xattr.Value)
		}
	}
	return 0, fuse.ENOATTR
}

// ListXAttr leaves out what the kernel cannot carry, which would otherwise fail the whole list.
func (f *fileSystem) ListXAttr(_ <-chan struct{}, in *fuse.InHeader, dst []byte) (uint32, fuse.Status) {
	xattrs, status := f.xattrs(in.NodeId)
	if !status.Ok() {
		return 0, status
	}
	var names []byte
	for _, xattr := range xattrs {
		if len(xattr.Name) <= maxXattrName && len(xattr.Value) <= maxXattrBytes && len(names)+len(xattr.Name) < maxXattrBytes {
			names = append(append(names, xattr.Name...), 0)
		}
	}
	return answer(dst, names)
}

func answer(dst, value []byte) (uint32, fuse.Status) {
	switch {
	case len(value) > maxXattrBytes:
		return 0, fuse.Status(syscall.E2BIG)
	case len(value) > len(dst):
		return uint32(len(value)), fuse.ERANGE
	}
	return uint32(copy(dst, value)), fuse.OK
}

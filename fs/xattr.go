package fs

import (
	"context"
	"slices"
	"strings"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"h5fuse/internal/attribute"
	"h5fuse/internal/key"
	"h5fuse/internal/mountpoint"
	"h5fuse/internal/tree"
)

// maxXattrName is the kernel's limit.
const maxXattrName = 255

// nodeXattrs are kept for the node that was last asked about, as tools get the values one by one.
type nodeXattrs struct {
	node   key.Key
	xattrs []tree.Xattr
}

func (f *fileSystem) xattrs(in *fuse.InHeader, detail attribute.Detail) (tree.Node, []tree.Xattr, fuse.Status) {
	node := f.nodes.get(in.NodeId)
	if last := f.lastXattrs.Load(); last != nil && last.node == node.ID() {
		return node, last.xattrs, fuse.OK
	}
	fetched := &nodeXattrs{node: node.ID()}
	status := f.do(in, node.Path, func(ctx context.Context) (err error) {
		fetched.xattrs, err = node.Xattrs(ctx, detail)
		return err
	})
	if status.Ok() && detail == attribute.Small && !f.options.Follow {
		f.lastXattrs.Store(fetched)
	}
	return node, fetched.xattrs, status
}

func (f *fileSystem) GetXAttr(_ <-chan struct{}, in *fuse.InHeader, name string, dst []byte) (uint32, fuse.Status) {
	if !strings.HasPrefix(name, "user.") {
		return 0, fuse.ENOATTR // ls -l asks every file for its security label
	}
	if in.NodeId == fuse.FUSE_ROOT_ID && name == mountpoint.StatusXattr {
		return answer(dst, f.options.Status(f.reads.Load(), f.bytesRead.Load()))
	}
	node, xattrs, status := f.xattrs(in, attribute.Small)
	switch i := slices.IndexFunc(xattrs, func(xattr tree.Xattr) bool { return xattr.Name == name }); {
	case !status.Ok():
		return 0, status
	case i < 0:
		return 0, fuse.ENOATTR
	case xattrs[i].Err != nil:
		f.options.Report(node.Path()+" "+name, xattrs[i].Err)
		return 0, fuse.EIO
	case xattrs[i].TooLarge:
		return 0, fuse.Status(syscall.E2BIG)
	default:
		return answer(dst, xattrs[i].Value)
	}
}

// ListXAttr leaves out what the kernel cannot carry, which would otherwise fail the whole list.
func (f *fileSystem) ListXAttr(_ <-chan struct{}, in *fuse.InHeader, dst []byte) (uint32, fuse.Status) {
	_, xattrs, status := f.xattrs(in, attribute.NamesOnly)
	if !status.Ok() {
		return 0, status
	}
	var names []byte
	for _, xattr := range xattrs {
		if len(xattr.Name) <= maxXattrName && !xattr.TooLarge && len(names)+len(xattr.Name) < tree.MaxXattrBytes {
			names = append(append(names, xattr.Name...), 0)
		}
	}
	return answer(dst, names)
}

func answer(dst, value []byte) (uint32, fuse.Status) {
	if len(value) > len(dst) {
		return uint32(len(value)), fuse.ERANGE
	}
	return uint32(copy(dst, value)), fuse.OK
}

package fs

import (
	"cmp"
	"context"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"h5fuse/fs/internal/conn"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/tree"
)

// forever is how long the kernel may keep what cannot change.
const forever = 365 * 24 * time.Hour

func (f *fileSystem) lifetime(volatile bool) time.Duration {
	if f.options.Follow {
		return 0
	} else if volatile {
		return tree.RecheckAfter
	}
	return forever
}

// maxCompression is about the best that deflate can do. A dataset beyond it is mostly holes.
const maxCompression = 1000

func typeBits(node tree.Node) uint32 {
	switch kind := node.Type(); {
	case kind.IsDir():
		return syscall.S_IFDIR
	case kind.IsRegular():
		return syscall.S_IFREG
	}
	return syscall.S_IFLNK
}

// describe fills in a node's attributes, and returns how long they hold.
func (f *fileSystem) describe(ctx context.Context, number uint64, node tree.Node, attr *fuse.Attr) (time.Duration, error) {
	stat, err := node.Stat(ctx)
	if err != nil {
		return 0, err
	}
	f.nodes.measured(number, sizeKindOf(stat))
	origin := node.Origin()
	*attr = fuse.Attr{
		Ino: node.ID().Inode(), Mode: typeBits(node) | uint32(stat.Mode.Perm()), Size: uint64(stat.Size), Nlink: stat.Links, Blksize: conn.MaxRead,
		Owner: fuse.Owner{Uid: *cmp.Or(f.options.UID, &origin.UID), Gid: *cmp.Or(f.options.GID, &origin.GID)},
	}
	attr.SetTimes(&origin.Modified, &origin.Modified, &origin.Modified)
	occupied := attr.Size
	if stored := uint64(origin.Size); stored > 0 && occupied/stored > maxCompression && occupied > 1<<30 {
		occupied = stored // cp and tar look for holes only in a file with fewer blocks than its size needs
	}
	attr.Blocks = (occupied + 511) / 512
	if sizeKindOf(stat) != exactSize {
		return 0, nil
	}
	return f.lifetime(node.Volatile()), nil
}

// enter tells the kernel of a name in a directory. Even if it fails, it has counted a lookup of out.NodeId.
func (f *fileSystem) enter(ctx context.Context, dirNumber uint64, dir tree.Dir, entry tree.Entry, out *fuse.EntryOut) error {
	out.NodeId, entry.Node = f.nodes.remember(dirNumber, entry.Name, entry.Node)
	valid, err := f.describe(ctx, out.NodeId, entry.Node, &out.Attr)
	out.SetAttrTimeout(valid)
	out.SetEntryTimeout(f.lifetime(dir.Volatile() || entry.Node.Volatile()))
	return err
}

func (f *fileSystem) Lookup(_ <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	dir, ok := f.nodes.get(in.NodeId).(tree.Dir)
	if !ok {
		return fuse.ENOTDIR
	}
	status := f.do(in, func() string { return pathexpr.Join(dir.Path(), name) }, func(ctx context.Context) error {
		node, err := dir.Lookup(ctx, name)
		if err != nil {
			return err
		}
		return f.enter(ctx, in.NodeId, dir, tree.Entry{Name: name, Node: node}, out)
	})
	if !status.Ok() {
		f.nodes.forget(out.NodeId, 1)
	}
	return status
}

func (f *fileSystem) Forget(number, lookups uint64) { f.nodes.forget(number, lookups) }

func (f *fileSystem) GetAttr(_ <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	node := f.nodes.get(in.NodeId)
	return f.do(&in.InHeader, node.Path, func(ctx context.Context) error {
		valid, err := f.describe(ctx, in.NodeId, node, &out.Attr)
		out.SetTimeout(valid)
		return err
	})
}

func (f *fileSystem) Readlink(_ <-chan struct{}, in *fuse.InHeader) ([]byte, fuse.Status) {
	link, ok := f.nodes.get(in.NodeId).(tree.Link)
	if !ok {
		return nil, fuse.EINVAL
	}
	return []byte(link.Target()), fuse.OK
}

// StatFs shows the source file as a full disk of its own size, and a source directory as the disk
// that it is on.
func (f *fileSystem) StatFs(_ <-chan struct{}, in *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	return f.do(in, f.nodes.root.Path, func(context.Context) error {
		const block = 4096
		var disk syscall.Statfs_t
		if origin := f.nodes.root.Origin(); origin.Mode.IsDir() && syscall.Statfs(origin.Name, &disk) == nil {
			out.FromStatfsT(&disk)
		} else {
			*out = fuse.StatfsOut{Blocks: uint64(origin.Size+block-1) / block, Bsize: block, Frsize: block, NameLen: 255}
		}
		return nil
	})
}

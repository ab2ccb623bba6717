package fs

import (
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"h5fuse/internal/tree"
)

// openDir is a listing as it stood when the directory was opened.
type openDir struct {
	dir     tree.Dir
	entries []tree.Entry
}

func (f *fileSystem) OpenDir(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	dir, ok := f.nodes.get(in.NodeId).(tree.Dir)
	if !ok {
		return fuse.ENOTDIR
	}
	entries, err := dir.List()
	if err != nil {
		return f.failed(dir.Path(), err)
	}
	out.Fh = f.dirs.add(&openDir{dir, entries})
	if lifetime(dir) == forever {
		out.OpenFlags = fuse.FOPEN_CACHE_DIR | fuse.FOPEN_KEEP_CACHE
	}
	return fuse.OK
}

func (f *fileSystem) ReleaseDir(in *fuse.ReleaseIn) { f.dirs.remove(in.Fh) }

// each passes on the entries from an offset on, until add has no room. The dots have no node.
func (d *openDir) each(offset uint64, add func(fuse.DirEntry, tree.Node) bool) {
	dots := [...]fuse.DirEntry{{Name: ".", Mode: syscall.S_IFDIR, Ino: d.dir.Ino()}, {Name: "..", Mode: syscall.S_IFDIR}}
	for ; offset < uint64(len(dots)); offset++ {
		if !add(dots[offset], nil) {
			return
		}
	}
	for _, entry := range d.entries[min(offset-uint64(len(dots)), uint64(len(d.entries))):] {
		if !add(fuse.DirEntry{Name: entry.Name, Mode: typeBits(entry.Node), Ino: entry.Node.Ino()}, entry.Node) {
			return
		}
	}
}

func (f *fileSystem) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	f.dirs.get(in.Fh).each(in.Offset, func(entry fuse.DirEntry, _ tree.Node) bool { return out.AddDirEntry(entry) })
	return fuse.OK
}

func (f *fileSystem) ReadDirPlus(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	open := f.dirs.get(in.Fh)
	open.each(in.Offset, func(entry fuse.DirEntry, node tree.Node) bool {
		details := out.AddDirLookupEntry(entry)
		// A size that takes work is left out, for the kernel to look up if somebody wants it.
		if file, isFile := node.(tree.File); details != nil && node != nil && (!isFile || file.Measured()) {
			f.enter(open.dir, node, details)
		}
		return details != nil
	})
	return fuse.OK
}

package fs

import (
	"context"
	"io"
	"sync/atomic"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"h5fuse/internal/tree"
)

// An offset in a directory counts the two dots, and then pageStride for each page of the listing.
const dots, pageStride = 2, 1 << 14

// openDir is a listing as it stood when the directory was opened.
type openDir struct {
	dir       tree.Dir
	listing   tree.Listing
	current   atomic.Pointer[page]
	lastSmall atomic.Uint64 // the latest small file that was listed
}

type page struct {
	number  int
	entries []tree.Entry
}

func (f *fileSystem) OpenDir(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	dir, ok := f.nodes.get(in.NodeId).(tree.Dir)
	if !ok {
		return fuse.ENOTDIR
	}
	open := &openDir{dir: dir}
	status := f.do(&in.InHeader, dir.Path, func(ctx context.Context) (err error) {
		open.listing, err = dir.List(ctx)
		return err
	})
	if status.Ok() {
		if out.Fh = f.dirs.add(open); !dir.Volatile() {
			out.OpenFlags = fuse.FOPEN_CACHE_DIR | fuse.FOPEN_KEEP_CACHE
		}
	}
	return status
}

func (f *fileSystem) ReleaseDir(in *fuse.ReleaseIn) { f.dirs.remove(in.Fh) }

// each passes on the entries from an offset on, until add has no room. The dots have no node.
func (d *openDir) each(ctx context.Context, offset uint64, add func(fuse.DirEntry, tree.Node) bool) error {
	for ; offset < dots; offset++ {
		dot := fuse.DirEntry{Name: ".."[:offset+1], Mode: syscall.S_IFDIR, Off: offset + 1}
		if offset == 0 {
			dot.Ino = d.dir.ID().Inode()
		}
		if !add(dot, nil) {
			return nil
		}
	}
	for number, first := int((offset-dots)/pageStride), int((offset-dots)%pageStride); number < d.listing.Pages; number, first = number+1, 0 {
		current := d.current.Load()
		if current == nil || current.number != number {
			entries, err := d.listing.Page(ctx, number)
			if err == io.EOF { //nolint:errorlint // one that is wrapped is a failure
				break
			} else if err != nil {
				return err
			}
			current = &page{number, entries}
			d.current.Store(current)
		}
		for i := first; i < len(current.entries); i++ {
			node := current.entries[i].Node
			if !add(fuse.DirEntry{Name: current.entries[i].Name, Mode: typeBits(node), Ino: node.ID().Inode(), Off: uint64(dots + number*pageStride + i + 1)}, node) {
				return nil
			}
		}
	}
	return nil
}

func (f *fileSystem) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	open := f.dirs.get(in.Fh)
	return f.do(&in.InHeader, open.dir.Path, func(ctx context.Context) error {
		return open.each(ctx, in.Offset, func(entry fuse.DirEntry, _ tree.Node) bool { return out.AddDirEntry(entry) })
	})
}

func (f *fileSystem) ReadDirPlus(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	open := f.dirs.get(in.Fh)
	var entered []uint64
	status := f.do(&in.InHeader, open.dir.Path, func(ctx context.Context) error {
		return open.each(ctx, in.Offset, func(entry fuse.DirEntry, node tree.Node) bool {
			details := out.AddDirLookupEntry(entry)
			// A size that takes work is left out, for the kernel to look up if somebody wants it.
			if details != nil && node != nil && node.Measured() {
				_ = f.enter(ctx, in.NodeId, open.dir, tree.Entry{Name: entry.Name, Node: node}, details) // only measuring can fail
				entered = append(entered, details.NodeId)
				f.noteListed(open, details)
			}
			return details != nil
		})
	})
	for i := 0; !status.Ok() && i < len(entered); i++ {
		f.nodes.forget(entered[i], 1)
	}
	return status
}

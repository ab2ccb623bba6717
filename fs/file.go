package fs

import (
	"context"
	"errors"
	"io"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"h5fuse/internal/content"
	"h5fuse/internal/tree"
)

type openFile struct {
	node    tree.File
	content content.Content
	number  uint64
	// oversized is true if the kernel had an upper bound for the size at the opening.
	oversized bool
}

func (f *fileSystem) open(ctx context.Context, in *fuse.OpenIn) {
	var out fuse.OpenOut
	if status := f.openHandle(in, &out); !status.Ok() {
		f.kernel.Reply(in.Unique, status)
		return
	}
	f.kernel.ReplyOpened(in.Unique, out)
	f.sendNext(ctx, in.NodeId) // while the reader is waking up
}

func (f *fileSystem) openHandle(in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	file, ok := f.nodes.get(in.NodeId).(tree.File)
	if !ok {
		return fuse.EISDIR
	}
	var content content.Content
	if out.OpenFlags = fuse.FOPEN_KEEP_CACHE | fuse.FOPEN_NOFLUSH; f.options.DirectIO {
		out.OpenFlags |= fuse.FOPEN_DIRECT_IO
	}
	if f.options.Follow {
		out.OpenFlags &^= fuse.FOPEN_KEEP_CACHE // that of memory maps
	}
	var size sizeKind
	status := f.do(&in.InHeader, file.Path, func(ctx context.Context) (err error) {
		if content, err = file.Open(ctx); err != nil {
			return err
		}
		size = f.nodes.reportedSize(in.NodeId)
		if in.Flags&unix.O_DIRECT == 0 && f.claimSending(in.NodeId, file) {
			f.sendIfSmall(ctx, in.NodeId, content)
		}
		return nil
	})
	if status.Ok() && size == placeholderSize {
		// The file has become readable, and would end at the placeholder's size. On ESTALE the kernel
		// looks the name up again, and repeats the opening.
		status = fuse.Status(unix.ESTALE)
	}
	if !status.Ok() {
		if content != nil {
			_ = content.Close() // nothing was written
		}
		return status
	}
	if size == upperBound && f.kernel.Granted(fuse.CAP_DIRECT_IO_ALLOW_MMAP) {
		out.OpenFlags |= fuse.FOPEN_DIRECT_IO // which heeds no size, so that a read past the end is merely empty
	}
	f.noteOpened(in.NodeId)
	out.Fh = f.files.add(&openFile{node: file, content: content, number: in.NodeId, oversized: size == upperBound})
	return fuse.OK
}

// read sends its own reply, so that the kernel can copy it straight out of the cache.
func (f *fileSystem) read(in *fuse.ReadIn) {
	file := f.files.get(in.Fh)
	if file.oversized && fillsPagesPastEnd(in, file.content.Size()) {
		f.kernel.Reply(in.Unique, fuse.EIO)
		return
	}
	offset := int64(in.Offset)
	size := max(0, min(int64(in.Size), file.content.Size()-offset))
	var pieces [][]byte
	status := fuse.OK
	if loan := file.content.Borrow(offset, size); loan != nil {
		defer loan.Release()
		wait := func(ctx context.Context) (err error) {
			pieces, err = loan.Wait(ctx)
			return err
		}
		if !loan.Ready() || wait(context.Background()) != nil {
			status = f.do(&in.InHeader, file.node.Path, wait)
		}
	} else if size > 0 || f.options.Follow {
		var data []byte
		if f.options.Follow {
			size = int64(in.Size) // the content may have grown
		}
		status = f.do(&in.InHeader, file.node.Path, func(ctx context.Context) (err error) {
			if data, err = f.replies.Take(ctx, size); err != nil {
				return err
			}
			// The kernel takes a short reply for the end of the file, so a partial failure is a failure.
			n, err := file.content.ReadAt(ctx, data, offset)
			if size = int64(n); n < len(data) && (!f.options.Follow || !errors.Is(err, io.EOF)) {
				return err
			}
			return nil
		})
		if data != nil {
			defer f.replies.Put(data)
			pieces = [][]byte{data[:size]}
		}
	}
	if !status.Ok() {
		f.kernel.Reply(in.Unique, status)
		return
	}
	if isSmall(size) && size == file.content.Size() {
		f.smallFilesRead.Add(1)
	}
	f.reads.Add(1)
	f.bytesRead.Add(size)
	f.kernel.Reply(in.Unique, fuse.OK, pieces...)
}

func (f *fileSystem) Lseek(_ <-chan struct{}, in *fuse.LseekIn, out *fuse.LseekOut) fuse.Status {
	file, atEnd := f.files.get(in.Fh), false
	status := f.do(&in.InHeader, file.node.Path, func(ctx context.Context) error {
		offset, err := file.content.Seek(ctx, int64(in.Offset), in.Whence == unix.SEEK_DATA)
		if out.Offset, atEnd = uint64(offset), errors.Is(err, io.EOF); atEnd {
			return nil
		}
		return err
	})
	if status.Ok() && atEnd {
		return fuse.Status(unix.ENXIO)
	}
	return status
}

func (f *fileSystem) release(in *fuse.ReleaseIn) {
	_ = f.files.remove(in.Fh).content.Close() // nothing was written
	f.kernel.Reply(in.Unique, fuse.OK)
}

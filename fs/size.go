package fs

import (
	"github.com/hanwen/go-fuse/v2/fuse"

	"h5fuse/internal/tree"
)

// Opening a file does not make the kernel ask for its size again, and the page cache goes by the size
// that it was last told. That is all that sendfile and splice see, on most kernels even under direct I/O.

// sizeKind says how far the size that the kernel was last told can be trusted.
type sizeKind uint8

const (
	exactSize sizeKind = iota
	upperBound
	placeholderSize // of a file that was unreadable
)

func sizeKindOf(stat tree.Stat) sizeKind {
	switch {
	case stat.Unreadable != nil:
		return placeholderSize
	case stat.UpperBound:
		return upperBound
	}
	return exactSize
}

// fillsPagesPastEnd is true of a read for the page cache that starts after the last byte. It must fail.
// The kernel takes the end of a short reply for that of the file, and then ignores other short replies
// that were under way. An empty reply could so overtake the true end, and leave zeros between the two.
func fillsPagesPastEnd(in *fuse.ReadIn, size int64) bool {
	isDirect := in.ReadFlags&fuse.READ_LOCKOWNER != 0 // only a direct read has a process to own it
	return !isDirect && int64(in.Offset) > size
}

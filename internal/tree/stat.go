package tree

import (
	"context"
	"io/fs"

	"h5fuse/internal/fault"
	"h5fuse/internal/source"
)

// Stat is what a node adds to its Origin.
type Stat struct {
	Mode fs.FileMode
	// Size is never less than Open gives, since many programs read no further.
	Size int64
	// UpperBound says that Size may be too large. It is exact once the file has been opened.
	UpperBound bool
	// Unreadable, unless nil, is why the file has no size. Size is then unreadableSize.
	Unreadable error
	Links      uint32
}

// ExactStat opens a file whose size is only an upper bound.
func ExactStat(ctx context.Context, node Node) (Stat, error) {
	stat, err := node.Stat(ctx)
	if err != nil || !stat.UpperBound {
		return stat, err
	}
	opened, err := node.(File).Open(ctx)
	if err != nil {
		return failedStat(node.Origin(), err)
	}
	stat.Size, stat.UpperBound = opened.Size(), false
	return stat, opened.Close()
}

// ownerWrite is kept though nothing can be written: a copy takes the mode, and its owner must be able
// to replace and remove it.
const ownerWrite = 0o200

// unreadableSize is not 0, because tar, rsync and Spark take an empty file's word for it, and never open it.
const unreadableSize = 1

func fileStat(origin *source.Info, size int64) Stat {
	return Stat{Mode: origin.Mode & (0o444 | ownerWrite), Size: size, Links: 1}
}

// failedStat is for a file that could not be measured. Damage is left for Open to report, so that
// the file can still be listed.
func failedStat(origin *source.Info, err error) (Stat, error) {
	if fault.IsTransient(err) {
		return Stat{}, err
	}
	stat := fileStat(origin, unreadableSize)
	stat.Unreadable = err
	return stat, nil
}

// dirStat lets those enter who may read the file.
func dirStat(origin *source.Info) Stat {
	readable := origin.Mode & 0o444
	return Stat{Mode: fs.ModeDir | readable | readable>>2 | origin.Mode&ownerWrite, Links: 1}
}

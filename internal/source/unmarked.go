package source

import (
	"os"
	"syscall"
	"time"
)

// longestFlush is how long a file that ends later than its superblock says is taken to be in a flush.
// Some finished files have such a tail for good.
const longestFlush = time.Minute

// hasUnmarkedWriter looks for a writer who leaves no mark in the superblock. libhdf5 sets none before
// version 1.10, or through a driver without locks, such as MPI-IO or a Python file object.
func (w *Writer) hasUnmarkedWriter(open *os.File, stat *syscall.Stat_t) bool {
	history := w.file.rewrites.history()
	if history.written {
		return !history.closed
	}
	if time.Since(time.Unix(stat.Mtim.Unix())).Abs() > longestFlush {
		return false
	}
	return !isFlushed(open, stat.Size)
}

// isFlushed goes by the superblock, which a flush writes last.
func isFlushed(open *os.File, size int64) bool {
	end, stated := statedEnd(open, size)
	return !stated || end >= uint64(size)
}

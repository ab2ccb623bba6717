package descriptor

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// vectors are reused, since a scan would otherwise keep the collector running.
var vectors = sync.Pool{New: func() any { return new([]unix.Iovec) }}

// Writev is unix.Writev of first and then the rest, without its allocation for each call.
func Writev(descriptor int, first []byte, rest [][]byte) (int, error) {
	pooled := vectors.Get().(*[]unix.Iovec)
	vector := append((*pooled)[:0], iovecOf(first))
	for _, part := range rest {
		vector = append(vector, iovecOf(part))
	}
	written, _, errno := unix.Syscall(unix.SYS_WRITEV, uintptr(descriptor), uintptr(unsafe.Pointer(&vector[0])), uintptr(len(vector)))
	clear(vector)
	*pooled = vector
	vectors.Put(pooled)
	if errno != 0 {
		return 0, errno
	}
	return int(written), nil
}

func iovecOf(data []byte) unix.Iovec {
	iovec := unix.Iovec{Base: unsafe.SliceData(data)}
	iovec.SetLen(len(data))
	return iovec
}

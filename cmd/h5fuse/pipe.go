package main

import (
	"os"

	"golang.org/x/sys/unix"
)

// pipeBytes let the two ends of a pipe work at once. More gains nothing, and all of a user's pipes share 64 MiB.
const pipeBytes = 256 << 10

// widenPipe fails for any other kind of file, and once the user's pipes are at their limit. Neither matters.
func widenPipe(file *os.File) {
	raw, err := file.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		size, err := unix.FcntlInt(fd, unix.F_GETPIPE_SZ, 0)
		if err == nil && size < pipeBytes {
			_, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeBytes)
		}
	})
}

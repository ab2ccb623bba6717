// Package descriptor has the system calls on bare descriptors that several packages need.
package descriptor

import (
	"golang.org/x/sys/unix"

	"h5fuse/internal/fault"
)

// Receive reads one byte from a Unix socket, and returns the descriptor that came with it.
func Receive(socket int) (int, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return 0, err
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:size]); len(messages) == 1 {
		if descriptors, _ := unix.ParseUnixRights(&messages[0]); len(descriptors) == 1 {
			return descriptors[0], nil
		}
	}
	return 0, fault.New(fault.Transient, "no descriptor arrived; the process may have too many open files")
}

package conn

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// harmlessSignals do not end a process that has no handler for them.
const harmlessSignals = 1<<(unix.SIGCHLD-1) | 1<<(unix.SIGCONT-1) | 1<<(unix.SIGURG-1) | 1<<(unix.SIGWINCH-1) |
	1<<(unix.SIGSTOP-1) | 1<<(unix.SIGTSTP-1) | 1<<(unix.SIGTTIN-1) | 1<<(unix.SIGTTOU-1)

// isLeaving reports whether a thread has ended, or will as soon as its request is answered. The
// kernel gives 0 for one in a namespace that we cannot see.
func isLeaving(thread int) bool {
	if thread <= 0 {
		return false
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread))
	if err != nil { // which /proc also gives for another user's process, if it hides those
		return errors.Is(unix.Kill(thread, 0), unix.ESRCH)
	}
	return isLeavingStatus(string(status))
}

// isLeavingStatus reads the fields of proc_pid_status(5).
func isLeavingStatus(status string) bool {
	var pending, survived uint64
	for line := range strings.Lines(status) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":\t")
		signals, _ := strconv.ParseUint(value, 16, 64)
		switch key {
		case "State":
			if strings.HasPrefix(value, "Z") || strings.HasPrefix(value, "X") {
				return true
			}
		case "SigPnd", "ShdPnd":
			pending |= signals
		case "SigBlk", "SigIgn", "SigCgt":
			survived |= signals
		}
	}
	return pending&^survived&^harmlessSignals != 0
}

package pool

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"h5fuse/internal/hdf5/wire"
)

// helper is the pool's handle on one helper process.
type helper struct {
	process
	conn     *wire.Conn[wire.Request, wire.Reply]
	progress *wire.Progress
	// waitsForUs is true while the daemon reads a remote file on the helper's behalf.
	waitsForUs atomic.Bool
	lastFile   uint64
	// keptFor, unless zero, is the only job that the helper may still do. It has grown too large to keep for others.
	keptFor job
	calls   int
}

func (h *helper) suits(j job) bool { return h.keptFor == job{} || h.keptFor == j }

// process is the operating system's side of a helper. Tests replace it.
type process interface {
	passDescriptor(*os.File) error
	usage() usage
	kill()
	// stop kills the process, closes its descriptors, and reports whether it had already crashed.
	stop() (crashed bool)
}

// faultSignals mean that libhdf5 has crashed, perhaps on a damaged file. Any other signal came from outside.
var faultSignals = []syscall.Signal{syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGILL, syscall.SIGFPE, syscall.SIGABRT, syscall.SIGTRAP, syscall.SIGSYS}

// child is a helper process: this same program, started again.
type child struct {
	command         *exec.Cmd
	socket, passing *os.File
	shared          []byte
}

func startProcess(environment []string) (_ *helper, err error) {
	c := &child{}
	var theirs [3]*os.File
	defer func() {
		for _, file := range theirs {
			_ = file.Close()
		}
		if err != nil {
			c.closeFiles()
		}
	}()
	if c.socket, theirs[0], err = socketPair(); err != nil {
		return nil, err
	}
	if c.passing, theirs[1], err = socketPair(); err != nil {
		return nil, err
	}
	memory, err := unix.MemfdCreate("h5fuse-progress", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	theirs[2] = os.NewFile(uintptr(memory), "progress")
	if err = theirs[2].Truncate(int64(wire.ProgressSize)); err != nil {
		return nil, err
	}
	h := &helper{process: c, conn: wire.NewConn[wire.Request, wire.Reply](c.socket)}
	if h.progress, c.shared, err = wire.MapProgress(theirs[2]); err != nil {
		return nil, err
	}
	c.command = &exec.Cmd{
		Path: "/proc/self/exe", // still this binary after an upgrade has replaced the file
		Args: []string{"h5fuse", "helper"}, Dir: "/", Env: environment, ExtraFiles: theirs[:],
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true}, // Ctrl-C is for the daemon to handle
	}
	if err = c.command.Start(); err != nil {
		return nil, err
	}
	return h, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(pair[0]), "helper"), os.NewFile(uintptr(pair[1]), "daemon"), nil
}

// passDescriptor ignores EPIPE. If the helper has died, the request that follows reports that.
func (c *child) passDescriptor(file *os.File) error {
	if err := unix.Sendmsg(int(c.passing.Fd()), []byte{0}, unix.UnixRights(int(file.Fd())), nil, unix.MSG_NOSIGNAL); !errors.Is(err, unix.EPIPE) {
		return err
	}
	return nil
}

func (c *child) usage() usage { return usageOf(c.command.Process.Pid) }

func (c *child) kill() { _ = c.command.Process.Kill() }

func (c *child) stop() (crashed bool) {
	c.kill()
	err := c.command.Wait()
	c.closeFiles()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status := exit.Sys().(syscall.WaitStatus)
		return status.Exited() || slices.Contains(faultSignals, status.Signal())
	}
	return false
}

func (c *child) closeFiles() {
	_, _ = c.socket.Close(), c.passing.Close()
	_ = unix.Munmap(c.shared)
}

// usage is the processor time and the memory of a process at one moment.
type usage struct {
	processor     time.Duration
	residentBytes int64
}

// unknownTime is the processor time of a process that has ended, or whose entry in /proc cannot be opened.
const unknownTime = -1

func usageOf(pid int) usage {
	// The fields after the program's name, and the unit of their times, are those of proc_pid_stat(5).
	const userTime, systemTime, residentPages, tick = 11, 12, 21, 10 * time.Millisecond
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= residentPages {
		return usage{processor: unknownTime}
	}
	number := func(field int) int64 {
		n, _ := strconv.ParseInt(fields[field], 10, 64)
		return n
	}
	return usage{time.Duration(number(userTime)+number(systemTime)) * tick, number(residentPages) * int64(os.Getpagesize())}
}

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// The daemon is this command run again, with this variable set and a pipe to its waiting parent.
const (
	daemonVariable = "_H5FUSE_DAEMON"
	parentFD       = 3
)

// startDaemon returns when the daemon has mounted or has ended. Until then it relays its stderr.
func startDaemon() error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	ready, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	daemon := &exec.Cmd{
		Path: executable, Args: os.Args, Env: append(os.Environ(), daemonVariable+"=1"),
		ExtraFiles: []*os.File{theirs}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	said, err := daemon.StderrPipe()
	if err != nil {
		return err
	}
	if err := daemon.Start(); err != nil {
		return err
	}
	_ = theirs.Close()
	_, _ = io.Copy(os.Stderr, said)
	if n, _ := ready.Read(make([]byte, 1)); n == 1 {
		return nil
	}
	err = daemon.Wait()
	if daemon.ProcessState.ExitCode() == exitFailure {
		return exitStatus(exitFailure)
	}
	return fmt.Errorf("the daemon ended before it had mounted: %w", err)
}

// waitingParent returns the pipe to the process that started this daemon, or nil if none did.
func waitingParent() *os.File {
	if os.Getenv(daemonVariable) == "" {
		return nil
	}
	syscall.CloseOnExec(parentFD)
	return os.NewFile(parentFD, "parent")
}

// releaseParent lets the parent return, and sends stderr, and so any crash report, to the log.
func releaseParent(parent, logFile *os.File) {
	_, _ = parent.Write([]byte{1})
	_ = parent.Close()
	if logFile == os.Stderr {
		logFile = os.Stdout // the null device
	}
	_ = unix.Dup2(int(logFile.Fd()), unix.Stderr)
}

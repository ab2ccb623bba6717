package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"h5fuse/fs"
	"h5fuse/internal/mountpoint"
	"h5fuse/internal/problems"
	"h5fuse/internal/text"
)

type mountFlags struct {
	readFlags
	foreground, allowOther, directIO bool
	logFile                          string
	show                             views
	uid, gid                         ownerID
	options                          mountOptions
}

func mountCommand() *cobra.Command {
	var f mountFlags
	command := &cobra.Command{
		Use:   "mount [flags] SOURCE DIR",
		Short: "Mount a source on a directory",
		Long: "Mount a source on an empty directory, and return once the mount answers.\n" +
			"SOURCE is an HDF5 file, a directory of them, or an http, https or s3 URL.\n" + seePaths,
		Example: "  mkdir h5 && h5fuse mount file.h5 h5\n  cp 'h5/frames[0].png' frame.png\n  h5fuse unmount h5",
		Args:    cobra.ExactArgs(2),
		RunE:    running(func(ctx context.Context, args []string) error { return f.mount(ctx, args[0], args[1]) }),
	}
	flags := command.Flags()
	f.register(flags)
	flags.BoolVarP(&f.foreground, "foreground", "f", false, "stay in the foreground, and log to stderr")
	flags.BoolVar(&f.allowOther, "allow-other", false, "let other users read, as the source's permissions allow")
	flags.BoolVar(&f.directIO, "direct-io", false, "bypass the page cache: faster for one pass in reads of 64 KiB or more")
	flags.BoolVar(&f.follow, "follow", false, "show what a writer adds, within a second; reads bypass the page cache")
	flags.Var(&f.show, "show", "also list these views, such as npy,json, or all")
	flags.StringVar(&f.logFile, "log-file", "", "append the log to `FILE`")
	f.uid.lookup, f.gid.lookup, f.options.flags = userID, groupID, flags
	flags.Var(&f.uid, "uid", "show this user as the owner of every file")
	flags.Var(&f.gid, "gid", "show this as the group of every file")
	flags.VarP(&f.options, "options", "o", "flags in the form of fstab, such as allow_other,cache=2G")
	_ = command.RegisterFlagCompletionFunc("show", completeViews) // the flag is there
	return command
}

var errStopping = errors.New("the daemon was told to stop")

// endingSignals ask a daemon to end. A hangup is left ignored under nohup.
func endingSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	}
	return []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}
}

func (f *mountFlags) mount(ctx context.Context, name, dir string) error {
	parent := waitingParent()
	if !f.foreground && parent == nil {
		return startDaemon()
	}
	point, err := mountpoint.Resolve(dir)
	if err != nil {
		return err
	}
	if err := point.CheckFree(name); err != nil {
		return err
	}
	logFile := os.Stderr
	if f.logFile != "" {
		if logFile, err = os.OpenFile(f.logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
			return fmt.Errorf("--log-file: %w", err)
		}
	}
	logger := log.New(logFile, "h5fuse: ", log.LstdFlags|log.Lmsgprefix)
	latest := problems.NewLog(logger)
	var isStopping atomic.Bool
	report := func(path string, err error) {
		if isStopping.Load() { // whatever fails now does so because the source is being closed
			err = errStopping
		}
		latest.Report(path, explain(err))
	}
	source, closeSource, err := f.open(ctx, name, string(point), f.show, report)
	if err != nil {
		return err
	}
	defer closeSource()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, endingSignals()...)
	signal.Ignore(syscall.SIGPIPE) // a closed log is no reason to die
	unmounted, err := fs.Mount(string(point), source.Root(), fs.Options{
		AllowOther: f.allowOther, DirectIO: f.directIO || f.follow, Follow: f.follow, Outdated: source.Outdated(), Logger: logger, Report: report,
		UID: f.uid.id, GID: f.gid.id, NoSymfollow: f.options.noSymfollow, Contexts: f.options.contextsInForce(),
		Status: func(reads, bytesRead int64) []byte { return encodeStatus(source, reads, bytesRead, latest) },
	})
	if errors.Is(err, mountpoint.ErrNoFUSE) {
		return fmt.Errorf("%w; h5fuse serve and h5fuse cat work without it", err)
	}
	if err != nil {
		return err
	}
	ours, _ := point.Mounted()
	_ = os.Chdir("/") // so as not to keep a disk busy
	if parent != nil {
		releaseParent(parent, logFile)
	}
	if _, err := daemon.SdNotify(false, daemon.SdNotifyReady); err != nil {
		logger.Print("cannot tell systemd that the mount is ready: ", err)
	}
	if f.logFile != "" {
		logger.Print(text.Escape(fmt.Sprintf("mounted %s on %s", source.Root().Origin().Name, point)))
		defer logger.Print("unmounted")
	}
	select {
	case <-unmounted:
		return nil
	case <-signals:
		isStopping.Store(true)
	}
	// After a lazy unmount the directory may hold nothing, or somebody else's mount.
	if present, err := point.Mounted(); err != nil || present == nil || ours == nil || present.Minor != ours.Minor {
		return err
	}
	return point.Unmount(true)
}

package conn

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"h5fuse/internal/descriptor"
	"h5fuse/internal/mountpoint"
	"h5fuse/internal/text"
)

// MountOptions are those that the kernel takes.
type MountOptions struct {
	AllowOther  bool
	NoSymfollow bool
	// Contexts are SELinux's mount options, with their values quoted.
	Contexts []string
}

// Mount mounts a directory, and returns the descriptor on which the kernel sends its requests.
// No helper may inherit that: it would keep a dead daemon's mount hanging.
func Mount(dir, sourceName string, options MountOptions) (int, error) {
	name, common := text.Escape(sourceName), []string{fmt.Sprintf("max_read=%d", MaxRead)}
	if options.AllowOther {
		common = append(common, "allow_other", "default_permissions")
	}
	device, err := unix.Open("/dev/fuse", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, fmt.Errorf("%w: /dev/fuse: %w; load the fuse module, or give the container the device", mountpoint.ErrNoFUSE, err)
	}
	err = mountDirectly(device, dir, name, common, options)
	if err == nil {
		return device, nil
	}
	_ = unix.Close(device)
	if !errors.Is(err, fs.ErrPermission) {
		return 0, err
	}
	return mountUnprivileged(dir, name, common, options)
}

// mountUnprivileged is for a process that the kernel does not let mount.
func mountUnprivileged(dir, name string, common []string, options MountOptions) (int, error) {
	special := slices.Clone(options.Contexts)
	if options.NoSymfollow {
		special = append(special, "nosymfollow")
	}
	device, err := mountThroughHelper(dir, slices.Concat(common, special, []string{"ro", "fsname=" + name, "subtype=" + mountpoint.Subtype}))
	switch {
	case err == nil:
		return device, nil
	case os.Geteuid() == 0 && (errors.Is(err, exec.ErrNotFound) || strings.Contains(err.Error(), "mount failed")):
		return 0, fmt.Errorf("%w: root may not mount here, as in a container without CAP_SYS_ADMIN", mountpoint.ErrNoFUSE)
	case errors.Is(err, exec.ErrNotFound):
		return 0, fmt.Errorf("%w: %s is not on PATH; install the fuse3 package", mountpoint.ErrNoFUSE, mountpoint.Fusermount)
	case strings.Contains(err.Error(), "mount failed"): // it is not setuid, or the kernel refuses it too
		return 0, fmt.Errorf("%w: %w", mountpoint.ErrNoFUSE, err)
	case len(special) > 0 && strings.Contains(err.Error(), "unknown option"):
		return 0, fmt.Errorf("%w; with this fusermount3, only root can use it", err)
	}
	return 0, err
}

// mountThroughHelper has fusermount3 mount, and send the device over the socket that _FUSE_COMMFD names.
func mountThroughHelper(dir string, options []string) (int, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(pair[0]) }()
	for i, option := range options {
		options[i] = strings.NewReplacer(`\`, `\\`, `,`, `\,`).Replace(option)
	}
	command := exec.Command(mountpoint.Fusermount, "-o", strings.Join(options, ","), "--", dir)
	command.Env, command.ExtraFiles = []string{"_FUSE_COMMFD=3"}, []*os.File{os.NewFile(uintptr(pair[1]), "fusermount")}
	said, err := command.CombinedOutput()
	_ = command.ExtraFiles[0].Close()
	if err != nil && len(said) > 0 {
		return 0, errors.New(strings.Join(strings.Fields(string(said)), " "))
	} else if err != nil {
		return 0, err
	}
	return descriptor.Receive(pair[0])
}

// mountDirectly needs CAP_SYS_ADMIN, as root has, or the owner of a user and mount namespace.
func mountDirectly(device int, dir, name string, common []string, options MountOptions) error {
	flags := uintptr(unix.MS_RDONLY | unix.MS_NOSUID | unix.MS_NODEV)
	if options.NoSymfollow {
		flags |= unix.MS_NOSYMFOLLOW
	}
	data := fmt.Sprintf("fd=%d,rootmode=%o,user_id=%d,group_id=%d,%s", device, unix.S_IFDIR, os.Getuid(), os.Getgid(), strings.Join(slices.Concat(common, options.Contexts), ","))
	err := unix.Mount(name, dir, "fuse."+mountpoint.Subtype, flags, data)
	if errors.Is(err, unix.EINVAL) && len(options.Contexts) > 0 {
		return fmt.Errorf("the kernel refuses %s: %w", strings.Join(options.Contexts, ","), err)
	}
	return err
}

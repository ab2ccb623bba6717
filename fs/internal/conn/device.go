package conn

import (
	"errors"
	"fmt"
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
	special := slices.Clone(options.Contexts)
	if options.NoSymfollow {
		special = append(special, "nosymfollow")
	}
	if len(special) > 0 && os.Geteuid() == 0 {
		return mountAsRoot(dir, name, common, options)
	}
	device, err := mountThroughHelper(dir, slices.Concat(common, special, []string{"ro", "fsname=" + name, "subtype=" + mountpoint.Subtype}))
	if err != nil && len(special) > 0 && strings.Contains(err.Error(), "unknown option") {
		err = fmt.Errorf("%w; with this fusermount3, only root can use it", err)
	}
	return device, err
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

// mountAsRoot does without fusermount3, which refuses the options that it does not know.
func mountAsRoot(dir, name string, common []string, options MountOptions) (int, error) {
	device, err := unix.Open("/dev/fuse", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	flags := uintptr(unix.MS_RDONLY | unix.MS_NOSUID | unix.MS_NODEV)
	if options.NoSymfollow {
		flags |= unix.MS_NOSYMFOLLOW
	}
	data := fmt.Sprintf("fd=%d,rootmode=%o,user_id=%d,group_id=%d,%s", device, unix.S_IFDIR, os.Getuid(), os.Getgid(), strings.Join(append(common, options.Contexts...), ","))
	if err = unix.Mount(name, dir, "fuse."+mountpoint.Subtype, flags, data); err != nil {
		_ = unix.Close(device)
	}
	if errors.Is(err, unix.EINVAL) && len(options.Contexts) > 0 {
		err = fmt.Errorf("the kernel refuses %s: %w", strings.Join(options.Contexts, ","), err)
	}
	return device, err
}

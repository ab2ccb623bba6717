// Package mountpoint checks, finds and removes h5fuse mounts.
package mountpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"h5fuse/internal/source"
)

const (
	// Subtype names the file system in the mount table.
	Subtype = "h5fuse"
	// StatusXattr is the attribute of a mount's root that holds its status as JSON.
	StatusXattr = "user.h5fuse.status"
	// Fusermount mounts and unmounts for an ordinary user.
	Fusermount = "fusermount3"
)

// ErrNoFUSE means that this machine, or this user, cannot mount at all.
var ErrNoFUSE = errors.New("FUSE is not available")

// Point is a directory, named as the mount table would name it.
type Point string

// Resolve also works on a stale mount, which cannot be examined.
func Resolve(dir string) (Point, error) {
	resolved, err := source.RealPath(dir)
	if stale := (*fs.PathError)(nil); errors.As(err, &stale) && errors.Is(err, syscall.ENOTCONN) {
		resolved, err = filepath.Clean(stale.Path), nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("mount point %s does not exist", dir)
	}
	return Point(resolved), err
}

// Mounted returns the topmost mount on the directory, or nil.
func (p Point) Mounted() (*mountinfo.Info, error) {
	mounts, err := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) { return m.Mountpoint != string(p), false })
	if err != nil || len(mounts) == 0 {
		return nil, err
	}
	return mounts[len(mounts)-1], nil
}

// All returns the directories on which h5fuse is mounted, as far as they can be found out.
func All() (dirs []string) {
	mounts, _ := mountinfo.GetMounts(mountinfo.FSTypeFilter("fuse." + Subtype))
	for _, mount := range mounts {
		dirs = append(dirs, mount.Mountpoint)
	}
	return dirs
}

// Holding returns the h5fuse mount that a path lies in, or nil, and the rest of that path. The rest need not exist,
// and is not looked up.
func Holding(path string) (mount *mountinfo.Info, inside string) {
	mounts, _ := mountinfo.GetMounts(mountinfo.FSTypeFilter("fuse." + Subtype))
	if !filepath.IsAbs(path) {
		path = "./" + path // the working directory may be in a mount already
	}
	names := strings.SplitAfter(path, "/")
	for count := 1; count <= len(names) && len(mounts) > 0; count++ {
		reached, err := Resolve(strings.Join(names[:count], ""))
		rest := strings.Join(names[count:], "")
		if err != nil {
			return nil, ""
		}
		if rest != "" && !filepath.IsLocal(rest) {
			continue // it leads out again
		}
		for _, mount := range slices.Backward(mounts) {
			if source.Within(mount.Mountpoint, string(reached)) {
				below := strings.TrimPrefix(string(reached), mount.Mountpoint)
				return mount, strings.Trim(below+"/"+rest, "/")
			}
		}
	}
	return nil, ""
}

// CheckOurs fails unless h5fuse is mounted on the directory.
func (p Point) CheckOurs() error {
	mount, err := p.Mounted()
	if err == nil && (mount == nil || mount.FSType != "fuse."+Subtype) {
		return fmt.Errorf("%s is not an h5fuse mount", p)
	}
	return err
}

// CheckAlive fails if the directory is a mount whose daemon has gone.
func (p Point) CheckAlive() error {
	var stats syscall.Statfs_t // which, unlike stat, the kernel never answers from its cache
	if err := syscall.Statfs(string(p), &stats); errors.Is(err, syscall.ENOTCONN) {
		return fmt.Errorf("%s is a stale mount whose daemon has gone; run: h5fuse unmount %s", p, p)
	}
	return nil
}

// CheckFree fails unless the directory can take a mount that leaves the given local paths in reach.
func (p Point) CheckFree(sources ...string) error {
	if err := p.CheckAlive(); err != nil {
		return err
	}
	// systemd's automount keeps a placeholder on the directory.
	if mount, err := p.Mounted(); err != nil {
		return err
	} else if mount != nil && mount.FSType != "autofs" {
		return fmt.Errorf("mount point %s is busy: %s is mounted there", p, mount.Source)
	}
	for _, path := range sources {
		if resolved, err := source.RealPath(path); err == nil && source.Within(string(p), resolved) {
			return fmt.Errorf("mounting on %s would hide the source %s; choose another directory", p, path)
		}
	}
	entries, err := os.ReadDir(string(p))
	if errors.Is(err, syscall.ENOTDIR) {
		return fmt.Errorf("mount point %s is not a directory", p)
	} else if len(entries) > 0 {
		return fmt.Errorf("mount point %s is not empty", p)
	}
	return err
}

// Unmount removes the mount. A lazy unmount does so even while it is in use.
func (p Point) Unmount(lazy bool) error {
	flags := unix.UMOUNT_NOFOLLOW
	if lazy {
		flags |= unix.MNT_DETACH
	}
	err := unix.Unmount(string(p), flags)
	switch {
	case errors.Is(err, unix.EPERM):
		return p.unmountThroughHelper(lazy)
	case errors.Is(err, unix.EBUSY):
		return p.busy()
	case err != nil:
		return fmt.Errorf("cannot unmount %s: %w", p, err)
	}
	return nil
}

func (p Point) busy() error {
	return fmt.Errorf("%s is busy: a process is using it; end that, or add --lazy", p)
}

func (p Point) unmountThroughHelper(lazy bool) error {
	flags := "-u"
	if lazy {
		flags += "z"
	}
	command := exec.Command(Fusermount, flags, "--", string(p))
	command.Env = append(os.Environ(), "LC_ALL=C")
	said, err := command.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case strings.Contains(string(said), "resource busy"):
		return p.busy()
	case len(said) > 0:
		return errors.New(strings.TrimSpace(string(said)))
	}
	return err
}

package conn

import (
	"errors"
	"fmt"
	"os"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// Before Linux 6.11, fuse_notify_store marks a file's last page as up to date without clearing what lies
// past the end, and mmap shows whatever that memory last held (CVE-2024-44947).

type kernelSeries struct{ major, minor int }

// fixedReleases are the first of each stable series to have the fix.
var fixedReleases = map[kernelSeries]int{{5, 10}: 225, {5, 15}: 166, {6, 1}: 107, {6, 6}: 48}

// clearsPartialPages takes a release as uname gives it. A distribution's own backport does not show
// there, so its kernel merely does without the shortcut.
func clearsPartialPages(release string) bool {
	var series kernelSeries
	var patch int
	if _, err := fmt.Sscanf(release, "%d.%d.%d", &series.major, &series.minor, &patch); err != nil {
		return false
	}
	if first, backported := fixedReleases[series]; backported {
		return patch >= first
	}
	return series.major > 6 || series.major == 6 && series.minor >= 11
}

// kernelRelease is empty if it is unknown.
func kernelRelease() string {
	var name unix.Utsname
	_ = unix.Uname(&name)
	return unix.ByteSliceToString(name.Release[:])
}

var errPartialPage = errors.New("this kernel cannot safely store part of a page")

// CanStore reports whether Store takes a file of a size.
func (c *Conn) CanStore(size int64) bool {
	return c.clearsPartialPages || size%int64(os.Getpagesize()) == 0
}

// Store puts the whole of a file in its page cache.
func (c *Conn) Store(node uint64, data []byte) error {
	if !c.CanStore(int64(len(data))) {
		return errPartialPage
	}
	return c.message(0, fuse.NOTIFY_STORE_CACHE, bytesOf(&fuse.NotifyStoreOut{Nodeid: node, Size: uint32(len(data))}), data)
}

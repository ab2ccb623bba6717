package conn

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOnlyAKernelWithTheFixIsTrustedWithPartialPages(t *testing.T) {
	for release, want := range map[string]bool{
		"6.11.0": true, "6.12.38+deb13-amd64": true, "7.0.1": true, "6.6.48": true, "6.1.107": true, "5.15.167.4-microsoft-standard-WSL2": true,
		"6.10.6": false, "6.8.0-60-generic": false, "6.6.47": false, "6.1.0-37-amd64": false, "5.14.0-570.el9.x86_64": false, "4.18.0": false, "": false,
	} {
		if got := clearsPartialPages(release); got != want {
			t.Errorf("%q: got %v", release, got)
		}
	}
}

// isStored reports whether a kernel is sent a file.
func isStored(t *testing.T, release string, size int) bool {
	c, kernel := unstartedConn(t)
	c.clearsPartialPages = clearsPartialPages(release)
	if err := c.Store(2, make([]byte, size)); (err == nil) != c.CanStore(int64(size)) {
		t.Errorf("%s, %d bytes: CanStore does not foretell %v", release, size, err)
	}
	received, _, _ := unix.Recvfrom(kernel, make([]byte, size+messageBytes), unix.MSG_DONTWAIT)
	return received > size
}

func TestAnOldKernelIsNeverSentPartOfAPage(t *testing.T) {
	const old, current = "6.8.0", "6.12.0"
	page := os.Getpagesize()
	for _, size := range []int{1, 1000, page + 1} {
		if isStored(t, old, size) {
			t.Errorf("an old kernel was sent %d bytes", size)
		}
	}
	if !isStored(t, current, 1000) {
		t.Error("a current kernel was not sent a small file")
	}
	if !isStored(t, old, page) {
		t.Error("an old kernel was not sent a whole page")
	}
}

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// nobody is the user and group that root's tests act as.
const nobody = 65534

// asNobody is the start of a command line.
var asNobody = fmt.Sprintf("setpriv --reuid %d --regid %d --clear-groups", nobody, nobody)

func requireRoot(t *testing.T, why string) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can " + why)
	}
}

// withPrivateDev runs a shell script in a mount namespace whose /dev holds
// /dev/null alone. The namespace keeps every mount of the moment alive, so a
// test that uses it must not be parallel.
func (s *sandbox) withPrivateDev(script string, args ...string) outcome {
	s.t.Helper()
	script = "mount -t tmpfs -o mode=755 dev /dev; mknod -m 666 /dev/null c 1 3; " + script
	return s.exec("unshare", append([]string{"--mount", "--propagation", "private", "sh", "-ec", script, "sh"}, args...)...)
}

func TestAnOrdinaryUserMountsThroughFusermount(t *testing.T) {
	s := newSandbox(t)
	source, dir := s.fixture(smallFile), s.mkdir()
	must(t, os.Chmod(source, 0o644))
	session := []string{"-ec", `
"$0" mount "$1" "$2"
trap '"$0" unmount "$2"' EXIT
"$0" status "$2" >/dev/null
cat "$2/group/x"`, s.binary, source, dir}

	var got outcome
	if os.Geteuid() == 0 {
		// Distributions open /dev/fuse to all users; containers often do not.
		must(t, os.Chown(dir, nobody, nobody))
		got = s.withPrivateDev("mknod -m 666 /dev/fuse c 10 229; exec "+asNobody+` sh "$@"`, session...)
	} else {
		got = s.exec("sh", session...)
	}
	if got.status != 0 || got.stdout != smallContent {
		t.Errorf("got %+v, want %q", got, smallContent)
	}
}

func TestRootAndTheOwnerOfANamespaceMountWithoutFusermount(t *testing.T) {
	requireRoot(t, "open /dev/fuse to another user")
	s := newSandbox(t)
	source, dir := s.fixture(smallFile), s.mkdir()
	must(t, os.Chmod(source, 0o644))
	for _, launcher := range []string{"", asNobody + " unshare --map-root-user --mount"} {
		got := s.withPrivateDev("mknod -m 666 /dev/fuse c 10 229; exec "+launcher+` sh "$@"`, "-ec", `
PATH=/nonexistent "$0" mount "$1" "$2"
cat "$2/group/x"
PATH=/nonexistent "$0" unmount "$2"
ls "$2"`, s.binary, source, dir)
		if got.status != 0 || got.stdout != smallContent {
			t.Errorf("%s: got %+v, want %q", launcher, got, smallContent)
		}
	}
}

func TestOtherUsersNeedAllowOtherAndPermissionOnTheSource(t *testing.T) {
	t.Parallel()
	requireRoot(t, "act as another user")
	s := newSandbox(t)
	source := s.fixture(smallFile)
	for _, c := range []struct {
		mode    os.FileMode
		flags   []string
		allowed bool
	}{
		{0o644, nil, false},
		{0o644, []string{"--allow-other"}, true},
		{0o640, []string{"--allow-other"}, false},
	} {
		must(t, os.Chmod(source, c.mode))
		path := filepath.Join(s.mount(source, c.flags...).root, "group/x")
		sameBytes(t, "the owner's read", readFile(t, path), []byte(smallContent))
		got := s.exec("sh", "-c", "LC_ALL=C "+asNobody+` cat "$0"`, path)
		if allowed := got.stdout == smallContent; allowed != c.allowed {
			t.Errorf("%+v: got %+v", c, got)
		} else if !allowed {
			wantPhrases(t, got.stderr, "Permission denied")
		}
	}
}

package integration

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// wantReplaceableCopies copies paths of a mount twice and removes the copies, as a user whom modes bind.
func (m *mount) wantReplaceableCopies(names ...string) {
	m.t.Helper()
	launcher := ""
	if os.Geteuid() == 0 {
		launcher = "setpriv --bounding-set -dac_override "
	}
	for _, name := range names {
		script := launcher + `sh -ec 'cp -rT "$0" "$1"; cp -rT "$0" "$1"; rm -r "$1"' "$0" "$1"`
		if got := m.exec("sh", "-c", script, m.path(name), filepath.Join(m.mkdir(), "copy")); got.status != 0 {
			m.t.Errorf("%s: %s", name, got.stderr)
		}
	}
}

func TestCopiesCanBeReplacedAndRemoved(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(smallFile)
	s.mount(source).wantReplaceableCopies(".", "group", "group/x", "group/x.npy", "group.zarr")
	s.mount(source, "--follow").wantReplaceableCopies("group", "group/x.npy")
	s.mount(filepath.Dir(source)).wantReplaceableCopies(".", "source.h5", "source.h5.json", "*.h5/group")
}

func TestCopiesFromAServerCanBeReplacedAndRemoved(t *testing.T) {
	overBoth(t, func(t *testing.T, s *site) {
		s.publish("day/a.h5", smallFile)
		s.mount(s.url("day/a.h5")).wantReplaceableCopies(".", "group/x")
		if s.isS3 {
			s.mount(s.url("")).wantReplaceableCopies(".", "day")
		}
	})
}

func TestCopiesOfAWriteProtectedSourceAreWriteProtected(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(smallFile)
	must(t, os.Chmod(source, 0o464))
	m := s.mount(source)
	for name, want := range map[string]fs.FileMode{"group": fs.ModeDir | 0o555, "group/x": 0o444} {
		if got := stat(t, m.path(name)).Mode(); got != want {
			t.Errorf("%s has the mode %v, want %v", name, got, want)
		}
	}
}

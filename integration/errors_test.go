package integration

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestMountSaysInOneLineWhyItFailed(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(smallFile)
	file := func(content []byte) string {
		path := filepath.Join(s.mkdir(), "input.h5")
		must(t, os.WriteFile(path, content, 0o644))
		return path
	}
	occupied := s.mount(source)

	for _, c := range []struct{ name, source, dir, phrase string }{
		{"text", file([]byte("time,value\n1,2\n")), s.mkdir(), "not an HDF5 file"},
		{"empty file", file(nil), s.mkdir(), "not an HDF5 file"},
		{"missing source", "absent.h5", s.mkdir(), "absent.h5"},
		{"newline in a name", "two\nlines.h5", s.mkdir(), "lines.h5"},
		{"missing mount point", source, "absent", "does not exist"},
		{"mount point is a file", source, file(nil), "not a directory"},
		{"mount point in use", source, occupied.root, "busy"},
		{"mount point with entries", source, filepath.Dir(file(nil)), "not empty"},
		{"mount point holds the source", source, filepath.Dir(source), "would hide the source"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := *s
			s.t = t
			wantError(t, s.try("mount", c.source, c.dir), 1, c.phrase)
			wantError(t, s.try("mount", "--foreground", c.source, c.dir), 1, c.phrase)
		})
	}
	sameBytes(t, "the earlier mount", occupied.read("group/x"), []byte(smallContent))
}

func TestMisuseExitsWithStatus2(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source, dir := s.fixture(smallFile), s.mkdir()
	wantError(t, s.try("frobnicate"), 2, "frobnicate")
	wantError(t, s.try("mount", source), 2)
	wantError(t, s.try("unmount"), 2)
	wantError(t, s.try("mount", "--frobnicate", source, dir), 2, "--frobnicate")
	wantError(t, s.try("mount", "--cache", "plenty", source, dir), 2, "--cache")
	wantError(t, s.try("mount", "--workers", "-1", source, dir), 2, "--workers")
	wantError(t, s.try("mount", "--types", "sideways", source, dir), 2, "--types")
}

func TestUnmountAndStatusRefuseAPlainDirectory(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.mkdir()
	wantError(t, s.try("unmount", dir), 1, dir)
	wantError(t, s.try("status", dir), 1, dir)
}

func TestAMountInUseRefusesToUnmountAndKeepsServing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	m := s.mount(s.fixture(smallFile))
	file := m.open("group/x", syscall.O_DIRECT)
	wantError(t, s.try("unmount", m.root), 1, "busy")
	sameRange(t, file, []byte(smallContent), 0, 100)
}

func TestAStaleMountIsNamedWithARemedyThatWorks(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(smallFile)
	m := s.mount(source)
	m.read("group/x")
	must(t, m.daemon.Kill())
	m.wait()
	if !eventually(func() bool { return len(s.helpers()) == 0 }) {
		t.Errorf("helpers %v outlive a killed daemon", s.helpers())
	}
	wantError(t, s.try("mount", source, m.root), 1, "stale mount", "h5fuse unmount")
	wantError(t, s.try("status", m.root), 1, "stale mount", "h5fuse unmount")

	s.unmount(m.root)
	s.run("mount", source, m.root)
	sameBytes(t, "group/x", m.read("group/x"), []byte(smallContent))
	s.unmount(m.root)
}

func TestAMachineWithoutFUSEIsToldSo(t *testing.T) {
	requireRoot(t, "hide /dev/fuse")
	s := newSandbox(t)
	got := s.withPrivateDev(`exec "$@"`, s.binary, "mount", s.fixture(smallFile), s.mkdir())
	wantError(t, got, 1, "FUSE is not available", "h5fuse serve", "h5fuse cat")
}

func TestThoseWhoMayNotMountArePointedToServeAndCat(t *testing.T) {
	requireRoot(t, "give up its rights")
	s := newSandbox(t)
	source, dir := s.fixture(smallFile), s.mkdir()
	must(t, os.Chmod(source, 0o644))
	for launcher, reason := range map[string]string{
		"setpriv --bounding-set=-sys_admin": "CAP_SYS_ADMIN",
		asNobody + " env PATH=/nonexistent": "install the fuse3 package",
	} {
		got := s.withPrivateDev("mknod -m 666 /dev/fuse c 10 229; exec "+launcher+` "$@"`, s.binary, "mount", source, dir)
		wantError(t, got, 1, reason, "h5fuse serve", "h5fuse cat")
	}
}

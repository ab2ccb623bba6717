package integration

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// fixtureInPlace is fixture for a script that names files beside its source.
func (s *sandbox) fixtureInPlace(script string, args ...string) string {
	s.t.Helper()
	return s.fixture("import os\nos.chdir(os.path.dirname(source))\n"+script, args...)
}

// namingOtherFiles names the file args[0] by each route, as a link, a virtual source and raw
// storage. args[1] is the future mount point.
const namingOtherFiles = `
import shutil
other, mount_point = args
with h5py.File(other) as file:
    x = file["group/x"]
    shape, offset = x.shape, x.id.get_offset()
os.mkdir("below")
shutil.copy(other, "below/copy.h5")
os.symlink("below/copy.h5", "inner.h5")
os.symlink(other, "outer.h5")
os.symlink(os.path.dirname(other), "outer")
os.symlink(mount_point, "mount")
os.mkfifo("fifo")
sibling = os.getcwd() + "-sibling"
os.mkdir(sibling)
f = create()
for route, path in dict(
    below="below/copy.h5", inner_symlink="inner.h5", inner_absolute=os.path.abspath("inner.h5"), inner_dots="below/../inner.h5",
    absolute=other, dots=os.path.relpath(other), symlink="outer.h5", directory_symlink="outer/other.h5",
    same_prefix=shutil.copy(other, sibling), fifo="fifo", directory="below",
    mount=mount_point + "/raw_below", mount_symlink="mount/raw_below",
).items():
    f["link_" + route] = h5py.ExternalLink(path, "/group/x")
    f.create_dataset("raw_" + route, shape, "u1", external=[(path, offset, shape[0])])
    layout = h5py.VirtualLayout(shape, "u1")
    layout[:] = h5py.VirtualSource(path, "/group/x", shape)
    f.create_virtual_dataset("virtual_" + route, layout)
`

func TestAFileReachesOnlyRegularFilesInAllowedTrees(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	other, dir := filepath.Join(s.mkdir(), "other.h5"), s.mkdir()
	must(t, os.Rename(s.fixture("f = create()\nf['group/x'] = np.frombuffer(args[0].encode(), 'u1')", smallContent), other))
	source := s.fixtureInPlace(namingOtherFiles, other, dir)

	const served, outside, irregular, ownMount = "", "--allow-external", "not a regular file", "the mount itself"
	check := func(elsewhere, sibling string, flags ...string) {
		s.run(append([]string{"mount", source, dir}, flags...)...)
		defer s.unmount(dir)
		m := &mount{sandbox: s, root: dir}
		for route, cause := range map[string]string{
			"below": served, "inner_symlink": served, "inner_absolute": served, "inner_dots": served,
			"absolute": elsewhere, "dots": elsewhere, "symlink": elsewhere, "directory_symlink": elsewhere, "same_prefix": sibling,
			"fifo": irregular, "directory": irregular, "mount": ownMount, "mount_symlink": ownMount,
		} {
			for kind, errno := range map[string]syscall.Errno{"link_": syscall.ENOENT, "raw_": syscall.EIO, "virtual_": syscall.EIO} {
				if cause != served {
					m.wantReadFailure(kind+route, errno, cause)
				} else if got, err := os.ReadFile(m.path(kind + route)); err != nil || string(got) != smallContent {
					t.Errorf("%s%s with %q: %q, %v", kind, route, flags, got, err)
				}
			}
		}
	}
	check(outside, outside)
	check(served, outside, "--allow-external", filepath.Dir(other))
	check(served, served, "--allow-external", s.dir) // which holds the mount point too
}

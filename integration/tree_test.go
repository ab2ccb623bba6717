package integration

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"
)

// smallFile serves the tests whose subject is not the content.
const smallFile = `
f = create()
f.create_dataset("group/x", data=np.frombuffer(b"hello, world", "u1"), chunks=(5,), compression="gzip")
`

const smallContent = "hello, world"

func TestGroupsAreDirectoriesAndDatasetsAreFiles(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	m := s.mount(s.fixture(`
f = create()
f.create_dataset("a/b/deep", data=noise(10), compression="gzip")
f["a/température °C"] = noise(3)
f["twin"] = f["a/b/deep"]
f["named_type"] = np.dtype("<i4")
f.create_group("empty")
`))
	var got []string
	must(t, fs.WalkDir(os.DirFS(m.root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			got = append(got, entry.Type().String()[:1]+" "+path)
		}
		return err
	}))
	want := []string{"d .", "d a", "d a/b", "- a/b/deep", "- a/température °C", "d empty", "- twin"}
	if !slices.Equal(got, want) {
		t.Errorf("the tree is %q, want %q", got, want)
	}
	if !os.SameFile(stat(t, m.path("twin")), stat(t, m.path("a/b/deep"))) {
		t.Error("hard links to one dataset have different inodes")
	}
	_, err := os.Stat(m.path("a/absent"))
	wantErrno(t, "stat", err, syscall.ENOENT)
	if decoded := m.status().ChunksDecoded; decoded != 0 {
		t.Errorf("listing decoded %d chunks", decoded)
	}
}

func TestALargeGroupListsEachNameOnce(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	m := s.mount(s.fixture(`
f = create(libver="latest")
for i in range(1500):
    f[f"{i:04}"] = np.uint8(i % 256)
`))
	sameBytes(t, "a lookup before any listing", m.read("1027"), []byte{3})
	want := make([]string, 1500)
	for i := range want {
		want[i] = fmt.Sprintf("%04d", i)
	}
	if got := list(t, m.root); !slices.Equal(got, want) {
		t.Errorf("listed %d names, want 0000 to 1499", len(got))
	}
}

func TestAnUnreadableObjectIsListedAndFailsAlone(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	m := s.mount(s.fixture(`
f = create(libver="latest")
f["good"] = np.bytes_("fine")
header = h5py.h5o.get_info(f.create_dataset("bad", data=noise(10)).id).addr
f.close()
with open(source, "r+b") as file:
    file.seek(header)
    file.write(b"\xff" * 16)
`))
	if got := list(t, m.root); !slices.Equal(got, []string{"bad", "good"}) {
		t.Errorf("listed %q", got)
	}
	_, err := os.ReadFile(m.path("bad"))
	wantErrno(t, "bad", err, syscall.EIO)
	m.expect(map[string][]byte{"good": []byte("fine")})
}

func TestOwnerPermissionsAndTimesComeFromTheSource(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(smallFile)
	modified := time.Date(2020, 2, 3, 4, 5, 6, 0, time.UTC)
	must(t, os.Chmod(source, 0o640))
	must(t, os.Chtimes(source, modified, modified))
	if os.Geteuid() == 0 {
		must(t, os.Chown(source, nobody, nobody))
	}
	owner := stat(t, source).Sys().(*syscall.Stat_t)
	m := s.mount(source)
	for name, mode := range map[string]fs.FileMode{".": fs.ModeDir | 0o750, "group": fs.ModeDir | 0o750, "group/x": 0o640} {
		info := stat(t, m.path(name))
		if info.Mode() != mode || !info.ModTime().Equal(modified) {
			t.Errorf("%s: %v %v, want %v %v", name, info.Mode(), info.ModTime(), mode, modified)
		}
		if got := info.Sys().(*syscall.Stat_t); got.Uid != owner.Uid || got.Gid != owner.Gid {
			t.Errorf("%s belongs to %d:%d, want %d:%d", name, got.Uid, got.Gid, owner.Uid, owner.Gid)
		}
	}
}

func TestNothingCanBeChangedAndTheSourceIsNotLocked(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(smallFile)
	before := readFile(t, source)
	m := s.mount(source)
	file := m.path("group/x")
	for change, err := range map[string]error{
		"write":    os.WriteFile(file, nil, 0o644),
		"create":   os.WriteFile(m.path("new"), nil, 0o644),
		"truncate": os.Truncate(file, 0),
		"mkdir":    os.Mkdir(m.path("new"), 0o755),
		"unlink":   syscall.Unlink(file),
		"rmdir":    syscall.Rmdir(m.path("group")),
		"rename":   os.Rename(file, m.path("new")),
		"symlink":  os.Symlink("group", m.path("new")),
		"chmod":    os.Chmod(file, 0o777),
		"setxattr": syscall.Setxattr(file, "user.new", []byte("1"), 0),
	} {
		wantErrno(t, change, err, syscall.EROFS)
	}
	sameBytes(t, "group/x", m.read("group/x"), []byte(smallContent))
	sameBytes(t, "the source", readFile(t, source), before)
	if got := s.exec("flock", "--exclusive", "--nonblock", source, "true"); got.status != 0 {
		t.Errorf("a writer cannot lock the source: %+v", got)
	}
}

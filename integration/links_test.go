package integration

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func (m *mount) wantSymlink(name string) string {
	m.t.Helper()
	target, err := os.Readlink(m.path(name))
	if err != nil || !filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) || filepath.IsAbs(target) {
		m.t.Errorf("%s: got %q, %v; want a relative symlink within the mount", name, target, err)
	}
	return target
}

func (m *mount) wantUnresolved(name string, errno syscall.Errno) {
	m.t.Helper()
	m.wantSymlink(name)
	_, err := os.Stat(m.path(name))
	wantErrno(m.t, name, err, errno)
}

// throughLinks returns h5py's bytes for paths, which it resolves itself.
func (s *sandbox) throughLinks(source, paths string) map[string][]byte {
	s.t.Helper()
	return s.reference(source, "native", strings.Fields(paths)...)
}

func TestSoftLinksAreRelativeAndStayInTheMount(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
for name in "x", "a/b/y", "etc/passwd", "a/../z":
    f[name] = noise(10)
for name, target in {
    "a/b/absolute": "/x", "a/relative": "b/y", "a/untidy": ".//b/./y", "group": "/a/b", "chain": "group/absolute",
    "a/root": "/", "a/passwd": "/etc/passwd", "a/dots": "../z",
    "dangling": "/etc/hostname", "climbing": "../../../../../etc/passwd", "ping": "pong", "pong": "/ping",
}.items():
    f[name] = h5py.SoftLink(target)
`)
	m := s.mount(source)
	m.expect(s.throughLinks(source, "a/b/absolute a/relative a/untidy group/y chain a/root/x a/passwd a/dots"))
	for _, name := range strings.Fields("a/b/absolute a/relative a/untidy group chain a/root a/passwd a/dots") {
		m.wantSymlink(name)
	}
	m.wantUnresolved("dangling", syscall.ENOENT)
	m.wantUnresolved("climbing", syscall.ENOENT)
	m.wantUnresolved("ping", syscall.ELOOP)
}

func TestHardLinksShareAnInodeAndCyclesEnd(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
f["a/b/x"], f["other"] = noise(10), noise(10)
f["twin"] = f["a/b/x"]
f["a/b/link"] = h5py.SoftLink("/other")
f["b"] = f["a/b"]
f["a/b/up"], f["a/self"], f["a/root"] = f["a"], f["a"], f["/"]
`)
	m := s.mount(source)
	m.expect(s.throughLinks(source, "twin b/x b/link a/b/link a/b/up/b/x b/up/b/x a/self/self/b/x a/root/other"))
	for name, same := range map[string]bool{"a/b/x": true, "b/x": true, "other": false} {
		if os.SameFile(stat(t, m.path("twin")), stat(t, m.path(name))) != same {
			t.Errorf("%s shares the inode of twin: want %t", name, same)
		}
	}
	for _, name := range strings.Fields("a/b/up a/self a/root b/up/b") {
		m.wantSymlink(name)
	}
	// find fails on two directories with one inode, and would not end on a cycle.
	got := slices.Sorted(strings.FieldsSeq(s.output("find", m.root, "-mindepth", "1", "-type", "d", "-printf", "%P ")))
	if want := []string{"a", "a/b", "b", "b/up"}; !slices.Equal(got, want) {
		t.Errorf("the directories are %q, want %q", got, want)
	}
}

func TestExternalLinksShowTheirTargetInPlace(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
import os
os.chdir(os.path.dirname(source))
os.mkdir("sub")
with h5py.File("sub/far.h5", "w") as far:
    far["x"] = noise(10)
with h5py.File("sub/near.h5", "w") as near:
    near["x"] = noise(10)
    near.create_dataset("g/y", data=noise(1000, ">i2"), compression="gzip")
    near["g/inside"], near["g/outside"] = h5py.SoftLink("/g/y"), h5py.SoftLink("/x")
    near["g/onward"], near["g/back"] = h5py.ExternalLink("far.h5", "x"), h5py.ExternalLink("../source.h5", "/")
f = create()
f["x"] = noise(10)
for name, target in dict(
    dataset=("sub/near.h5", "/x"), group=("sub/near.h5", "g"), absolute=(os.path.abspath("sub/far.h5"), "x"),
    indirect=("sub/near.h5", "g/outside"), no_file=("absent.h5", "/x"), no_object=("sub/near.h5", "/absent"),
    loop=("source.h5", "/loop"),
).items():
    f[name] = h5py.ExternalLink(*target)
f["soft"] = h5py.SoftLink("/group/y")
`)
	m := s.mount(source)
	m.expect(s.throughLinks(source, "dataset absolute indirect soft group/y group/inside group/outside group/onward group/back/x"))
	if got := s.output("stat", "-c", "%F", m.path("dataset"), m.path("group")); got != "regular file\ndirectory\n" {
		t.Errorf("the links are shown as %q", got)
	}
	m.wantSymlink("group/back")
	for _, name := range []string{"no_file", "no_object", "loop"} {
		m.wantUnresolved(name, syscall.ENOENT)
	}
	if got := m.wantSymlink("no_file"); !strings.HasPrefix(got, "unresolved:absent.h5:") {
		t.Errorf("no_file leads to %q", got)
	}
	wantPhrases(t, m.causes("no_file"), "absent.h5")
}

func TestOnlyNamesThatLinuxCannotShowAreRewritten(t *testing.T) {
	t.Parallel()
	rewritten := func(prefix, hashed string) string {
		digest := sha256.Sum256([]byte(hashed))
		return fmt.Sprintf("%s~%x", prefix, digest[:8])
	}
	long, accented := strings.Repeat("n", 256), "a"+strings.Repeat("é", 200)
	shown := map[string]string{
		"..":       rewritten("..", "../1"), // its first choice is a real name below
		long:       rewritten(long[:200], long),
		long + "2": rewritten(long[:200], long+"2"),
		accented:   rewritten(accented[:199], accented),
	}
	for _, name := range []string{rewritten("..", ".."), long[:255], "...", " ", "-rf", "a\nb\x1b[0m", "\xff\xfe", `a\b`, "温度", "x.npy", "x[0]"} {
		shown[name] = name
	}
	var names []string
	want := map[string][]byte{}
	for name, path := range shown {
		want["g/"+path], want[fmt.Sprint("link", len(names))] = []byte(name), []byte(name)
		names = append(names, name)
	}

	s := newSandbox(t)
	m := s.mount(s.fixture(`
import os
f = create()
g = f.create_group("g")
for i, name in enumerate(map(os.fsencode, args)):
    g[name] = np.frombuffer(name, "u1")
    f.id.links.create_soft(b"link%d" % i, b"/g/" + name)
`, names...))
	m.expect(want)
	got := list(t, m.path("g"))
	if len(got) != len(shown) || slices.ContainsFunc(got, func(name string) bool { return want["g/"+name] == nil }) {
		t.Errorf("the group lists %q, want the values of %q", got, shown)
	}
}

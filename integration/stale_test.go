package integration

import (
	"bytes"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

const changingFile = `
f = create()
rng = np.random.default_rng(int(args[0]))
for group in "opened", "unseen":
    f[group + "/contiguous"] = noise(5000)
    f.create_dataset(group + "/chunked", data=noise(5000), chunks=(500,))
    f.create_dataset(group + "/scaled", data=noise(5000), chunks=(500,), scaleoffset=0)
`

// killHelpers returns how many it found. One may end by itself meanwhile.
func (s *sandbox) killHelpers() int {
	helpers := s.helpers()
	signalAll(helpers, syscall.SIGKILL)
	return len(helpers)
}

func TestASourceChangedInPlaceGivesESTALE(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	before, after := readFile(t, s.fixture(changingFile, "1")), readFile(t, s.fixture(changingFile, "2"))
	for change, content := range map[string][]byte{"overwritten": after[:min(len(after), len(before))], "grown": append(after, after...), "emptied": nil} {
		source := filepath.Join(s.mkdir(), "source.h5")
		must(t, os.WriteFile(source, before, 0o644))
		must(t, os.Chtimes(source, time.Time{}, time.Now().Add(-time.Hour))) // file times are coarse
		m := s.mount(source)
		files := []*os.File{m.open("opened/contiguous", 0), m.open("opened/chunked", 0), m.open("opened/scaled", 0)}
		must(t, os.WriteFile(source, content, 0o644))
		for _, file := range files {
			_, err := file.Read(make([]byte, 1))
			wantErrno(t, change+" "+file.Name(), err, syscall.ESTALE)
		}
		_, err := os.ReadFile(m.path("unseen/chunked"))
		wantErrno(t, change+" lookup", err, syscall.ESTALE)
		m.wantCause("opened/chunked", "changed", "mount it again")
	}
}

func TestARenamedReplacedOrDeletedSourceIsStillServedByNewHelpers(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	original, replacement := s.fixture(changingFile, "1"), s.fixture(changingFile, "2")
	want := s.reference(original, "native")
	for change, apply := range map[string]func(string) error{
		"renamed":  func(source string) error { return os.Rename(source, filepath.Join(s.mkdir(), "moved")) },
		"replaced": func(source string) error { return os.Rename(replacement, source) },
		"deleted":  func(source string) error { return os.RemoveAll(filepath.Dir(source)) },
	} {
		source := filepath.Join(s.mkdir(), "source.h5")
		must(t, os.WriteFile(source, readFile(t, original), 0o644))
		m := s.mount(source)
		must(t, apply(source))
		s.killHelpers()
		m.expect(want)
		if got := m.status(); got.HelperRestarts == 0 || len(got.Errors) != 0 {
			t.Errorf("%s: status is %+v, want a restart and no error", change, got)
		}
	}
}

func TestACopyThatKeepsSizeAndTimeIsNeverMixedIn(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	const filled = `f = create(); f["x"] = np.full(1 << 20, int(args[0]), "u1"); f.close(); import os; os.utime(source, (1e9, 1e9))`
	source, other := s.fixture(filled, "1"), s.fixture(filled, "2")
	file, folder := s.mount(source).open("x", syscall.O_DIRECT), s.mount(filepath.Dir(source))
	ones := bytes.Repeat([]byte{1}, 1<<20)
	sameBytes(t, "in a directory", folder.read("source.h5/x"), ones)
	s.output("sh", "-c", `chmod u+r "$0" && ln "$0" "$0.link" && rm "$0.link" && mv "$0" "$0.moved" && mv "$0.moved" "$0"`, source)
	sameRange(t, file, ones, 0, 4096)

	s.output("cp", "-p", other, source)
	_, err := file.ReadAt(make([]byte, 4096), 8192)
	wantErrno(t, "after the copy", err, syscall.ESTALE)
	folder.awaitText("source.h5/x", string(bytes.Repeat([]byte{2}, 1<<20)))
}

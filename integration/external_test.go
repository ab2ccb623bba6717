package integration

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestExternalRawStorageJoinsItsSegments(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
import os
os.chdir(os.path.dirname(source))
os.mkdir("sub")
f = create(userblock_size=512)
data = f["plain"] = noise((300, 100), ">i4")
for name, segments in dict(
    single=[("single.raw", 0, data.nbytes)],
    oversized=[(os.path.abspath("oversized.raw"), 7, 2 * data.nbytes)],
    split=[("a.raw", 90000, 4099), ("sub/b.raw", 3, 1), ("a.raw", 0, 70001), ("c.raw", 11, h5py.h5f.UNLIMITED)],
).items():
    f.create_dataset(name, data=data, external=segments)
`)
	for _, types := range []string{"native", "stored"} {
		want := s.reference(source, types, "plain")["plain"]
		s.mount(source, "--types", types).expect(map[string][]byte{"single": want, "oversized": want, "split": want})
	}
}

func TestAMissingRawFileFailsOnlyItsSegment(t *testing.T) {
	t.Parallel()
	const segment = 1 << 16
	s := newSandbox(t)
	source := s.fixture(`
import os
os.chdir(os.path.dirname(source))
f = create()
data = f["plain"] = noise((3, 1 << 14))
f.create_dataset("x", data=data, external=[(name, 0, 1 << 16) for name in ("first.raw", "lost.raw", "last.raw")])
`)
	// A file of that name in the working directory must not stand in.
	must(t, os.Rename(filepath.Join(filepath.Dir(source), "lost.raw"), filepath.Join(s.dir, "lost.raw")))
	want := s.reference(source, "native", "plain")["plain"]
	m := s.mount(source)
	file := m.open("x", syscall.O_DIRECT)
	_, err := file.ReadAt(make([]byte, 1), segment)
	wantErrno(t, "the lost segment", err, syscall.EIO)
	sameRange(t, file, want, 0, segment)
	sameRange(t, file, want, 2*segment, segment)
	wantPhrases(t, m.causes("x"), "lost.raw")
}

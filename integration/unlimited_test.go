package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestASourceThatArrivesLateGivesESTALEAndThenTheWholeDataset(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(virtualTools + `
def endless(start, stride):
    return select((0, 8), ((start, 0), (UNLIMITED, 1), (stride, 1), (1, 8)), maxshape=(UNLIMITED, 8))
for name, rows in ("early.h5", 1), ("late.h5", 4):
    part(name, noise((rows, 8)), maxshape=(None, 8))
mapped("x", (endless(0, 2), "early.h5", "x", endless(0, 1)), (endless(1, 2), "late.h5", "x", endless(0, 1)))
`)
	want := s.virtualReference(source)["x"]
	late := filepath.Join(filepath.Dir(source), "late.h5")
	must(t, os.Rename(late, late+".part"))
	m := s.mount(source)
	short := m.open("x", unix.O_PATH) // which keeps the shape from before, and opens no source
	must(t, os.Rename(late+".part", late))
	_, err := os.ReadFile(fmt.Sprint("/proc/self/fd/", short.Fd()))
	wantErrno(t, "the dataset of the old shape", err, syscall.ESTALE)

	var got []byte
	if !eventually(func() bool { got, err = os.ReadFile(m.path("x")); return err == nil }) {
		t.Fatal(err)
	}
	sameBytes(t, "x", got, want)
}

func TestASeriesWithNoFileIsEmptyAndWarns(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(namingTools + "f = create()\nname_series(f, 'part%b.h5')")
	got := s.try("cat", source, "series")
	if wantPhrases(t, got.stderr, "/series", "is empty", "no source"); got.status != 0 || got.stdout != "" {
		t.Errorf("cat: %+v", got)
	}
	if got := s.try("check", "--strict", source); got.status != 1 {
		t.Errorf("a strict check: %+v", got)
	}
	s.python(namingTools+"data_file(args[0], 1)", filepath.Join(filepath.Dir(source), "part0.h5"))
	if got := s.try("cat", source, "series"); got != (outcome{stdout: "\x01\x01"}) {
		t.Errorf("with a file: %+v", got)
	}
}

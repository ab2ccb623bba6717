package integration

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// risingNumbers get longer towards the end, so that the first rows say too little of the size.
const risingNumbers = `
f = create()
f["g/n"] = np.arange(300_000) ** 2
f["link"] = h5py.SoftLink("/g/n")
`

// wantSizeAtLeast returns the size that stat gives.
func (m *mount) wantSizeAtLeast(name string, least int) int64 {
	m.t.Helper()
	size := stat(m.t, m.path(name)).Size()
	if size < int64(least) {
		m.t.Errorf("%s: stat gives %d of %d bytes", name, size, least)
	}
	return size
}

func (m *mount) wantExactSize(name string, want int) {
	m.t.Helper()
	if size := stat(m.t, m.path(name)).Size(); size != int64(want) {
		m.t.Errorf("%s: stat gives %d bytes, want %d", name, size, want)
	}
}

// openWithoutStat differs from os.Open, which asks for the size again.
func (m *mount) openWithoutStat(name string) int {
	m.t.Helper()
	descriptor, err := syscall.Open(m.path(name), syscall.O_CLOEXEC, 0)
	must(m.t, err)
	m.t.Cleanup(func() { _ = syscall.Close(descriptor) })
	return descriptor
}

func (m *mount) bySendfile(name string) []byte {
	m.t.Helper()
	from := m.openWithoutStat(name)
	to, err := os.Create(filepath.Join(m.mkdir(), "copy"))
	must(m.t, err)
	defer to.Close()
	for {
		sent, err := syscall.Sendfile(int(to.Fd()), from, nil, 1<<30)
		must(m.t, err)
		if sent == 0 {
			return readFile(m.t, to.Name())
		}
	}
}

func TestAViewThatIsNotListedHasItsExactSize(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(risingNumbers)
	for flags, names := range map[string][]string{
		"":           {"g.csv", "g/n.txt"},
		"--follow":   {"g.csv"},
		"--show csv": {"g/n.txt", "g/.csv", "g[1:].csv", "g/n[1:].csv", "g/n*.csv", "link.csv"},
	} {
		m := s.mount(source, strings.Fields(flags)...)
		for _, name := range names {
			m.wantExactSize(name, len(s.run("cat", source, name)))
		}
	}
}

func TestAListedViewIsNeverLargerThanStatSays(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	// Each dataset starts with values that are short as text, and goes on with the longest.
	source := s.fixture(`
f = create()
def put(name, short, long, dtype):
    f[name] = np.array([short] * 70_000 + [long] * 200_000, dtype)
put("integers", 0, -128, "i1")
put("floats", 0, -2.2250738585072014e-308, "f8")
put("padded", b"", b"=\xff\xff\xff,", "S5")
put("lines", b"", b"=\xff\xff\xff\xff\xff\n", h5py.string_dtype("ascii"))
put("labels", 0, 1, h5py.enum_dtype({"a": 0, '="""""\n\n\n"""""': 1}, "u1"))
frame = f.create_group("frame")
frame.attrs.update({"encoding-type": "dataframe", "_index": "kind", "column-order": np.array([], "S1")})
put("frame/kind/codes", -1, 0, "i1")
f["frame/kind/categories"] = ['"' * 20]
f["frame/kind"].attrs["encoding-type"] = "categorical"
`)
	m := s.mount(source, "--show", "csv,txt")
	names := []string{"frame.csv"}
	for _, dataset := range []string{"integers", "floats", "padded", "lines", "labels"} {
		names = append(names, dataset+".csv", dataset+".txt")
	}
	for _, name := range names {
		want := s.run("cat", source, name)
		m.wantSizeAtLeast(name, len(want))
		sameBytes(t, name, m.read(name), []byte(want))
		m.wantExactSize(name, len(want))
	}
}

func TestAnUpperBoundAddsNothingToWhatIsRead(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(risingNumbers)
	want := []byte(s.run("cat", source, "g.csv"))
	for _, flags := range []string{"", "--direct-io", "--follow"} {
		m := s.mount(source, strings.Fields("--show csv "+flags)...)
		if m.wantSizeAtLeast("g.csv", len(want)) == int64(len(want)) {
			t.Fatal("stat has rendered the whole of a listed view")
		}
		if n, _ := syscall.Pread(m.openWithoutStat("g.csv"), make([]byte, 100), int64(len(want))+10_000); n > 0 {
			t.Errorf("with %q, there are %d bytes past the end", flags, n)
		}
		m = s.mount(source, strings.Fields("--show csv "+flags)...)
		sameBytes(t, "sendfile with "+flags, m.bySendfile("g.csv"), want)
	}
}

func TestDaskGetsEveryRowOfACSV(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	source := s.fixture(risingNumbers)
	wantOutput(t, s.output(python, "-c", `
import sys, dask.dataframe
for path in sys.argv[1:]:
    print(len(dask.dataframe.read_csv(path, blocksize=1 << 19).compute()))
`, s.mount(source).path("g.csv"), s.mount(source, "--show", "csv").path("g.csv")), "300000\n300000\n")
}

func TestLongJSONLinesHaveTheirExactSize(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
f["x"] = np.array([("a" * (40_000 if i < 1200 else 120_000),) for i in range(1300)], [("s", h5py.string_dtype())])
`)
	const want = 1200*40_000 + 100*120_000 + 1300*len(`{"s":""}`+"\n")
	wantPhrases(t, s.run("ls", "--json", source, "x"), fmt.Sprintf(`"size":%d,`, want))
	s.mount(source).wantExactSize("x", want)
	if got := len(s.mount(source, "--follow").bySendfile("x")); got != want {
		t.Errorf("sendfile gave %d of %d bytes", got, want)
	}
}

func TestADamagedFileIsNotTakenForAnEmptyOne(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(heapUsers, "records")
	content := readFile(t, source)
	clear(content[bytes.Index(content, []byte("w1309\x00"))-16:][:500])
	must(t, os.WriteFile(source, content, 0o644))
	m := s.mount(source)
	for _, name := range []string{"x", "x.csv"} {
		if got := s.exec("tar", "-cf", "archive.tar", "-C", m.root, name); got.status == 0 {
			t.Errorf("tar takes %s without an error", name)
		}
	}
	wantPhrases(t, s.run("ls", source), "size unknown")
	wantPhrases(t, s.run("info", source, "x"), "unknown, stored in")
}

func TestAFileThatBecomesReadableIsNotCutShort(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
layout = h5py.VirtualLayout((2,), h5py.string_dtype())
layout[:] = h5py.VirtualSource("late.h5", "x", (2,))
f.create_virtual_dataset("x", layout)
`)
	late := s.fixture(`f = create(); f["x"] = ["one", "two"]`)
	m := s.mount(source)
	m.wantSizeAtLeast("x", 1)
	must(t, os.Rename(late, filepath.Join(filepath.Dir(source), "late.h5")))
	isReadable := func() bool {
		descriptor, err := syscall.Open(m.path("x"), syscall.O_CLOEXEC, 0)
		return err == nil && syscall.Close(descriptor) == nil
	}
	if !eventually(isReadable) {
		t.Fatal("the source is never found")
	}
	sameBytes(t, "x", m.bySendfile("x"), []byte("one\ntwo\n"))
}

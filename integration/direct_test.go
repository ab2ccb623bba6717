package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

func TestDirectIOServesEveryReaderPastThePageCache(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
data = (np.arange(6 * 300 * 1500) // 3).astype("<u2").reshape(6, 300, 1500)
f.create_dataset("tiles", data=data, chunks=(1, 128, 640), compression=1, shuffle=True)
f["plain"] = data
layout = h5py.VirtualLayout(data.shape, data.dtype)
for i in range(6):
    layout[i] = h5py.VirtualSource(".", "tiles", data.shape)[5 - i]
f.create_virtual_dataset("stack", layout)
f["words"] = [f"word {i}" for i in range(1000)]
`)
	want := s.reference(source, "native", "tiles", "plain", "stack")
	want["words"] = s.variableReference(source, "words")["words"]
	m := s.mount(source, "-o", "direct_io")
	for name, content := range want {
		before := m.status().BytesRead
		for range 2 {
			sameBytes(t, name, m.read(name), content)
		}
		if served := m.status().BytesRead - before; served != 2*int64(len(content)) {
			t.Errorf("%s: the daemon served %d bytes for two reads of %d", name, served, len(content))
		}
		sameRange(t, m.open(name, os.O_RDONLY), content, 1001, len(content)/2)
		copied := filepath.Join(s.mkdir(), "copy")
		s.python("import shutil\nshutil.copyfile(args[0], args[1])", m.path(name), copied)
		sameBytes(t, name+" by sendfile", readFile(t, copied), content)

		mapped, err := unix.Mmap(int(m.open(name, os.O_RDONLY).Fd()), 0, len(content), unix.PROT_READ, unix.MAP_SHARED)
		if err != nil {
			wantPhrases(t, s.run("status", m.root), "cannot combine direct I/O")
			continue
		}
		sameBytes(t, name+" by mmap", mapped, content)
		must(t, unix.Munmap(mapped))
	}
}

func TestAfterManySmallFilesTheNextComeWithTheirOpening(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
for i in range(100):
    f[f"d{i}"] = noise(1 + 70 * i)
f["last"] = noise(4096)  # whole pages, which every kernel is sent
damage_chunk(f.create_dataset("bad", data=noise(100), fletcher32=True), (0,))
`)
	names := []string{"last"}
	for i := range 100 {
		names = append(names, fmt.Sprint("d", i))
	}
	want, m := s.reference(source, "native", names...), s.mount(source)
	for _, name := range names[1:] {
		sameBytes(t, name, m.read(name), want[name])
	}
	before, last := m.status().BytesRead, m.open("last", os.O_RDONLY)
	sent := m.status().BytesRead - before
	sameRange(t, last, want["last"], 0, 20000)
	if total := m.status().BytesRead - before; sent != 16384 || total != 16384 {
		t.Errorf("of 16384 bytes, %d were sent at the opening and %d in all", sent, total)
	}
	_, err := m.open("bad", os.O_RDONLY).Read(make([]byte, 1))
	wantErrno(t, "a damaged one", err, unix.EIO)
}

func TestAWalkOverSmallFilesIsSentEachBeforeItsOpening(t *testing.T) {
	t.Parallel()
	const fileBytes, walked = 4096, 80 // whole pages, which every kernel is sent
	s := newSandbox(t)
	source := s.fixture(`
f = create()
for i in range(100):
    f.create_dataset(f"d{i:03}", data=noise(1024), fletcher32=i % 2)
damage_chunk(f["d091"], (0,))
`)
	m := s.mount(source)
	names := list(t, m.root)
	want := s.reference(source, "native", slices.Delete(slices.Clone(names), 91, 92)...)
	for _, name := range names[:walked] {
		sameBytes(t, name, m.read(name), want[name])
	}
	if !eventually(func() bool { return m.status().BytesRead == (walked+1)*fileBytes }) {
		t.Errorf("%d bytes were sent, want those of %d files", m.status().BytesRead, walked+1)
	}
	for _, name := range names[walked:] {
		got, err := os.ReadFile(m.path(name))
		if name == "d091" {
			wantErrno(t, "a damaged one", err, unix.EIO)
			continue
		}
		sameBytes(t, name, got, want[name])
	}
}

func TestAFileThatIsOpenedWhileItIsDecodedAheadIsNotSentUnderItsReader(t *testing.T) {
	t.Parallel()
	const fileBytes, quick, slow = 4096, 70, 20
	s := newSandbox(t)
	m := s.mount(s.fixture(`
f = create()
for i in range(70):
    f[f"a{i:02}"] = noise(1024)
for i in range(20):
    f.create_dataset(f"b{i:02}", data=noise(1024), maxshape=(None,), chunks=(1 << 22,), compression=1)
`))
	for _, name := range list(t, m.root) {
		m.read(name)
	}
	if sent := m.status().BytesRead; sent > (quick+slow)*fileBytes {
		t.Errorf("%d bytes were sent, which is some files twice", sent)
	}
}

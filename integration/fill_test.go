package integration

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// twoSources writes g/v, whose second half comes from late.h5. That file is made as parked.h5.
const twoSources = `
import os
os.chdir(os.path.dirname(source))
for name, values in ("early.h5", [1, 2]), ("parked.h5", [30, 40]):
    with h5py.File(name, "w") as part:
        part["x"] = np.uint8(values)
layout = h5py.VirtualLayout((4,), "u1")
layout[:2], layout[2:] = (h5py.VirtualSource(name, "x", (2,)) for name in ("early.h5", "late.h5"))
f = create()
f.create_virtual_dataset("g/v", layout, fillvalue=7)
`

func TestFillDoesNotOutliveTheArrivalOfItsSource(t *testing.T) {
	t.Parallel()
	for kind, flags := range map[string][]string{"file": nil, "directory": nil, "followed": {"--follow"}} {
		t.Run(kind, func(t *testing.T) {
			s := newSandbox(t)
			source, at := s.fixture(twoSources), "g"
			dir := filepath.Dir(source)
			if kind == "directory" {
				source, at = dir, "source.h5/g"
			}
			m := s.mount(source, append(flags, "--missing", "fill")...)
			forms := map[string][2]string{
				"/v":        {"\x01\x02\x07\x07", "\x01\x02\x1e\x28"},
				"/v[1:]":    {"\x02\x07\x07", "\x02\x1e\x28"},
				"/v*":       {"\x01\x02\x07\x07", "\x01\x02\x1e\x28"},
				".zarr/v/0": {"\x01\x02\x07\x07", "\x01\x02\x1e\x28"},
				"/v.txt":    {"1\n2\n7\n7\n", "1\n2\n30\n40\n"},
				".csv":      {"v\n1\n2\n7\n7\n", "v\n1\n2\n30\n40\n"},
			}
			for form, content := range forms {
				sameBytes(t, form, m.read(at+form), []byte(content[0]))
			}
			open := m.open(at+"/v", os.O_RDONLY)
			must(t, os.Rename(filepath.Join(dir, "parked.h5"), filepath.Join(dir, "late.h5")))
			for form, content := range forms {
				m.awaitText(at+form, content[1])
			}
			last := make([]byte, 1)
			if !eventually(func() bool {
				_, err := open.ReadAt(last, 3)
				return err == nil && last[0] == 40
			}) {
				t.Errorf("a descriptor that was open still gives %d", last[0])
			}
		})
	}
}

func TestAFileOfASeriesThatVanishesIsNoGap(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	w := s.obeying(unlimitedMappings + `append(part, "bbbb"); first.close()`)
	m := s.mount(w.source)
	if size := stat(t, m.path("series")).Size(); size != 8 {
		t.Fatalf("the series has %d bytes", size)
	}
	must(t, os.Remove(filepath.Join(filepath.Dir(w.source), "part0.h5")))
	_, err := os.ReadFile(m.path("series"))
	wantErrno(t, "series", err, syscall.EIO)
	m.wantCause("series", "part0.h5")
}

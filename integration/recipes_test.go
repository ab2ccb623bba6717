package integration

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
)

func TestCProgramFindsEachFramesMaximum(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	code, err := filepath.Abs("../examples/frame_max.c")
	must(t, err)
	program := filepath.Join(s.mkdir(), "frame_max")
	s.output(cmp.Or(os.Getenv("CC"), "gcc"), "-O2", "-Wall", "-Wextra", "-Werror", "-o", program, code)
	source := s.fixture(`
f = create()
data = [rng.integers(0, top, (70, 90)) for top in rng.integers(10, 65536, 25)]
f.create_dataset("frames", data=data, dtype=">u2", chunks=(4, 32, 32), shuffle=True, compression="gzip")
`)
	want := s.python(`for i, frame in enumerate(h5py.File(args[0])["frames"]): print(i, frame.max())`, source)
	frames := s.mount(source).path("frames")
	wantOutput(t, s.output(program, frames, "70", "90"), want)
	if got := s.exec(program, frames, "70", "91"); got.status != 1 {
		t.Errorf("a wrong width gives %+v", got)
	}
}

package integration

import (
	"bufio"
	"cmp"
	"os"
	"path/filepath"
	"testing"
)

// swmrWriter appends to a dataset of each chunk index, says so, and waits to be killed.
const swmrWriter = `
source = args[0]
f = create(libver="latest")
data = noise((20, 30, 40))
with h5py.File(args[1], "w") as reference:
    for name, most in dict(extensible=(None, 30, 40), btree=(None, None, 40), fixed=(50, 30, 40)).items():
        for compression in None, "gzip":
            f.create_dataset(f"{name}_{compression}", (0, 30, 40), "<i4", chunks=(3, 30, 40), maxshape=most, compression=compression)
            reference[f"{name}_{compression}"] = data
f.swmr_mode = True
for x in f.values():
    for i, frame in enumerate(data):
        x.resize(i + 1, 0)
        x[i] = frame
        x.flush()
print(flush=True)
sys.stdin.read()
`

func TestASWMRFileIsReadWhetherItsWriterIsIdleOrDead(t *testing.T) {
	t.Parallel()
	for name, python := range map[string]func(testing.TB) string{
		"usual":   func(testing.TB) string { return cmp.Or(os.Getenv("H5FUSE_PYTHON"), "/usr/bin/python3") },
		"current": daskPython,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t)
			source, reference := filepath.Join(s.mkdir(), "scan.h5"), filepath.Join(s.mkdir(), "reference.h5")
			// The format of 1.10 is the newest that every build reads.
			writer := s.command(python(t), "-c", prelude+"\ncreate = lambda libver: h5py.File(source, 'w', libver=('v110', 'v110'))\n"+swmrWriter, source, reference)
			_, err := writer.StdinPipe()
			must(t, err)
			said, err := writer.StdoutPipe()
			must(t, err)
			must(t, writer.Start())
			_, err = bufio.NewReader(said).ReadString('\n')
			must(t, err)
			want, before := s.reference(reference, "native"), readFile(t, source)

			s.mount(source).expect(want)
			must(t, writer.Process.Kill())
			_ = writer.Wait() // it was killed
			s.mount(source).expect(want)
			if got := s.try("check", "--strict", source); got.status != 0 || got.stderr != "" {
				t.Errorf("check: %+v", got)
			}
			sameBytes(t, "the source", readFile(t, source), before)
		})
	}
}

func TestAFileLeftOpenByACrashedWriterIsRead(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	sameBytes(t, "x", s.mount(s.testdata("crashed_writer.h5")).read("x"), []byte{1, 0, 0, 0, 0, 0, 0, 0})
}

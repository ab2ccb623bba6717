package integration

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestCProgramFindsEachFramesMaximum(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	code, err := filepath.Abs("../examples/frame_max.c")
	must(t, err)
	program := filepath.Join(s.mkdir(), "frame_max")
	s.output("sh", "-c", cmp.Or(os.Getenv("CC"), "gcc")+` "$@"`, "cc", "-O2", "-Wall", "-Wextra", "-Werror", "-o", program, code)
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

// recipe returns the block of code on the page that holds a marker.
func recipe(t *testing.T, marker string) string {
	t.Helper()
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllSubmatch(readFile(t, "../docs/recipes.md"), -1) {
		if strings.Contains(string(block[1]), marker) {
			return string(block[1])
		}
	}
	t.Fatalf("the page has no recipe with %q", marker)
	return ""
}

// trainingRecipe returns the recipe for a mounted file, and that file.
func (s *sandbox) trainingRecipe(t *testing.T) (code, source string) {
	t.Helper()
	source = s.fixture(`f = create(); f.create_dataset("images", data=noise((50, 6, 7), ">u2"), chunks=(8, 6, 7), compression=1)`)
	return strings.ReplaceAll(recipe(t, "class Samples"), "train/", s.mount(source, "--direct-io").root+"/"), source
}

func TestTheTrainingRecipeGivesEachSampleUnderEveryStartMethod(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	code, source := s.trainingRecipe(t)
	wantOutput(t, s.python(code+`
if __name__ == "__main__":
    import multiprocessing
    for method in "fork", "spawn", "forkserver":
        with multiprocessing.get_context(method).Pool(2) as workers:
            samples = workers.map(images.__getitem__, range(len(images)))
        print(method, np.array_equal(samples, h5py.File(args[0])["images"]))
`, source), "fork True\nspawn True\nforkserver True\n")
}

func TestTheTrainingRecipeRefusesAShortOrAbsentSample(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	code, _ := s.trainingRecipe(t)
	wantOutput(t, s.python(code+`
def outcome(i):
    try:
        return images[i].shape
    except Exception as error:
        return type(error).__name__
print(outcome(-1), outcome(50))
os.pread = lambda *_: bytes(2)
print(outcome(0))
`), "(6, 7) IndexError\nOSError\n")
}

package integration

import "testing"

// Each dataset reaches its long strings in another way: straight from the heap, through a helper, or
// padded to a fixed length. The strings are longer than the cache.
const longStrings = `
f = h5py.File(source, "w")
texts = ["short", 'é "quoted", \\ ' * 400_000, "", "€" * 1_500_001]
f.create_dataset("heap", data=texts, dtype=h5py.string_dtype())
f.create_dataset("helped", data=texts, dtype=h5py.string_dtype(), fillvalue="none")
f["fixed"] = np.array([text.encode() for text in texts])
f["part_1"], f["part_2"] = f["heap"], f["helped"]
`

const checkLongStrings = `
import csv, sys
import h5py, numpy as np, pyarrow.parquet, zarr
source, root = sys.argv[1:]
csv.field_size_limit(1 << 30)
texts = list(h5py.File(source)["heap"].asstr()[:])
def read(name):
    return open(f"{root}/{name}", encoding="utf-8", newline="").read()
for name, want in {"heap": texts, "helped": texts, "fixed": texts, "heap[::-2]": texts[::-2], "part_*": texts * 2}.items():
    lines = "".join(text + "\n" for text in want)
    assert name == "fixed" or read(name) == lines, name
    assert read(name + ".txt") == lines.replace("\\", "\\\\"), name
    assert [row[-1] for row in csv.reader(read(name + ".csv").split("\n")[1:-1])] == want, name
    with open(f"{root}/{name}.parquet", "rb") as file:
        assert pyarrow.parquet.read_table(file, use_threads=False).columns[-1].to_pylist() == want, name
assert np.load(f"{root}/heap[1:3].npy").tolist() == texts[1:3]
store = zarr.open_group(f"{root}/.zarr", mode="r")
assert store["heap"][:].tolist() == texts and store["helped"][:].tolist() == texts
assert [text.decode() for text in store["fixed"][:]] == texts
print("equal")
`

func TestLongStringsComeBackWholeFromEveryView(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	source := s.fixture(longStrings)
	m := s.mount(source, "--cache", "4MiB")
	wantOutput(t, s.output(python, "-c", checkLongStrings, source, m.root), "equal\n")
}

func TestLongStringsAreReadWithoutASpill(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(longStrings)
	s.mount(source, "--spill", "0").expect(s.variableReference(source, "heap", "helped"))
}

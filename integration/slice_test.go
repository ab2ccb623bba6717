package integration

import "testing"

// randomSlices compares args[0] random indices of each dataset with NumPy's result.
const randomSlices = `
import random
random.seed(5)

def term(length):
    if length and random.random() < 0.25:
        return str(random.randrange(-length, length))
    start, stop = (random.choice(["", "", random.randint(-length - 2, length + 2)]) for _ in range(2))
    return f"{start}:{stop}" + random.choice(["", "", ":2", ":3", ":-1", ":-2", ":-7", ":11"])

def index(shape, first):
    terms = [term(length) for length in shape]
    start, stop = sorted(random.randint(0, len(terms)) for _ in range(2))
    terms = random.choice([terms, terms[:stop], terms[:start] + ["..."] + terms[stop:]])
    if not first and random.random() < 0.4:
        terms.insert(random.randint(0, len(terms)), "None")
    return "[" + (",".join(terms) or "()") + "]"

for name, dataset in f.items():
    whole = dataset[...]
    if whole.dtype != object:
        whole = whole.astype(whole.dtype.newbyteorder("<"))
    for _ in range(int(args[0])):
        path, picked = name, np.arange(whole.size).reshape(whole.shape)
        for first in random.choice([[False], [True, False]]):
            text = index(picked.shape, first)
            path, picked = path + text, np.asarray(eval("picked" + text))
        want = whole.ravel()[picked.ravel()]
        if whole.dtype != object:
            raw = want.tobytes()
            same(path, np.load(path + ".npy"), want.reshape(picked.shape))
        else:
            parts = [e + b"\n" if isinstance(e, bytes) else e.tobytes() for e in want]
            raw = b"".join(parts)
            same(path, np.fromfile(path + ".offsets", "<i8"), np.cumsum([0, *map(len, parts)]))
            if h5py.check_string_dtype(dataset.dtype):
                assert np.load(path + ".npy").tolist() == want.astype("U").reshape(picked.shape).tolist(), path
        assert open(path, "rb").read() == raw, path
        assert os.stat(path).st_size == len(raw), path
        assert json.load(open(path + ".json"))["shape"] == list(picked.shape), path
`

func TestRandomSlicesOfEveryLayoutMatchNumPy(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
shape = (13, 17, 11)
f.create_dataset("chunked", data=noise(shape, ">i4"), chunks=(4, 5, 3), compression=1, shuffle=True)
f.create_dataset("unfiltered", data=noise(shape), chunks=(5, 17, 4))
f.create_dataset("helper", data=noise(shape), chunks=(4, 5, 6), scaleoffset=0)
f.create_dataset("sparse", shape, "<f8", chunks=(3, 3, 3), compression=1, fillvalue=-1)[2:7, 4:] = 5
f["contiguous"], f["swapped"], f["scalar"] = noise(shape), noise(shape, ">u2"), 7
raw_dataset(f, "compact", h5t.STD_I16BE, (9, 8, 7), dcpl(layout=h5d.COMPACT))
layout = h5py.VirtualLayout((27, 17, 11), "<i4")
layout[0:26:2], layout[1:26:2] = h5py.VirtualSource(f["unfiltered"]), h5py.VirtualSource(f["contiguous"])
f.create_virtual_dataset("virtual", layout, fillvalue=-3)
f.create_dataset("strings", (9, 14), h5py.string_dtype(), noise((9, 14)).astype("S").astype(object), chunks=(4, 3))
ragged = f.create_dataset("ragged", (40,), h5py.vlen_dtype("<i2"))
for i in range(35):
    ragged[i] = noise(i + 2, "<i2")
`)
	s.mount(source).compare(source, randomSlices, "40")
}

func TestRandomSlicesMatchNumPyWhenChunksOutgrowTheCache(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
f.create_dataset("row", data=noise((61, 90, 100), ">i4"), chunks=(47, 16, 21), compression=1)
f.create_dataset("huge", data=noise((700, 600)), chunks=(650, 600), compression=1)
`)
	s.mount(source, "--cache", "1MiB").compare(source, randomSlices, "25")
}

func TestASliceDecodesOnlyTheChunksThatItCovers(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
f.create_dataset("x", data=noise((40, 64, 64)), chunks=(4, 16, 16), compression=1)
`)
	for name, chunks := range map[string]int64{"x[5]": 16, "x[:,20,20].npy": 10, "x[::-8,15:17,0]": 10, "x[4:12][-1,:16].png": 4, "x[3:3]": 0, "x[0].json": 0} {
		m := s.mount(source)
		m.read(name)
		if got := m.status().ChunksDecoded; got != chunks {
			t.Errorf("%s decoded %d chunks, want %d", name, got, chunks)
		}
	}
}

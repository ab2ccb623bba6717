package integration

import (
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"syscall"
	"testing"
)

const virtualTools = `
import os
os.chdir(os.path.dirname(source))
f = create(libver="latest")
UNLIMITED = h5s.UNLIMITED

def part(file, data, **options):
    """Writes the dataset x of another file."""
    with h5py.File(file, "w") as other:
        return h5py.VirtualSource(other.create_dataset("x", data=data, **options))

def virtual(name, shape, *mappings, dtype="<i4", fill=-1):
    layout = h5py.VirtualLayout(shape, dtype)
    for where, what in mappings:
        layout[where] = what
    f.create_virtual_dataset(name, layout, fillvalue=fill)

def select(shape, *slabs, maxshape=None):
    """The union of slabs, each (start, count, stride, block)."""
    space = h5s.create_simple(shape, maxshape)
    for i, slab in enumerate(slabs):
        space.select_hyperslab(*slab, op=h5s.SELECT_OR if i else h5s.SELECT_SET)
    return space

def mapped(name, *mappings):
    """A virtual dataset from (selection, file, dataset, selection)."""
    plist = dcpl(fill_value=np.array(-1, "<i4"))
    for where, file, dataset, what in mappings:
        plist.set_virtual(where, file.encode(), dataset.encode(), what)
    h5d.create(f.id, name.encode(), h5t.STD_I32LE, mappings[0][0], dcpl=plist)

at = np.s_
`

// virtualReference returns h5py's values for the virtual datasets of the root group.
func (s *sandbox) virtualReference(source string) map[string][]byte {
	s.t.Helper()
	var datasets map[string][]byte
	must(s.t, json.Unmarshal([]byte(s.python(`
def served(dataset):
    # libhdf5 counts overlapping elements twice, and may then leave gaps unfilled.
    values = np.full(dataset.shape, dataset.fillvalue, dataset.dtype.newbyteorder("<"))
    dataset.id.read(h5s.ALL, h5s.ALL, values)
    return base64.b64encode(values.tobytes()).decode()
print(json.dumps({name: served(d) for name, d in h5py.File(args[0]).items() if d.is_virtual}))
`, source)), &datasets))
	if len(datasets) == 0 {
		s.t.Fatal("the fixture holds no virtual dataset")
	}
	return datasets
}

func TestVirtualDatasetsReadAsInH5py(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"tiled": `
tiles = [part(f"{i}.h5", noise((3, 20, 30)), chunks=(2, 7, 11), compression="gzip") for i in range(4)]
virtual("tight", (3, 40, 60), *[(at[:, i // 2 * 20 : i // 2 * 20 + 20, i % 2 * 30 : i % 2 * 30 + 30], t) for i, t in enumerate(tiles)])
virtual("gaps", (4, 45, 70), (at[:3, 1:21, 2:32], tiles[0]), (at[1:, 25:, 40:], tiles[1]), fill=1234)
virtual("cropped", (10, 10), (at[:], tiles[2][1, 5:15, 8:18]))
virtual("unmapped", (10, 10))`,
		"interleaved": `
parts = [part(f"{i}.h5", noise((10, 12)), chunks=(1, 12)) for i in range(3)]
virtual("rows", (30, 12), *[(at[i::3], p) for i, p in enumerate(parts)])
virtual("columns", (10, 48), *[(at[:, i::4], p) for i, p in enumerate(parts)])
virtual("thinned", (5, 4), (at[:], parts[0][::2, 1::3]))
mapped("blocks", *[(select((30, 12), ((2 * i, 0), (5, 1), (6, 1), (2, 12))), f"{i}.h5", "x", select((10, 12))) for i in range(3)])`,
		"overlapping": `
a, b = part("a.h5", noise((6, 10))), part("b.h5", noise((6, 10)))
virtual("covered", (9, 10), (at[:6], a), (at[3:], b))
virtual("reversed", (9, 10), (at[3:], b), (at[:6], a))
virtual("with_gap", (10, 10), (at[:6], a), (at[2:8], b))`,
		"irregular": `
a = part("a.h5", noise((6, 10)), chunks=(4, 4), compression="lzf")
corner = select((8, 8), ((0, 0), (6, 2)), ((4, 2), (2, 4)))
mapped("corner", (corner, "a.h5", "x", select((6, 10), ((1, 2), (4, 5)))))
mapped("from_corner", (select((20,)), "a.h5", "x", select((6, 10), ((0, 0), (6, 2)), ((4, 2), (2, 4)))))
mapped("overlap_with_gap", (corner, "a.h5", "x", select((6, 10), ((1, 2), (4, 5)))), (select((8, 8), ((0, 0), (7, 7))), "b.h5", "x", select((49,))))
part("b.h5", noise(49))
virtual("reshaped", (4, 15), (at[:], a))
virtual("picked", (3, 10), (at[:], a[[0, 1, 4]]))`,
		"unlimited": `
def endless(start, stride):
    return select((0, 8), ((start, 0), (UNLIMITED, 1), (stride, 1), (1, 8)), maxshape=(UNLIMITED, 8))
for i, rows in enumerate([7, 4]):
    part(f"{i}.h5", noise((rows, 8)), maxshape=(None, 8), chunks=(2, 8), compression="gzip")
mapped("interleaved", *[(endless(i, 2), f"{i}.h5", "x", endless(0, 1)) for i in range(2)])
growing = select((0, 8), ((0, 0), (1, 1), (1, 1), (UNLIMITED, 8)), maxshape=(UNLIMITED, 8))
mapped("growing", (growing, "0.h5", "x", growing))`,
		"numbered": `
for i in range(12):
    part(f"100%_{i}.h5", noise((3, 8)), compression="gzip")
    f[f"block{i}"] = noise((3, 8))
def blocks(stride):
    return select((0, 8), ((0, 0), (UNLIMITED, 1), (stride, 1), (3, 8)), maxshape=(UNLIMITED, 8))
mapped("files", (blocks(3), "100%%_%b.h5", "x", select((3, 8))))
mapped("datasets", (blocks(4), ".", "block%b", select((3, 8))))
mapped("percent", (select((3, 8)), "100%%_5.h5", "x", select((3, 8))))`,
		"converted": `
parts = [part(f"{i}.h5", noise((2, 50), code), compression="lzf") for i, code in enumerate([">i4", "<i4", "<u2", ">f8"])]
for code in "<i4", ">i4", ">f4", "i1":
    virtual(code, (9, 50), *[(at[2 * i : 2 * i + 2], p) for i, p in enumerate(parts)], dtype=code, fill=-2)`,
		"nested": `
f["own"] = noise((4, 10))
f.create_dataset("sparse", (4, 10), "<i4", chunks=(1, 10), fillvalue=99)[1] = noise(10)
f["alias"] = h5py.SoftLink("/own")
virtual("inner", (9, 10), (at[:4], h5py.VirtualSource(".", "alias", (4, 10))), (at[5:], h5py.VirtualSource(".", "/sparse", (4, 10))))
virtual("outer", (14, 10), (at[:9], h5py.VirtualSource(".", "inner", (9, 10))), (at[10:], part("a.h5", noise((4, 10)))), fill=7)
os.mkdir("sub")
part("sub/a.h5", noise((4, 10)), scaleoffset=0)
with h5py.File("sub/middle.h5", "w") as middle:
    layout = h5py.VirtualLayout((4, 10), "<i4")
    layout[:] = h5py.VirtualSource("./a.h5", "x", (4, 10))
    middle.create_virtual_dataset("x", layout)
virtual("far", (4, 10), (at[:], h5py.VirtualSource("sub/middle.h5", "x", (4, 10))))`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			source := s.fixture(virtualTools + script)
			s.mount(source).expect(s.virtualReference(source))
		})
	}
}

func TestAStackOfDetectorFilesIsDecodedByTheDaemon(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(virtualTools + `
import zstandard
data = f["plain"] = noise((12, 64, 64), "<u2")
for i in range(3):
    with h5py.File(f"data_{i}.h5", "w") as other:
        encoded_dataset(other, "x", data[4 * i : 4 * i + 4], (1, 64, 64), ZSTD, zstandard.compress)
virtual("stack", data.shape, *[(at[4 * i : 4 * i + 4], h5py.VirtualSource(f"data_{i}.h5", "x", (4, 64, 64))) for i in range(3)], dtype="<u2", fill=0)
`)
	m := s.mount(source)
	m.expect(map[string][]byte{"stack": s.reference(source, "native", "plain")["plain"]})
	if got := m.status().ChunksDecoded; got != 12 {
		t.Errorf("%d chunks were decoded, want each of the 12 frames once", got)
	}
}

func TestAVirtualDatasetMayHoldStrings(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(virtualTools + variableTools + `
data = words(30)
data[10:15] = ""
f["plain"], f["own"] = data, data[15:]
virtual("joined", (30,), (at[:10], part("a.h5", data[:10], compression="lzf")), (at[15:], h5py.VirtualSource(".", "own", (15,))), dtype=text, fill=None)
`)
	s.mount(source).expect(map[string][]byte{"joined": s.variableReference(source, "plain")["plain"]})
}

func TestAMissingVirtualSourceFailsOnlyItsPartUnlessFillIsAskedFor(t *testing.T) {
	t.Parallel()
	const row = 1 << 16
	s := newSandbox(t)
	source := s.fixture(virtualTools + `
n = 1 << 14
for suffix, shape in ("", (n,)), ("_reshaped", (128, 128)):
    first, last = (part(f"{i}{suffix}.h5", noise(shape), compression="gzip") for i in range(2))
    for name, lost in ("no_file", ("lost.h5", "x")), ("no_dataset", ("0.h5", "lost")):
        virtual(name + suffix, (3, n), (0, first), (1, h5py.VirtualSource(*lost, shape)), (2, last))
`)
	filled := s.virtualReference(source)
	m := s.mount(source)
	for name, want := range filled {
		file := m.open(name, syscall.O_DIRECT)
		sameRange(t, file, want, 0, row)
		_, err := file.ReadAt(make([]byte, 2), 2*row-1)
		wantErrno(t, name, err, syscall.EIO)
		sameRange(t, file, want, 2*row, row)
		wantPhrases(t, m.causes(name), "lost", "--missing fill")
	}
	s.mount(source, "--missing", "fill").expect(filled)
}

func TestRandomVirtualMappingsReadAsInH5py(t *testing.T) {
	t.Parallel()
	for seed, cache := range []string{"64MiB", "8KiB"} {
		t.Run(cache, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			source := s.fixture(virtualTools+`
import random
random.seed(args[0])
SIDE = 24
for rank in 1, 2, 3:
    for i, code in enumerate(["<i4", "<i4", ">i4", "<i2"]):
        chunks = tuple(random.randint(3, SIDE) for _ in range(rank))
        part(f"{rank}_{i}.h5", noise((SIDE,) * rank, code), **(dict(chunks=chunks, compression="gzip") if i else {}))

def place(shape, lengths):
    """A random regular selection with that many elements along each axis."""
    axes = []
    for side, length in zip(shape, lengths):
        count = random.choice([1] + [n for n in range(1, length + 1) if length % n == 0])
        block = length // count
        stride = block + random.randint(0, (side - length) // max(count - 1, 1))
        axes.append((random.randint(0, side - (count - 1) * stride - block), count, stride, block))
    return select(shape, tuple(zip(*axes)))

for i in range(80):
    shape, mappings = tuple(random.randint(1, SIDE) for _ in range(random.randint(1, 3))), []
    for _ in range(random.randint(1, 5)):
        lengths = [random.choice([1, side, random.randint(1, side)]) for side in shape]
        taken = list(lengths)
        if random.random() < 0.3:
            taken = [n for n in taken if n > 1] or [1]
        if random.random() < 0.3 and len(taken) < 3:
            taken.insert(random.randint(0, len(taken)), 1)
        if random.random() < 0.15:
            random.shuffle(taken)
        mappings.append((place(shape, lengths), f"{len(taken)}_{random.randrange(4)}.h5", "x", place((SIDE,) * len(taken), taken)))
    mapped(f"v{i}", *mappings)
`, strconv.Itoa(seed))
			want := s.virtualReference(source)
			m := s.mount(source, "--cache", cache)
			for name, content := range want {
				file, random := m.open(name, syscall.O_DIRECT), rand.New(rand.NewPCG(uint64(seed), uint64(len(content))))
				for range 5 {
					sameRange(t, file, content, random.IntN(len(content)), 1+random.IntN(1<<random.IntN(13)))
				}
			}
			m.expect(want)
		})
	}
}

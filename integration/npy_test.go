package integration

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// compare runs a script with the source open in h5py as f, and the mount as its working directory.
func (m *mount) compare(source, script string, args ...string) string {
	m.t.Helper()
	return m.python(`
import os
f = h5py.File(args.pop(0))
os.chdir(args.pop(0))

def same(what, got, want):
    assert (got.dtype, got.shape) == (want.dtype, want.shape), (what, got.dtype, got.shape, want.dtype, want.shape)
    assert np.array_equal(got, want), (what, got, want)
`+script, append([]string{source, m.root}, args...)...)
}

// wantNoView checks that a name is missing, and that status says why.
func (m *mount) wantNoView(name, reason string) {
	m.t.Helper()
	_, err := os.Stat(m.path(name))
	wantErrno(m.t, name, err, syscall.ENOENT)
	problems := m.status().Errors
	for _, problem := range problems {
		if strings.HasSuffix(problem.Path, name) && strings.Contains(problem.Cause, reason) {
			return
		}
	}
	m.t.Errorf("%s: status lacks %q: %+v", name, reason, problems)
}

func TestNumPyMapsEachFixedSizeTypeAsH5pyPresentsIt(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
for code in "i1 u1 <i2 >u2 >i4 <u8 <f2 >f4 <f8 g S5".split():
    f.create_dataset(code, data=noise((7, 5)).astype(code), chunks=(3, 2), compression=1)
for code in "<c8", ">c16":
    f[code] = (noise(9) + 1j * noise(9)).astype(code)
f["bool"] = noise((3, 4)) % 2 == 0
f["opaque"] = np.frombuffer(rng.bytes(12), "V3")
f.create_dataset("enum", data=[0, 7, 7], dtype=h5py.enum_dtype({"off": 0, "on": 7}, ">i2"))
f["scalar"] = np.array(2.5, ">f8")
f.create_dataset("empty", (3, 0), "<f4")

def fill(array):
    for name in array.dtype.names or ():
        fill(array[name])
    if not array.dtype.names:
        array[...] = noise(array.shape)
    return array

padded = np.dtype({"names": ["a", "b"], "formats": ["u1", ">f8"], "offsets": [2, 8], "itemsize": 24})
for name, dtype in {
    "padded": padded,
    "nested": [("one", padded), ("many", padded, (2,)), ("grid", ">i2", (2, 3)), ("z", "<c8"), ("ok", "?"), ("s", "S3")],
    "names": [(name, "<i2") for name in ["it's", 'a "b"', "back\\slash", "new\nline", "é温😀", " ", "f0", "\x7f"]],
    "wide": [("field %d " % i + "é" * 200, "u1") for i in range(100)],
}.items():
    f[name] = fill(np.zeros(4, dtype))
f.create_dataset("array", (4,), np.dtype((">i4", (2, 3))))[...] = noise((4, 2, 3))
`)
	for _, types := range []string{"native", "stored"} {
		s.mount(source, "--types", types).compare(source, `
for name, dataset in f.items():
    want = dataset[...]
    if args[0] == "native":
        want = want.astype(want.dtype.newbyteorder("<"))
    for mode in None, "r":
        got = np.load(name + ".npy", mmap_mode=mode, max_header_size=1 << 20)
        same(name, got, want)
    assert got.offset % 64 == 0, name
    assert open(name + ".npy", "rb").read()[got.offset :] == open(name, "rb").read(), name
`, types)
	}
}

func TestNumPyReadsMembersThatAreStoredOutOfOrder(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
f["x"] = np.array([(1, 2), (3, 4)], {"names": ["late", "early"], "formats": ["<i4", "<i2"], "offsets": [4, 0]})
`)
	s.mount(source).compare(source, `
for name in "late", "early":
    same(name, np.load("x.npy")[name], f["x"][name])
`)
}

func TestVariableLengthDataOpensInNumPyAndSplitsAtItsOffsets(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
import io, PIL.Image
f = create()
text = h5py.string_dtype("ascii")
odd = [b"", b"two\nlines", "é温😀".encode(), b"\xff\xfe", b"cut \xe6\xb8", b"\xed\xa0\x80", b"\xf0\x9f\x98!", b"\xc0\xaf"]
f.create_dataset("odd", (2, 4), text, np.array(odd, object).reshape(2, 4))
f.create_dataset("many", data=[bytes(rng.integers(1, 256, n % 40, "u1")) for n in range(9000)], dtype=text, chunks=(700,))
f.create_dataset("blank", (3,), text)
f.create_dataset("none", (0,), text)
f["scalar"] = "alone"
ragged = f.create_dataset("ragged", (50,), h5py.vlen_dtype("<i4"))
images = f.create_dataset("images", (20,), h5py.vlen_dtype("u1"))
for i in range(20):
    ragged[2 * i] = noise(i + 2)
    PIL.Image.fromarray(noise((8 + i, 16), "u1")).save(jpeg := io.BytesIO(), "JPEG")
    images[i] = np.frombuffer(jpeg.getvalue(), "u1")
`)
	s.mount(source).compare(source, `
import PIL.Image
for name, dataset in f.items():
    elements = np.array(dataset[()], object).ravel()
    got = np.load(name + ".npy", mmap_mode="r")
    if h5py.check_string_dtype(dataset.dtype):
        assert (got.dtype.kind, got.shape) == ("U", dataset.shape), name
        assert got.ravel().tolist() == [e.decode(errors="replace") for e in elements], name
        parts = [e + b"\n" for e in elements]
    else:
        same(name, got, np.concatenate(elements))
        parts = [e.tobytes() for e in elements]
    assert open(name, "rb").read() == b"".join(parts), name
    same(name, np.fromfile(name + ".offsets", "<i8"), np.cumsum([0, *map(len, parts)]))
assert open("images[17]", "rb").read() == f["images"][17].tobytes()
image = PIL.Image.open("images[17]")
assert (image.format, np.asarray(image).shape) == ("JPEG", (25, 16))
`)
}

const viewNames = `
f = create()
f["x"], f["y"], f["g/deep"] = noise((2, 3)), noise(4), noise((3, 2))
f["y.npy"], f["y[0]"] = np.frombuffer(b"real npy", "u1"), np.frombuffer(b"real slice", "u1")
f["g/up"], f["link"], f["tog"] = h5py.SoftLink("/x"), h5py.SoftLink("/g/up"), h5py.SoftLink("g")
`

func TestRealNamesWinAndLinksHaveTheViewsOfTheirTargets(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(viewNames)
	for _, flags := range [][]string{nil, {"--show", "npy,json"}} {
		m := s.mount(source, flags...)
		m.expect(map[string][]byte{
			"y.npy": []byte("real npy"), "y[0]": []byte("real slice"), "y[0][:4]": []byte("real"), "y[1]": m.read("y")[4:8],
			"link.npy": m.read("x.npy"), "g/up.json": m.read("x.json"), "link[1]": m.read("x")[12:], "link[1:].tif": m.read("x[1:].tif"),
			"tog.json": m.read("g/.json"), "tog/deep.png": m.read("g/deep.png"),
		})
	}
}

func TestViewsAreListedOnlyWhenShown(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(viewNames)
	plain := []string{"g", "link", "tog", "x", "y", "y.npy", "y[0]"}
	for show, more := range map[string][]string{
		"":         nil,
		"npy":      {"x.npy", "y.npy.npy", "y[0].npy"},
		"json,tif": {".json", "g.json", "x.json", "x.tif", "y.json", "y.npy.json", "y[0].json"},
	} {
		var flags []string
		if show != "" {
			flags = []string{"--show", show}
		}
		m := s.mount(source, flags...)
		m.read("x.npy")
		m.read("x[0]")
		if got, want := list(t, m.root), slices.Sorted(slices.Values(slices.Concat(plain, more))); !slices.Equal(got, want) {
			t.Errorf("--show %q lists %q, want %q", show, got, want)
		}
	}
	wantError(t, s.try("mount", source, s.mkdir(), "--show", "gif"), 2, "gif")
}

func TestAViewThatMakesNoSenseIsMissingAndStatusSaysWhy(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	m := s.mount(s.fixture(`
f = create()
f["cube"], f["g/x"], f["text"], f["null"] = noise((2, 3, 4)), noise(3), [["a"]], h5py.Empty("f4")
f["half"], f["run%d"], f["empty"] = noise((2, 2), "f2"), noise(3), noise((0, 2))
f.create_dataset("references", (1,), h5py.ref_dtype)
`))
	for name, reason := range map[string]string{
		"cube[:,:,:2].png": "pick a frame", "cube.offsets": "variable-length", "g/x.tif": "2 or 3 axes", "text.tif": "no type",
		"half.nhdr": "no type", "run%d.nhdr": "cannot name", "empty.png": "empty", "references.npy": "pickle",
		"null.npy": "null", "null[0]": "null", "g.npy": "only a dataset", "g[0]": "only as a table",
		"cube[2]": "out of range", "cube[0,-4].npy": "out of range", "cube[0,0,0,0]": "too many", "cube[::0]": "step",
		"cube[...,...]": "ellipsis", "cube[a]": "neither", "cube[]": "neither",
	} {
		m.wantNoView(name, reason)
	}
}

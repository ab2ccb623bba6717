package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestFramesOfDatasetsSlicesAndJoinsEqualH5py(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
f.create_dataset("x", data=noise((6, 20, 30), "u2"), chunks=(2, 8, 30), compression=1)
f["colour"], f["rows"], f["one"] = noise((2, 20, 30, 3), "u1"), noise((3, 4)), 1
with h5py.File(source.replace("source", "then"), "w") as g:
    g["x"] = noise((2, 20, 30), "u2") // 2
`)
	m := s.mount(filepath.Dir(source), "--show", "frames")
	wantOutput(t, fmt.Sprint(list(t, m.path("source.h5"))), "[colour colour.frames one rows rows.frames x x.frames]")
	wantOutput(t, fmt.Sprint(list(t, m.path("source.h5/rows.frames"))), "[npy raw]")
	s.python(`
import os, tifffile
from PIL import Image
root, f, then = args[0], h5py.File(args[1]), h5py.File(args[1].replace("source", "then"))
for name, want in {"source.h5/x": f["x"][:], "source.h5/x[::-2,3:]": f["x"][:][::-2, 3:], "*.h5/x": np.concatenate([f["x"], then["x"]]), "source.h5/colour": f["colour"][:]}.items():
    folder = f"{root}/{name}.frames"
    assert sorted(os.listdir(folder)) == ["npy", "png", "raw", "tif"]
    assert os.listdir(f"{folder}/tif") == [f"{i:06}.tif" for i in range(len(want))]
    for i, frame in enumerate(want):
        assert open(f"{folder}/raw/{i:06}", "rb").read() == frame.tobytes()
        np.testing.assert_array_equal(np.load(f"{folder}/npy/{i:06}.npy"), frame)
        np.testing.assert_array_equal(tifffile.imread(open(f"{folder}/tif/{i:06}.tif", "rb")), frame)
        assert np.asarray(Image.open(f"{folder}/png/{i:06}.png")).shape == frame.shape
`, m.root, source)
	for _, name := range []string{"tif/000006.tif", "tif/00001.tif", "tif/0000001.tif", "tif/+00001.tif", "tif/000001", "tif/000001.png", "raw/000001.", "csv"} {
		_, err := os.Stat(m.path("source.h5/x.frames/" + name))
		wantErrno(t, name, err, unix.ENOENT)
	}
}

func TestStoredPicturesKeepTheirSuffixes(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	m := s.mount(s.fixture(`
f = create()
photos = f.create_dataset("photos", (4,), h5py.vlen_dtype("u1"))
for i, data in (1, b"\xff\xd8\xff\xe0jpeg"), (2, b"\x89PNG\r\n\x1a\npng"), (3, b"other"):
    photos[i] = np.frombuffer(data, "u1")
`))
	wantOutput(t, fmt.Sprint(list(t, m.path("photos.frames/raw"))), "[000000 000001.jpg 000002.png 000003]")
	wantOutput(t, string(m.read("photos.frames/raw/000001.jpg")), "\xff\xd8\xff\xe0jpeg")
}

func TestAVastStackIsListedLazilyAndItsNamesSort(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
f.create_dataset("x", (10**10, 2), "u1", chunks=(1000, 2))[17] = 65, 66
`)
	m := s.mount(source)
	names, err := m.open("x.frames/raw", os.O_RDONLY).Readdirnames(2)
	must(t, err)
	wantOutput(t, fmt.Sprint(names), "[0000000000 0000000001]")
	wantOutput(t, string(m.read("x.frames/raw/0000000017"))+string(m.read("x.frames/raw/000017")), "ABAB")
	wantPhrases(t, s.output("sh", "-c", `"$0" ls "$1" x.frames/raw | head -3`, s.binary, source), "0000000001")
	wantError(t, s.try("cat", source, "x.frames/raw/17"), 1, "as in 0000000017")
}

func TestFramesAreDecodedAheadOnlyOfAReaderWhoTakesThemInOrder(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
f.create_dataset("x", data=noise((64, 256, 256)), chunks=(1, 256, 256), fletcher32=True)
`)
	read := func(m *mount, frames ...int) {
		for _, frame := range frames {
			m.read(fmt.Sprintf("x.frames/tif/%06d.tif", frame))
		}
	}
	shuffled, inOrder := s.mount(source), s.mount(source)
	read(shuffled, 40, 7, 22, 3, 51, 30)
	shuffled.wantDecodes(6, 6)
	read(inOrder, 0, 1, 2, 3, 4, 5)
	if !eventually(func() bool { return inOrder.status().ChunksDecoded > 12 }) {
		t.Error("nothing was decoded ahead")
	}
	for frame := 6; frame < 64; frame++ {
		read(inOrder, frame)
	}
	inOrder.wantDecodes(64, 64)
}

func TestTheFramesOfAFollowedDatasetAppearAsTheyAreWritten(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	w := s.obeying(`x = growing(f, "x"); f.swmr_mode = True`)
	m := s.mount(w.source, "--follow")
	wantOutput(t, fmt.Sprint(list(t, m.path("x.frames/raw"))), "[]")
	for i, text := range []string{"abcd", "efgh"} {
		w.do(fmt.Sprintf("append(x, %q)", text))
		if !eventually(func() bool { return len(list(t, m.path("x.frames/raw"))) == i+1 }) {
			t.Fatalf("frame %d never appears", i)
		}
		wantOutput(t, string(m.read(fmt.Sprintf("x.frames/raw/%06d", i))), text)
	}
}

func TestAPhotographLooksTheSameInEachLayoutAndType(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
for channels in 3, 4:
    photo = np.random.default_rng(0).integers(256, size=(40, 50, channels), dtype="u1")
    for name, values in dict(u1=photo, unit=photo / np.float32(255), f8=photo * 1.0, i4=photo.astype(">i4"), u2=photo * np.uint16(257)).items():
        f[f"{channels}/{name}"], f[f"{channels}/planes {name}"] = values, values.transpose(2, 0, 1)
`)
	m := s.mount(source)
	s.python(`
import tifffile
from PIL import Image
for channels, group in h5py.File(args[1]).items():
    want = group["u1"][:]
    for name in group:
        got = np.asarray(Image.open(f"{args[0]}/{channels}/{name}.png"))
        np.testing.assert_allclose(got.astype(int), want, atol=2 if "u2" in name else 0, err_msg=name)
    for read in tifffile.imread, Image.open:
        np.testing.assert_array_equal(read(f"{args[0]}/{channels}/u1.tif"), want)
`, m.root, source)
	got := s.exec("tiffinfo", "-D", m.path("4/u1.tif"))
	if got.status != 0 || got.stderr != "" || !strings.Contains(got.stdout, "unassoc-alpha") {
		t.Errorf("libtiff says %+v", got)
	}
}

package integration

import (
	"strings"
	"testing"
)

const images = `
f = create()
for code in "i1 u1 <i2 >u2 >i4 <u4 <i8 >u8 <f4 >f8".split():
    f.create_dataset(code, data=(noise((5, 7, 9)) - 9000).astype(code), chunks=(2, 4, 4), compression=1)
f["flat, with: spaces"] = noise((6, 3))
`

func TestTIFFReadersSeeExactValues(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(images + `f["half"], f["complex"] = noise((2, 5), "f2"), (noise((2, 5)) + 2j).astype("c8")`)
	for _, types := range []string{"native", "stored"} {
		s.mount(source, "--types", types).compare(source, `
import subprocess, tifffile
for name, dataset in f.items():
    want = dataset[...].astype(dataset.dtype.newbyteorder("="))
    same(name, tifffile.imread(name + ".tif"), want)
    same(name, tifffile.imread(name + "[...,::-2].tif"), want[..., ::-2])
    info = subprocess.run(["tiffinfo", "-D", name + ".tif"], capture_output=True, text=True, check=True)
    pages = info.stdout.count("Image Width: %d Image Length: %d" % want.shape[:-3:-1])
    assert (info.stderr, pages) == ("", math.prod(want.shape[:-2])), info
`)
	}
}

func TestFramesPastFourGiBAreInABigTIFF(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
f.create_dataset("x", (2100, 1024, 1024), "<u2", chunks=(1, 256, 256), compression=1)[-1, -300:] = noise((300, 1024))
`)
	m := s.mount(source)
	m.compare(source, `
import tifffile
for name, frames, big in ("x", 2100, True), ("x[-2048:]", 2048, True), ("x[-2047:]", 2047, False):
    with tifffile.TiffFile(name + ".tif") as tiff:
        assert (tiff.is_bigtiff, len(tiff.pages)) == (big, frames), name
        same(name, tiff.pages[-1].asarray(), f["x"][-1])
`)
	if pages := strings.Count(s.output("tiffinfo", m.path("x.tif")), "Image Width: 1024"); pages != 2100 {
		t.Errorf("libtiff finds %d pages", pages)
	}
}

func TestTeemReadsTheRawFileThroughItsHeader(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(images + `f["LIST"], f["link"] = noise(4), h5py.SoftLink("u1")`)
	for _, types := range []string{"native", "stored"} {
		s.mount(source, "--types", types).compare(source, `
import subprocess
for name, dataset in f.items():
    for index in "", "[1::2]":
        want = eval("dataset[...]" + index).astype(dataset.dtype.newbyteorder("<"))
        saved = subprocess.check_output(["teem-unu", "save", "-f", "nrrd", "-en", "little", "-i", os.path.abspath(name + index + ".nhdr")], cwd="/")
        header, data = saved.split(b"\n\n", 1)
        fields = dict(line.split(": ") for line in header.decode().splitlines()[1:] if line[0] != "#")
        kind = "f" if fields["type"] in ("float", "double") else "u" if "unsigned" in fields["type"] else "i"
        assert (kind, fields["sizes"].split()[::-1]) == (want.dtype.kind, [str(n) for n in want.shape]), (name, fields)
        assert data == want.tobytes(), name
`)
	}
}

// VTK takes a file name of four words for a pattern, and loops over it.
func TestHeaderNamesASliceWithoutTheSpacesThatHangVTK(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	m := s.mount(s.fixture(`
f = create()
for name in "x", "x[1,0]", "t [deg C]":
    f[name] = noise((2, 3, 4, 5))
`))
	for name, raw := range map[string]string{
		"x[0, :, :, :]":         "x[0,:,:,:]",
		"t [deg C][0, 1][ ::2]": "t [deg C][0,1][::2]",
		"x[1, 0]":               "x[1, 0]", // x[1,0] is another dataset
	} {
		wantPhrases(t, string(m.read(name+".nhdr")), "data file: ./"+raw+"\n")
		sameBytes(t, raw, m.read(raw), m.read(name))
	}
}

func TestPreviewsKeepTheirContrastBesideMaskedAndMissingValues(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
ramp = np.tile(np.arange(1000), (40, 1))
def marked(name, dtype, *marks):
    f[name] = ramp.astype(dtype)
    for i, mark in enumerate(marks):
        f[name][4 * i : 4 * i + 4] = mark
marked("plain", ">i2")
marked("half", "<f2")
marked("gaps", "<u4", 2**32 - 1)
marked("gaps and bad pixels", "<u4", 2**32 - 1, 2**32 - 2)
marked("16-bit gaps", "<u2", 2**16 - 1)
marked("netCDF fill", "<f4", 9.96921e36)
marked("low fill", "<f8", -1e30)
marked("both fills", "<f8", -1e30, 1e30)
marked("not finite", "<f4", np.nan, np.inf, -np.inf)
f["edge/constant"], f["edge/nan"], f["edge/bool"] = np.full((3, 4), 7), np.full((3, 4), np.nan), np.eye(3, dtype=bool)
f["edge/mask"] = np.eye(3, dtype="u2") * 65535
f.create_dataset("edge/long", data=np.tile(np.arange(20000, dtype="u2"), (7, 1)), chunks=(4, 999), compression=1)
`)
	s.mount(source, "--types", "stored").compare(source, `
import PIL.Image
def grey(name):
    PIL.Image.open(name + ".png").verify()
    return np.asarray(PIL.Image.open(name + ".png"))

def is_ramp(row):
    return np.abs(row - np.linspace(0, 255, len(row))).max() < 3

for name in set(f) - {"edge"}:
    got, values = grey(name), f[name][...]
    assert got.shape == (40, 1000) and is_ramp(got[-1]), (name, got[-1, ::100])
    masked = np.isnan(values) | np.isfinite(values) & ((values < 0) | (values > 1000))
    colours = np.asarray(PIL.Image.open(name + ".png").convert("RGB"))
    same(name, colours[..., 0] != colours[..., 2], masked)
    assert (got[values == np.inf] == 255).all() and (got[values == -np.inf] <= 1).all(), name
for name in "constant", "nan":
    same(name, grey("edge/" + name), np.zeros((3, 4), "u1"))
same("bool", grey("edge/bool"), np.eye(3, dtype="u1") * 255)
same("mask", grey("edge/mask"), 1 - np.eye(3, dtype="u1"))
thinned = grey("edge/long")
assert thinned.shape == (3, 6667) and is_ramp(thinned[2]), thinned.shape
`)
}

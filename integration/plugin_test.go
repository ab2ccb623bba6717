package integration

import (
	bin "encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// causes joins the errors that status reports for a path.
func (m *mount) causes(name string) string {
	m.t.Helper()
	var causes []string
	for _, failure := range m.status().Errors {
		if strings.HasSuffix("/"+failure.Path, "/"+name) {
			causes = append(causes, failure.Cause)
		}
	}
	return strings.Join(causes, "\n")
}

// expectCached checks files, and that reading them again past the page cache loads nothing.
func (m *mount) expectCached(files map[string][]byte) {
	m.t.Helper()
	m.expect(files)
	for name, want := range files {
		before := m.status()
		sameRange(m.t, m.open(name, syscall.O_DIRECT), want, 0, len(want))
		if after := m.status(); after.CacheHits <= before.CacheHits || after.CacheMisses != before.CacheMisses {
			m.t.Errorf("%s is not cached: status went from %+v to %+v", name, before, after)
		}
	}
}

func TestTheFiltersInsideLibhdf5AreReadAndCached(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
def add(name, dtype, **options):
    f.create_dataset(name, data=noise((100, 70), dtype), chunks=(32, 32), **options)
add("szip", "<i4", compression="szip")
add("szip_entropy", ">f4", compression="szip", compression_opts=("ec", 16), shuffle=True, fletcher32=True)
add("scaleoffset", ">i4", scaleoffset=0)
add("scaleoffset_float", "<f8", scaleoffset=2, compression="gzip")
add("scaleoffset_lzf", "<i4", scaleoffset=0, shuffle=True, compression="lzf")
f.create_dataset("sparse", (100, 70), ">i2", chunks=(32, 32), scaleoffset=0, fillvalue=-7)[40:50, 30:] = noise((10, 40))
raw_dataset(f, "nbit", h5t.STD_I32BE, (100, 70), dcpl(chunk=(32, 32), filter=[h5z.FILTER_NBIT]))
`)
	s.mount(source).expectCached(s.reference(source, "native"))
	s.mount(source, "--types", "stored", "--workers", "1", "--cache", "8KiB").expect(s.reference(source, "stored"))
}

func TestAPipelineMayMixLibhdf5sFiltersWithBuiltInOnes(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
import zstandard
f = create()
data = f["plain"] = noise((100, 70))
narrow = h5t.STD_I32LE.copy()
narrow.set_precision(17)
for name, type_id, first in [
    ("nbit", narrow, dict(filter=[h5z.FILTER_NBIT])),
    ("scaleoffset", h5t.STD_I32BE, dict(scaleoffset=[h5z.SO_INT, 0])),
    ("szip", h5t.STD_I32LE, dict(szip=[h5z.SZIP_NN_OPTION_MASK, 8])),
]:
    plist, space = dcpl(chunk=(32, 32), **first), h5s.create_simple(data.shape)
    alone = h5d.create(f.id, name.encode(), type_id, space, dcpl=plist)
    alone.write(h5s.ALL, h5s.ALL, data)
    f.flush()
    plist.set_filter(ZSTD, h5z.FLAG_OPTIONAL)
    both = h5d.create(f.id, name.encode() + b"_zstd", type_id, space, dcpl=plist)
    for box in f[name].iter_chunks():
        origin = tuple(s.start for s in box)
        mask, stored = alone.read_direct_chunk(origin)
        both.write_direct_chunk(origin, zstandard.compress(stored), mask)
`)
	want := s.reference(source, "native", "plain")["plain"]
	s.mount(source).expectCached(map[string][]byte{"nbit": want, "nbit_zstd": want, "scaleoffset_zstd": want, "szip_zstd": want})
}

const zfpFixture = `
f = create()
data = f["plain"] = rng.random((100, 70))
REVERSIBLE, PRECISION = 5, 2
for name, settings in ("lossless", (REVERSIBLE, 0)), ("lossy", (PRECISION, 0, 12)):
    f.create_dataset(name, data=data, chunks=(32, 32), compression=32013, compression_opts=settings)
    assert f[name].id.read_direct_chunk((0, 0))[0] == 0, "the plugin was skipped"
`

func TestAPluginIsFoundThroughHDF5PluginPath(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	plugins := os.Getenv("H5FUSE_PLUGINS")
	if plugins == "" {
		plugins = strings.TrimSpace(s.output("pkg-config", "--variable=PluginDir", "hdf5"))
	}
	source := s.fixture(zfpFixture)
	want := s.reference(source, "native", "lossless", "lossy")
	// Under another name, since the directory may be libhdf5's default.
	must(t, os.Symlink(plugins, filepath.Join(s.dir, "plugins")))
	for _, path := range []string{s.mkdir() + ":" + filepath.Join(s.dir, "plugins"), "plugins"} {
		s.env = append(s.env, "HDF5_PLUGIN_PATH="+path)
		s.mount(source).expectCached(want)
	}
}

func TestAMissingFilterIsNamedWithItsRemedy(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(zfpFixture)
	m := s.mount(source)
	_, err := os.ReadFile(m.path("lossless"))
	wantErrno(t, "read", err, syscall.EIO)
	wantPhrases(t, strings.ToUpper(m.causes("lossless")), "32013", "ZFP", "HDF5_PLUGIN_PATH")
	m.expect(s.reference(source, "native", "plain"))
}

func TestTheLayoutOfHDF5Version2IsReadOrAsksForANewerLibrary(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
import os, shutil
shutil.copy(args[0], os.path.join(os.path.dirname(source), "new.h5"))
f = create()
f["old"] = noise(100)
f["new"] = h5py.ExternalLink("new.h5", "/")
`, testdata(t, "hdf5_2x_layout.h5"))
	beside, alone := s.mount(source), s.mount(filepath.Join(filepath.Dir(source), "new.h5"))

	if strings.Contains(s.run("--version"), "(libhdf5 1.") {
		for m, name := range map[*mount]string{alone: "x", beside: "new/x"} {
			stat(t, m.path(name))
			_, err := os.ReadFile(m.path(name))
			wantErrno(t, name, err, syscall.EIO)
			wantPhrases(t, m.causes("x"), "newer libhdf5")
		}
	} else {
		var counting []byte
		for i := range uint32(64 * 64 * 64) {
			counting = bin.LittleEndian.AppendUint32(counting, i)
		}
		alone.expect(map[string][]byte{"x": counting})
		beside.expect(map[string][]byte{"new/x": counting})
	}
	beside.expect(s.reference(source, "native", "old"))
}

func testdata(t testing.TB, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("testdata", name))
	must(t, err)
	return path
}

func TestTheBinaryLoadsTheLibhdf5ThatPkgConfigNames(t *testing.T) {
	t.Parallel()
	if os.Getenv("H5FUSE_BINARY") != "" {
		t.Skip("the binary was built elsewhere")
	}
	s := newSandbox(t)
	version := strings.TrimSpace(s.output("pkg-config", "--modversion", "hdf5"))
	wantPhrases(t, s.run("--version"), "(libhdf5 "+version+")")
}

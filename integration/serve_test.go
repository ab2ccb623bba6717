package integration

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const servedFile = `
f = create()
x = f.create_dataset("entry/data", data=np.random.default_rng(0).poisson(0.1, (5, 200, 240)).astype("u4"), chunks=(1, 200, 240), compression=1)
x[:, 95:105], x[:, 40:43, 60:63] = 2**32 - 1, 4000
x.attrs.update(units="counts", note="<script>alert(1)</script>")
f["entry/events"] = np.array([(1, 2.5), (2, -1)], [("id", "i4"), ("energy", "f8")])
f["entry/names"] = ["one", "two"]
f["entry/up"], f["entry/nowhere"], f["entry/alias"] = h5py.SoftLink("/"), h5py.SoftLink("/no"), h5py.SoftLink("/entry/names")
f["entry/a:b?#% <i>.html"] = np.bytes_("<html><script>alert(1)</script>")
`

func TestServedFilesAreThoseOfAMountWithRangesAndVersions(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(servedFile)
	v, m := s.serve(source), s.mount(source)
	for name, kind := range map[string]string{
		"data":                       "application/octet-stream",
		"data[1:3, ::-1].npy":        "application/octet-stream",
		"data[0].png":                "image/png",
		"events.csv":                 "text/csv; charset=utf-8",
		"alias":                      "text/plain; charset=utf-8",
		"a:b?#% <i>.html":            "application/octet-stream",
		"data.frames/tif/000004.tif": "image/tiff",
	} {
		path, want := (&url.URL{Path: "entry/" + name}).EscapedPath(), m.read("entry/"+name)
		whole := v.ask("GET", path)
		sameBytes(t, name, []byte(whole.body), want)
		wantOutput(t, whole.header.Get("Content-Type"), kind)
		wantOutput(t, v.ask("HEAD", path).header.Get("Content-Length"), strconv.Itoa(len(want)))
		wantOutput(t, v.ask("GET", path, "Range", "bytes=1-4").body, string(want[1:5]))
		wantOutput(t, v.ask("GET", path, "Range", "bytes=-3").body, string(want[len(want)-3:]))
		v.want(v.ask("GET", path, "If-None-Match", whole.header.Get("ETag")), http.StatusNotModified)
	}
	v.want(v.ask("GET", "entry/names", "Range", "bytes=100-"), http.StatusRequestedRangeNotSatisfiable)
	v.want(v.ask("GET", "entry/data%5B9%5D"), http.StatusNotFound, "out of range")
	for _, method := range []string{"PUT", "DELETE", "MKCOL", "LOCK", "POST", "MOVE"} {
		v.want(v.ask(method, "entry/names"), http.StatusMethodNotAllowed, "read-only")
	}
}

func TestARequestWithoutTheSecretLearnsNothing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(servedFile)
	v, other := s.serve(source), s.serve(source)
	host := strings.TrimSuffix(v.url, v.secret()+"/")
	for _, path := range []string{"", "entry/names", v.secret()[1:] + "/", v.secret() + "x/", "x/../" + v.secret() + "/"} {
		for _, method := range []string{"GET", "PROPFIND", "OPTIONS", "PUT"} {
			got := v.askURL(method, host+path)
			v.want(got, http.StatusNotFound)
			wantOutput(t, got.body+got.header.Get("DAV"), "not found\n")
		}
	}
	v.want(v.askURL("GET", host+other.secret()+"/entry/names"), http.StatusGone, "another run")
	wantOutput(t, v.ask("GET", "").header.Get("Referrer-Policy"), "no-referrer")
}

func TestAFailedReadIsNeverAWholeFileNorAMissingOne(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
damage_chunk(f.create_dataset("x", data=noise((8, 1 << 18)), chunks=(1, 1 << 18), fletcher32=True), (6, 0))
layout = h5py.VirtualLayout((4,), "i4")
layout[:] = h5py.VirtualSource("gone.h5", "x", (4,))
f.create_virtual_dataset("virtual", layout)
f["moved"] = h5py.ExternalLink("gone.h5", "x")
`)
	v := s.serve(source)
	if got := v.ask("GET", "x"); got.broken == nil || len(got.body) > 6<<20 {
		t.Errorf("%d bytes came, and then %v", len(got.body), got.broken)
	}
	sameBytes(t, "a long range", []byte(v.ask("GET", "x", "Range", "bytes=1048577-4194300").body), []byte(s.run("cat", source, "x[1:4]"))[1:3<<20-3])
	v.want(v.ask("GET", "x", "Range", "bytes=6291456-"), http.StatusInternalServerError, "checksum")
	v.want(v.ask("GET", "x", "Range", "bytes=0-9,6291456-6291460"), http.StatusInternalServerError, "checksum")
	v.want(v.ask("PROPFIND", "", "Depth", "1"), http.StatusMultiStatus, "/moved<")
	v.want(v.ask("GET", "moved"), http.StatusNotFound, "external link", "gone.h5")
	v.want(v.ask("GET", "virtual"), http.StatusInternalServerError, "gone.h5", "--missing fill")
	wantPhrases(t, v.stop(), "/x: ", "/virtual: ")
}

func TestAServedFileThatChangesGetsAnotherETag(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{nil, {"--follow"}} {
		s := newSandbox(t)
		source := s.fixture("f = create(); f['x'] = np.bytes_('old')")
		v := s.serve(filepath.Dir(source), flags...)
		before := v.ask("GET", "source.h5/x")
		must(t, os.Rename(s.fixture("f = create(); f['x'] = np.bytes_('new')"), source))
		if !eventually(func() bool {
			return v.ask("GET", "source.h5/x", "If-None-Match", before.header.Get("ETag")).body == "new"
		}) {
			t.Errorf("with %v, the new version is never served", flags)
		}
		wantOutput(t, v.ask("GET", "source.h5/x", "Range", "bytes=1-", "If-Range", before.header.Get("ETag")).body, "new")
	}
}

func TestPagesKeepNamesAsTextAndLongListingsComeInPages(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	v := s.serve(s.fixture(servedFile + `f.create_dataset("many", (10**9, 2), "u1", chunks=(1000, 2))
f["X/data"], f["X/indices"], f["X/indptr"] = [7], [1], [0, 1, 1]
f["X"].attrs.update({"encoding-type": "csr_matrix", "shape": (2, 20000)})`))
	v.want(v.ask("GET", ""), http.StatusOK, "(2,20000)", `href="X.mtx"`)
	v.want(v.ask("GET", "X/"), http.StatusOK, "(2,20000)", `name="slice"`, "[:1,:20].csv", "<td>7</td>")
	group, dataset := v.ask("GET", "entry"), v.ask("GET", "entry/data?info")
	v.want(group, http.StatusOK, "(5,200,240)", "&lt;u4", "938 KiB", `href="data.frames/"`, `href="a%3Ab%3F%23%25%20%3Ci%3E.html?info"`, "&lt;i&gt;.html")
	v.want(dataset, http.StatusOK, "counts", "&lt;script&gt;", `<img src="data%5B0%5D.png"`)
	if page := group.body + dataset.body; strings.Contains(page, "<script") || strings.Contains(page, "<i>") {
		t.Errorf("a page has markup from the file:\n%s", page)
	}
	v.want(v.ask("GET", "many.frames/npy/?page=2"), http.StatusOK, "000000256.npy", "?page=1", "?page=3")
	v.want(v.ask("GET", "entry/?page=2"), http.StatusBadRequest, "no page")
	v.want(v.ask("GET", "entry/data?slice=7"), http.StatusNotFound, "out of range")
	v.want(v.ask("PROPFIND", "", "Depth", "infinity"), http.StatusForbidden, "Depth")
}

func TestXarrayAndPyArrowReadOverHTTP(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	source := s.daskFixture(python, "day.nc", `
import xarray as xr
xr.Dataset({"t2m": (("time", "x"), noise((30, 40), "f4")), "a": ("row", noise(10**6)), "b": ("row", noise(10**6, "f8"))}, {"x": np.arange(40.0)}).to_netcdf(source)
f = h5py.File(source)
`)
	s.output(python, "-c", `
import sys, fsspec, numpy as np, pyarrow.parquet as pq, xarray as xr
url, want = sys.argv[1], xr.open_dataset(sys.argv[2])
xr.testing.assert_identical(xr.open_zarr(url + ".zarr").load(), want)
with fsspec.open(url + "b.parquet", cache_type="none") as file:
    ranges, fetch = [], file.cache.fetcher
    file.cache.fetcher = lambda start, end: ranges.append(end - start) or fetch(start, end)
    np.testing.assert_array_equal(pq.read_table(file, columns=["b"])["b"], want.b)
    assert 8e6 <= sum(ranges) < 9e6 < file.size, (ranges, file.size)
`, s.serve(source).url, source)
}

func TestRcloneCopiesAGroupOverWebDAV(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(servedFile)
	v, m, copied := s.serve(source, "--show", "csv,frames"), s.mount(source), s.mkdir()
	s.output(rclone(t), "copy", "--config", os.DevNull, "--retries", "1", "--webdav-url", v.url, "--exclude", "*.frames/raw/**", ":webdav:entry", copied)
	for _, name := range []string{"data", "data.csv", "events", "names", "alias", "a:b?#% <i>.html", "data.frames/png/000004.png"} {
		sameBytes(t, name, readFile(t, filepath.Join(copied, name)), m.read("entry/"+name))
	}
	for _, name := range list(t, copied) {
		if name == "up" || name == "nowhere" {
			t.Errorf("the link %s was copied", name)
		}
	}
}

func TestABrowserWalksFromTheRootToAPreview(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	script, err := filepath.Abs("testdata/walk_pages.py")
	must(t, err)
	got := s.output("/usr/bin/python3", script, s.serve(s.fixture(servedFile)).url, s.mkdir())
	wantOutput(t, got, "source.h5\nentry\ndata 240\ndata[2, :, :32] 32\nentry\nevents\nid energy\n1 2.5\n2 -1.0\n")
}

func TestServeSaysWhyItCannotListen(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(smallFile)
	taken := strings.Split(s.serve(source).url, "/")[2]
	wantError(t, s.try("serve", "--listen", taken, source), 1, "--listen", "in use")
	wantError(t, s.try("serve", "--listen", "localhost", source), 2, "want a port")
}

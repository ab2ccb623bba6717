package integration

import (
	"path/filepath"
	"strings"
	"testing"
)

// writeSeries runs a script in a new directory, with netCDF4 and xarray at hand.
func (s *sandbox) writeSeries(dir, script string) string {
	s.t.Helper()
	s.output(daskPython(s.t), "-W", "ignore", "-c", prelude+"\nimport os, netCDF4, pandas as pd, xarray as xr\nos.chdir(args[0])\n"+script, dir)
	return dir
}

func (s *sandbox) wantCats(source string, wanted map[string]string) {
	s.t.Helper()
	for path, want := range wanted {
		if got := s.try("cat", source, path); got.stdout != want {
			s.t.Errorf("%s gives %q and %q, want %q", path, got.stdout, got.stderr, want)
		}
	}
}

func (s *sandbox) wantRefusals(source string, reasons map[string]string) {
	s.t.Helper()
	for path, reason := range reasons {
		wantError(s.t, s.try("cat", source, path), 1, reason)
	}
}

func TestRandomSeriesGiveXarraysValuesOrNameTheOddMember(t *testing.T) {
	t.Parallel()
	wantOutput(t, newSandbox(t).runChecker("check_joins.py", "26"), "26 series passed\n") // one for each variation
}

// lightningGranules have several unlimited dimensions, none of which is time, as GOES's lightning mapper writes them.
const lightningGranules = `
for i, flashes in (1, 2), (2, 0), (3, 1):
    with netCDF4.Dataset(f"OR_LCFA_{i}.nc", "w") as f:
        f.createDimension("flashes", None), f.createDimension("events", None)
        f.createVariable("flash_lat", "i2", ("flashes",))[:] = np.arange(flashes) + 10 * i
        f["flash_lat"].setncatts(dict(scale_factor=np.float32(0.5), add_offset=np.float32(i)))
        f.createVariable("event_id", "i4", ("events",))[:] = np.arange(3) + 100 * i
        f.createVariable("product_time", "f8")[...] = 20 * i
        f.createVariable("height", "f4")[...] = 35786
`

func TestGranulesJoinAlongEachOfTheirUnlimitedDimensions(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), lightningGranules)
	s.wantCats(dir, map[string]string{
		"*LCFA*.nc/flash_lat.cf.csv":     "flashes,flash_lat\n0,6.0\n1,6.5\n2,18.0\n",
		"OR_LCFA_?.nc/event_id[::4].txt": "100\n201\n302\n",
		"*.nc/product_time.csv":          "member,product_time\nOR_LCFA_1.nc,20.0\nOR_LCFA_2.nc,40.0\nOR_LCFA_3.nc,60.0\n",
		"*.nc/height.txt":                "35786.0\n",
	})
	wantOutput(t, s.output(daskPython(t), "-c", `
import sys, xarray as xr
print(dict(sorted(xr.open_zarr(sys.argv[1]).sizes.items())))`, s.mount(dir).path("*.nc.zarr")), "{'events': 9, 'flashes': 3, 'member': 3}\n")
}

// scalarTimeImages each have one time, as a scalar, and the same packed grid.
const scalarTimeImages = `
for i in 1, 2, 3:
    data = xr.Dataset({"CMI": (("y", "x"), np.arange(6.0).reshape(2, 3) + 10 * i)}, {"t": pd.Timestamp(2025, 1, i), "y": [0.1, 0.0], "x": [-0.1, -0.05, 0]})
    data.to_netcdf(f"abi{i}.nc", encoding={"CMI": dict(dtype="i2", scale_factor=0.5 / i, _FillValue=-1), "x": dict(dtype="i2", scale_factor=0.05)})
for i, names in enumerate([[b"8.jpg", b"9.jpg"], [], [b"10.jpg"]]):
    with h5py.File(f"shard{i}.h5", "w") as f:
        f["names"] = np.array(names)
`

func wantStacksWidthsAndMembers(s *sandbox, source string) {
	s.t.Helper()
	s.wantRefusals(source, map[string]string{"*.nc/CMI.cf": "CMI.stack", "*.nc/CMI.cf.stack": "CMI.stack", "abi1.nc/CMI.stack": "only a join"})
	s.wantCats(source, map[string]string{
		"*.nc/CMI.stack.cf[y=0.1,x=-0.05].csv": "member,CMI,y,x,t\nabi1.nc,11.0,0.1,-0.05,2025-01-01T00:00:00\nabi2.nc,21.0,0.1,-0.05,2025-01-02T00:00:00\nabi3.nc,31.0,0.1,-0.05,2025-01-03T00:00:00\n",
		"*.nc.stack/CMI.cf[::-2,1,2].txt":      "35.0\n15.0\n",
		"*.nc/y.txt":                           "0.1\n0.0\n",
		"shard?.h5/names":                      "8.jpg\x009.jpg\x0010.jpg",
	})
	members := strings.Join(strings.Fields(s.run("cat", source, "*.h5/names.json")), "")
	wantPhrases(s.t, members, `"members":[{"path":"/shard0.h5/names","start":0,"length":2},{"path":"/shard1.h5/names","start":2,"length":0},{"path":"/shard2.h5/names","start":2,"length":1}]`)
}

func TestImagesStackAndStringsWiden(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), scalarTimeImages)
	wantStacksWidthsAndMembers(s, dir)
	wantOutput(t, s.output(daskPython(t), "-c", `
import sys, xarray as xr
source, store = sys.argv[1:]
want = xr.concat([xr.load_dataset(f"{source}/abi{i}.nc") for i in (1, 2, 3)], "member", coords="different", compat="equals", join="exact")
got = xr.open_zarr(store).load()
xr.testing.assert_allclose(got.drop_vars("member"), want)
print(got.member.values.tolist())`, dir, s.mount(dir).path("*.nc.stack.zarr")), "['abi1.nc', 'abi2.nc', 'abi3.nc']\n")
}

func TestImagesInABucketStackAndStringsWiden(t *testing.T) {
	t.Parallel()
	s := newS3Site(t)
	s.writeSeries(s.files, "os.makedirs('bucket/series'); os.chdir('bucket/series')\n"+scalarTimeImages)
	wantStacksWidthsAndMembers(s.sandbox, s.url("series/"))
}

func TestASnapshotMayLackOnlyTheParticlesThatItDeclaresEmpty(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), `
for i, stars in enumerate([0, 1, 0, 2]):
    with h5py.File(f"snap.{i}.hdf5", "w") as f:
        f.create_group("Header").attrs["NumPart_ThisFile"] = [1, 1, 0, 0, stars, 0]
        f["PartType0/Masses"] = [i]
        if i != 2:
            f["PartType1/Masses"] = [i]
        if stars:
            f["PartType4/Coordinates"] = np.full((stars, 3), i)
`)
	s.wantCats(dir, map[string]string{"snap.*.hdf5/PartType4/Coordinates[:,0].txt": "1\n3\n3\n"})
	s.wantRefusals(dir, map[string]string{"snap.*.hdf5/PartType1/Masses": "snap.2.hdf5/PartType1"})
	wantPhrases(t, s.run("ls", dir, "snap.*.hdf5/PartType4"), "Coordinates", "(3,3)")
}

func TestMembersGoInOrderOfTimeUnlessTheyOverlap(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), `
for name, times in dict(jan=[0, 1], feb=[31], apr=[90], run1=[5, 6], run2=[0, 5]).items():
    with netCDF4.Dataset(f"{name}.nc", "w") as f:
        f.createDimension("time", None)
        f.createVariable("time", "f8", ("time",))[:] = times
        f["time"].units = "days since 2000-01-01"
        events = f.createGroup("events")
        events.createDimension("event", None)
        events.createVariable("name", str, ("event",))[0] = name
`)
	s.wantCats(dir, map[string]string{"???.nc/time.txt": "0.0\n1.0\n31.0\n90.0\n", "???.nc/events/name": "jan\nfeb\napr\n"})
	overlapping := s.try("cat", dir, "run*.nc/time.txt")
	wantOutput(t, overlapping.stdout, "5.0\n6.0\n0.0\n5.0\n")
	wantPhrases(t, overlapping.stderr, "/run2.nc and /run1.nc overlap")
}

func TestJoinedTimesAndIntegersLoseNothing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), `
for i, (time, number) in enumerate([("2021-01-01", np.int8(-1)), ("2021-12-01T00:00:00.000000001", np.int64(2**62 + 1)), ("2022-01-01T01", np.uint16(7))]):
    xr.Dataset({"id": ("time", [number])}, {"time": [np.datetime64(time, "ns")]}).to_netcdf(f"{i}.nc")
`)
	wantOutput(t, s.output(daskPython(t), "-c", `
import sys, xarray as xr
store = xr.open_zarr(sys.argv[1])
print(*store.time.values, *store.id.values)`, s.mount(dir).path("*.nc.zarr")),
		"2021-01-01T00:00:00.000000000 2021-12-01T00:00:00.000000001 2022-01-01T01:00:00.000000000 -1 4611686018427387905 7\n")
}

func TestPlainHDF5GetsNoneOfNetCDFsRules(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), `
for i in 1, 2:
    with h5py.File(f"{i}.h5", "w") as f:
        f.create_dataset("time", data=[9 - i, 9.5 - i], maxshape=(None,)).make_scale()
        f["time"].attrs["units"] = "days since 2000-01-01"
        f.create_dataset("short", data=[i], maxshape=(None,)).dims[0].attach_scale(f["time"])
        f.create_dataset("event", data=[10 * i]).make_scale()
        f.create_dataset("energy", data=[5]).dims[0].attach_scale(f["event"])
        f.create_dataset("channel", data=[1, 2]).make_scale()
        f.create_dataset("counts", data=[[i, i]]).dims[1].attach_scale(f["channel"])
        f["constant"] = 3
`)
	s.wantCats(dir, map[string]string{
		"*.h5/time.txt": "8.0\n8.5\n7.0\n7.5\n", "*.h5/short.txt": "1\n2\n", "*.h5/energy.csv": "event,energy\n10,5\n20,5\n",
		"*.h5/constant.txt": "3\n3\n", "*.h5/channel.txt": "1\n2\n", "*.h5/counts[channel=2].txt": "1\n2\n",
	})
}

func TestJoinedTablesKeepTheirRowsAndTheirLabels(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), `
import anndata, scipy.sparse
anndata.settings.allow_write_nullable_strings = True
for i, (types, counts) in enumerate([(["B", "T", "B"], np.int8([1, 2, 3])), (["NK", "B"], np.int32([400, 5]))]):
    obs = pd.DataFrame({"type": pd.Categorical(types), "n": counts, "batch": pd.Categorical(["a"] * len(types))}, [f"c{i}{k}" for k in range(len(types))])
    matrix = scipy.sparse.csr_matrix(np.eye(len(types), 3, dtype="f4"))
    anndata.AnnData(matrix, obs[["n", "type", "batch"]] if i else obs, pd.DataFrame(index=list("xyz"))).write_h5ad(f"{i}.h5ad")
    frame = pd.DataFrame({"ab"[i]: [1.0], "ba"[i]: [2.0]})
    frame.to_hdf(f"{i}.store", key="fixed"), frame.to_hdf(f"{i}.store", key="table", format="table")
    frame[["a", "b"]].to_hdf(f"{i}.store", key="alike")
    with h5py.File(f"{i}.h5", "w") as f:
        f["skewed/id"], f["skewed/value"] = np.arange(2 - i), np.arange(1 + i)
        f["gaps/id"], f["gaps/value"] = np.arange(1 - i), np.arange(i)
        fields = [("name", f"S{i + 1}"), ("n", "i2")]
        f["rows"] = np.array([(b"ab", 7)], fields)[["n", "name"] if i else ["name", "n"]]
`)
	s.wantCats(dir, map[string]string{
		"*.h5ad/obs.csv":                       "_index,type,n,batch\nc00,B,1,a\nc01,T,2,a\nc02,B,3,a\nc10,NK,400,a\nc11,B,5,a\n",
		"*.h5ad/obs[3:0:-2].csv":               "_index,type,n,batch\nc10,NK,400,a\nc01,T,2,a\n",
		"*.h5ad/obs/batch/codes.txt":           "0\n0\n0\n0\n0\n",
		"*.h5ad/X/indices.txt":                 "0\n1\n2\n0\n1\n",
		"*.store/alike/block0_values[:,0].txt": "1.0\n2.0\n",
		"*.h5/rows.csv":                        "name,n\na,7\nab,7\n",
		"*.h5/rows[name].txt":                  "a\nab\n",
	})
	s.wantRefusals(dir, map[string]string{
		"*.h5ad/obs/type/codes":       "/1.h5ad/obs/type/categories differs",
		"*.h5ad/X/indptr":             "pointers into a sparse matrix",
		"*.store/fixed/block0_values": `"b", and not "a"`,
		"*.store/table/table":         "columns of a pandas object",
		"*.h5/skewed.csv":             "would not stay aligned",
		"*.h5/gaps.csv":               "would not stay aligned",
	})
}

func TestAFileNamedLikeTheMembersIsNeverSkipped(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), `
for name in "a1.mat a3.mat b1.mat b3.mat c1.mat c3.mat d.0 d.2".split():
    with h5py.File(name, "w") as f:
        f["x"] = [1]
for name, text in {"a2.mat": "", "b2.mat": "no longer HDF5", "c2.log": "", "d.1": ""}.items():
    open(name, "w").write(text)
`)
	s.wantRefusals(dir, map[string]string{"a*/x": "/a2.mat", "b*/x": "/b2.mat", "d.*/x": "/d.1"})
	s.wantCats(dir, map[string]string{"c*/x.txt": "1\n1\n"})
	if got := s.try("cat", dir, "c*.mta/x"); strings.Contains(got.stderr, "c1.mat") || strings.Contains(got.stderr, "c3.mat") {
		t.Errorf("the suggestion narrows the pattern: %s", got.stderr)
	}
}

func TestAFollowedJoinIsNotPaddedWhereItsWriterIsAtWork(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	w := s.obeying(`
time, v = growing(f, "time"), growing(f, "v")
time.make_scale(); v.dims[0].attach_scale(time); time.attrs["_Netcdf4Dimid"] = 0
f.swmr_mode = True
append(time, "abcdefgh"); append(v, "ABCD")`)
	m := s.mount(filepath.Dir(w.source), "--follow")
	m.awaitText("*.h5/v", "ABCD")
	w.do(`append(v, "EFGH")`)
	m.awaitText("*.h5/v", "ABCDEFGH")
}

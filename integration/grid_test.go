package integration

import (
	"path/filepath"
	"testing"
)

// packedVariables has each convention on each type, and what netCDF does to dimensions.
const packedVariables = `
import netCDF4
f = netCDF4.Dataset(source, "w")
for name, length in ("time", None), ("y", 30), ("x", 41), ("chars", 3):
    f.createDimension(name, length)
f.createVariable("time", "f8", ("time",))[:] = np.arange(7)
f["time"].units = "days since 2021-03-01"
f.createVariable("early", "i2", ("time", "x"))[:3] = 1
f.createVariable("y", "i4", ("x",))[:] = np.arange(41)
f.createVariable("words", str, ("time",))[:2] = np.array(["é", "b c"], object)
f.createVariable("letters", "S1", ("y", "chars"))[:, :2] = b"q"
f.createVariable("one", "f4")[...] = 2.5
f.createGroup("inner").createVariable("deep", "u1", ("time",))[:] = np.arange(7)
for code in "i1 u1 i2 u2 i4 u4 i8 u8 f4 f8".split():
    number = np.dtype(code).type
    for i, conventions in enumerate([
        dict(), dict(scale_factor=0.01, add_offset=273.15, _FillValue=number(7)), dict(scale_factor=np.float32(0.3), missing_value=number([3, 4])),
        dict(add_offset=np.float32(-2.5), valid_range=number([10, 90])), dict(valid_min=number(20)), dict(valid_max=number(20), _FillValue=number(0)),
        *([dict(_Unsigned="true", scale_factor=0.5, _FillValue=number(-1))] if code[0] == "i" else []),
    ]):
        x = f.createVariable(f"{code}_{i}", code, ("y", "x"), chunksizes=(16, 16), zlib=True, fill_value=conventions.pop("_FillValue", None))
        x[:25] = rng.integers(0 if code[0] == "u" else -100, 100, (25, 41))
        x.setncatts(conventions)
`

func TestZarrAndPhysicalValuesAreThoseOfXarrayAndNetCDF(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	checker, err := filepath.Abs("testdata/check_grids.py")
	must(t, err)
	got := s.exec(python, checker, s.binary, filepath.Dir(s.daskFixture(python, "packed.nc", packedVariables)))
	wantOutput(t, got.stdout+got.stderr, "6 passed, 0 failed, 0 skipped\n")
}

// dailyFiles are day1.nc to day12.nc, each with its own scale and its own start of time.
const dailyFiles = `
import netCDF4, os
for day in range(1, 13):
    f = netCDF4.Dataset(os.path.join(os.path.dirname(source), f"day{day}.nc"), "w")
    for name, values in ("time", [0, 12]), ("lat", np.arange(50, 46, -0.5)), ("lon", np.arange(10, 13, 0.25)):
        f.createDimension(name, None if name == "time" else len(values))
        f.createVariable(name, "i4" if name == "time" else "f4", (name,))[:] = values
    f["time"].units = f"hours since 2021-03-{day:02}"
    t = f.createVariable("t2m", "i2", ("time", "lat", "lon"), zlib=True, fill_value=-32767)
    t[:] = np.arange(192).reshape(2, 8, 12)
    t[1, 0] = -32767
    t.setncatts(dict(scale_factor=1 / 2**day, add_offset=270.0 + day, units="K"))
    f.createVariable("land", "u1", ("lat", "lon"))[:] = day
    if day < 12:
        f.close()
`

func TestDailyFilesAreOneSeriesAndOneStore(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	days := filepath.Dir(s.daskFixture(python, "day12.nc", dailyFiles))
	const path = "day*.nc/t2m.cf[lat=48.1,lon=11.6].csv"
	wantPhrases(t, s.run("cat", days, path), "time,t2m,lat,lon\n2021-03-01T00:00:00,298.0,48.0,11.5\n2021-03-01T12:00:00,346.0,48.0,11.5\n2021-03-02T00:00:00,285.5,", "\n2021-03-12T12:00:00,")
	wantOutput(t, s.run("cat", days, "day*.nc/t2m.cf[time=2021-03-02..2021-03-02,lat=99..49.9,lon=9.8].csv"), "time,lat,t2m,lon\n2021-03-02T00:00:00,50.0,272.0,10.0\n2021-03-02T12:00:00,50.0,NaN,10.0\n")
	for path, reason := range map[string]string{
		"day*.nc/t2m": "day2.nc/t2m has the scale_factor", "day1.nc/t2m[lat=50.6]": "beyond the axis", "day1.nc/t2m[height=2]": `no axis "height"`,
		"day1.nc/t2m[time=2021-02-30]": "no 2021-02-30", "day1.nc/t2m[lon=20..30]": "no coordinate is in",
	} {
		wantError(t, s.try("cat", days, path), 1, reason)
	}
	wantOutput(t, s.output(python, "-c", `
import sys, xarray as xr, pyarrow.parquet as pq
source, root = sys.argv[1:]
want = xr.open_mfdataset([f"{source}/day{day}.nc" for day in range(1, 13)], combine="nested", concat_dim="time", data_vars="different", compat="equals", coords="minimal")
xr.testing.assert_identical(xr.open_zarr(root + "/day*.nc.zarr"), want)
print(pq.read_table(root + "/day*.nc/t2m.cf[-1:,0,0].parquet")["time"][0])`, days, s.mount(days).root), "2021-03-12 12:00:00\n")
}

func TestJoinedFilesArePaddedAndMustShareTheirGrid(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	files := filepath.Dir(s.daskFixture(python, "m2.nc", `
import netCDF4, os
for month in 1, 2:
    f = netCDF4.Dataset(os.path.join(os.path.dirname(source), f"m{month}.nc"), "w")
    for name, values in ("time", [14 + 59 * (month - 1), 45 + 59 * (month - 1)]), ("lat", [40, 50][:: 3 - 2 * month]):
        f.createDimension(name, None if name == "time" else 2)
        f.createVariable(name, "f4", (name,))[:] = values
    f["time"].units = "days since 2021-01-01"
    f.createVariable("short", "i2", ("time",))[:month] = month
    f.createVariable("grid", "i2", ("time", "lat"))[:] = month
    f.createVariable("heat", "i2", ("time",)).units = ["K", "degC"][month - 1]
    for i in range(1, month + 2):
        f.createGroup(f"part{i}").createVariable("x", "i2", ("time",))[:] = 10 * month + i
    if month == 1:
        f.close()
`))
	for path, want := range map[string]string{
		"m*.nc/short.cf.txt": "1.0\nNaN\n2.0\n2.0\n", "m*.nc/short[::-1].txt": "2\n2\n-32767\n1\n",
		"m*.nc/time[time=2021-03].txt": "73.0\n", "m*.nc/part*/x[::2].txt": "11\n12\n21\n22\n23\n",
	} {
		wantOutput(t, s.run("cat", files, path), want)
	}
	for path, reason := range map[string]string{
		"m*.nc/grid[lat=40]": "its axis lat has other coordinates: at index 0 is 50, and not 40", "m*.nc/lat": "other coordinates", "m*.nc/heat.cf": `m2.nc/heat is in "degC"`,
		"m1.nc/time[time=2022-01]": "runs from 2021-01-15T00:00:00",
	} {
		wantError(t, s.try("cat", files, path), 1, reason)
	}
}

func TestAJoinIsItsMembersEndToEnd(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
for i, rows in (1, 5), (2, 0), (3, 1), (10, 9), (11, 4):
    f.create_dataset(f"data_{i}", data=noise((rows, 7), "<u2" if i < 10 else ">u2"), **dict(chunks=(2, 4), compression=1) if rows > 1 else {})
    f[f"note_{i}"], f[f"step_{i}/energy"] = np.array([f"n{i}"] * rows, h5py.string_dtype()), i / 2
f["a*"], f["ab"], f["wide_1"], f["wide_2"], f["kind_1"], f["kind_2"] = [1], [2], np.ones((1, 2)), np.ones((1, 3)), [1], [1.0]
f["gap_1"], f["gap_2"], f["bad_1"] = [1], h5py.SoftLink("/gone"), noise(900)
damage_chunk(f.create_dataset("bad_2", data=noise(900), chunks=(900,), compression=1), (0,))
`)
	s.mount(source).compare(source, `
want = np.concatenate([f[f"data_{i}"][()] for i in (1, 2, 3, 10, 11)]).astype("<u2")
for index in "", "[4:7]", "[::-3,2]", "[17:2:-5,::-1]", "[5]", "[6:6]", "[None,1::4][0,1:]":
    same(index, np.load(f"data_*{index}.npy"), eval("want" + index))
same("scalars", np.load("step_*/energy.npy"), np.array([0.5, 1, 1.5, 5, 5.5]))
same("a real name", np.load("a*.npy"), np.array([1]))
assert open("note_*[4:7]").read() == "n1\nn3\nn10\n" and json.load(open("data_*.json"))["joined"] == 5
`)
	for path, reason := range map[string]string{"wide_*": "wide_2 cannot be joined", "kind_*": "has the type", "gap_*": "gap_2", "bad_*": "bad_2", "none_*": "none_*"} {
		wantError(t, s.try("cat", source, path), 1, reason)
	}
}

func TestZarrHasEveryTypeAndDecodesEachChunkOnce(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	source := s.fixture(`
f = create()
f.create_dataset("big", data=noise((11, 500, 700), ">i4"), chunks=(2, 128, 256), compression=1)
f["g/padded"] = np.array([(1, 2.5, b"ab")] * 3, np.dtype([("a", "u1"), ("b", "<f8"), ("c", "S3")], align=True))
f["g/words"], f["g/flags"], f["g/one"], f["g/none"], f["g/z"] = ["é", "", "x\ny"], [True, False], 7, np.zeros((0, 3)), [1j]
f.create_dataset("g/ragged", (2,), h5py.vlen_dtype("i4"))
f.create_dataset("vast", (1 << 22, 1 << 22), "f4", chunks=(1024, 1024), fillvalue=3)
`)
	m := s.mount(source, "--direct-io")
	wantOutput(t, s.output(python, "-c", `
import os, sys, h5py, numpy as np, zarr
f, store = h5py.File(sys.argv[1]), zarr.open_consolidated(sys.argv[2] + "/.zarr")
for name in "big", "g/padded", "g/flags", "g/one", "g/none", "g/z":
    assert np.array_equal(store[name][...], f[name][...].astype(store[name].dtype)), name
with os.scandir(sys.argv[2] + "/.zarr/vast") as names:
    print([next(names).name for _ in range(4)], store["vast"][-1, -1], store["big"].chunks, store["g/words"][:].tolist(), "g/ragged" in store)
`, source, m.root), "['.zarray', '.zattrs', '0.0', '0.1'] 3.0 (2, 500, 700) ['é', '', 'x\\ny'] False\n")

	// The client above reads in parallel, so its count varies. With a small cache and this order,
	// Zarr chunks that straddled those of the file would decode some twice.
	m = s.mount(source, "--direct-io", "--cache", "12M", "--spill", "0")
	for _, row := range []string{"0", "2", "4", "1", "5", "3"} {
		m.read(".zarr/big/" + row + ".0.0")
	}
	m.wantDecodes(72, 72)
}

func TestDaskReducesAVirtualBitshuffleDatasetThroughZarr(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	source := s.daskFixture(python, "run7.h5", `
import hdf5plugin
f, layout = create(), h5py.VirtualLayout((90, 256, 256), "u4")
for i in range(3):
    with h5py.File(f"{source}.{i}", "w") as part:
        part.create_dataset("data", data=noise((30, 256, 256), "u4"), chunks=(1, 256, 256), **hdf5plugin.Bitshuffle())
    layout[30 * i : 30 * i + 30] = h5py.VirtualSource(f"run7.h5.{i}", "data", (30, 256, 256))
f.create_virtual_dataset("entry/data/data", layout)
`)
	want := s.output(python, "-c", `import sys, h5py, hdf5plugin; print(h5py.File(sys.argv[1])["entry/data/data"][...].sum())`, source)
	wantOutput(t, s.onCluster(python, "from_zarr", "/mnt/run7", s.mount(source).root), want)
}

func TestGDALOpensAStoreAndSeesTheFillOfATIFF(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	tools, m := gdalTools(t), s.mount(s.daskFixture(python, "day12.nc", dailyFiles))
	wantOutput(t, s.output(tools+"gdallocationinfo", "-valonly", `ZARR:"`+m.path(".zarr")+`":/t2m:1`, "3", "2"), "123\n")
	wantPhrases(t, s.output(tools+"gdalinfo", m.path("t2m[1].tif")), "NoData Value=-32767")
	wantPhrases(t, s.output(tools+"gdalinfo", m.path("t2m.cf[1].tif")), "NoData Value=nan")
}

func TestPreviewsIgnoreDeclaredFillsAndHaveColour(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
f["rgb"], f["rgba"], packed = noise((9, 7, 3), "u1"), noise((2, 9, 7, 4), "u1"), np.arange(6000, dtype="i2").reshape(60, 100)
packed[:, :30] = -32767
f["packed"] = packed
f["packed"].attrs["_FillValue"] = np.int16(-32767)
`)
	s.mount(source).compare(source, `
from PIL import Image
same("rgb", np.asarray(Image.open("rgb.png")), f["rgb"][()])
same("rgba", np.asarray(Image.open("rgba[1].png")), f["rgba"][1])
grey = np.asarray(Image.open("packed.png"))
assert grey[:, :30].max() == 0 and abs(grey[:, 30:].mean() - 127.5) < 2, grey.mean()
`)
}

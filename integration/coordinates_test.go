package integration

import (
	"path/filepath"
	"strings"
	"testing"
)

// runChecker runs a script of testdata on the binary and a new directory.
func (s *sandbox) runChecker(name string, more ...string) string {
	s.t.Helper()
	checker, err := filepath.Abs(filepath.Join("testdata", name))
	must(s.t, err)
	return s.output(daskPython(s.t), append([]string{checker, s.binary, s.mkdir()}, more...)...)
}

func TestRandomTimesAreThoseOfCftimeInBothDirections(t *testing.T) {
	t.Parallel()
	wantOutput(t, newSandbox(t).runChecker("check_times.py", "30"), "30 axes passed\n")
}

func TestRandomSelectionsAreThoseOfXarray(t *testing.T) {
	t.Parallel()
	wantOutput(t, newSandbox(t).runChecker("check_selection.py", "6"), "6 grids passed\n")
}

// timeSeries defines a function that writes a file with a time axis, and x to count its records.
const timeSeries = `
def series(name, times, units, calendar="standard", code="f8", **more):
    with netCDF4.Dataset(name, "w") as f:
        f.createDimension("time", None)
        f.createVariable("time", code, ("time",), **more).setncatts(dict(units=units, calendar=calendar))
        f["time"][:] = times
        f.createVariable("x", "i2", ("time",))[:] = np.arange(len(times))
`

func TestTimesKeepTheirNanosecondsAndTheirCalendar(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), timeSeries+`
series("fine1.nc", [1683158400_000000000, 1683158400_000000001], "nanoseconds since 1970-01-01", code="i8")
series("fine2.nc", [1], "days since 2023-05-04", code="i4")
series("reform.nc", [0, 1], "days since 1582-10-04")
series("months.nc", [0, 13], "months since 2000-01-01", "360_day")
series("vague.nc", [1999, 2000], "months since 1850-01-01")
series("gaps.nc", [0, -1], "days since 2000-01-01", fill_value=-1)
series("far.nc", [0, 1e20], "days since 2000-01-01")
`)
	s.wantCats(dir, map[string]string{
		"fine?.nc/x.cf.csv": "time,x\n2023-05-04T00:00:00,0.0\n2023-05-04T00:00:00.000000001,1.0\n2023-05-05T00:00:00,0.0\n",
		"fine?.nc/x[time=2023-05-04T00:00:00.000000001].txt": "1\n", "fine?.nc/x[time=2023-05-04T00:00:00].txt": "0\n",
		"reform.nc/time.cf.csv":            "time\n1582-10-04T00:00:00\n1582-10-15T00:00:00\n",
		"months.nc/x.cf[time=2001-02].csv": "x,time\n1.0,2001-02-01T00:00:00\n",
		"vague.nc/x[time=2000.0].txt":      "1\n",
		"gaps.nc.cf.csv":                   "time,x\n2000-01-01T00:00:00,0\n,1\n",
	})
	s.wantRefusals(dir, map[string]string{
		"reform.nc/x[time=1582-10-10]": "the standard calendar has no 1582-10-10", "vague.nc/x[time=2000]": "give no dates",
		"gaps.nc/x[time=2000]": "at position 1 is missing",
	})
	wantPhrases(t, s.try("cat", dir, "far.nc/time.cf.csv").stderr, "1e+20", "is no date")
	wantOutput(t, s.output(daskPython(t), "-c", `
import sys, pyarrow.parquet as pq
for path in "fine1.nc/x", "reform.nc/x", "gaps.nc":
    column = pq.read_table(f"{sys.argv[1]}/{path}.cf.parquet")["time"]
    print(column.type, column.null_count)`, s.mount(dir).root), "timestamp[ns] 0\nstring 0\ntimestamp[us] 1\n")
}

func TestAnErrorAboutASelectionSaysWhatWasMeant(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), timeSeries+`
series("a1.nc", [0, 1, 2], "days since 2021-03-01")
series("a2.nc", [0, 5], "days since 2021-03-02")
series("b1.nc", [0, 1, 1], "days since 2021-03-01")
series("b2.nc", [90], "days since 2021-03-02")
xr.Dataset({"v": (("y", "x"), np.zeros((2, 2)))}, {"y": [40, 50], "lat": (("y", "x"), np.ones((2, 2)))}).to_netcdf("swath.nc")
`)
	backwards := s.try("cat", dir, "a?.nc/x[time=2021-03]")
	wantPhrases(t, backwards.stderr, "2021-03-03T00:00:00 is followed by 2021-03-02T00:00:00, in /a1.nc/time and /a2.nc/time")
	s.wantRefusals(dir, map[string]string{
		"b?.nc/x[time=1.0]":             "occurs twice, in /b1.nc/time, at positions 1 and 2",
		"b?.nc/x[time=2021-04]":         "the nearest are 2021-03-02T00:00:00 and 2021-05-31T00:00:00",
		"b?.nc/x[time=2021-03:2021-04]": "write time=2021-03..2021-04",
		"swath.nc/v[y=40:50]":           "write y=40..50",
		"swath.nc/v[lat=1]":             "lat varies along 2 axes",
		"swath.nc/v[y=40,0]":            "put indexes in brackets of their own",
	})
}

// stations is CF's layout for series at stations, whose dimension has no coordinates of its own.
const stations = `
for year in 2020, 2021:
    with netCDF4.Dataset(f"{year}.nc", "w") as f:
        f.createDimension("time", None), f.createDimension("station", 3), f.createDimension("letters", 8), f.createDimension("ends", 2)
        f.createVariable("time", "i4", ("time",))[:] = [0]
        f["time"].units = f"days since {year}-01-01"
        f.createVariable("name", "S1", ("station", "letters"))[:] = np.array(["Bern    ", "Zu\u0308rich".encode(), "Sion"], "S8").view("S1").reshape(3, 8)
        f["name"].cf_role = "timeseries_id"
        f.createVariable("id", "i8", ("station",))[:] = [2**60 + 2, 2**60, 2**60 + 1]
        f.createVariable("read", "f8", ("time",))[:] = [12]
        f["read"].setncatts(dict(units=f"hours since {year}-01-01", bounds="read_ends"))
        f.createVariable("read_ends", "f8", ("time", "ends"))[:] = [[0, 24]]
        rain = f.createGroup("daily").createVariable("rain", "f4", ("time", "station"))
        rain[:] = [np.arange(3) + year]
        rain.coordinates = "name /id ../read gone time"
`

func TestAuxiliaryCoordinatesSelectAndBecomeColumns(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), stations)
	s.wantCats(dir, map[string]string{
		"*.nc/daily/rain.cf[station=Zürich].csv": "time,rain,name,id,read\n" +
			"2020-01-01T00:00:00,2021.0,Zu\u0308rich,1152921504606846976,2020-01-01T12:00:00\n" +
			"2021-01-01T00:00:00,2022.0,Zu\u0308rich,1152921504606846976,2021-01-01T12:00:00\n",
		"2020.nc/daily/rain[name=Bern].txt":              "2020.0\n",
		"2020.nc/daily/rain[id=1152921504606846977].txt": "2022.0\n",
		"*.nc/daily/rain[read=2021,name=Sion].txt":       "2023.0\n",
		"*.nc/read_ends.cf[1].txt":                       "8784.0\n8808.0\n",
	})
	s.wantRefusals(dir, map[string]string{
		"2020.nc/daily/rain[station=bern]": `one is "Bern"`, "2020.nc/daily/rain[id=5]": "no coordinate is exactly 5",
		"2020.nc/daily/rain[name=Bern,id=5]": "lie along the same axis", "2020.nc/daily/rain[height=2]": `you can also select by "name" or "id" or "read"`,
	})
}

func TestARangeAcrossTheSeamHasEveryView(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), `
lon = ("lon", np.float32([0, 0.1, 180, 359.9]), {"units": "degrees_east"})
xr.Dataset({"v": (("lat", "lon"), np.int16([[1, 2, 3, 4], [5, 6, 7, 8]])), "word": ("lon", ["a", "b", "c", "d"])}, {"lat": [0, 1], "lon": lon}).to_netcdf("f.nc")
`)
	m := s.mount(dir)
	for name, want := range map[string]string{
		"v[lon=-0.1..0.1].txt": "4\t1\t2\n8\t5\t6\n", "v[lon=-1..1][1,::-2].csv": "lon,v\n0.1,6\n-0.1,8\n", "word[lon=359..1]": "d\na\nb\n",
		"lon[lon=359..1].txt": "359.9\n360.0\n360.1\n", "v[lon=-1..1][lon=359.9..0].cf[0].csv": "lon,v,lat\n359.9,4.0,0\n360.0,1.0,0\n",
	} {
		wantOutput(t, string(m.read("f.nc/"+name)), want)
	}
	for _, suffix := range []string{"npy", "json", "nhdr", "tif", "png", "parquet", "cf.tif"} {
		if len(m.read("f.nc/v[lon=-1..1]."+suffix)) == 0 {
			t.Errorf(".%s is empty", suffix)
		}
	}
}

func TestAGroupHasPhysicalValues(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), timeSeries+`
for day in 1, 2:
    series(f"buoy{day}.nc", [0, 12], f"hours since 2021-03-0{day}")
    with netCDF4.Dataset(f"buoy{day}.nc", "a") as f:
        f.createVariable("wave", "i2", ("time",), fill_value=-1)[:1] = 3
        f["wave"].scale_factor = 0.5 * day
        f.createVariable("count", "i4", ("time",))[:] = np.ma.array([7, 0], mask=[False, True])
`)
	s.wantCats(dir, map[string]string{
		"buoy1.nc.cf.csv":          "count,time,wave,x\n7,2021-03-01T00:00:00,1.5,0\n,2021-03-01T12:00:00,NaN,1\n",
		"buoy*.nc.cf[2:3].csv":     "count,time,wave,x\n7,2021-03-02T00:00:00,3.0,0\n",
		"buoy*.nc[2:3].cf.csv":     "count,time,wave,x\n7,2021-03-02T00:00:00,3.0,0\n",
		"buoy2.nc/.cf/wave[0].txt": "3.0\n",
		"buoy*.nc.cf/wave[2].txt":  "3.0\n",
	})
	wantOutput(t, s.output(daskPython(t), "-c", `
import sys, xarray as xr
store = xr.open_zarr(sys.argv[1])
print(store.wave.values, store.time.values[-1].astype("M8[h]"))`, s.mount(dir, "--show", "cf").path("buoy*.nc.cf.zarr")), "[1.5 nan 3.  nan] 2021-03-02T12\n")
}

func TestAnotherConventionsPackingIsAppliedOrRefused(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
for name, attributes in dict(
    omi=dict(ScaleFactor=[0.5], Offset=[0.0], MissingValue=np.int16([4])), shifted=dict(ScaleFactor=0.5, Offset=3.0),
    fengyun=dict(Slope=0.01, Intercept=0.0), neutral=dict(Slope=1.0, Intercept=0.0), motor=dict(offset=2.0),
    spelt=dict(ScaleFactor="0.5"), paired=dict(Scale=0.5, Offset=0.0), zoomed=dict(scale=2.0),
    converted=dict(Slope=0.25, scale_factor=0.25),
).items():
    f.create_dataset(name, data=np.int16([2, 4])).attrs.update(attributes)
f.create_group("dataset1/what").attrs.update(gain=2.0, offset=1.0, nodata=-9999.9)
f.create_group("dataset1/data1/what").attrs.update(offset=-1.0)
f["dataset1/data1/data"], f["dataset1/data1/quality1/data"] = np.float32([3, -9999.9]), np.uint8([3, 4])
`)
	s.wantCats(source, map[string]string{
		"omi.cf.txt": "1.0\nNaN\n", "neutral.cf.txt": "2.0\n4.0\n", "motor.cf.txt": "2.0\n4.0\n", "converted.cf.txt": "0.5\n1.0\n",
		"dataset1/data1/data.cf.txt": "5.0\nNaN\n", "dataset1/data1/quality1/data.cf.txt": "3.0\n4.0\n", "fengyun.txt": "2\n4\n", "zoomed.cf.txt": "2.0\n4.0\n",
	})
	s.wantRefusals(source, map[string]string{"shifted.cf": "ScaleFactor = 0.5 and Offset = 3", "fengyun.cf": "Slope = 0.01", "spelt.cf": "ScaleFactor", "paired.cf": "Scale = 0.5"})
}

func TestZarrScopesDimensionsByGroupAndKeepsAnnDatasLists(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), timeSeries+`
import anndata
anndata.settings.allow_write_nullable_strings = True
series("f.nc", [0, 1], "days since 2021-03-01")
with netCDF4.Dataset("f.nc", "a") as f:
    f.createGroup("longer").createVariable("v", "i2", ("time",))[:] = [1, 2, 3]
    f.createGroup("shorter").createVariable("v", "i2", ("time",))[:1] = 1
    f.createGroup("own").createDimension("time", None)
    f["own"].createVariable("v", "i2", ("time",))[:] = [1]
anndata.AnnData(np.eye(2), obs=pd.DataFrame({"size": [3, 4]}, index=["a", "b"])).write_h5ad("cells.h5ad")
`)
	wantOutput(t, s.output(daskPython(t), "-W", "ignore", "-c", `
import sys, anndata, zarr
store = zarr.open_group(sys.argv[1] + "/f.nc.zarr", mode="r")
print([store[name].shape[0] for name in ("x", "longer/v", "shorter/v", "own/v")], zarr.open_group(sys.argv[1] + "/f.nc/shorter.zarr", mode="r")["v"].shape)
print(anndata.read_zarr(sys.argv[1] + "/cells.h5ad.zarr").obs["size"].tolist())`, s.mount(dir).root), "[3, 3, 3, 1] (3,)\n[3, 4]\n")
}

func TestAnIntegerThatMayBeADateIsRefused(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), timeSeries+`
series("control.nc", np.arange(0, 1100, 100) * 365, "days since 0001-01-01", "noleap")
series("late.nc", np.array([950, 1000]) * 365, "days since 0001-01-01", "noleap")
series("epoch.nc", [1614578400, 2100000000], "seconds since 1970-01-01")
series("plain.nc", [0, 500, 600], "days since 2000-01-01")
`)
	s.wantCats(dir, map[string]string{
		"control.nc/x[time=0501].txt": "5\n", "control.nc/x[time=500.0].txt": "0\n", "epoch.nc/x[time=20210301T06].txt": "0\n",
		"epoch.nc/x[time=1614578400].txt": "0\n", "plain.nc/x[time=500].txt": "1\n", "plain.nc/x[time=1..600].txt": "1\n2\n",
	})
	s.wantRefusals(dir, map[string]string{
		"control.nc/x[time=501]": "write 0501 for the date", "control.nc/x[time=860..870]": "write 0860", "late.nc/x[time=900..1000]": "only one end",
		"epoch.nc/x[time=2021030106]": "write 20210301T06 for the date",
	})
}

func TestLongIntegersAndMissingDurationsKeepTheirMeaning(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), `
times = pd.to_datetime(["2020-01-01T00:00:00.000000001", "2021-01-01T00:00:00.000000002", "2021-01-01T00:00:00.000000003"])
xr.Dataset({"id": ("time", [2**53 + 1, 2, 3]), "lag": ("time", pd.to_timedelta([1, None, 3], "h"))}, {"time": times}).to_netcdf("f.nc")
`)
	s.wantCats(dir, map[string]string{
		"f.nc/lag.cf.txt": "1.0\nNaN\n3.0\n", "f.nc.cf[1:2].csv": "id,lag,time\n2,,2021-01-01T00:00:00.000000002\n",
		"f.nc.cf/time[2:].csv": "time\n2021-01-01T00:00:00.000000003\n",
	})
	s.output(daskPython(t), "-W", "ignore", "-c", `
import sys, xarray as xr
xr.testing.assert_equal(xr.open_zarr(sys.argv[1]).load(), xr.load_dataset(sys.argv[2]))`, s.mount(dir).path("f.nc.cf.zarr"), filepath.Join(dir, "f.nc"))
}

func TestOnlyARingOfLongitudesWrapsAround(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), `
east = {"units": "degrees_east"}
for name, lon in dict(noisy=("lon", np.arange(-180, 180.01, 0.1), east), bare=("lon", np.arange(0.0, 360, 10)), counted=("lon", np.arange(144.0))).items():
    xr.Dataset({"v": ("lon", np.arange(len(lon[1])))}, {"lon": lon}).to_netcdf(name + ".nc")
xr.Dataset({"v": ("station", [0, 1, 2, 3])}, {"lon": ("station", [10.0, 120, -100, -3], east)}).to_netcdf("stations.nc")
`)
	s.wantCats(dir, map[string]string{
		"noisy.nc/v[lon=179.85..-179.85].txt": "3599\n3600\n1\n", "bare.nc/v[lon=-10..10].txt": "35\n0\n1\n", "stations.nc/v[lon=-100].txt": "2\n",
	})
	s.wantRefusals(dir, map[string]string{"counted.nc/v[lon=400]": "beyond the axis", "stations.nc/v[lon=60]": "no coordinate is exactly 60"})
}

func TestAStoreOfPhysicalValuesLeavesOutALinkThatDangles(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	m := s.mount(s.fixture("f = create(); f['a'], f['nowhere'] = [1, 2], h5py.SoftLink('/no')"))
	wantOutput(t, string(m.read(".cf.zarr/a/0")), string(m.read("a")))
	if metadata := string(m.read(".cf.zarr/.zmetadata")); !strings.Contains(metadata, "a/.zarray") || strings.Contains(metadata, "nowhere/") {
		t.Errorf("got %s", metadata)
	}
}

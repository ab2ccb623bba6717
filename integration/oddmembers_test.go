package integration

import "testing"

// netCDFWriter defines write(name, dimensions, variables), where a variable is its dimensions, values and attributes.
// A path makes a group. A length of 0 or None makes a dimension unlimited.
const netCDFWriter = `
DAYS = dict(units="days since 2000-01-01")
def write(name, dimensions, variables):
    with netCDF4.Dataset(name, "w") as f:
        for path, length in dimensions.items():
            group, _, own = path.rpartition("/")
            (f.createGroup(group) if group else f).createDimension(own, length)
        for path, (axes, values, *attributes) in variables.items():
            v = f.createVariable(path, "f8", axes.split())
            v.setncatts(dict(*attributes))
            if np.size(values):
                v[...] = values
`

func TestAnEmptyDimensionHidesNoMember(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), netCDFWriter+`
for i, count in enumerate([0, 2, 1]):
    write(f"a{i}.nc", dict(time=1, event=None), dict(time=("time", [2 - i], DAYS), temp=("time", [10 + i]), energy=("event", [i] * count)))
    write(f"b{i}.nc", dict(event=1, flash=count), dict(e=("event", [i]), f=("flash", [i] * count)))
    write(f"c{i}.nc", dict(level=1, event=None), dict(level=("level", [850]), gain=("level", [7 if count else 8]), energy=("event", [i] * count)))
    write(f"e{i}.nc", dict(time=2, event=None), dict(time=("time", [0, 1], DAYS), w=("time", [5, 6]), energy=("event", [i] * count)))
    write(f"d{i}.nc", dict(time=None), dict(time=("time", [9 - i], DAYS), v=("time", [i])) if i else dict(v=("time", [])))
`)
	s.wantCats(dir, map[string]string{
		"a*.nc/energy.txt": "1.0\n1.0\n2.0\n", "e*.nc/w.txt": "5.0\n6.0\n",
		"b*.nc/e.txt": "0.0\n1.0\n2.0\n", "b*.nc/f.txt": "1.0\n1.0\n2.0\n",
		"c*.nc/gain[:,0].txt": "7.0\n7.0\n7.0\n",
		"d*.nc/time.txt":      "7.0\n8.0\n", "d*.nc/v.txt": "2.0\n1.0\n",
	})
	s.wantRefusals(dir, map[string]string{"a*.nc/temp": "its axis time has other coordinates"})
}

func TestADimensionHasCoordinatesInAllMembersOrInNone(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), netCDFWriter+`
for i in 0, 1:
    for series, has_coordinates in ("a", i == 0), ("b", i == 1):
        write(f"{series}{i}.nc", dict(obs=None), dict(v=("obs", [i])) | (dict(obs=("obs", [5])) if has_coordinates else {}))
`)
	s.wantRefusals(dir, map[string]string{"a*.nc/obs": "/a1.nc/obs", "b*.nc/obs": "/b1.nc/obs", "a*.nc.csv": "/a1.nc/obs", "b*.nc.csv": "/b1.nc/obs"})
}

func TestGroupsJoinAlongTheDimensionsAboveThem(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), netCDFWriter+`
for i in 0, 1:
    write(f"a{i}.nc", dict(station=None, time=None), {"station": ("station", [1, 2]), "time": ("time", [i], DAYS), "g/v": ("station time", [[i], [i + 5]])})
    write(f"b{i}.nc", {"obs": None, "g/time": None}, {"id": ("obs", [i]), "g/id": ("obs", [i]), "g/time": ("time", [9 - i], DAYS)})
    write(f"c{i}.nc", {"time": None, "g/band": None}, {"time": ("time", [i], DAYS), "g/band": ("band", [1, 2]), "g/v": ("band time", [[i], [i + 5]])})
    write(f"d{i}.nc", dict(time=None), dict(time=("time", [9 - 5 * i], DAYS), v=("time", [i, i])))
`)
	s.wantCats(dir, map[string]string{
		"a*.nc/station.txt": "1.0\n2.0\n", "a*.nc/g/v[station=2].txt": "5.0\n6.0\n",
		"b*.nc/id.txt": "0.0\n1.0\n", "b*.nc/g/id.txt": "0.0\n1.0\n",
		"c*.nc/g/band.txt": "1.0\n2.0\n", "c*.nc/g/v[band=2].txt": "5.0\n6.0\n",
		"d*.nc/v.txt": "1.0\n1.0\n0.0\n0.0\n", // though the last time of each is unwritten
	})
}

func TestMembersMustMeanTheSameWhateverTheirType(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), `
import anndata
for i in 0, 1:
    with h5py.File(f"{i}.h5", "w") as f:
        f["wave"], f["wave"].attrs["units"] = [1j], ["V", "mV"][i]
        first, second = (h5py.enum_dtype({name: 0}, "i1") for name in ["ON", "OFF"][:: 1 - 2 * i])
        f["log"] = np.array([(0, 0, "")], [("a", first), ("b", second), ("note", h5py.string_dtype())])
    genes = pd.DataFrame(index=pd.Index(list("xy")[:: 1 - 2 * i], dtype=object))
    cells = pd.DataFrame(index=pd.Index(["c"], dtype=object))
    anndata.settings.allow_write_nullable_strings = True
    anndata.AnnData(np.ones((1, 2)), cells, genes, layers=dict(n=np.ones((1, 2))), obsp=dict(d=np.ones((1, 1)))).write_h5ad(f"other{i}.h5ad")
    anndata.AnnData(np.full((1, 2), i), cells, genes.sort_index()).write_h5ad(f"same{i}.h5ad")
    anndata.AnnData(np.ones((1, 2)), cells, genes).write_h5ad(f"damaged{i}.h5ad")
    with h5py.File(f"damaged{i}.h5ad") as f:
        index = f["var/_index"]
        header = h5py.h5o.get_info((index["values"] if isinstance(index, h5py.Group) else index).id).addr
    with open(f"damaged{i}.h5ad", "r+b") as f:
        f.seek(header), f.write(b"XXXX")
`)
	s.wantCats(dir, map[string]string{"same*/X[:,0].txt": "0\n1\n"})
	s.wantRefusals(dir, map[string]string{
		"*.h5/wave": `"mV"`, "*.h5/log": "other labels",
		"other*/X": `"y", and not "x"`, "other*/layers/n": `"y", and not "x"`, "other*/obsp/d": "pairs of rows",
		"same*/obs.stack.csv": "cannot be stacked", "damaged*/X": "/damaged0.h5ad/X",
	})
}

func TestSeriesAsUsersKeepThemJoin(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), `
for i, code in enumerate([b"ab", b"wxyz"]):
    xr.Dataset({"code": ("time", np.array([code]))}, {"time": [pd.Timestamp(2020, 1, 1 + i)]}).to_netcdf(f"codes{i}.nc")
    xr.Dataset({"v": ("member", [i, i + 5]), "bias": i}, {"member": [1, 2]}).to_netcdf(f"ensemble{i}.nc4")
    for series, axis, fill in ("filled", "n", b"-"), ("flags", ["station", "level"][i], None):
        with netCDF4.Dataset(f"{series}{i}.cdf", "w") as f:
            f.createDimension("time", None), f.createDimension(axis, len(code))
            f.createVariable("v", "S1", ("time", axis), fill_value=fill)[0] = np.frombuffer(code, "S1")
    open(f"._codes{i}.nc", "wb").write(b"\0\5\x16\7")
`)
	s.wantCats(dir, map[string]string{"*.nc/code": "ab\x00\x00wxyz", "*.nc4/v.stack[member=2].txt": "5\n6\n"})
	s.wantRefusals(dir, map[string]string{"filled*/v": "has the length 4, and not 2", "flags*/v": "its axes are (time, level)"})
	m := s.mount(dir)
	wantOutput(t, s.output(daskPython(t), "-c", `
import sys, xarray as xr
codes, ensemble = map(xr.open_zarr, sys.argv[1:])
print(codes.code.values.tolist(), ensemble.v.dims, ensemble.bias.dims, ensemble.stack_member.values.tolist())`, m.path("*.nc.zarr"), m.path("*.nc4.stack.zarr")),
		"[b'ab', b'wxyz'] ('stack_member', 'member') ('stack_member',) ['ensemble0.nc4', 'ensemble1.nc4']\n")
}

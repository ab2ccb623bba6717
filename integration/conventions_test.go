package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func (s *sandbox) check(python, script string, args ...string) string {
	s.t.Helper()
	path, err := filepath.Abs(filepath.Join("testdata", script))
	must(s.t, err)
	return s.output(python, append([]string{path, s.binary}, args...)...)
}

func TestPandasFramesEqualReadHDFInEveryReader(t *testing.T) {
	t.Parallel()
	python := daskPython(t)
	writers := map[string]string{"current": python}
	for name, packages := range map[string][]string{"pandas-0.17": {"python=2.7", "pandas=0.17"}, "pandas-0.25": {"python=3.7", "pandas=0.25"}} {
		install := exec.Command("../scripts/conda-env", append([]string{name, "pytables"}, packages...)...)
		install.Stderr = os.Stderr
		prefix, err := install.Output()
		must(t, err)
		writers[name] = filepath.Join(strings.TrimSpace(string(prefix)), "bin/python")
	}
	for name, writer := range writers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := newSandbox(t).check(python, "check_frames.py", writer, "1")
			if !strings.HasSuffix(result, " equal, 0 different\n") || strings.HasPrefix(result, "0 ") {
				t.Error(result)
			}
		})
	}
}

func TestSparseMatricesEqualSciPy(t *testing.T) {
	t.Parallel()
	python := daskPython(t)
	wantOutput(t, newSandbox(t).check(python, "check_matrices.py"), "{'equal': 16, 'different': 0}\n")
}

func TestAPickleIsNeverRunAndRefusesItsColumn(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	source := s.daskFixture(python, "odd.h5", `
import decimal, os, warnings, pandas as pd
warnings.simplefilter("ignore")
class Command:
    def __reduce__(self):
        return os.mkdir, (source + ".ran",)
for key, values in dict(call=[Command()], money=[decimal.Decimal(1)], nested=[[1]], mixed=["a", 1], binary=[b"\xff"]).items():
    pd.DataFrame({"fine": 1, key + " column": values}).to_hdf(source, key=key)
pd.DataFrame({"a": ["x", "y"]}).to_hdf(source, key="cut")
pd.DataFrame({"a": [1.0, 2.0]}).to_hdf(source, key="short")
f = h5py.File(source, "a")
f["cut/block0_values"][0] = f["cut/block0_values"][0][:-9]
del f["short/axis1"]
f["short/axis1"] = [0]
`)
	for key, reason := range map[string]string{"call": "posix.mkdir", "money": "decimal.Decimal", "nested": "list", "mixed": "row 1 mixes", "binary": "not text"} {
		wantError(t, s.try("cat", source, key+".csv"), 1, `"`+key+` column" cannot be a column`, reason)
	}
	if _, err := os.Stat(source + ".ran"); err == nil {
		t.Error("the pickle was run")
	}
	m := s.mount(source)
	for _, name := range []string{"cut.csv", "short.parquet"} {
		_, err := os.ReadFile(m.path(name))
		wantErrno(t, name, err, unix.EIO)
	}
}

func TestRareValuesOfPandasAreKept(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	source := s.daskFixture(python, "rare.h5", `
import pandas as pd
pd.set_option("future.infer_string", False)
pd.DataFrame({"city": list(np.array(["Oslo", "Rome"] * 40_000))}).to_hdf(source, key="numpy")
pd.DataFrame({"text": ["a\0b"], "z": [complex("nan")]}).to_hdf(source, key="rare", format="table")
f = h5py.File(source)
`)
	wantOutput(t, s.run("cat", source, "numpy[-1:].csv"), "index,city\n79999,Rome\n")
	wantOutput(t, s.run("cat", source, "rare.csv"), "index,text,z.r,z.i\n0,a\x00b,,0.0\n")
}

func TestFramesJoinByNameLabelAndUnit(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	first := s.daskFixture(python, "1.h5", `
import pandas as pd
def write(number, form, **columns):
    pd.DataFrame(columns, pd.Index([number], name="id")).to_hdf(source.replace("1.h5", f"{number}.h5"), key="df", format=form)
when = lambda text, unit: pd.to_datetime([text]).as_unit(unit).tz_localize("Europe/Berlin")
grade = lambda label: pd.Categorical([label], ["low", "high"], ordered=True)
write(1, "table", n=[1], kind=pd.Categorical(["buy"]), when=when("2020-01-01", "s"), grade=grade("high"))
write(2, "table", grade=grade("low"), when=when("2020-07-01 00:00:00.25", "ns"), kind=pd.Categorical(["hold"]), n=[2.5])
write(3, "fixed", n=[3], kind=[None], when=when("2021-01-01", "us"), grade=["mid"])
f = h5py.File(source)
`)
	dir := filepath.Dir(first)
	wantOutput(t, s.run("cat", dir, "*.h5/df.csv"), `id,n,kind,when,grade
1,1.0,buy,2019-12-31T23:00:00Z,high
2,2.5,hold,2020-06-30T22:00:00.25Z,low
3,3.0,,2020-12-31T23:00:00Z,mid
`)
	must(t, os.Remove(filepath.Join(dir, "3.h5")))
	read := `import pandas, sys; print(pandas.read_parquet(sys.argv[1]).grade.array)`
	wantPhrases(t, s.output(python, "-c", read, s.mount(dir).path("*.h5/df[1:].parquet")), "['low']", "['low' < 'high']")
}

const richCells = `
import anndata, pandas as pd, scipy.sparse as sp
anndata.settings.allow_write_nullable_strings = True
counts = np.float32([[1, 0], [0, 0], [3, 4]])
obs = pd.DataFrame({"kind": pd.Categorical(["T", None, "B"], ["T", "B"], ordered=True), "share": [0.5, np.nan, 1], "n": pd.array([1, None, 2**60], "Int64"),
    "ok": pd.array([True, None, False], "boolean"), "donor": pd.array(["a", None, "é"], "string"), "flag": [True, False, True]}, list("abc"))
cells = anndata.AnnData(sp.csr_matrix(counts), obs, pd.DataFrame({"only": [1, 2]}, ["CD3E", "CD4"]),
    layers={"dense": counts, "columns": sp.csc_matrix(counts)}, obsp={"near": sp.eye(3, format="csr")}, varm={"loading": np.ones((2, 1))},
    obsm={"umap": [[1, 2], [3, np.nan], [5, 6]] * np.ones(1), "meta": pd.DataFrame({"x": [7, 8, 9]}, list("abc")), "wide": sp.eye(3, format="csr")},
    uns={"name": "é", "count": 3, "ratio": 0.5, "on": True, "one": ["x"], "single": [1], "colours": ["r", "g"], "nested": {"empty": np.zeros(0), "none": None, "blank": ""},
        "records": np.rec.fromarrays([["a\nb", "é😀"], [1.0, 2.0]], names="gene,score")})
cells.raw = cells
cells.write_h5ad(source, compression="gzip")
f = h5py.File(source)
`

func TestAnnDataHasItsLabelsInTablesAndSlices(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	source := s.daskFixture(python, "cells.h5ad", richCells)
	for name, want := range map[string]string{
		"X[var=CD3E].csv":              "obs,X\na,1.0\nb,0.0\nc,3.0\n",
		"raw/X[obs=c].csv":             "var,X\nCD3E,3.0\nCD4,4.0\n",
		"layers/columns[obs=b..c].txt": "0.0\t0.0\n3.0\t4.0\n",
		"layers/dense[var=CD4].csv":    "obs,dense\na,0.0\nb,0.0\nc,4.0\n",
		"obs/kind.csv":                 "_index,kind\na,T\nb,\nc,B\n",
		"obs/share.csv":                "axis0,share\n0,0.5\n1,\n2,1.0\n",
		"varm.csv":                     "_index,loading.0\nCD3E,1.0\nCD4,1.0\n",
	} {
		wantOutput(t, s.run("cat", source, name), want)
	}
	got := s.try("cat", source, "obsm[1:].csv")
	wantOutput(t, got.stdout, "_index,meta.x,umap.0,umap.1\nb,8,3.0,\nc,9,5.0,6.0\n")
	wantPhrases(t, got.stderr, `leaves out "wide"`)
}

func TestAnnDataReadsTheStoreAsItReadsTheFile(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	source := s.daskFixture(python, "cells.h5ad", richCells)
	s.output(python, "-c", `
import sys, anndata, numpy as np
from anndata.tests.helpers import assert_equal
got, want = anndata.read_zarr(sys.argv[1]), anndata.read_h5ad(sys.argv[2])
np.testing.assert_array_equal(got.obsm.pop("umap"), want.obsm.pop("umap"))  # assert_equal takes NaN for a difference
assert_equal(got, want, exact=True)
assert got.uns["records"].tolist() == [("a\nb", 1.0), ("é😀", 2.0)] and got.uns["nested"]["none"] is None
`, s.mount(source).path(".zarr"), source)
}

func TestASliceOfRowsDecodesOnlyItsOwnEntriesAndDamageIsAnError(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	m := s.mount(s.fixture(`
f = create()
def matrix(name, rows):
    g = f.create_group(name)
    g.attrs.update({"encoding-type": "csr_matrix", "shape": (rows, 1000)})
    for part, values in ("data", np.ones(rows * 1000, "u1")), ("indices", np.arange(rows * 1000, dtype="i4") % 1000):
        g.create_dataset(part, data=values, chunks=(1000,), compression=1)
    g["indptr"] = np.arange(rows + 1) * 1000
    return g
matrix("sound", 500)
matrix("index", 3)["indices"][1500] = 1000
matrix("negative", 3)["indices"][1500] = -1
matrix("falling", 3)["indptr"][2] = 900
matrix("beyond", 3)["indptr"][3] = 3001
matrix("start", 3)["indptr"][0] = 1
vast = matrix("vast", 1)
del vast["data"], vast["indices"]
for part in "data", "indices":
    vast.create_dataset(part, (2**46,), "i4", chunks=(1000,))
vast["indptr"][1] = 2**46
`))
	wantOutput(t, string(m.read("sound[200:203,5]")), "\x01\x01\x01")
	m.wantDecodes(6, 6)
	for _, name := range []string{"index", "negative", "falling", "beyond", "start", "vast"} {
		for _, view := range []string{"[:,0]", ".mtx"} {
			_, err := os.ReadFile(m.path(name + view))
			wantErrno(t, name+view, err, unix.EIO)
		}
	}
}

func TestAGroupsTableHasItsWideDatasetsAndNamesWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
f["g/Masses"], f["g/Coordinates"], f["g/Tags"] = [1, 2], [[3, 4], [5, 6]], np.array([["a"], ["b"]], h5py.string_dtype())
f["g/Other"], f["g/Cube"], f["g/sub/x"] = np.ones((3, 2)), np.ones((2, 2, 2)), 1
f["ragged"] = np.array([np.ones(1), np.ones(2)], h5py.vlen_dtype("f8"))
f["events"] = np.array([(1, "x", 2.5, 7)], [("time", "i2"), ("note", h5py.string_dtype()), ("energy", ">f4"), ("a,b", "u1")])
`)
	got := s.try("cat", source, "g[1:].csv")
	wantOutput(t, got.stdout, "Masses,Coordinates.0,Coordinates.1,Tags.0\n2,5,6,b\n")
	wantPhrases(t, got.stderr, `"Cube" (it has 3 axes)`, `"Other" (its length is 3, and not 2)`, `"sub"`)
	m := s.mount(source)
	m.read("g.parquet")
	wantPhrases(t, s.run("status", m.root), `"Other"`)
	wantError(t, s.try("cat", source, "ragged.csv"), 1, "the dataset cannot be a column, because its values are sequences")

	for name, want := range map[string]string{
		"events[energy,time]":         "\x00\x00\x20\x40\x01\x00",
		"events[energy, note].csv":    "energy,note\n2.5,x\n",
		"events[note,time]":           `{"note":"x","time":1}` + "\n",
		"events[note,time][time].txt": "1\n",
		`events["a,b",time][0].csv`:   "\"a,b\",time\n7,1\n",
		"events[a,b].txt":             "7\n",
	} {
		wantOutput(t, s.run("cat", source, name), want)
	}
	wantError(t, s.try("cat", source, "events[time,time]"), 1, "twice")
}

func TestCharactersAreStringsInTextAndTables(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	source := s.daskFixture(python, "stations.nc", `
import netCDF4
f = netCDF4.Dataset(source, "w")
for name, length in ("station", 2), ("length", 5), ("level", 2):
    f.createDimension(name, length)
f.createVariable("name", "S1", ("station", "length"))[:] = np.array([b"Bern", b"Basel"]).view("S1").reshape(2, 5)
f.createVariable("flag", "S1", ("station",))[:] = np.array([b"y", b"n"])
older = f.createGroup("older")
older.createDimension("letters", 4)
town = older.createVariable("town", "S1", ("station", "letters"))
town[:] = np.array([b"Gen\xe8", b"Z\xfcri"]).view("S1").reshape(2, 4)
town._Encoding = "ISO-8859-1"
f.createVariable("height", "i4", ("station",))[:] = [540, 260]
f.createVariable("across", "i4", ("level", "station"))[:] = 1
`)
	for name, want := range map[string]string{
		"name.txt":       "Bern\nBasel\n",
		"name[1].txt":    "Basel\n",
		"name.csv":       "station,name\n0,Bern\n1,Basel\n",
		"older/town.txt": "Genè\nZüri\n",
		"older.cf.csv":   "town\nGenè\nZüri\n",
		"flag.txt":       "y\nn\n",
		".csv":           "flag,height,name\ny,540,Bern\nn,260,Basel\n",
	} {
		wantOutput(t, s.try("cat", source, name).stdout, want)
	}
	matlab := s.fixture(`
f = create()
f["words"] = np.array([np.frombuffer(word.encode("utf-16-le"), "u2") for word in ("a😀", "éb ")]).T
f["words"].attrs["MATLAB_class"] = np.bytes_("char")
f["none"] = np.uint64([0, 3])
f["none"].attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_empty=np.uint8(1))
`)
	wantOutput(t, s.run("cat", matlab, "words.txt", "words[:,1].txt", "none.txt"), "a😀\néb \néb \n")
}

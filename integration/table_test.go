package integration

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// compoundTables has every kind of column, with and without strings in the heap, stored in each way.
const compoundTables = `
f = create()
colours = h5py.enum_dtype(dict(red=-1, green=300), basetype=">i2")
flat = [(f"n{i}", code) for i, code in enumerate("i1 u1 >i2 <u2 <i4 >u4 >i8 <u8 <f2 >f4 <f8 <c8 ? V3".split())]
flat += [("name", "S7"), ("colour", colours), ("pos", [("x", "<f8"), ("deep", [("y", "u1")])]), ("v", "<i2", (2, 2)), ("odd name", "u1")]
texts = [b"", b"a,b", b'say "x"', b"two\nrow", b"\xff\xfe\xfd\xfc\xfb\xfa\xf9", "é€".encode(), b"=1+1", b" lead"]
def filled(dtype, count):
    table = np.zeros(count, dtype)
    table[[name for name, *_ in flat]] = rng.integers(0, 256, (count, np.dtype(flat).itemsize), "u1").view(flat)[:, 0]
    table["n12"], table["colour"] = rng.integers(0, 2, count), rng.choice([-1, 300, 7], count)
    for name in {"name", "note", "tags"} & set(table.dtype.names):
        table[name] = rng.choice(np.array(texts, object), table[name].shape)
    return table
heaped = flat + [("note", h5py.string_dtype("ascii")), ("tags", h5py.string_dtype("ascii"), (2,))]
f.create_dataset("chunked", data=filled(flat, 9001), chunks=(700,), compression=1)
f.create_dataset("heaped", data=filled(heaped, 2500), chunks=(700,), compression=1)
f["plain"], f["empty"] = filled(flat, 9), filled(flat, 0)
for name in "chunked", "heaped":
    layout = h5py.VirtualLayout((50,), f[name].dtype)
    layout[:] = h5py.VirtualSource(f[name])[100:200:2]
    f.create_virtual_dataset("virtual_" + name, layout)
`

const annData = `
import anndata, pandas as pd
anndata.settings.allow_write_nullable_strings = True
count = 20_000
maybe = lambda values, dtype: pd.array([None if i % 5 == 1 else values[i % len(values)] for i in range(count)], dtype)
obs = pd.DataFrame({
    "type": maybe(["T", "B", "NK, bright"], "category"), "dose": maybe([0.5, 2.0], "category"), "genes": maybe([5, -7], "Int64"),
    "kept": maybe([True, False, False], "boolean"), "share": rng.random(count, "f4"), "donor": maybe([f"d{i}" for i in range(count)], "string"),
    "clone": pd.Categorical(["long" * 9000] + [f"c{i % 999}" for i in range(1, count)]),
}, index=[f"cell{i}" for i in range(count)])
anndata.AnnData(obs=obs, var=pd.DataFrame(index=["CD4"])).write_h5ad(source)
f = h5py.File(source)
`

func TestTablesReadBackThroughPyarrowDuckDBAndCSV(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	checker, err := filepath.Abs("testdata/check_tables.py")
	must(t, err)
	cells := s.daskFixture(python, "cells.h5ad", annData)
	wantOutput(t, s.output(python, checker, s.binary, s.fixture(compoundTables), cells), "{'equal': 8, 'refused': 0, 'different': 0}\n")
	if size := len(s.run("cat", cells, "obs.parquet")); size > 4<<20 {
		t.Errorf("one long category makes the table %d bytes", size)
	}
}

func TestMembersAreDatasetsLikeAnyOther(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(compoundTables)
	for _, flags := range [][]string{nil, {"--types", "stored"}} {
		wantOutput(t, s.python(`
f = h5py.File(args[0])
for name in "chunked", "heaped", "virtual_heaped":
    x = f[name][()]
    for path, want in {
        "[n2]": x["n2"], "[40:3:-3][pos][deep][y]": x[40:3:-3]["pos"]["deep"]["y"], '["odd name"][7]': x["odd name"][7],
        "[odd name]": x["odd name"], "[v][::2]": x["v"][::2], "[n11][i]": x["n11"].imag, "[name]": x["name"],
    }.items():
        np.testing.assert_array_equal(np.load(f"{args[1]}/{name}{path}.npy"), want, path)
assert open(args[1] + "/heaped[note][5:99]", "rb").read() == b"".join(note + b"\n" for note in f["heaped"][5:99]["note"])
print(json.load(open(args[1] + "/plain[pos][x].json"))["member"])
`, source, s.mount(source, flags...).root), "['pos', 'x']\n")
	}
	wantOutput(t, s.run("cat", "--types", "stored", source, "heaped.csv"), s.run("cat", source, "heaped.csv"))
	wantError(t, s.try("cat", source, "plain[pos][z]"), 1, `no member "z", only ["x" "deep"]`)
	wantError(t, s.try("cat", source, `plain[n0]["a"]`), 1, "only a compound")
}

const smallTables = `
f = create()
f["fixed"], f["variable"], f["numbers"] = np.array([b"AAC-1", b"G\\\xff"]), ["a\nb\tc", ""], np.arange(8).reshape(2, 2, 2)
f["floats"], f["one"] = np.array([1, 0.1, 1e20, -0.0, np.inf, np.nan], "f4"), 7
f["pairs"] = np.array([(1, b"a\tb")], [("n", "u1"), ("=s", "S3")])
f["g/note"], f["g/value"], f["g/image"], f["g/link"] = ["=1+1", "-", "-3.5", " @x"], [-1, 2, 3, 4], np.ones((2, 2)), h5py.SoftLink("/g/value")
f["uneven/a"], f["uneven/b"], f["uneven/c"], f["lone/text"] = [1, 2], [1, 2, 3], [4, 5], ["", "x"]
f.create_dataset("ragged", (2,), h5py.vlen_dtype("i4"))
f["lat"], f["grid"] = [10.5, 20.5, 30.5], np.arange(6).reshape(3, 2)
f["lat"].make_scale()
f["grid"].dims[0].attach_scale(f["lat"])
f["long"], f["longer"] = np.arange(1_500_000) * 2, np.zeros(1_500_000, "u1")
f["long"].make_scale()
f["longer"].dims[0].attach_scale(f["long"])
f["hidden"] = np.array([b"\0=1+1", "\ufeff@x".encode()])
f["frame/axis0"], f["frame"].attrs["pandas_type"] = [1], "frame"
h5d.create(f.id, b"times", h5t.UNIX_D64LE, h5s.create_simple((2,)))
`

func TestTextAndCSVAreTheSameFromCatAndAMount(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(smallTables)
	m := s.mount(source, "--show", "csv")
	for path, want := range map[string]string{
		"fixed.txt":            "AAC-1\nG\\\\\xff\n",
		"variable.txt":         "a\\nb\tc\n\n",
		"numbers.txt":          "0\t1\n2\t3\n4\t5\n6\t7\n",
		"floats.txt":           "1.0\n0.1\n1e+20\n-0.0\ninf\nNaN\n",
		"one.txt":              "7\n",
		"pairs.txt":            "1\ta\\tb\n",
		"pairs.csv":            "n,'=s\n1,a\tb\n",
		"fixed.csv":            "axis0,fixed\n0,AAC-1\n1,G\\�\n",
		"hidden.csv":           "axis0,hidden\n0,'\x00=1+1\n1,'\ufeff@x\n",
		"g.csv":                "link,note,value\n-1,'=1+1,-1\n2,-,2\n3,-3.5,3\n4,' @x,4\n",
		"g[-2:0:-1].csv":       "link,note,value\n3,-3.5,3\n2,-,2\n",
		"g/[0:0].csv":          "link,note,value\n",
		"lone/.csv":            "text\n\"\"\nx\n",
		"lat[:1].csv":          "lat\n10.5\n",
		"grid[::-2,1:].csv":    "lat,axis1,grid\n30.5,1,5\n10.5,1,1\n",
		"longer[-2:].csv":      "long,longer\n2999996,0\n2999998,0\n",
		"numbers[1,0,1].csv":   "numbers\n5\n",
		"pairs[\"=s\"][0].csv": "'=s\na\tb\n",
	} {
		sameBytes(t, "cat "+path, []byte(s.run("cat", source, path)), []byte(want))
		m.expect(map[string][]byte{path: []byte(want)})
	}
	for path, reason := range map[string]string{
		"uneven.csv": "differ in length: 2 (a, c), 3 (b)", "ragged.parquet": "sequences of varying length", "g.txt": "only a dataset",
		"frame.csv": "the frame is damaged", "times.csv": "64-bit times",
		"g[0:2]": "add .csv", "g[0:2].json": "only as a table", "g[0,1].csv": "too many", "g[value].csv": "neither an integer",
	} {
		wantError(t, s.try("cat", source, path), 1, reason)
	}
	m.wantListing("g", "image", "image.csv", "link", "note", "note.csv", "value", "value.csv")
	if names := strings.Join(list(t, m.root), " "); !strings.Contains(names, " g.csv ") || strings.Contains(names, "uneven.csv") {
		t.Errorf("the root lists %s", names)
	}

	want := s.run("cat", source, "longer.csv")
	if bound := stat(t, m.path("longer.csv")).Size(); bound < int64(len(want)) || !strings.HasSuffix(want, "\n2999998,0\n") {
		t.Errorf("%d bytes are given as %d, and end in %q", len(want), bound, want[len(want)-20:])
	}
	file := m.open("longer.csv", os.O_RDONLY)
	if end, err := file.Seek(0, io.SeekEnd); end != int64(len(want)) {
		t.Errorf("once open it has %d of %d bytes (%v)", end, len(want), err)
	}
	sameRange(t, file, []byte(want), 1234567, 3<<20)
}

func TestAQueryDecodesOnlyItsColumnsAndRowGroups(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	source := s.fixture(`
f = create()
for i in range(6):
    f.create_dataset(f"g/c{i}", data=(np.arange(4 << 20) + i).astype("u2"), chunks=(1 << 17,), compression=1)
f.create_dataset("vast", (10**9,), [("a", "i4"), ("b", "f8")], chunks=(1 << 16,))
`)
	// Each query has its own mount, without the kernel's read-ahead. A column has 32 chunks, in 4 row groups.
	const lastPage = 2 // chunks, which a client may read along with the footer
	query := func(script, want string) *mount {
		m := s.mount(source, "--direct-io")
		wantOutput(t, s.output(python, "-c", "import sys, duckdb, pyarrow.parquet as pq\n"+script, m.root), want)
		return m
	}
	query(`
vast = pq.ParquetFile(sys.argv[1] + "/vast.parquet")
print(vast.metadata.num_rows, vast.read_row_group(vast.num_row_groups - 1)["b"][-1])`, "1000000000 0.0\n")
	rowGroup := query(`print(pq.ParquetFile(sys.argv[1] + "/g.parquet").read_row_group(3, ["c1"])["c1"][0])`, "1\n")
	rowGroup.wantDecodes(8, 8+lastPage)
	column := query(`print(duckdb.sql(f"select sum(c4) from '{sys.argv[1]}/g.parquet'").fetchone()[0])`, "137436856320\n")
	column.wantDecodes(32, 32+lastPage)
}

func TestTablesOfARemoteFile(t *testing.T) {
	t.Parallel()
	s := newWebSite(t)
	source := s.publish("tables.h5", compoundTables)
	for _, path := range []string{"heaped[:300].csv", "chunked.parquet"} {
		sameBytes(t, path, []byte(s.run("cat", s.url("tables.h5"), path)), []byte(s.run("cat", source, path)))
	}
}

package integration

import "testing"

func TestJSONViewsAreStrictAndExact(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
x = f.create_dataset("g/x", data=noise((4, 5, 6), ">f4"), chunks=(2, 5, 3), compression=4, shuffle=True, fillvalue=np.nan)
x.attrs.update(big=np.uint64(2**64 - 1), low=np.int64(-(2**63)), odd=[np.nan, np.inf, -np.inf, 0.1], text='<é>\n"\x1b')
f["time"], f["null"], f["scalar"], f["names"] = np.arange(4), h5py.Empty("<i2"), 1, ["a", "b"]
f["time"].make_scale()
x.dims[0].attach_scale(f["time"])
x.dims[2].label = "lon"
f["g"].attrs["grid"] = [[1, 2], [3, 4]]
f["g/point"] = np.dtype({"names": ["a", "b"], "formats": ["u1", ">f8"], "offsets": [0, 8]})
f.attrs["title"] = "top"
f["names"].attrs[b"Latin-1 \xb0"], f["names"].attrs[b"Latin-1 \xb5"] = 1, 1
f.create_dataset("ragged", (2,), h5py.vlen_dtype("<i2"))
f.create_dataset("references", (2,), h5py.ref_dtype)
`)
	s.mount(source).compare(source, `
def load(path):
    text = open(path, "rb").read()
    assert os.stat(path).st_size == len(text), path
    return json.loads(text.decode(), parse_constant=lambda word: sys.exit(path + " holds " + word))

def has(document, **want):
    assert {key: document[key] for key in want} == want, document

x = load("g/x.json")
has(x, shape=[4, 5, 6], dtype="<f4", stored_dtype=">f4", encoding="array", layout="chunked", chunks=[2, 5, 3], decoder="parallel")
has(x, fill_value="NaN", stored_size=f["g/x"].id.get_storage_size(), dimension_names=["time", None, "lon"])
has(x["attributes"], big=2**64 - 1, low=-(2**63), odd=["NaN", "Infinity", "-Infinity", 0.1], text='<é>\n"\x1b')
assert [(stage["id"], stage["params"]) for stage in x["filters"]] == [(2, [4]), (1, [4])], x
has(load("g/x[1,None,:,::2].json"), shape=[1, 5, 3], dimension_names=[None, None, "lon"], sliced=True, attributes=x["attributes"])
has(load("time.json"), dimension_names=["time"], layout="contiguous", chunks=None, filters=[])
has(load("null.json"), shape=None, dtype="<i2")
has(load("scalar.json"), shape=[], attributes={})
has(load("names.json"), encoding="lines", dtype="|O", attributes={"Latin-1 \ufffd": 1, "Latin-1 \ufffd~": 1})
has(load("ragged.json"), encoding="sequences", dtype="<i2")
has(load("references.json"), encoding="json_lines")
group = load("g.json")
assert group == load("g/.json") and set(group) == {"attributes", "datatypes"}, group
has(group, attributes={"grid": [[1, 2], [3, 4]]})
assert np.dtype(group["datatypes"]["point"]) == f["g/point"].dtype, group
assert load(".json") == {"attributes": {"title": "top"}}
`)
}

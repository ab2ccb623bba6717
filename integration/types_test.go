package integration

import "testing"

const everyStandardType = `
f = create()
types = {}
for order, suffix in ("<", "le"), (">", "be"):
    for code in "i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16".split():
        types[f"{code}_{suffix}"] = np.dtype(order + code)
    types["enum_" + suffix] = h5py.enum_dtype({"off": 0, "on": 258}, basetype=order + "i2")
    types["array_" + suffix] = np.dtype((order + "f4", (2, 3)))
types["bool"] = np.dtype("?")
types["string"] = np.dtype("S7")
types["opaque"] = np.dtype("V5")
types["packed"] = np.dtype([("a", ">i2"), ("b", "<f8"), ("c", "S3"), ("d", ">u8")])
types["padded"] = np.dtype(dict(names=["b", "a"], formats=[">f8", ">i2"], offsets=[8, 1], itemsize=21))
types["nested"] = np.dtype([("id", ">u4"), ("points", [("xy", ">f4", (2,)), ("tag", "u1")], (3,))])
ids = {name: h5t.py_create(dtype, logical=True) for name, dtype in types.items()}
ids["bitfield_be"] = h5t.STD_B32BE
for name, type_id in ids.items():
    raw_dataset(f, name, type_id, (31, 17))
    raw_dataset(f, name + "_chunked", type_id, (31, 17), dcpl(chunk=(9, 11), shuffle=[], deflate=1))
raw_dataset(f, "compact_be", h5t.IEEE_F64BE, (9,), dcpl(layout=h5d.COMPACT))
f.create_dataset("fill_be", (9,), ">i4", chunks=(4,), fillvalue=258)
`

func TestStandardTypesAreServedLittleEndianOrAsStored(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(everyStandardType)

	native := s.mount(source)
	native.expect(s.reference(source, "native"))
	native.wantText("f4_be", "user.h5fuse.dtype", "<f4")

	stored := s.mount(source, "--types", "stored")
	stored.expect(s.reference(source, "stored"))
	stored.wantText("f4_be", "user.h5fuse.dtype", ">f4")
}

func TestNumPyRebuildsADatasetFromItsShapeAndDtype(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
for code in "u1 >i2 <u4 >i8 >f2 >f4 <f8 >c8 S5".split():
    f[code] = noise((4, 5), code)
f["packed"] = noise((4, 5), [("a", ">i2"), ("b", "<f8")])
f["padded"] = noise(6, dict(names=["a", "b"], formats=[">i2", ">f4"], offsets=[2, 8], itemsize=16))
`)
	for _, types := range []string{"native", "stored"} {
		s.python(`
import os
for name, dataset in h5py.File(args[0]).items():
    path = os.path.join(args[1], name)
    dtype = os.getxattr(path, "user.h5fuse.dtype").decode()
    dtype = np.dtype(json.loads(dtype) if dtype[0] in "[{" else dtype)
    got = np.fromfile(path, dtype).reshape(json.loads(os.getxattr(path, "user.h5fuse.shape")))
    assert got.tolist() == dataset[()].tolist(), (name, dtype, got)
`, source, s.mount(source, "--types", types).root)
	}
}

package integration

import "testing"

// oddNumbers holds random bits, so that the unused ones around each value are set too.
const oddNumbers = `
f = create()
def integer(base, precision, offset=0, size=None):
    t = base.copy()
    t.set_precision(precision)
    t.set_offset(offset)
    t.set_size(size or base.get_size())
    return t
def real(base, exponent, mantissa):
    t = base.copy()
    t.set_fields(exponent + mantissa, mantissa, exponent, 0, mantissa)
    t.set_precision(1 + exponent + mantissa)
    t.set_size((1 + exponent + mantissa) // 8)
    t.set_ebias(2 ** (exponent - 1) - 1)
    return t
def compound(**members):
    t, offset = h5t.create(h5t.COMPOUND, sum(m.get_size() for m in members.values())), 0
    for name, member in members.items():
        t.insert(name.encode(), offset, member)
        offset += member.get_size()
    return t
types = dict(
    u12=integer(h5t.STD_U16LE, 12),
    i12=integer(h5t.STD_I16BE, 12, offset=3),
    i24=integer(h5t.STD_I32LE, 24, size=3),
    u24=integer(h5t.STD_U32BE, 24, size=3),
    i40=integer(h5t.STD_I64BE, 40, size=5),
    bfloat16=real(h5t.IEEE_F32LE, 8, 7),
    bfloat16_be=real(h5t.IEEE_F32BE, 8, 7),
    float24=real(h5t.IEEE_F32LE, 7, 16),
    wide_exponent=real(h5t.IEEE_F64LE, 10, 21),
)
types["record"] = compound(a=types["i24"], b=h5t.STD_I16BE, c=types["bfloat16"], d=types["u12"])
types["nested"] = compound(inner=types["record"], row=h5t.array_create(types["u24"], (3,)), last=h5t.STD_U8LE)
for name, t in types.items():
    raw_dataset(f, name, t, (50, 41))
    raw_dataset(f, name + "_deflated", t, (50, 41), dcpl(chunk=(16, 16), shuffle=[], deflate=1))
raw_dataset(f, "large", types["i24"], (700, 1001))
`

func TestOddNumbersAreConvertedToTheTypeThatDtypeNames(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(oddNumbers)
	s.python(`
import os
def widest(t):
    if t.get_class() == h5t.COMPOUND:
        return np.dtype([(t.get_member_name(i).decode(), widest(t.get_member_type(i))) for i in range(t.get_nmembers())])
    if t.get_class() == h5t.ARRAY:
        return np.dtype((widest(t.get_super()), t.get_array_dims()))
    return np.dtype("<f8" if t.get_class() == h5t.FLOAT else "<i8")
def compare(name, got, want):
    for field in want.dtype.names or []:
        compare(name + "." + field, got[field], want[field])
    if not want.dtype.names:
        assert got.dtype.isnative, (name, got.dtype)
        np.testing.assert_array_equal(got, want, name)
for name, dataset in h5py.File(args[0]).items():
    want = np.zeros(dataset.shape, widest(dataset.id.get_type()))
    dataset.id.read(h5s.ALL, h5s.ALL, want)
    path = os.path.join(args[1], name)
    dtype = os.getxattr(path, "user.h5fuse.dtype").decode()
    dtype = np.dtype(json.loads(dtype) if dtype[0] in "[{" else dtype)
    compare(name, np.frombuffer(open(path, "rb").read(), dtype).reshape(dataset.shape), want)
`, source, s.mount(source).root)
}

func TestOddNumbersKeepEveryBitWithTypesStored(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(oddNumbers)
	s.mount(source, "--types", "stored").expect(s.reference(source, "stored"))
}

func TestTheFillValueOfAnOddNumberIsConvertedToo(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
t = h5t.STD_I16BE.copy()
t.set_precision(12)
t.set_offset(4)
fill = np.array(-5, "<i2")
h5d.create(f.id, b"odd", t, h5s.create_simple((100,)), dcpl=dcpl(chunk=(10,), fill_value=fill))
f.create_dataset("plain", (100,), "<i2", fillvalue=fill)
f["odd"][15:25] = f["plain"][15:25] = np.arange(-5, 5) * 400
`)
	s.mount(source).expect(map[string][]byte{"odd": s.reference(source, "native", "plain")["plain"]})
}

package integration

import (
	"bytes"
	"fmt"
	"os"
	"syscall"
	"testing"
)

func TestUnmappedVariableLengthElementsAreTheFillValue(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	m := s.mount(s.fixture(`
f = create()
text = h5py.string_dtype()
f["words"] = np.array(["one"], text)
f["records"] = np.array([(1, "one")], [("n", "<i4"), ("s", text)])
for name, origin, plist in [
    ("filled", "words", dcpl(fill_value=np.array("none", text))),
    ("plain", "words", dcpl()),
    ("zeroed", "records", dcpl()),
]:
    space = h5s.create_simple((3,))
    space.select_hyperslab((1,), (1,))
    plist.set_virtual(space, b".", origin.encode(), f[origin].id.get_space())
    h5d.create(f.id, name.encode(), f[origin].id.get_type(), space, dcpl=plist)
`))
	m.expect(map[string][]byte{"filled": []byte("none\none\nnone\n"), "filled[1:]": []byte("one\nnone\n"), "plain": []byte("\none\n\n")})
	m.wantLines("zeroed", `{"n":0,"s":""}`, `{"n":1,"s":"one"}`, `{"n":0,"s":""}`)
}

func TestAReferenceIsNullIfItsTargetWasDeletedButNotIfItIsDamaged(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	const script = `
f = create()
f["kept"] = f["lost"] = noise(9)
f["objects"] = np.array([f["kept"].ref, f["lost"].ref], h5py.ref_dtype)
f["regions"] = np.array([f["kept"].regionref[1:3], f["lost"].regionref[1:3]], h5py.regionref_dtype)
`
	m := s.mount(s.fixture(script + `del f["lost"]`))
	m.wantLines("objects", `"/kept"`, `null`)
	m.wantLines("regions", `"/kept"`, `null`)

	m = s.mount(s.fixture(script + `
header = h5py.h5o.get_info(f["lost"].id).addr
f.close()
f = open(source, "r+b")
f.seek(header)
f.write(b"\xff")
`))
	_, err := os.ReadFile(m.path("regions"))
	wantErrno(t, "a region of a damaged dataset", err, syscall.EIO)
}

func TestStringsInHugeCompressedChunksAreRead(t *testing.T) {
	t.Parallel()
	const count = 40000
	s := newSandbox(t)
	m := s.mount(s.fixture(`
f = create(userblock_size=512)
words = np.arange(int(args[0])).astype(str).astype(object)
options = dict(dtype=h5py.string_dtype(), compression="gzip")
f.create_dataset("list", data=words, chunks=(600000,), maxshape=(None,), **options)
f.create_dataset("table", data=words.reshape(-1, 2), chunks=(300000, 1), maxshape=(None, 2), **options)
`, fmt.Sprint(count)))
	var want bytes.Buffer
	for i := range count {
		fmt.Fprintln(&want, i)
	}
	m.expect(map[string][]byte{"list": want.Bytes(), "table": want.Bytes()})
}

package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
)

// variableReference returns what h5py gives for the strings and sequences of the root group, or for the named ones.
func (s *sandbox) variableReference(source string, names ...string) map[string][]byte {
	s.t.Helper()
	var datasets map[string][]byte
	must(s.t, json.Unmarshal([]byte(s.python(`
def served(dataset):
    elements = [] if dataset.shape is None else dataset[...].flat
    return b"".join(e + b"\n" if isinstance(e, bytes) else e.tobytes() for e in elements)
f = h5py.File(args[0])
print(json.dumps({name: base64.b64encode(served(f[name])).decode() for name in args[1:] or f}))
`, append([]string{source}, names...)...)), &datasets))
	return datasets
}

// wantLines compares a file of JSON Lines with compact JSON.
func (m *mount) wantLines(name string, want ...string) {
	m.t.Helper()
	content := m.read(name)
	var got bytes.Buffer
	for line := range bytes.Lines(content) {
		if err := json.Compact(&got, line); err != nil || !bytes.HasSuffix(line, []byte("\n")) {
			m.t.Errorf("%s: %q is not a line of JSON", name, line)
		}
		got.WriteByte('\n')
	}
	if want := strings.Join(want, "\n") + "\n"; got.String() != want {
		m.t.Errorf("%s holds\n%.500s\nwant\n%.500s", name, &got, want)
	}
	m.expect(map[string][]byte{name: content})
}

const variableTools = `
text = h5py.string_dtype()
def words(*shape):
    made = [f"{i}µ" * n for i, n in enumerate(rng.integers(0, 5, math.prod(shape)))]
    return np.array(made, text).reshape(shape)
`

func TestVariableLengthStringsAreLines(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(variableTools + `
f = create(userblock_size=512)
f["scalar"] = "one string"
f["contiguous"] = words(300)
f["awkward"] = np.array([b"", b"two\nlines", b"\xff\xfe", b"x" * 3_000_000, b""], h5py.string_dtype("ascii"))
f["blank"] = np.array([""] * 10, text)
f.create_dataset("none", (0, 3), text)
f.create_dataset("null", dtype=text)
f.create_dataset("unwritten", (4, 5), text)
f.create_dataset("sparse", (40, 9), text, chunks=(7, 4))[10:20, 3:6] = words(10, 3)
f.create_dataset("lzf", data=words(1000), chunks=(300,), compression="lzf")
f.create_dataset("cube", data=words(9, 10, 11), chunks=(4, 3, 5), compression="gzip", shuffle=True)
f.create_dataset("compact", data=words(20), dcpl=dcpl(layout=h5d.COMPACT))
`)
	s.mount(source).expect(s.variableReference(source))
}

// libhdf5 cannot read these unwritten chunks unless it may write to the file.
func TestUnwrittenStringsReadAsTheFillValue(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.mount(s.fixture(variableTools + `
f = create()
f.create_dataset("x", (5,), text, chunks=(2,), fillvalue="absent")[2] = "present"
`)).expect(map[string][]byte{"x": []byte("absent\nabsent\npresent\nabsent\nabsent\n")})
}

func TestAnyRangeOfManyStringsCanBeRead(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(variableTools + `
f = create()
f.create_dataset("x", data=words(301, 499), chunks=(100, 128), compression="gzip")
`)
	want := s.variableReference(source)
	for _, cache := range []string{"64MiB", "64KiB"} {
		m := s.mount(source, "--cache", cache)
		file, random := m.open("x", syscall.O_DIRECT), rand.New(rand.NewPCG(1, 0))
		for range 20 {
			sameRange(t, file, want["x"], random.IntN(len(want["x"])), 1+random.IntN(1<<random.IntN(18)))
		}
		m.expect(want)
	}
}

func TestSequencesLieEndToEndInLittleEndianOrder(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
lengths = rng.integers(0, 9, 600)
for code in "u1", "i2", "f8":
    rows = [noise(n, code) for n in lengths]
    for name, order, options in (code, "<", {}), (code + "_be", ">", dict(chunks=(7, 8), compression="lzf")):
        dataset = f.create_dataset(name, (20, 30), h5py.vlen_dtype(np.dtype(order + code)), **options)
        for i, row in enumerate(rows[:500]):
            if len(row):
                dataset[divmod(i, 30)] = row
f.create_dataset("unwritten", (5,), h5py.vlen_dtype("<i4"))
pair = np.dtype([("a", "<i2"), ("b", "<f4")])
records = f.create_dataset("records", (3,), h5py.vlen_dtype(pair))
for i in range(3):
    records[i] = noise(i + 2, pair)
`)
	// h5py returns big-endian sequences with the wrong byte order, so their twins are the reference.
	want := s.variableReference(source, "u1", "i2", "f8", "unwritten", "records")
	for _, code := range []string{"u1", "i2", "f8"} {
		want[code+"_be"] = want[code]
	}
	s.mount(source).expect(want)
}

func TestReferencesAndRecordsThatHoldVariablePartsAreJSONLines(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	m := s.mount(s.fixture(variableTools + `
f = create()
x = f.create_dataset("group/x", data=noise((4, 4)))
odd = f.create_group('a "b"\n')
f["objects"] = np.array([[x.ref, f["group"].ref], [f.ref, odd.ref]], h5py.ref_dtype)
f.create_dataset("sparse", (3,), h5py.ref_dtype, chunks=(1,), compression="gzip")[1] = x.ref
f.create_dataset("regions", (2,), h5py.regionref_dtype)[0] = x.regionref[1:3, 2]
record = np.dtype([("id", ">i8"), ("name", text), ("target", h5py.ref_dtype), ("values", h5py.vlen_dtype("<i2"))])
rows = [(2**62 + 1, "two\nlines", x.ref, np.array([1, -2], "<i2")), (-1, "", f.ref, np.array([3], "<i2"))]
f.create_dataset("records", data=np.array(rows, record), compression="lzf")
f["nested"] = np.array([((["a", "µ"], np.nan),)], [("inner", [("pair", text, (2,)), ("level", ">f4")])])
f["many"] = np.array([(i, str(i)) for i in range(30000)], [("n", "<i4"), ("s", text)])
`))
	m.wantLines("objects", `"/group/x"`, `"/group"`, `"/"`, `"/a \"b\"\n"`)
	m.wantLines("sparse", `null`, `"/group/x"`, `null`)
	m.wantLines("regions", `"/group/x"`, `null`)
	m.wantLines("records",
		`{"id":4611686018427387905,"name":"two\nlines","target":"/group/x","values":[1,-2]}`,
		`{"id":-1,"name":"","target":"/","values":[3]}`)
	m.wantLines("nested", `{"inner":{"pair":["a","µ"],"level":"NaN"}}`)
	many := make([]string, 30000)
	for i := range many {
		many[i] = fmt.Sprintf(`{"n":%d,"s":"%d"}`, i, i)
	}
	m.wantLines("many", many...)
}

// bytesRead sums what the daemon and its helpers have read from any descriptor.
func (s *sandbox) bytesRead() (total int64) {
	s.t.Helper()
	for _, pid := range s.processes() {
		var n int64
		_, err := fmt.Sscanf(procStrings(pid, "io")[0], "rchar: %d", &n)
		must(s.t, err)
		total += n
	}
	return total
}

func TestListingSizesDoesNotReadTheHeap(t *testing.T) {
	t.Parallel()
	const elements, length = 64, 1 << 18
	s := newSandbox(t)
	m := s.mount(s.fixture(variableTools+`
f = create()
elements, length = map(int, args)
strings = np.array(["x" * (length - 1)] * elements, text)
f["strings"] = strings
f.create_dataset("lzf", data=strings, chunks=(50,), compression="lzf")
f.create_dataset("compact", data=strings, dcpl=dcpl(layout=h5d.COMPACT))
sequences = f.create_dataset("sequences", (elements,), h5py.vlen_dtype("<i4"), chunks=(50,), compression="gzip")
for i in range(elements):
    sequences[i] = np.ones(length // 4, "<i4")
`, fmt.Sprint(elements), fmt.Sprint(length)))

	listing := s.output("ls", "-l", m.root)
	if strings.Count(listing, fmt.Sprintf(" %d ", elements*length)) != 4 {
		t.Errorf("want four files of %d bytes:\n%s", elements*length, listing)
	}
	listed := s.bytesRead()
	if listed > elements*length/4 {
		t.Errorf("ls -l read %d bytes; each dataset has a heap of %d", listed, elements*length)
	}
	m.read("strings")
	if read := s.bytesRead() - listed; read < elements*length {
		t.Errorf("reading a whole heap counted as %d bytes, so the count above proves nothing", read)
	}
}

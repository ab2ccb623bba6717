package integration

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// references holds the "refs" of a kerchunk map.
type references map[string]json.RawMessage

func parseReferences(t *testing.T, text string) references {
	t.Helper()
	var document struct {
		Version int
		Refs    references
	}
	must(t, json.Unmarshal([]byte(text), &document))
	if document.Version != 1 {
		t.Errorf("version %d, want 1", document.Version)
	}
	return document.Refs
}

func (s *sandbox) checkKerchunk(python, source string) string {
	s.t.Helper()
	checker, err := filepath.Abs("testdata/check_kerchunk.py")
	must(s.t, err)
	return s.output("env", "VERBOSE=1", python, checker, s.binary, source)
}

func TestZarrReadsWhatIsMappedAndTheRestIsNamed(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	source := s.daskFixture(python, "source.h5", string(readFile(t, "testdata/zarr_cases.py")))
	report := s.checkKerchunk(python, source)
	wantPhrases(t, report, "passed "+source+" mapped/", "skipped "+source+" left_out/")
	for line := range strings.Lines(report) {
		if strings.HasPrefix(line, "skipped "+source+" mapped/") || strings.HasPrefix(line, "passed "+source+" left_out/") {
			t.Error(line)
		}
	}
}

// hdf5plugin refuses such frames, so the reference is what was written.
func TestZarrReadsZstdFramesThatDoNotStateTheirSize(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	source := s.fixture(`
f = create()
encoded_dataset(f, "x", np.arange(5), (2,), ZSTD, lambda raw: b"\x28\xb5\x2f\xfd\0\x58" + (len(raw) << 3 | 1).to_bytes(3, "little") + raw)
`)
	wantOutput(t, s.output(python, "-c", `
import json, sys, zarr
print(zarr.open_group("reference://", mode="r", storage_options={"fo": json.loads(sys.argv[1])})["x"][...])
`, s.run("map", "--format", "kerchunk", source)), "[0 1 2 3 4]\n")
}

func TestXarraySeesNetCDFAsItsOwnLibraryDoes(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	source := s.daskFixture(python, "temp.nc", netCDFFixture)
	wantPhrases(t, s.checkKerchunk(python, source), "passed "+source+" / in xarray", "7 passed, 0 failed, 1 skipped")
	refs := parseReferences(t, s.run("map", "--format", "kerchunk", source))
	wantPhrases(t, string(refs["time/.zattrs"]), `[\"time\"]`)
	wantPhrases(t, string(refs["early/.zattrs"]), `[\"time_3\"]`)
}

func TestXarrayDecodesAMapAsItDoesTheOriginal(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	source := s.daskFixture(python, "masks.nc", string(readFile(t, "testdata/netcdf_cases.py")))
	wantPhrases(t, s.checkKerchunk(python, source), "passed "+source+" / decoded", "passed "+source+" /inner decoded", "passed "+source+" /plain decoded")
	got := s.try("map", "--format", "kerchunk", "--mask-unwritten", source)
	for line := range strings.Lines(got.stderr) {
		if !strings.Contains(line, "/vast_") && !strings.Contains(line, "dimension without values") {
			t.Errorf("the map is not exact: %s", line)
		}
	}
	wantPhrases(t, string(parseReferences(t, got.stdout)["station/.zattrs"]), `[\"x\"]`)
}

func TestChunkLinesAreEnoughToDecodeWithPread(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
import ctypes
f = create(userblock_size=512, libver="latest")
data = noise((7, 10), ">i4")
f.create_dataset("masks", data=data, chunks=(4, 4), shuffle=True, compression="gzip")
f["masks"].id.write_direct_chunk((0, 4), zlib.compress(data[:4, 4:8].tobytes()), 1)
f["masks"].id.write_direct_chunk((0, 0), shuffled(data[:4, :4].tobytes(), 4), 0xFE)
edges = dcpl(chunk=(4, 4), deflate=1)
assert ctypes.CDLL(h5p.__file__).H5Pset_chunk_opts(ctypes.c_int64(edges.id), 2) == 0
raw_dataset(f, "edges", h5t.STD_I16LE, (7, 10), edges)
f.create_dataset("fill", (9,), ">f8", chunks=(2,), fillvalue=2.5, fletcher32=True)[4:6] = 1
f.create_dataset("unlimited_last", data=data, chunks=(2, 3), maxshape=(7, None))
f.create_dataset("unwritten", (3,), "i2", fillvalue=9)
raw_dataset(f, "compact", h5t.STD_I32BE, (2, 3), dcpl(layout=h5d.COMPACT))
f["g/contiguous"], f["scalar"], f["empty"] = data, 1.5, np.zeros((0, 2))
f["padded"] = noise(3, np.dtype([("a", "i1"), ("b", ">f8")], align=True))
`)
	lines := filepath.Join(s.mkdir(), "map.jsonl")
	must(t, os.WriteFile(lines, []byte(s.run("map", source)), 0o644))
	var got map[string][]byte
	must(t, json.Unmarshal([]byte(s.python(`
import os
arrays = {}
for line in map(json.loads, open(args[0])):
    if line["kind"] == "dataset":
        dataset, file = line, os.open(line["url"], os.O_RDONLY)
        element = np.dtype(f"V{np.dtype(line['dtype']).itemsize}")
        raw = base64.b64decode(line.get("data", "")) or (base64.b64decode(line.get("fill", "")) or bytes(element.itemsize)) * math.prod(line["shape"])
        array = arrays[line["path"][1:]] = np.frombuffer(raw, element).reshape(line["shape"]).copy()
        continue
    raw = os.pread(file, line["size"], line["offset"])
    undo = {1: zlib.decompress, 2: lambda raw: shuffled(raw, len(raw) // element.itemsize), 3: lambda raw: raw[:-4]}
    for i, stage in reversed(list(enumerate(dataset["filters"]))):
        raw = raw if line["filter_mask"] >> i & 1 else undo[stage["id"]](raw)
    box = array[(*(slice(at, at + n) for at, n in zip(line["coords"], dataset["chunks"])), ...)]
    box[...] = np.frombuffer(raw, element).reshape(dataset["chunks"])[tuple(map(slice, box.shape))]
print(json.dumps({path: base64.b64encode(array.tobytes()).decode() for path, array in arrays.items()}))
`, lines)), &got))
	want := s.reference(source, "stored")
	if len(got) != len(want) {
		t.Errorf("%d datasets, want %d", len(got), len(want))
	}
	for name := range want {
		sameBytes(t, name, got[name], want[name])
	}
}

func TestMapRecordsTheGivenURLForTheGivenPath(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
f["other"], f["a/b/x"] = noise(3), noise(3)
with h5py.File(source.replace("source.h5", "linked.h5"), "w") as linked:
    linked["y"] = noise(3)
f["a/b/y"] = h5py.ExternalLink("linked.h5", "y")
`)
	dir := filepath.Dir(source)
	relative, err := filepath.Rel(s.dir, source)
	must(t, err)
	for _, c := range []struct {
		args         []string
		prefix, x, y string
	}{
		{[]string{relative, "a/b"}, "", source, dir + "/linked.h5"},
		{[]string{source, "/a/b/", "--url", "s3://bucket/in/new.h5"}, "", "s3://bucket/in/new.h5", "s3://bucket/in/linked.h5"},
		{[]string{dir, "source.h5/a/b", "--url", "s3://bucket/in"}, "source.h5/", "s3://bucket/in/source.h5", "s3://bucket/in/linked.h5"},
	} {
		wantPhrases(t, s.run(append([]string{"map"}, c.args...)...), `/a/b/x","url":"`+c.x+`"`, `/a/b/y","url":"`+c.y+`"`)
		refs := parseReferences(t, s.run(append([]string{"map", "--format", "kerchunk"}, c.args...)...))
		wantPhrases(t, string(refs[c.prefix+"a/b/x/0"]), `["`+c.x+`",`)
		wantPhrases(t, string(refs[c.prefix+"a/b/y/0"]), `["`+c.y+`",`)
		if refs[".zgroup"] == nil || refs[c.prefix+"a/.zgroup"] == nil || refs[c.prefix+"other/.zarray"] != nil {
			t.Errorf("%q maps %q", c.args, slices.Sorted(maps.Keys(refs)))
		}
	}
}

func TestMapExitStatusTellsLeftOutFromUnreadable(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
f["sound/text"], f["sound/x"] = "of variable length", noise(3)
f.create_dataset("sound/holes", (10**8,), "i4", chunks=(4,))[:4] = 1
f.create_dataset("broken", data=noise(8), chunks=(4,))
f.close()
content = open(source, "rb").read()
at = content.rindex(b"TREE\1")
open(source, "wb").write(content[:at] + b"XXXX" + content[at + 4 :])
`)
	for _, format := range []string{"jsonl", "kerchunk"} {
		for path, status := range map[string]int{"/sound": 0, "/": 1} {
			got := s.try("map", "--format", format, source, path)
			if got.status != status || strings.Contains(got.stdout, "broken") || strings.Contains(got.stderr, "h5fuse: /broken: ") != (status == 1) {
				t.Errorf("%s of %s gives %+v", format, path, got)
			}
			wantPhrases(t, got.stdout, "sound/x")
			wantPhrases(t, got.stderr, "h5fuse: warning: /sound/text: left out: ")
			if format == "kerchunk" {
				if parseReferences(t, got.stdout)["sound/holes/.zarray"] != nil {
					t.Error("a dataset is mapped whose zeros xarray would mask")
				}
				wantPhrases(t, got.stderr, "/sound/holes: left out: its unwritten chunks would make 0 its fill value", "--mask-unwritten")
			}
		}
	}
	masking := s.try("map", "--format", "kerchunk", "--mask-unwritten", source, "/sound")
	wantPhrases(t, masking.stdout, "sound/holes/.zarray")
	wantPhrases(t, masking.stderr, "/sound/holes: unwritten chunks make 0 its fill value")
	wantError(t, s.try("map", source, "absent"), 1, "/absent")
	wantError(t, s.try("map", source, "sound/x[1:]"), 1, "slice")
	wantError(t, s.try("map", "--format", "zip", source), 2, "kerchunk")
}

package integration

import (
	"maps"
	"slices"
	"testing"
)

func TestLostNamesInDifferentObjectsNeverBecomeOneFile(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.python(namingTools + `
data_file("data0.h5", 1)
data_file("copy/data0.h5", 2)
for kind in "virtual", "raw", "link0", "series":
    with h5py.File(kind + ".h5", "w") as f:
        name_all(f, ["run1/data0.h5"])
        name_series(f, "run1/data%b.h5")
        rival = f.create_group("deep/down")
        rival["cycle"] = f["/"]
        name_all(rival, ["run2/data0.h5"])
        name_series(rival, "run2/data%b.h5")
        for other in {"virtual", "raw", "link0", "series"} - {kind}:
            del rival[other]
`)
	want := map[string]string{"virtual": "\x01\x01", "raw": "\x01\x01", "link0": "\x01\x01", "series": "\x01\x01"}
	for _, kind := range slices.Sorted(maps.Keys(want)) {
		s.wantCatFails(kind+".h5", want, "cannot stand in for both", "run2/data0.h5", "--remap")
		s.wantCat(kind+".h5", want, "--remap", "run2=copy")
	}
}

func TestAContestedFileEndsOnlyASeriesThatLiesElsewhere(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.python(namingTools + `
for i in range(3):
    data_file(f"part{i}.h5", i + 1)
data_file("short/part0.h5", 7)
for name, rival in ("lost", "/other/part1.h5"), ("beside", "part1.h5"):
    with h5py.File(name + ".h5", "w") as f:
        name_series(f, "/old/part%b.h5")
        f["link"] = h5py.ExternalLink(rival, "x")
for name, start in ("here", ""), ("moved", "/old/"):
    with h5py.File(name + ".h5", "w") as f:
        name_series(f, start + "part%b.h5")
        name_series(f.create_group("short"), start + "short/part%b.h5")
`)
	for _, source := range []string{"lost.h5", "beside.h5"} {
		s.wantCatFails(source, map[string]string{"series": ""}, "/old/part1.h5", "--remap")
	}
	s.wantCat("here.h5", map[string]string{"series": "\x01\x01\x02\x02\x03\x03", "short/series": "\x07\x07"})
	s.wantCat("moved.h5", map[string]string{"short/series": "\x07\x07"})
}

func TestSpellingsOfOneLostPathStillFindItsFile(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.python(namingTools + `
data_file("data.h5", 1)
os.mkdir("raw")
os.symlink("raw", "alias")
with h5py.File("all.h5", "w") as f:
    for i, name in enumerate(["raw/data.h5", "./raw//data.h5", os.path.abspath("raw/data.h5"), "alias/data.h5"]):
        name_all(f.create_group(str(i)), [name])
`)
	s.wantCat("all.h5", map[string]string{"0/virtual": "\x01\x01", "1/raw": "\x01\x01", "2/link0": "\x01\x01", "3/virtual": "\x01\x01"})
}

package integration

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// alikeDatasets has runs of datasets whose headers differ in little, so that a listing describes most of them
// from the first.
const alikeDatasets = `
f = create(libver=args[0], userblock_size=int(args[1]))
f["named"] = np.dtype(">i2")
for i in range(12):
    shape = [(), (0,), (i + 1,), (3, i + 1), (2, 0, 2), (i + 1, 1, 2)][i % 6]
    values = noise(shape or 1).reshape(shape)
    for t in ["<f4", ">f4", "<u4", "S4", "<f8"]:
        f[f"plain{t}{i}"] = values.astype(t)
    f.create_dataset(f"named{i}", data=values.astype(">i2"), dtype=f["named"])
    f.create_dataset(f"unwritten{i}", shape, "<f4", fillvalue=i % 2)
    f.create_dataset(f"chunked{i}", data=noise(i + 2), chunks=(2,), maxshape=[(None,), (99,), None][i % 3], compression=1)
    f.create_dataset(f"text{i}", data=["a" * k for k in range(i + 1)], dtype=h5py.string_dtype())
    f.create_dataset(f"null{i}", data=h5py.Empty("<f4"))
    for k in range(i * i):
        f[f"plain<f4{i}"].attrs[f"a{k}"] = k
    for k in range(i % 3):
        f[f"twin{i}-{k}"] = f[f"plain<u4{i}"]
`

func TestAListingDescribesDatasetsAsASingleLookupDoes(t *testing.T) {
	t.Parallel()
	for _, form := range [][]string{{"earliest", "0"}, {"latest", "0"}, {"earliest", "1024"}} {
		s := newSandbox(t)
		source := s.fixture(alikeDatasets, form...)
		listed, alone := s.mount(source), s.mount(source)
		names := list(t, listed.root)
		if len(names) != 132 {
			t.Fatalf("%v: %d names are listed", form, len(names))
		}
		for _, name := range names {
			got, want := stat(t, listed.path(name)), stat(t, alone.path(name))
			if got.Size() != want.Size() || linksOf(got) != linksOf(want) {
				t.Errorf("%v: %s has %d bytes and %d links, want %d and %d", form, name, got.Size(), linksOf(got), want.Size(), linksOf(want))
			}
			sameBytes(t, name, listed.read(name), alone.read(name))
			sameBytes(t, name, listed.read(name+".json"), alone.read(name+".json"))
		}
		flat := slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "text") })
		listed.expect(s.reference(source, "native", flat...))
	}
}

func linksOf(file os.FileInfo) uint64 { return uint64(file.Sys().(*syscall.Stat_t).Nlink) } //nolint:unconvert // it is narrower on arm64

package integration

import (
	"fmt"
	"strings"
	"testing"
)

func TestScatteredChunksShareRequestsButASliceFetchesOnlyItsOwn(t *testing.T) {
	t.Parallel()
	s := newWebSite(t)
	source := s.publish("a.h5", `
f = create()
data = noise((64, 8, 16384))
x = f.create_dataset("x", data.shape, data.dtype, chunks=(1, 1, 16384), fletcher32=True)
for frame in np.argsort(np.arange(512) + rng.uniform(0, 150, 512)):
    x[divmod(frame, 8)] = data[divmod(frame, 8)]
f["column"] = data[:, 3]
`)
	want := s.reference(source, "native")
	size := int64(len(want["x"]))
	sameBytes(t, "x", []byte(s.run("cat", s.url("a.h5"), "x")), want["x"])
	if count, sent := len(s.requests()), s.sent.Load(); count > 128 || sent > size*5/4 {
		t.Errorf("a scan of 512 chunks and %d bytes took %d requests for %d", size, count, sent)
	}
	s.sent.Store(0)
	sameBytes(t, "a slice", []byte(s.run("cat", s.url("a.h5"), "x[:,3]")), want["column"])
	if sent := s.sent.Load(); sent > size/4 {
		t.Errorf("an eighth of %d bytes took %d", size, sent)
	}
}

func TestSpilledTextIsNotRenderedAgain(t *testing.T) {
	t.Parallel()
	// The first blocks go to the cache, which may evict them. Those from spilledFrom on are sure to be in the spill.
	const chunks, spilledFrom = 64, 5 << 20
	// A few chunks may still be loading ahead when measuring ends.
	const stragglers = 4
	s := newSandbox(t)
	source := s.fixture(`f = create(); f.create_dataset("x", data=np.arange(1 << 21), chunks=(1 << 15,), compression=1)`)
	want := s.run("cat", source, "x.txt")
	// Of the 40 chunks behind that text the cache holds 16 at most, so rendering it again would decode the others.
	m := s.mount(source, "--cache", "4MiB", "--workers", "2")
	file := m.open("x.txt", 0)
	defer file.Close()
	measured := m.status().ChunksDecoded
	rest := make([]byte, len(want)-spilledFrom)
	_, err := file.ReadAt(rest, spilledFrom)
	must(t, err)
	if decoded := m.status().ChunksDecoded; measured < chunks || decoded > measured+stragglers {
		t.Errorf("%d chunks were decoded for the size, and %d by the end", measured, decoded)
	}
	sameBytes(t, "x.txt", m.read("x.txt"), []byte(want))
	sameBytes(t, "x.txt without a spill", s.mount(source, "--cache", "4MiB", "--spill", "0").read("x.txt"), []byte(want))
}

func TestAWideTableHasEveryCell(t *testing.T) {
	t.Parallel()
	const columns, rows = 300, 270
	s := newSandbox(t)
	source := s.fixture(fmt.Sprintf(`
f = create()
for i in range(%d):
    f.create_dataset(f"g/c{i:03}", data=np.arange(%d) * 1000 + i, chunks=(10 + i %% 50,), compression=1)
`, columns, rows))
	lines := strings.Split(string(s.mount(source).read("g.csv")), "\n")
	if len(lines) != rows+2 {
		t.Fatalf("there are %d lines", len(lines))
	}
	for row, line := range lines[1 : rows+1] {
		want := make([]string, columns)
		for i := range want {
			want[i] = fmt.Sprint(row*1000 + i)
		}
		wantOutput(t, line, strings.Join(want, ","))
	}
}

func TestAZarrChunkIsTheSameBeforeAndAfterItsGroupIsListed(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), `
with netCDF4.Dataset("f.nc", "w") as f:
    f.createDimension("time", None), f.createDimension("bare", 2)
    f.createVariable("long", "i1", ("time",))[:] = [1, 2, 3]
    f.createVariable("short", "i1", ("time",), fill_value=9, chunksizes=(4,))[:] = [1]
    f.createVariable("time", "i1", ("bare",))[:] = [5, 6]
`)
	source := dir + "/f.nc"
	for _, path := range []string{"short/.zarray", "short/.zattrs", "short/0", "time/0"} {
		alone := s.run("cat", source, ".zarr/"+path)
		wantOutput(t, alone, s.run("cat", dir, "f.nc.zarr/"+path)) // in a directory, all of the group is looked at
	}
	wantPhrases(t, s.run("cat", source, ".zarr/short/.zarray"), `"shape":[3]`)
	s.wantRefusals(source, map[string]string{".zarr/bare/0": "bare"})
}

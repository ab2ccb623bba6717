package integration

import (
	"syscall"
	"testing"
)

func TestAChunkPastTheLimitIsRefusedUntilTheFlagRaisesIt(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
f.create_dataset("huge", (8,), "u1", chunks=((2 << 30) + 1,), maxshape=(None,), compression="gzip")
f.create_dataset("mebibyte", data=noise(1 << 18), chunks=(1 << 18,), compression="gzip")
`)
	s.mount(source).wantReadFailure("huge", syscall.EIO, "2.0 GiB", "--max-chunk")
	s.mount(source, "--max-chunk", "1048575").wantReadFailure("mebibyte", syscall.EIO, "--max-chunk")
	s.mount(source, "--max-chunk", "1MiB").expect(s.reference(source, "native", "mebibyte"))
	s.mount(source, "--max-chunk", "3GiB").open("huge", syscall.O_RDONLY) // a read would take 2 GiB
}

func TestTypesNestUpToTheLimit(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
nested = h5t.STD_I16BE
for depth in range(1, 34):
    inner, nested = nested, h5t.create(h5t.COMPOUND, 2)
    nested.insert(b"m", 0, inner)
    if depth >= 32:
        raw_dataset(f, f"depth{depth}", nested, (4,))
`)
	m := s.mount(source)
	m.wantReadFailure("depth33", syscall.EIO, "nested", "32")
	m.expect(s.reference(source, "native", "depth32"))
}

func TestVirtualDatasetsNestUpToTheLimitAndMayNotLoop(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
f["depth0"] = noise(10)
for name, target in {**{f"depth{n + 1}": f"depth{n}" for n in range(9)}, "itself": "itself", "ping": "pong", "pong": "ping"}.items():
    layout = h5py.VirtualLayout((10,), "<i4")
    layout[:] = h5py.VirtualSource(".", target, (10,))
    f.create_virtual_dataset(name, layout)
`)
	m := s.mount(source)
	m.expect(map[string][]byte{"depth8": s.reference(source, "native", "depth0")["depth0"]})
	for name, cause := range map[string]string{"depth9": "limit of 8", "itself": "its own source", "ping": "its own source"} {
		m.wantReadFailure(name, syscall.EIO, cause)
	}
	if lost := m.status().HelperRestarts; lost != 0 {
		t.Errorf("the refusals cost %d helpers", lost)
	}
}

func TestASizeThatOverflowsIsRefused(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	m := s.mount(s.fixture(`
f = create()
for name, shape in dict(signed=(1 << 30, 1 << 30), unsigned=(1 << 31, 1 << 30), elements=(1 << 32, 1 << 32), vast=(1 << 28, 1 << 28)).items():
    f.create_dataset(name, (1, 1), "<i8", chunks=(4, 4), maxshape=(None, None)).id.set_extent(shape)
`))
	for _, name := range []string{"signed", "unsigned", "elements"} {
		m.wantReadFailure(name, syscall.EIO, "overflow")
	}
	must(t, readEnds(m.path("vast"), make([]byte, 1)))
	if size := stat(t, m.path("vast")).Size(); size != 1<<59 {
		t.Errorf("vast has %d bytes, want 2^59", size)
	}
}

func TestAStreamThatInflatesPastItsChunkIsAnError(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	m := s.mount(s.fixture(`
import bz2, zstandard
f = create()
for name, (filter_id, compress) in dict(deflate=(1, zlib.compress), zstd=(ZSTD, zstandard.compress), bzip2=(307, bz2.compress)).items():
    for suffix, excess in dict(byte=1, flood=16 << 20).items():
        encoded_dataset(f, f"{name}_{suffix}", noise(100), (100,), filter_id, lambda raw: compress(raw + bytes(excess)))
`))
	for _, codec := range []string{"deflate", "zstd", "bzip2"} {
		m.wantReadFailure(codec+"_byte", syscall.EIO, "chunk [0]", codec)
		m.wantReadFailure(codec+"_flood", syscall.EIO, "chunk [0]", codec)
	}
}

package mapper

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"h5fuse/cache"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/hdf5test"
)

const mib = 1 << 20

// fixture is an engine over a fake file.
type fixture struct {
	*hdf5test.File
	t      *testing.T
	engine *Engine
	// afterRead runs between the reads of a scan.
	afterRead func()
}

func newFixture(t *testing.T, cacheBytes, spillBytes int64) *fixture {
	file := hdf5test.NewFile()
	engine := NewEngine(file.Resolver(), Options{CacheBytes: cacheBytes, Workers: 2, SpillDirs: cache.SpillDirs{Candidates: []string{t.TempDir()}, AllowMemory: true}, SpillBytes: spillBytes, MaxChunkBytes: 1 << 30})
	t.Cleanup(engine.Close)
	return &fixture{File: file, t: t, engine: engine, afterRead: func() {}}
}

// noise is seeded, and compresses to about half.
func noise(size int64) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for i := range data {
		data[i] &= 15
	}
	return data
}

func (f *fixture) addNoise(shape, chunk []int64) (addr uint64, data []byte) {
	size, _ := hdf5.Product(1, shape)
	addr, data = f.AddChunked(hdf5test.RootAddr, "x", shape, chunk), noise(size)
	f.WriteAll(addr, data)
	return addr, data
}

func (f *fixture) open(addr uint64, ranges ...Range) *Stream {
	f.t.Helper()
	ref := hdf5.Ref{File: f.File, Addr: addr}
	object, err := f.engine.files.Describe(f.t.Context(), ref)
	if err != nil {
		f.t.Fatal(err)
	}
	dataset, err := f.engine.Open(f.t.Context(), ref, &object, Part{Ranges: ranges})
	if err != nil {
		f.t.Fatal(err)
	}
	stream, err := dataset.Stream(f.t.Context())
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { _ = stream.Close() })
	return stream
}

// scan reads a stream through as the kernel would, and compares it.
func (f *fixture) scan(stream *Stream, want []byte) {
	f.t.Helper()
	got, offset := make([]byte, stream.Size()), int64(0)
	for part := range slices.Chunk(got, 128<<10) {
		if _, err := stream.ReadAt(f.t.Context(), part, offset); err != nil {
			f.t.Fatal(err)
		}
		offset += int64(len(part))
		f.afterRead()
	}
	if !bytes.Equal(got, want) {
		f.t.Fatalf("the %d bytes read differ from the %d written", len(got), len(want))
	}
}

func (f *fixture) wantDecodes(least, most int64) {
	f.t.Helper()
	if got := f.engine.Stats().ChunksDecoded; got < least || got > most {
		f.t.Errorf("%d chunks were decoded, want %d to %d", got, least, most)
	}
}

func (f *fixture) openRow(addr uint64, row, length int64) *Stream {
	f.t.Helper()
	return f.open(addr, Range{Start: row, Step: 1, Count: 1}, Range{Step: 1, Count: length})
}

// slowDown makes each read of the file take a while, by the clock of a synctest bubble.
func (f *fixture) slowDown(latency time.Duration) {
	f.Before = func(_ context.Context, method string) error {
		if method == "Read" {
			time.Sleep(latency)
		}
		return nil
	}
}

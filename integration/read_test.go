package integration

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// The dataset x of rowChunks has rowCount chunks of rowBytes, one after another.
const (
	rowCount  = 24
	rowBytes  = 256 << 10
	rowChunks = `
f = create()
f.create_dataset("x", data=noise((24, 1 << 16)), chunks=(1, 1 << 16), shuffle=True, compression=1)
`
)

// mixedLayouts has 1 MiB in each dataset. Every read of tiled crosses several 64 KiB chunks.
const mixedLayouts = `
f = create()
f["contiguous"] = noise((512, 512))
f["swapped"] = noise((512, 256), ">f8")
f.create_dataset("unfiltered", data=noise((512, 512), ">i4"), chunks=(100, 200))
f.create_dataset("tiled", data=noise((512, 512), ">i4"), chunks=(128, 128), shuffle=True, compression=1)
`

func TestReadsMayStartAndEndInsideAnElement(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(mixedLayouts)
	m := s.mount(source)
	for name, want := range s.reference(source, "native") {
		file := m.open(name, syscall.O_DIRECT)
		for _, offset := range []int{0, 1, 7, 511, 4095, len(want)/4 - 1, len(want) - 3, len(want), len(want) + 5} {
			for _, length := range []int{1, 2, 9, 4097, 300_001} {
				sameRange(t, file, want, offset, length)
			}
		}
	}
}

func TestDatasetsCanBeMemoryMapped(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(mixedLayouts)
	m := s.mount(source)
	for name, want := range s.reference(source, "native") {
		// A child maps it: a failed page fault would kill this process.
		got := s.python(`
import hashlib, mmap
with open(args[0], "rb") as file:
    for sharing in mmap.MAP_SHARED, mmap.MAP_PRIVATE:
        print(hashlib.sha256(mmap.mmap(file.fileno(), 0, sharing, mmap.PROT_READ)).hexdigest())
`, m.path(name))
		if got != strings.Repeat(fmt.Sprintf("%x\n", sha256.Sum256(want)), 2) {
			t.Errorf("%s: the mapped bytes differ from h5py's", name)
		}
	}
}

func TestConcurrentReadersGetIdenticalBytes(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{
		"--workers 1", "--workers 16", "--workers 1 --cache 16KiB", "--workers 16 --cache 16KiB",
	} {
		t.Run(flags, func(t *testing.T) {
			s := newSandbox(t)
			source := s.fixture(mixedLayouts)
			m := s.mount(source, strings.Fields(flags)...)
			for name, want := range s.reference(source, "native") {
				var readers sync.WaitGroup
				for reader := range uint64(32) {
					flag := syscall.O_DIRECT
					if reader%4 == 0 {
						flag = syscall.O_RDONLY
					}
					file := m.open(name, flag)
					readers.Go(func() {
						random := rand.New(rand.NewPCG(1, reader))
						sameRange(t, file, want, random.IntN(len(want)), 1+random.IntN(50_000))
						step := 200_000 + random.IntN(200_000)
						for offset := 0; offset < len(want); offset += step {
							sameRange(t, file, want, offset, step)
						}
					})
				}
				readers.Wait()
			}
		})
	}
}

func TestAChunkIsDecodedOnceHoweverManyReadIt(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(rowChunks)
	want := s.reference(source, "native")["x"]
	m := s.mount(source, "--cache", "256MiB", "--workers", "16")
	start := make(chan struct{})
	var readers sync.WaitGroup
	for range 32 {
		file := m.open("x", syscall.O_DIRECT)
		readers.Go(func() {
			<-start
			for row := range rowCount {
				sameRange(t, file, want, row*rowBytes, 4096)
			}
		})
	}
	close(start)
	readers.Wait()
	const reads = 32 * rowCount
	got := m.status()
	if got.ChunksDecoded != rowCount || got.Reads != reads || got.BytesRead != reads*4096 || got.CacheHits == 0 {
		t.Errorf("got %+v, want %d chunks decoded for %d reads, with cache hits", got, rowCount, reads)
	}
}

func TestTheCacheKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(rowChunks)
	m := s.mount(source, "--cache", "2MiB")
	m.expect(s.reference(source, "native"))
	if got := m.status(); got.CacheLimit != 2<<20 || got.CacheBytes <= 0 || got.CacheBytes > got.CacheLimit {
		t.Errorf("the cache holds %d bytes of %d, want some of 2 MiB", got.CacheBytes, got.CacheLimit)
	}
	if limit := s.mount(source).status().CacheLimit; limit <= 0 || limit > 1<<30 {
		t.Errorf("the default budget is %d, want at most 1 GiB", limit)
	}
}

func TestOnlySequentialReadersCauseReadAhead(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(rowChunks)
	want := s.reference(source, "native")["x"]

	scattered := s.mount(source)
	file := scattered.open("x", syscall.O_DIRECT)
	rows := []int{22, 11, 1}
	for _, row := range rows {
		sameRange(t, file, want, row*rowBytes+100, 100)
	}
	if decoded := scattered.status().ChunksDecoded; decoded != int64(len(rows)) {
		t.Errorf("%d scattered reads decoded %d chunks", len(rows), decoded)
	}

	sequential := s.mount(source)
	file = sequential.open("x", syscall.O_DIRECT)
	for row := range rowCount / 2 {
		sameRange(t, file, want, row*rowBytes, rowBytes)
	}
	if !eventually(func() bool { return sequential.status().ChunksDecoded > rowCount/2 }) {
		t.Error("nothing was decoded ahead of a sequential reader")
	}
}

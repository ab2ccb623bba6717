package cache

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func blockContent(index int64, size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(index)}).Read(content)
	return content
}

// readSpilled checks a range of a block, and reports whether the block had to be loaded.
func readSpilled(t *testing.T, s *Spill, index int64, content []byte, offset, length int) (loaded bool) {
	t.Helper()
	got := make([]byte, length)
	err := s.Read(t.Context(), Key{Index: index}, got, int64(offset), func(keep func([]byte)) error {
		loaded = true
		keep(content)
		return nil
	})
	if err != nil || !bytes.Equal(got, content[offset:][:length]) {
		t.Errorf("block %d: wrong %d bytes at %d (error: %v)", index, length, offset, err)
	}
	return loaded
}

func TestASpilledBlockIsLoadedOnceAndGoesWhenReadThrough(t *testing.T) {
	dir, content := t.TempDir(), blockContent(0, 16000)
	s := NewSpill(only(dir), 1<<20)
	var loads atomic.Int64
	var readers sync.WaitGroup
	for i := range 16 {
		readers.Go(func() {
			if readSpilled(t, s, 0, content, i*1000, 1000) {
				loads.Add(1)
			}
		})
	}
	readers.Wait()
	if names, err := os.ReadDir(dir); loads.Load() != 1 || s.Has(Key{}) || len(names) > 0 || err != nil {
		t.Errorf("%d loads, still present: %t, files: %v, %v", loads.Load(), s.Has(Key{}), names, err)
	}
}

func TestRereadsDoNotUseUpASpilledBlock(t *testing.T) {
	s, content := NewSpill(only(t.TempDir()), 1<<20), blockContent(0, 3000)
	for i, offset := range []int{0, 0, 1000, 1000, 2000} {
		if loaded := readSpilled(t, s, 0, content, offset, 1000); loaded != (i == 0) {
			t.Errorf("read %d loaded the block: %t", i, loaded)
		}
	}
}

func TestTheRingPushesOutOnlyItsOldestBlocks(t *testing.T) {
	s := NewSpill(only(t.TempDir()), 3500)
	for index := range int64(10) {
		readSpilled(t, s, index, blockContent(index, 1000), 0, 1)
		for earlier := range index {
			if present := s.Has(Key{Index: earlier}); present != (earlier > index-3) {
				t.Errorf("after block %d, block %d is present: %t", index, earlier, present)
			} else if present && readSpilled(t, s, earlier, blockContent(earlier, 1000), 900, 100) {
				t.Errorf("block %d was loaded again", earlier)
			}
		}
	}
}

func TestConcurrentReadersGetTheirBytesAsTheRingWraps(t *testing.T) {
	const limit = 40000
	s, blocks := NewSpill(only(t.TempDir()), limit), make([][]byte, 16)
	for i := range blocks {
		blocks[i] = blockContent(int64(i), 500+i*i*190) // the last exceeds the limit
	}
	var hits atomic.Int64
	var readers sync.WaitGroup
	for seed := range uint64(8) {
		readers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 1000 {
				i := random.IntN(len(blocks))
				offset := random.IntN(len(blocks[i]))
				if !readSpilled(t, s, int64(i), blocks[i], offset, 1+random.IntN(len(blocks[i])-offset)) {
					hits.Add(1)
				}
			}
		})
	}
	readers.Wait()
	var size int64
	for _, file := range s.disk.files {
		info, err := file.Stat()
		if err != nil {
			t.Fatal(err)
		}
		size += info.Size()
	}
	if size > limit || hits.Load() == 0 {
		t.Errorf("%d hits in files of %d bytes", hits.Load(), size)
	}
}

func TestASpillWithoutAFileStillServes(t *testing.T) {
	for _, s := range []*Spill{NewSpill(only(t.TempDir()), 0), NewSpill(only(filepath.Join(t.TempDir(), "absent")), 1<<20)} {
		for range 2 {
			if !readSpilled(t, s, 0, blockContent(0, 100), 10, 10) {
				t.Error("a block was served without a load")
			}
		}
	}
}

func TestAFailedSpillLoadIsTriedAgain(t *testing.T) {
	s, failure := NewSpill(only(t.TempDir()), 1<<20), errors.New("damaged")
	if err := s.Read(t.Context(), Key{}, make([]byte, 1), 0, func(func([]byte)) error { return failure }); !errors.Is(err, failure) {
		t.Errorf("got %v, want the loader's error", err)
	}
	if !readSpilled(t, s, 0, blockContent(0, 100), 10, 10) {
		t.Error("the block was not loaded again")
	}
}

func TestABlockThatIsWantedAgainStays(t *testing.T) {
	s, content := NewSpill(only(t.TempDir()), 8*mib), blockContent(0, 3*mib)
	defer s.Close()
	for pass, want := range []bool{true, true, false, false} {
		if loaded := readSpilled(t, s, 0, content, 0, mib); loaded != want || readSpilled(t, s, 0, content, mib, 2*mib) {
			t.Errorf("pass %d: loaded is %v", pass, loaded)
		}
	}
}

func TestAFailedDiskIsReportedOnceAndTriedAgainLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "later")
		s := NewSpill(only(dir), mib)
		defer s.Close()
		var reports []error
		s.OnFailure(func(err error) { reports = append(reports, err) })
		for range 3 {
			s.Put(Key{}, []byte{1})
		}
		if len(reports) != 1 || !errors.Is(reports[0], fs.ErrNotExist) || s.Limit() != 0 || s.Has(Key{}) {
			t.Fatalf("the limit is %d after %v", s.Limit(), reports)
		} else if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		time.Sleep(retryAfter)
		if s.Put(Key{}, []byte{1}); !s.Has(Key{}) {
			t.Error("the mended disk is not used")
		}
	})
}

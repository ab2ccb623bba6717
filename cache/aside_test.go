package cache

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"
)

// filledEntry is of a size that is no whole number of pages.
func filledEntry(t *testing.T) *Entry {
	c := New(8 * mib)
	t.Cleanup(c.Close)
	entry, err := c.Obtain(Key{}, 2*mib+1001, Traits{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { entry.Release(0) })
	copy(entry.Bytes(), blockContent(1, len(entry.Bytes())))
	return entry
}

func spillWithAside(t *testing.T, limit int64) *Spill {
	s := NewSpill(only(t.TempDir()), limit)
	t.Cleanup(s.Close)
	if s.Limit() == 0 || s.disk.obtainAside() == nil {
		t.Skip("the temporary directory has no direct writes, or no holes")
	}
	return s
}

// checkBlock compares a block, if it is present, and reports where it was.
func checkBlock(t *testing.T, s *Spill, index int64, want []byte) (present, aside bool) {
	t.Helper()
	b := s.Find(Key{Index: index})
	if b == nil {
		return false, false
	}
	defer b.Release(0, 0)
	got := make([]byte, b.Size())
	if _, err := b.ReadAt(got, 0); err != nil || !bytes.Equal(got, want) {
		t.Errorf("block %d has wrong bytes, %d for %d (error: %v)", index, len(got), len(want), err)
	}
	return true, b.aside != nil
}

func TestAStretchPutAsideComesBackWhereverItLay(t *testing.T) {
	s, entry := spillWithAside(t, 16*mib), filledEntry(t)
	whole := int64(len(entry.Bytes()))
	for index, stretch := range [][2]int64{{0, whole}, {7, 100}, {4095, leastAsideBytes}, {mib, mib}, {mib + 3, whole - mib - 3}} {
		offset, size := stretch[0], stretch[1]
		s.PutAside(Key{Index: int64(index)}, entry, offset, size)
		if present, aside := checkBlock(t, s, int64(index), entry.Bytes()[offset:][:size]); !present || aside != (size >= leastAsideBytes) {
			t.Errorf("%d bytes at %d: present is %t, aside is %t", size, offset, present, aside)
		}
	}
}

func TestWhatCannotBePutAsideIsStillKept(t *testing.T) {
	behind, without := spillWithAside(t, 16*mib), NewSpill(only(t.TempDir()), 16*mib)
	defer without.Close()
	for range asideWriters {
		behind.disk.obtainAside().turns <- struct{}{}
	}
	without.disk.openingAside.Do(func() {})
	entry := filledEntry(t)
	for name, s := range map[string]*Spill{"behind": behind, "without": without} {
		s.PutAside(Key{}, entry, 5, mib)
		if present, aside := checkBlock(t, s, 0, entry.Bytes()[5:][:mib]); !present || aside {
			t.Errorf("%s: present is %t, aside is %t", name, present, aside)
		}
	}
}

func diskBytes(t *testing.T, files []*os.File) (sum int64) {
	for _, file := range files {
		var stat unix.Stat_t
		if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
			t.Fatal(err)
		}
		sum += stat.Blocks * 512
	}
	return sum
}

func TestBothKindsOfBlockShareTheRingAndItsLimit(t *testing.T) {
	const limit = 8 * mib
	s, entry := spillWithAside(t, limit), filledEntry(t)
	stretch := func(index int64) (offset, size int64) { return index * 9973, leastAsideBytes + index*4999 }
	var hits atomic.Int64
	var users sync.WaitGroup
	for seed := range uint64(4) {
		users.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 100 {
				index := random.Int64N(50)
				offset, size := stretch(index)
				if present, _ := checkBlock(t, s, index, entry.Bytes()[offset:][:size]); present {
					hits.Add(1)
				} else if random.IntN(2) == 0 {
					s.PutAside(Key{Index: index}, entry, offset, size)
				} else {
					s.Put(Key{Index: index}, entry.Bytes()[offset:][:size])
				}
			}
		})
	}
	users.Wait()
	// Holes are made of whole pages, so the ends of blocks can stay.
	if used := diskBytes(t, append(slices.Clone(s.disk.files), s.disk.obtainAside().reader)); used > limit+limit/8 || hits.Load() == 0 {
		t.Errorf("%d hits in %d bytes of disk", hits.Load(), used)
	}
}

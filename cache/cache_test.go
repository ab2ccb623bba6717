package cache

import (
	"context"
	"errors"
	"flag"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

const testEntry = 1 << 20

// TestMain seeds the property tests; -rapid.seed overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// load fills an entry with its index, and reports whether it had to.
func load(t testing.TB, c *Cache, index int64, size, bytesRead int) (loaded bool) {
	entry, err := c.Obtain(Key{Index: index}, size, Traits{})
	if err != nil {
		t.Error(err)
		return false
	}
	defer entry.Release(bytesRead)
	data := entry.Bytes()
	if claimed := entry.Claim(1); claimed != 0 {
		data[0], data[size-1], loaded = byte(index), byte(index), true
		entry.Finish(claimed, nil)
	}
	if err := entry.Wait(t.Context(), 1); err != nil || data[0] != byte(index) || data[size-1] != byte(index) {
		t.Errorf("entry %d holds %d and %d: %v", index, data[0], data[size-1], err)
	}
	return loaded
}

func TestManyWaitersCauseOneLoadEvenPastTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(1)
		entry, err := c.Obtain(Key{Index: 7}, testEntry, Traits{})
		if err != nil {
			t.Fatal(err)
		}
		claimed := entry.Claim(1)
		var served atomic.Int32
		var readers sync.WaitGroup
		for range 32 {
			readers.Go(func() {
				if load(t, c, 7, testEntry, 1) {
					t.Error("a waiter loaded the entry again")
				}
				served.Add(1)
			})
		}
		if synctest.Wait(); served.Load() != 0 {
			t.Errorf("%d readers did not wait for the load", served.Load())
		}
		entry.Bytes()[0], entry.Bytes()[testEntry-1] = 7, 7
		entry.Finish(claimed, nil)
		entry.Release(0)
		load(t, c, 8, testEntry, 1) // which wants the room
		readers.Wait()
	})
}

func TestAWaiterCanLeaveAndCloseSparesWhatIsInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(4 * testEntry)
		load(t, c, 1, testEntry, 1)
		entry, err := c.Obtain(Key{}, testEntry, Traits{})
		if err != nil {
			t.Fatal(err)
		}
		entry.Claim(1)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := entry.Wait(ctx, 1); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the wait ended with %v", err)
		}
		c.Close()
		entry.Bytes()[0] = 1
		inUse := c.Used()
		if entry.Release(0); inUse != testEntry || c.Used() != 0 {
			t.Errorf("%d bytes are held for one entry in use, and %d for none", inUse, c.Used())
		}
	})
}

func TestAFailedPartSpoilsNoOtherAndIsTriedAgain(t *testing.T) {
	entry, err := New(testEntry).Obtain(Key{}, 2, Traits{})
	if err != nil {
		t.Fatal(err)
	}
	broken := errors.New("broken")
	entry.Finish(entry.Claim(0b11), map[int]error{1: broken})
	if good, bad := entry.Wait(t.Context(), 0b01), entry.Wait(t.Context(), 0b11); good != nil || !errors.Is(bad, broken) {
		t.Errorf("got %v and %v", good, bad)
	}
	if again := entry.Claim(0b11); again != 0b10 {
		t.Errorf("claimed %b, want only the failed part", again)
	}
}

func TestTheLeastRecentlyUsedEntryGoesFirst(t *testing.T) {
	c := New(2 * testEntry)
	for _, index := range []int64{1, 2, 1, 3} {
		load(t, c, index, testEntry, 1)
	}
	if load(t, c, 1, testEntry, 1) || !load(t, c, 2, testEntry, 1) {
		t.Error("entry 1 should have outlived entry 2")
	}
}

func TestAScanLeavesAnotherReadersEntry(t *testing.T) {
	c := New(4 * testEntry)
	load(t, c, 0, testEntry, 1)
	for index := range int64(20) {
		load(t, c, 1+index, testEntry, testEntry)
	}
	if load(t, c, 0, testEntry, 1) {
		t.Error("the scan evicted it")
	}
}

func TestMixedSizesStayWithinTheBudget(t *testing.T) {
	sizes := []int{1, 5000, mappedFrom, 100_000, 700_001, testEntry}
	rapid.Check(t, func(r *rapid.T) {
		const budget = 3 * testEntry
		c := New(budget)
		for _, index := range rapid.SliceOf(rapid.Int64Range(0, 23)).Draw(r, "entries") {
			load(t, c, index, sizes[int(index)%len(sizes)], 1)
			if c.Used() > budget {
				r.Fatalf("%d bytes used of %d", c.Used(), budget)
			}
		}
	})
}

func TestReservedMemoryIsTakenFromTheBudgetUntilItIsReleased(t *testing.T) {
	c := New(8 * testEntry)
	defer c.Close()
	fill := func() int64 {
		for index := range int64(20) {
			load(t, c, index, testEntry, 0)
		}
		return c.Used() / testEntry
	}
	fill()
	release := c.Reserve(2 * testEntry)
	if held := c.Used() / testEntry; held != 6 {
		t.Errorf("a full cache holds %d entries beside a reservation of 2, want 6", held)
	}
	releaseMore := c.Reserve(100 * testEntry)
	if held := fill(); held != 5 {
		t.Errorf("the cache holds %d entries beside a vast reservation, want 5", held)
	}
	release()
	releaseMore()
	if held := fill(); held != 8 {
		t.Errorf("the cache holds %d entries once all is released, want 8", held)
	}
}

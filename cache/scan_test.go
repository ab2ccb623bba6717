package cache

import "testing"

const mib = 1 << 20

// scanEntries reads entries of 1 MiB through, and returns how many it had to load, and their longest absence.
func scanEntries(t *testing.T, c *Cache, count int64, traits Traits) (loads int, absence int64) {
	t.Helper()
	for index := range count {
		entry, err := c.Obtain(Key{Index: index}, mib, traits)
		if err != nil {
			t.Fatal(err)
		}
		if claimed := entry.Claim(1); claimed != 0 {
			entry.Finish(claimed, nil)
			loads, absence = loads+1, max(absence, entry.Absence())
		}
		entry.Release(mib - traits.Padding)
	}
	return loads, absence
}

func TestAScanOfCheapEntriesLeavesMostOfTheCacheUntouched(t *testing.T) {
	for _, c := range []struct {
		traits      Traits
		least, most int64
	}{{Traits{Cheap: true}, 2, 4}, {Traits{Cheap: true, Padding: 1000}, 2, 4}, {Traits{}, 100, 100}} {
		cache := New(256 * mib)
		if scanEntries(t, cache, 100, c.traits); cache.Used() < c.least*mib || cache.Used() > c.most*mib {
			t.Errorf("%+v: %d MiB are used", c.traits, cache.Used()/mib)
		}
		cache.Close()
	}
}

func TestWhatFitsAndIsScannedAgainIsKept(t *testing.T) {
	c := New(128 * mib)
	defer c.Close()
	// The first pass leaves the allowance, and the entry that it read last. The second shows that more is wanted.
	const left = firstAllowance/mib + 1
	for pass, want := range []int{100, 100 - left, 0} {
		if loads, absence := scanEntries(t, c, 100, Traits{Cheap: true}); loads != want || absence != 0 {
			t.Errorf("pass %d loaded %d entries, absent for %d bytes; want %d", pass, loads, absence, want)
		}
	}
}

func TestAbsenceTellsHowLargeASecondLevelMustBe(t *testing.T) {
	c := New(16 * mib)
	defer c.Close()
	if _, absence := scanEntries(t, c, 100, Traits{}); absence != 0 {
		t.Errorf("new entries were absent for %d bytes", absence)
	}
	if _, absence := scanEntries(t, c, 100, Traits{}); absence != (100-16)*mib {
		t.Errorf("entries were absent for %d bytes", absence)
	}
}

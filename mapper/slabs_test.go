package mapper

import (
	"bytes"
	"testing"
	"testing/synctest"
)

// series has one row of 64 chunks, which takes 8 MiB.
func (f *fixture) series() (uint64, []byte) {
	return f.addNoise([]int64{128, 250, 256}, []int64{128, 32, 32})
}

// wantSeriesDecodes lets read-ahead finish after each read. One that lags behind its reader may decode a
// chunk again, by an amount that depends on the machine's load.
func wantSeriesDecodes(t *testing.T, cacheBytes, spillBytes, want int64) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, cacheBytes, spillBytes)
		f.afterRead = synctest.Wait
		addr, data := f.series()
		f.scan(f.open(addr), data)
		f.wantDecodes(want, want)
	})
}

func TestARowLargerThanTheCacheIsDecodedOnce(t *testing.T) {
	wantSeriesDecodes(t, 4*mib, 64*mib, 64)
}

func TestARowThatFitsTheCacheNeedsNoSpill(t *testing.T) {
	wantSeriesDecodes(t, 14*mib, 0, 64)
}

func TestWithoutASpillARowIsDecodedOnceForEachCacheful(t *testing.T) {
	wantSeriesDecodes(t, 4*mib, 0, 4*64) // slabs get 2.5 MiB of the cache
}

func TestASmallSpillStillSavesDecodes(t *testing.T) {
	f := newFixture(t, 2*mib, 5*mib)
	addr, data := f.series()
	// Plane by plane and without read-ahead, which would start on the second band while the first is in use.
	store, plane := f.open(addr).dataset.store, make([]byte, 250*256)
	for offset := 0; offset < len(data); offset += len(plane) {
		err := store.Read(t.Context(), plane, int64(offset))
		if err != nil || !bytes.HasPrefix(data[offset:], plane) {
			t.Fatalf("the plane at %d is misread: %v", offset, err)
		}
	}
	f.wantDecodes(2*64, 2*64) // the row takes two bands
}

func TestFramesOfOneLargeChunkShareItsDecode(t *testing.T) {
	for name, cacheBytes := range map[string]int64{"in the cache": 6 * mib, "in the spill": mib} {
		t.Run(name, func(t *testing.T) {
			const frame = 256 << 10
			f := newFixture(t, cacheBytes, 64*mib)
			addr, data := f.addNoise([]int64{16, frame}, []int64{16, frame})
			for i := range int64(8) {
				f.scan(f.openRow(addr, i, frame), data[i*frame:][:frame])
			}
			f.wantDecodes(1, 1)
		})
	}
}

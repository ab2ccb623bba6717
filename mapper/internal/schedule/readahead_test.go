package schedule

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"h5fuse/mapper/internal/geometry"
)

const (
	mib       = 1 << 20
	scanBytes = 1 << 30
	readBytes = 128 << 10
)

// watched is a handle that notes what is loaded ahead of it.
type watched struct {
	*ReadAhead
	mu               sync.Mutex // among loaders
	loaded, furthest int64
}

func watch(t *testing.T, s *Scheduler, history *RunHistory, rowBytes int64) *watched {
	w := &watched{}
	cost := AheadCost{Row: geometry.Row{OutBytes: rowBytes, CachedBytes: rowBytes}}
	w.ReadAhead = s.NewReadAhead(history, scanBytes, cost, func(_ context.Context, offset, size int64) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.loaded, w.furthest = w.loaded+size, max(w.furthest, offset+size)
	})
	t.Cleanup(w.Close)
	return w
}

func (w *watched) read(from, to int64) {
	for ; from < to; from += readBytes {
		w.Observe(from, readBytes)
		synctest.Wait()
	}
}

func withScheduler(t *testing.T, cacheBytes int64, workers int, test func(*testing.T, *Scheduler)) {
	synctest.Test(t, func(t *testing.T) {
		s := New(Options{CacheBytes: cacheBytes, Workers: workers})
		t.Cleanup(s.Close)
		test(t, s)
	})
}

func TestAScanKeepsEveryWorkerBusyAndAsksForNothingTwice(t *testing.T) {
	withScheduler(t, 512*mib, 16, func(t *testing.T, s *Scheduler) {
		w := watch(t, s, &RunHistory{}, mib)
		if w.read(0, 64*mib); w.furthest < (64+16)*mib {
			t.Errorf("loading has reached %d MiB with the reader at 64", w.furthest/mib)
		}
		if w.read(64*mib, scanBytes); w.furthest != scanBytes || w.loaded > scanBytes {
			t.Errorf("loaded %d bytes up to %d, of %d", w.loaded, w.furthest, scanBytes)
		}
	})
}

func TestRandomReadsLoadNothingMore(t *testing.T) {
	withScheduler(t, 512*mib, 16, func(t *testing.T, s *Scheduler) {
		w := watch(t, s, &RunHistory{}, mib)
		for i := range int64(100) {
			offset := i * 37 % 100 * 10 * mib
			w.read(offset, offset+readBytes)
		}
		if w.loaded != 0 {
			t.Errorf("loaded %d bytes ahead", w.loaded)
		}
	})
}

func TestShuffledSamplesAreNotLoadedPastTheirEnds(t *testing.T) {
	withScheduler(t, 512*mib, 16, func(t *testing.T, s *Scheduler) {
		const sample = 4 * mib
		w := watch(t, s, &RunHistory{}, mib)
		for i := range int64(20) {
			start := i * 7 % 20 * 10 * sample
			w.furthest = 0
			if w.read(start, start+sample); i >= 2 && (w.furthest > start+sample || w.furthest < start+sample/2) {
				t.Errorf("sample %d of %d bytes was loaded up to byte %d", i, sample, w.furthest-start)
			}
		}
	})
}

func TestScansShareTheCacheUntilTheOthersRest(t *testing.T) {
	withScheduler(t, 64*mib, 64, func(t *testing.T, s *Scheduler) {
		var scans []*watched
		for range 8 {
			scans = append(scans, watch(t, s, &RunHistory{}, mib))
		}
		const position = 64 * mib
		for offset := int64(0); offset < position; offset += mib {
			for _, w := range scans {
				w.read(offset, offset+mib)
			}
		}
		var ahead int64
		for _, w := range scans {
			ahead += w.furthest - position
		}
		if ahead < 8*mib || ahead > s.CacheBytes {
			t.Errorf("eight scans are %d MiB ahead in a cache of 64", ahead/mib)
		}
		time.Sleep(3 * time.Second)
		if scans[0].read(position, 2*position); scans[0].furthest-2*position < s.CacheBytes/2 {
			t.Errorf("the last scan is only %d MiB ahead", (scans[0].furthest-2*position)/mib)
		}
	})
}

func TestClosingAFileEndsItsLoads(t *testing.T) {
	withScheduler(t, 512*mib, 2, func(t *testing.T, s *Scheduler) {
		var started, ended atomic.Int64
		ahead := s.NewReadAhead(&RunHistory{}, scanBytes, AheadCost{Row: geometry.Row{OutBytes: mib, CachedBytes: mib}}, func(ctx context.Context, _, _ int64) {
			started.Add(1)
			<-ctx.Done()
			ended.Add(1)
		})
		ahead.Observe(0, 4*mib)
		synctest.Wait()
		ahead.Close()
		if synctest.Wait(); started.Load() != 2 || ended.Load() != 2 {
			t.Errorf("%d loads started and %d ended, want one for each worker", started.Load(), ended.Load())
		}
	})
}

func TestLargeRequestsThatOvertakeEachOtherAreOneScan(t *testing.T) {
	withScheduler(t, 512*mib, 16, func(t *testing.T, s *Scheduler) {
		w := watch(t, s, &RunHistory{}, mib)
		w.read(0, 8*mib)
		for offset := int64(8 * mib); offset < 128*mib; offset += 3 * mib {
			for _, place := range []int64{2, 0, 1} {
				w.Observe(offset+place*mib, mib)
				synctest.Wait()
			}
		}
		if w.furthest < (128+16)*mib || w.loaded > w.furthest {
			t.Errorf("%d MiB were loaded, up to %d, with the reader at 128", w.loaded/mib, w.furthest/mib)
		}
	})
}

func TestEveryOtherFrameIsNoScan(t *testing.T) {
	withScheduler(t, 512*mib, 16, func(t *testing.T, s *Scheduler) {
		w := watch(t, s, &RunHistory{}, mib)
		for frame := int64(0); frame < 100; frame += 2 {
			if w.read(frame*mib, (frame+1)*mib); frame >= 10 && w.furthest > (frame+1)*mib {
				t.Fatalf("frame %d had loading go on to %d MiB", frame, w.furthest/mib)
			}
		}
	})
}

func TestAScanThatBeginsToSkipIsOver(t *testing.T) {
	for _, c := range []struct{ size, stride int64 }{{4, mib}, {4, 2 * mib}, {mib, 2 * mib}, {mib, 3 * mib}} {
		withScheduler(t, 512*mib, 16, func(t *testing.T, s *Scheduler) {
			w := watch(t, s, &RunHistory{}, mib)
			w.read(0, 8*mib)
			for offset := int64(8 * mib); offset < 400*mib; offset += c.stride {
				w.Observe(offset, c.size)
				synctest.Wait()
			}
			if skipped := 392 * mib / c.stride * (c.stride - c.size); w.loaded > skipped/2 {
				t.Errorf("%d bytes of every %d had %d MiB loaded", c.size, c.stride, w.loaded/mib)
			}
		})
	}
}

func TestARemoteScanSettlesOnWholeRequests(t *testing.T) {
	withScheduler(t, 128*mib, 2, func(t *testing.T, s *Scheduler) {
		w, requests := &watched{}, 0
		cost := AheadCost{Row: geometry.Row{OutBytes: 64 << 10, CachedBytes: 64 << 10}, Remote: true}
		w.ReadAhead = s.NewReadAhead(&RunHistory{}, scanBytes, cost, func(context.Context, int64, int64) { requests++ })
		defer w.Close()
		if w.read(0, scanBytes); requests < scanBytes/RemoteRequestBytes || requests > scanBytes/RemoteRequestBytes+8 {
			t.Errorf("%d requests", requests)
		}
	})
}

func TestOneValueOfEachRemoteFrameIsNoScan(t *testing.T) {
	withScheduler(t, 128*mib, 2, func(t *testing.T, s *Scheduler) {
		const frame, page = 240 << 10, 16 << 10
		var loaded int64
		cost := AheadCost{Row: geometry.Row{OutBytes: frame, CachedBytes: frame}, Remote: true}
		ahead := s.NewReadAhead(&RunHistory{}, scanBytes, cost, func(_ context.Context, _, size int64) { loaded += size })
		defer ahead.Close()
		for offset := int64(0); offset < scanBytes; offset += frame {
			ahead.Observe(offset, page)
			synctest.Wait()
		}
		if loaded > 0 {
			t.Errorf("%d bytes were loaded ahead", loaded)
		}
	})
}

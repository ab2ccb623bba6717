package schedule

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"h5fuse/cache"
	"h5fuse/mapper/internal/geometry"
)

const (
	frameCount = 200
	decodeTime = time.Millisecond
)

// frames is a dataset of a cache entry for each mebibyte. The entry holds the frame's number.
type frames struct {
	*ReadAhead
	// decode takes the time of a load, and gives its error.
	decode func(ctx context.Context, frame int64) error
	loads  atomic.Int64
}

func newFrames(t *testing.T, s *Scheduler, onlyDecodes bool) *frames {
	f := &frames{decode: func(context.Context, int64) error {
		time.Sleep(decodeTime)
		return nil
	}}
	cost := AheadCost{Row: geometry.Row{OutBytes: mib, CachedBytes: mib}, OnlyDecodes: onlyDecodes}
	f.ReadAhead = s.NewReadAhead(&RunHistory{}, frameCount*mib, cost, func(ctx context.Context, offset, _ int64) {
		s.Prefetch(ctx, f.request(offset/mib))
	})
	t.Cleanup(f.Close)
	return f
}

func (f *frames) request(frame int64) Request {
	return Request{Key: cache.Key{Index: frame}, Size: 1, Parts: 1, Loader: f}
}

func (f *frames) Prepare(_ context.Context, frame int64, _ cache.Parts) (Load, error) {
	return Load{Gate: f.scheduler.Local, Fill: func(ctx context.Context, parts cache.Parts, dst []byte) map[int]error {
		f.loads.Add(1)
		dst[0] = byte(frame)
		return FailAll(parts, f.decode(ctx, frame))
	}}, nil
}

func (f *frames) borrow(ctx context.Context, frame int64) (byte, error) {
	loan := f.scheduler.NewLoan()
	defer loan.Release()
	loan.Add(frame, f.request, 1, 0, 1)
	if !loan.Secure(func(Request) bool { return true }) {
		return 0, errors.New("no room for the loan")
	}
	f.ObserveLoan(loan, frame*mib, mib)
	pieces, err := loan.Wait(ctx)
	if err != nil {
		return 0, err
	}
	return pieces[0][0], nil
}

func (f *frames) copy(ctx context.Context, frame int64) (value byte, _ error) {
	f.Observe(frame*mib, mib)
	fetch := f.scheduler.NewFetch()
	fetch.Get(ctx, f.request(frame), func(entry []byte) int {
		value = entry[0]
		return 1
	})
	err := fetch.Wait()
	return value, err
}

func (f *frames) loaders() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.runs[0].loaders
}

func scanFrames(t *testing.T, from, to int64, read func(context.Context, int64) (byte, error)) {
	t.Helper()
	for frame := from; frame < to; frame++ {
		if value, err := read(t.Context(), frame); err != nil || value != byte(frame) {
			t.Fatalf("frame %d is %d, %v", frame, value, err)
		}
	}
}

// wantAllBusy allows a few loads' time for the window to open.
func wantAllBusy(t *testing.T, f *frames, started time.Time) {
	t.Helper()
	most := time.Duration(frameCount/f.scheduler.Workers+5) * decodeTime
	if took := time.Since(started); took > most || f.loads.Load() != frameCount {
		t.Errorf("%d loads took %v, want %d in %v", f.loads.Load(), took, frameCount, most)
	}
}

func TestAReaderWhoKeepsUpTakesThePlaceOfALoader(t *testing.T) {
	for _, workers := range []int{1, 2, 8} {
		withScheduler(t, 512*mib, workers, func(t *testing.T, s *Scheduler) {
			f := newFrames(t, s, true)
			started := time.Now()
			scanFrames(t, 0, frameCount/2, f.borrow)
			if got, most := f.loaders(), max(1, workers-1); got > most {
				t.Errorf("%d workers have %d loaders beside the reader", workers, got)
			}
			scanFrames(t, frameCount/2, frameCount, f.borrow)
			wantAllBusy(t, f, started)
		})
	}
}

func TestAReaderWhoStopsBorrowingGetsEveryLoaderBack(t *testing.T) {
	withScheduler(t, 512*mib, 2, func(t *testing.T, s *Scheduler) {
		f := newFrames(t, s, true)
		started := time.Now()
		scanFrames(t, 0, 20, f.borrow)
		scanFrames(t, 20, frameCount, f.copy)
		wantAllBusy(t, f, started)
	})
}

func TestAReaderWhoAssistsMeetsAFailureOnlyAtItsOwnFrame(t *testing.T) {
	withScheduler(t, 512*mib, 2, func(t *testing.T, s *Scheduler) {
		const damaged = 50
		errDamaged := errors.New("damaged")
		f := newFrames(t, s, true)
		f.decode = func(_ context.Context, frame int64) error {
			time.Sleep(decodeTime)
			if frame == damaged {
				return errDamaged
			}
			return nil
		}
		scanFrames(t, 0, damaged, f.borrow)
		if _, err := f.borrow(t.Context(), damaged); !errors.Is(err, errDamaged) {
			t.Errorf("the damaged frame gives %v", err)
		}
		scanFrames(t, damaged+1, frameCount, f.borrow)
	})
}

func TestALoadThatMayHangHoldsUpNoEarlierRead(t *testing.T) {
	for hanging := int64(50); hanging < 54; hanging++ {
		withScheduler(t, 512*mib, 2, func(t *testing.T, s *Scheduler) {
			f := newFrames(t, s, false)
			f.decode = func(ctx context.Context, frame int64) error {
				if frame == hanging {
					<-ctx.Done()
					return ctx.Err()
				}
				time.Sleep(decodeTime)
				return nil
			}
			scanFrames(t, 0, hanging, f.borrow)
		})
	}
}

func TestAReaderWhoAssistsKeepsItsTurnAmongOtherReaders(t *testing.T) {
	const others, burst = 6, 500 * decodeTime
	for before := range time.Duration(8) {
		withScheduler(t, 512*mib, 2, func(t *testing.T, s *Scheduler) {
			f := newFrames(t, s, true)
			// A step of several entries passes the gate several times.
			f.prefetch = func(ctx context.Context, offset, _ int64) {
				for frame := offset / mib; frame < min(frameCount, offset/mib+4); frame++ {
					s.Prefetch(ctx, f.request(frame))
				}
			}
			var demands sync.WaitGroup
			defer demands.Wait()
			for range others {
				demands.Go(func() {
					time.Sleep((10+before)*decodeTime + decodeTime/2)
					keepDemanding(t, s.Local, burst)
				})
			}
			scanFrames(t, 0, frameCount, func(ctx context.Context, frame int64) (byte, error) {
				started := time.Now()
				value, err := f.borrow(ctx, frame)
				if took := time.Since(started); took > burst/10 {
					t.Errorf("frame %d took %v", frame, took)
				}
				return value, err
			})
		})
	}
}

// keepDemanding stands for a random reader.
func keepDemanding(t *testing.T, gate *Gate, duration time.Duration) {
	for started := time.Now(); time.Since(started) < duration; {
		if err := gate.Enter(t.Context(), Demanded, 0); err != nil {
			t.Error(err)
			return
		}
		time.Sleep(decodeTime)
		gate.Leave(0)
	}
}

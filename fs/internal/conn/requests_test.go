package conn

import (
	"context"
	"errors"
	"io"
	"log"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"h5fuse/internal/fault"
)

func TestOnlyALeavingReaderIsReleasedAndOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const killed, patient = 100, 200
		var leaving atomic.Int64
		released := make(chan uint64, 100)
		rs := newRequests(t.Context(), func(thread int) bool { return leaving.Load() == int64(thread) }, func(id uint64) { released <- id })
		// A request that ended long ago must not have ended the watch for good.
		if err := rs.run(9, killed, func(context.Context) error { return nil }); err != nil {
			t.Error(err)
		}
		time.Sleep(time.Minute)

		diskBack := make(chan struct{})
		var cancelled atomic.Int32
		begin := func(id uint64, thread int) <-chan error {
			done := make(chan error, 1)
			go func() {
				done <- rs.run(id, thread, func(ctx context.Context) error {
					defer context.AfterFunc(ctx, func() { cancelled.Add(1) })()
					<-diskBack // which heeds no context
					return io.EOF
				})
			}()
			return done
		}
		first, second, other := begin(1, killed), begin(2, killed), begin(3, patient)
		if time.Sleep(time.Minute); len(released) != 0 {
			t.Error("a request was released for being slow")
		}
		leaving.Store(killed)
		if time.Sleep(time.Second); len(released) != 2 || cancelled.Load() != 2 {
			t.Errorf("after a second %d requests are released and %d cancelled, want 2", len(released), cancelled.Load())
		}
		time.Sleep(time.Minute)
		close(diskBack)
		if a, b, c := <-first, <-second, <-other; !errors.Is(a, ErrAbandoned) || !errors.Is(b, ErrAbandoned) || !errors.Is(c, io.EOF) {
			t.Errorf("the requests ended with %v, %v and %v", a, b, c)
		}
		var ids []uint64
		for len(released) > 0 {
			ids = append(ids, <-released)
		}
		if slices.Sort(ids); !slices.Equal(ids, []uint64{1, 2}) {
			t.Errorf("released %v, want 1 and 2", ids)
		}
	})
}

func TestARequestThatEndsWhileItsReaderIsLookedAtIsAnsweredOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		looking, answered := make(chan struct{}), make(chan struct{})
		rs := newRequests(t.Context(), func(int) bool {
			close(looking)
			<-answered
			return true
		}, func(uint64) { t.Error("it was released too") })
		if err := rs.run(1, 1, func(context.Context) error { <-looking; return nil }); err != nil {
			t.Error(err)
		}
		close(answered)
		synctest.Wait()
	})
}

func TestUnmountingCancelsRequestsWithoutAnErrorToReport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mounted, unmount := context.WithTimeout(t.Context(), time.Second)
		defer unmount()
		rs := newRequests(mounted, func(int) bool { return false }, nil)
		if err := rs.run(1, 1, func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }); !errors.Is(err, ErrAbandoned) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAPanicFailsOnlyItsRequest(t *testing.T) {
	defer log.SetOutput(log.Writer())
	log.SetOutput(io.Discard)
	rs := newRequests(t.Context(), func(int) bool { return false }, nil)
	if err := rs.run(1, 1, func(context.Context) error { panic("broken") }); !fault.IsTransient(err) {
		t.Errorf("got %v", err)
	}
}

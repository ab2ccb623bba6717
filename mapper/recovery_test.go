package mapper

import (
	"context"
	"errors"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
)

func TestAFailurePassesWithItsCause(t *testing.T) {
	for _, failing := range []string{"Locate", "Read"} {
		t.Run(failing, func(t *testing.T) {
			f := newFixture(t, 4*mib, 0)
			addr, data := f.addNoise([]int64{64, 1024}, []int64{8, 256})
			var mended atomic.Bool
			f.Before = func(_ context.Context, method string) error {
				if method == failing && !mended.Load() {
					return syscall.EIO
				}
				return nil
			}
			stream := f.open(addr)
			if _, err := stream.ReadAt(t.Context(), make([]byte, 10), 0); !errors.Is(err, syscall.EIO) {
				t.Fatalf("the read gave %v", err)
			}
			mended.Store(true)
			f.scan(stream, data)
		})
	}
}

func TestAKilledReadersWorkStops(t *testing.T) {
	for _, silent := range []string{"Locate", "Read"} {
		t.Run(silent, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t, 4*mib, 0)
				addr, _ := f.addNoise([]int64{64, 1024}, []int64{8, 256})
				var waiting atomic.Int64
				f.Before = func(ctx context.Context, method string) error {
					if method != silent {
						return nil
					}
					waiting.Add(1)
					defer waiting.Add(-1)
					<-ctx.Done()
					return ctx.Err()
				}
				stream, failed := f.open(addr), make(chan error)
				reader, kill := context.WithCancel(t.Context())
				go func() {
					_, err := stream.ReadAt(reader, make([]byte, 10), 0)
					failed <- err
				}()
				if synctest.Wait(); waiting.Load() != 1 {
					t.Fatalf("%d calls wait for the reader", waiting.Load())
				}
				kill()
				if err := <-failed; !errors.Is(err, context.Canceled) || waiting.Load() != 0 {
					t.Errorf("the read gave %v, and left %d calls waiting", err, waiting.Load())
				}
			})
		})
	}
}

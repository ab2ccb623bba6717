package conn

import (
	"context"
	"errors"
	"sync"
	"time"

	"h5fuse/internal/task"
)

// watchInterval is how often the readers of slow requests are looked at. Twice that frees a killed one.
const watchInterval = 200 * time.Millisecond

// ErrAbandoned means that nobody waits for a request any more.
var ErrAbandoned = errors.New("the reader has gone")

// requests are those under way. One is given up only when its reader is being killed or has gone.
// The kernel's interrupts cannot tell that: it sends one for any signal, none for a second signal,
// and none when it is reading ahead.
type requests struct {
	ctx       context.Context
	isLeaving func(thread int) bool
	// release answers a request at once, as its work may be stuck in a disk.
	release func(id uint64)

	mu       sync.Mutex
	pending  map[uint64]*request
	watching bool
}

type request struct {
	thread int
	cancel context.CancelFunc
	slow   bool
}

func newRequests(ctx context.Context, isLeaving func(thread int) bool, release func(id uint64)) *requests {
	return &requests{ctx: ctx, isLeaving: isLeaving, release: release, pending: map[uint64]*request{}}
}

// run returns ErrAbandoned, whatever work did, if the request has been released.
func (rs *requests) run(id uint64, thread int, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(rs.ctx)
	defer cancel()
	rs.mu.Lock()
	rs.pending[id] = &request{thread: thread, cancel: cancel}
	if !rs.watching {
		rs.watching = true
		time.AfterFunc(watchInterval, rs.watch)
	}
	rs.mu.Unlock()
	err := task.Guard(func() error { return work(ctx) })
	if rs.take(id) == nil || rs.ctx.Err() != nil {
		return ErrAbandoned
	}
	return err
}

// take gives the right to answer a request to whoever asks first.
func (rs *requests) take(id uint64) *request {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r := rs.pending[id]
	delete(rs.pending, id)
	return r
}

func (rs *requests) watch() {
	slow := map[int][]uint64{}
	rs.mu.Lock()
	for id, r := range rs.pending {
		if r.slow {
			slow[r.thread] = append(slow[r.thread], id)
		}
		r.slow = true
	}
	if rs.watching = len(rs.pending) > 0; rs.watching {
		time.AfterFunc(watchInterval, rs.watch)
	}
	rs.mu.Unlock()
	for thread, ids := range slow {
		if !rs.isLeaving(thread) {
			continue
		}
		for _, id := range ids {
			if r := rs.take(id); r != nil {
				r.cancel()
				rs.release(id)
			}
		}
	}
}

package text

import (
	"context"
	"sync"

	"h5fuse/internal/task"
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// queue renders blocks on every core, and passes them on in order. It is for one goroutine. The
// engine's budget bounds what all queues render at once.
type queue struct {
	renderer *renderer
	ctx      context.Context
	cancel   context.CancelFunc
	// takeText, unless nil, is lent each text as soon as it is there. A block that waits for its turn then
	// holds no memory, and use gets only its size.
	takeText func(number int64, text []byte)
	use      func(*rendering) error

	workers task.Fan
	pending []*rendering
	bytes   int64
	added   int64
}

// rendering is a block on its way through a queue.
type rendering struct {
	block
	number int64
	done   chan struct{}
	size   int64
	text   *[]byte
	err    error
}

func (r *renderer) newQueue(ctx context.Context, takeText func(number int64, text []byte), use func(*rendering) error) *queue {
	ctx, cancel := context.WithCancel(ctx)
	return &queue{renderer: r, ctx: ctx, cancel: cancel, takeText: takeText, use: use}
}

func (q *queue) add(b block) error {
	workingBytes := q.renderer.workingBytes(b.Cost)
	for q.isFull(workingBytes) {
		if err := q.passOn(); err != nil {
			return err
		}
	}
	next := &rendering{block: b, number: q.added, done: make(chan struct{})}
	q.added++
	q.pending = append(q.pending, next)
	q.bytes += workingBytes
	q.workers.Go(func() error {
		defer close(next.done)
		next.err = task.Guard(func() error {
			return q.renderer.engine.Render(q.ctx, workingBytes, func() error { return q.render(next) })
		})
		return nil
	})
	return nil
}

func (q *queue) isFull(nextBytes int64) bool {
	const waitingForReads = 8 // blocks beyond those that keep the workers busy
	if len(q.pending) >= waitingForReads+2*q.renderer.engine.Workers() {
		return true
	}
	return len(q.pending) > 1 && q.bytes+nextBytes > maxQueuedBytes
}

func (q *queue) render(next *rendering) error {
	buffer := buffers.Get().(*[]byte)
	text, err := q.renderer.appendBlock(q.ctx, (*buffer)[:0], next.block)
	if err != nil {
		return err
	}
	*buffer = text
	next.size = int64(len(text))
	if q.takeText != nil {
		q.takeText(next.number, text)
		buffers.Put(buffer)
		return nil
	}
	next.text = buffer
	return nil
}

// passOn waits for the oldest block.
func (q *queue) passOn() error {
	oldest := q.pending[0]
	q.pending = q.pending[1:]
	q.bytes -= q.renderer.workingBytes(oldest.Cost)
	<-oldest.done
	if oldest.err != nil {
		return oldest.err
	}
	if oldest.text != nil {
		defer buffers.Put(oldest.text)
	}
	return q.use(oldest)
}

// finish passes on the remaining blocks, unless it is given an error, and then ends all work.
func (q *queue) finish(err error) error {
	for err == nil && len(q.pending) > 0 {
		err = q.passOn()
	}
	q.cancel()
	_ = q.workers.Wait() // each has left its error in its rendering
	return err
}

package mapper

import (
	"h5fuse/cache"
	"h5fuse/decode"
)

const (
	// freeWorkerMemory is what all workers together may keep outside the cache's budget.
	freeWorkerMemory = 32 << 20
	// ampleWorkerMemory lets one worker decode usual chunks without borrowing, which takes the cache's lock.
	ampleWorkerMemory = 4 << 20
)

// workerMemory is what all workers keep between loads. Many workers take some from the cache.
func workerMemory(options Options) int64 {
	return max(freeWorkerMemory, min(options.CacheBytes/4, ampleWorkerMemory*int64(options.Workers)))
}

// worker is the right to decode, with the state and buffers for it.
type worker struct {
	decoder         decode.Worker
	cache           *cache.Cache
	keepBytes       int
	stored, scratch []byte
}

func (e *Engine) withWorker(use func(*worker) error) error {
	w := <-e.workers
	defer func() { e.workers <- w }()
	return use(w)
}

// withBuffer lends use size bytes: the worker's own, which are warm in its core's cache, or for a
// large chunk memory from the budget.
func (w *worker) withBuffer(own *[]byte, size int, use func([]byte) error) error {
	if size > w.keepBytes {
		return withBorrowed(w.cache, size, use)
	}
	if size > len(*own) {
		*own = make([]byte, min(w.keepBytes, size+size/4))
	}
	return use((*own)[:size])
}

func withBorrowed(lender *cache.Cache, size int, use func([]byte) error) error {
	buffer, err := lender.Borrow(size)
	if err != nil {
		return err
	}
	defer lender.Return(buffer)
	return use(buffer)
}

package mapper

import (
	"h5fuse/cache"
	"h5fuse/decode"
)

// workerMemory is what all workers together keep between loads, outside the cache's budget.
const workerMemory = 32 << 20

// worker is the right to decode, with the state and buffers for it.
type worker struct {
	decoder         decode.Worker
	cache           *cache.Cache
	keepBytes       int
	stored, scratch []byte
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

package content

import (
	"context"
	"io"
	"sync"

	"h5fuse/internal/keep"
)

// Shared is a value, such as the layout of a file, that all who have the file open use together. It
// is loaded for the first of them, and dropped after the last. The zero value holds nothing. It is
// safe for concurrent use.
type Shared[T any] struct {
	mu    sync.Mutex
	users int
	value *keep.Once[T]
}

// Acquire returns the value, and a hold on it that must be closed unless there is an error.
func (s *Shared[T]) Acquire(ctx context.Context, load func(context.Context) (T, error)) (T, io.Closer, error) {
	s.mu.Lock()
	if s.users == 0 {
		s.value = &keep.Once[T]{}
	}
	s.users++
	once := s.value
	s.mu.Unlock()

	value, err := once.Get(ctx, load)
	if err != nil {
		s.release()
		return value, nil, err
	}
	return value, hold(sync.OnceFunc(s.release)), nil
}

func (s *Shared[T]) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users--
	if s.users == 0 {
		s.value = nil
	}
}

type hold func()

func (release hold) Close() error {
	release()
	return nil
}

package keep

import (
	"context"
	"weak"
)

// Weak is a value that stays only while somebody uses it, and until the next collection after that. It is for one
// that no budget could hold. It is safe for concurrent use.
type Weak[T any] struct {
	turn  chan struct{}
	value weak.Pointer[T]
}

// NewWeak holds nothing yet.
func NewWeak[T any]() *Weak[T] { return &Weak[T]{turn: make(chan struct{}, 1)} }

// Get loads the value, unless it is still there.
func (w *Weak[T]) Get(ctx context.Context, load func(context.Context) (*T, error)) (*T, error) {
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if value := w.value.Value(); value != nil {
		return value, nil
	}
	value, err := load(ctx)
	if err == nil {
		w.value = weak.Make(value)
	}
	return value, err
}

package layout

import (
	"context"
	"fmt"

	"h5fuse/internal/hdf5"
	"h5fuse/mapper/internal/geometry"
	"h5fuse/mapper/internal/schedule"
)

// Piece is one of the arrays that a join has end to end.
type Piece struct {
	Name func() string
	// Length is along the joined axis.
	Length int64
	// Open is called at each use, so that it can bound how many stay open.
	Open func(context.Context) (Store, error)
}

// Joined puts pieces end to end along an axis of a shape. It takes the positions to an element: its bytes,
// or 1 if the pieces are each a Variable.
func (e *Env) Joined(pieces []Piece, shape []int64, axis int, unit int64) *Mapped {
	box := geometry.Whole(shape)
	var start int64
	mappings := make([]*Mapping, len(pieces))
	for i, piece := range pieces {
		box[axis] = geometry.Range{Start: start, Step: 1, Count: piece.Length}
		target := geometry.Ranged(box, shape, unit)
		start += piece.Length
		mappings[i] = &Mapping{Target: target, Open: func(context.Context) (*Source, error) {
			lazy := &lazyPiece{Piece: piece, env: e}
			return &Source{Store: lazy, Elements: lazy, From: geometry.Everything(target.Size()), Target: target}, nil
		}}
	}
	return e.Mapped(mappings, nil)
}

// lazyPiece holds nothing of its array between uses.
type lazyPiece struct {
	plain
	Piece
	env *Env
}

func (p *lazyPiece) with(ctx context.Context, use func(Store) error) error {
	store, err := p.Open(ctx)
	if err == nil {
		err = use(store)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", p.Name(), err)
	}
	return nil
}

func (p *lazyPiece) Read(ctx context.Context, dst []byte, offset int64) error {
	return p.with(ctx, func(store Store) error { return store.Read(ctx, dst, offset) })
}

// Prefetch does not wait for the start of a piece, so that the next ones are opened meanwhile. An error
// is left for a read to meet.
func (p *lazyPiece) Prefetch(ctx context.Context, offset, size int64) {
	load := func(context.Context) {
		if store, err := p.Open(ctx); err == nil {
			store.Prefetch(ctx, offset, size)
		}
	}
	if offset > 0 || !p.env.Tasks.GoIfSpare(p.env.Spare, load) {
		load(ctx)
	}
}

func (p *lazyPiece) AheadCost(ctx context.Context) schedule.AheadCost {
	store, err := p.Open(ctx)
	if err != nil {
		return schedule.AheadCost{}
	}
	return store.AheadCost(ctx)
}

func (p *lazyPiece) isCheap() bool { return false }

func (p *lazyPiece) render(ctx context.Context, first, count int64, format hdf5.Format, expected int64) (rendered []byte, sizes []int64, err error) {
	err = p.with(ctx, func(store Store) (err error) {
		rendered, sizes, err = store.(*Variable).source.render(ctx, first, count, format, expected)
		return err
	})
	return rendered, sizes, err
}

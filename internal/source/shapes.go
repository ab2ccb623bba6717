package source

import (
	"context"
	"sync"

	"h5fuse/internal/keep"
)

// shapes are those that the datasets of a growing file keep for one version of it, by their addresses.
type shapes struct {
	mu     sync.Mutex
	pinned map[uint64]*pinnedShape
}

type pinnedShape struct {
	stored []int64 // as the file had it when the dataset was first met
	shown  keep.Once[[]int64]
}

func (p *pinnedShape) shape() []int64 {
	if shown, ok := p.shown.Loaded(); ok {
		return shown
	}
	return p.stored
}

func (s *shapes) pin(dataset uint64, stored []int64) *pinnedShape {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pinned == nil {
		s.pinned = map[uint64]*pinnedShape{}
	}
	if s.pinned[dataset] == nil {
		s.pinned[dataset] = &pinnedShape{stored: stored}
	}
	return s.pinned[dataset]
}

// Pin returns the shape that a dataset keeps for this version of the file.
func (i *Info) Pin(dataset uint64, shape []int64) []int64 {
	return i.derived.shapes.pin(dataset, shape).shape()
}

// Pinned returns what Pin has, or nil.
func (i *Info) Pinned(dataset uint64) []int64 {
	s := &i.derived.shapes
	s.mu.Lock()
	defer s.mu.Unlock()
	if pinned := s.pinned[dataset]; pinned != nil {
		return pinned.shape()
	}
	return nil
}

// Growth is how far a dataset has got. Both shapes are nil until it is first met.
type Growth struct {
	// Stored is the shape that the file states.
	Stored []int64
	// Shown is the part of that whose data has arrived.
	Shown []int64
	// OpenAxes has bit i set if axis i of Stored may yet grow.
	OpenAxes uint32

	version uint64
}

// CanBecome is false of a shape that only another dataset can have, such as one that was made at the
// address of a deleted one. It is also false until the dataset is first met.
func (g Growth) CanBecome(shape []int64) bool {
	if len(shape) != len(g.Stored) {
		return false
	}
	for axis, length := range shape {
		if length > g.Stored[axis] && g.OpenAxes>>axis&1 == 0 {
			return false
		}
	}
	return true
}

// Narrow pins a smaller shape in place of the stored one, once for each version of a followed file.
// The function that decides it is told how far earlier versions have got.
func (i *Info) Narrow(ctx context.Context, dataset uint64, stored []int64, openAxes uint32, decide func(context.Context, Growth) ([]int64, error)) ([]int64, error) {
	pinned := i.derived.shapes.pin(dataset, stored)
	return pinned.shown.Get(ctx, func(ctx context.Context) ([]int64, error) {
		shown, err := decide(ctx, i.Writer.growthOf(dataset))
		if err != nil {
			return nil, err
		}
		i.Writer.noteGrowth(dataset, Growth{Stored: pinned.stored, Shown: shown, OpenAxes: openAxes, version: i.ID})
		return shown, nil
	})
}

func (w *Writer) growthOf(dataset uint64) Growth {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.growth[dataset]
}

func (w *Writer) noteGrowth(dataset uint64, growth Growth) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.growth == nil {
		w.growth = map[uint64]Growth{}
	}
	if growth.version > w.growth[dataset].version {
		w.growth[dataset] = growth
	}
}

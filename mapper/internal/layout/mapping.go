package layout

import (
	"context"
	"errors"
	"fmt"

	"h5fuse/internal/fault"
	"h5fuse/internal/keep"
	"h5fuse/internal/source"
	"h5fuse/mapper/internal/geometry"
)

const (
	// Stretches of a source that lie this close are read as one, up to a span of gatherBytes.
	gatherGap   = 2 << 10
	gatherBytes = 1 << 20
	gatherMoves = 2048
)

// Mapping gives a selection of an array the content of a selection of a source.
type Mapping struct {
	Name     string // of a virtual dataset's source; a slice's has none
	Target   geometry.Selection
	Open     func(context.Context) (*Source, error)
	Optional bool // what the source lacks is fill, not an error
	// OnMissing, unless nil, is called whenever fill stands in for the whole source.
	OnMissing func()

	opened      keep.Once[*Source]
	order       int
	start, end  int64 // bound the target
	furthestEnd int64 // among this mapping and those that start before it
}

// Source is what a mapping reads: a Store for a flat type, and otherwise Elements.
type Source struct {
	// HeldBack says that the source has more rows than it shows yet. They must not pass for fill.
	HeldBack bool

	Store    Store
	Elements Elements
	From     geometry.Selection
	Target   geometry.Selection // the mapping's, less what an unlimited source has not grown to
}

var errHeldBack = source.Changed{Reason: "its last rows are still being written"}

type missingSource struct{ error }

func (m missingSource) Unwrap() error { return m.error }

// Missing marks the error of a source, or part of one, that does not exist.
func Missing(err error) error { return fault.Advise(missingSource{err}, fault.FillMissing, "") }

// Source opens the source once. It is nil if it is missing and the mapping is optional.
func (m *Mapping) Source(ctx context.Context) (*Source, error) {
	s, err := m.opened.Get(ctx, m.Open)
	if err == nil || !m.Optional || !errors.As(err, &missingSource{}) {
		return s, m.Blame(err)
	}
	if m.OnMissing != nil {
		m.OnMissing()
	}
	return nil, nil
}

// Blame says which source of a virtual dataset an error comes from.
func (m *Mapping) Blame(err error) error {
	if err == nil || m.Name == "" {
		return err
	}
	return fmt.Errorf("virtual source %s: %w", m.Name, err)
}

// move is a stretch of positions that a source gives.
type move struct{ target, source, length int64 }

// batch is moves that lie within [low, high) of one source. They are valid only until the next batch.
type batch struct {
	*Source
	mapping   *Mapping
	low, high int64
	moves     []move
}

// each passes on the batches that give the mapping's share of [from, to).
func (m *Mapping) each(ctx context.Context, from, to, gap int64, use func(batch) error) error {
	s, err := m.Source(ctx)
	if err != nil || s == nil {
		return err
	}
	n, end := s.Target.Below(from), s.Target.Below(to)
	isShort := end > max(n, s.From.Size())
	if isShort && m.Optional && s.HeldBack {
		return m.Blame(errHeldBack)
	}
	if isShort && !m.Optional {
		return m.Blame(Missing(errors.New("it is shorter than what is mapped")))
	}
	b := batch{Source: s, mapping: m}
	for end = min(end, s.From.Size()); n < end; {
		target, targetLength := s.Target.At(n)
		source, sourceLength := s.From.At(n)
		next := move{target, source, min(targetLength, sourceLength, end-n)}
		n += next.length
		sourceEnd := source + next.length
		if len(b.moves) > 0 && (source > b.high+gap || sourceEnd < b.low-gap || max(b.high, sourceEnd)-min(b.low, source) > gatherBytes || len(b.moves) == gatherMoves) {
			if err := use(b); err != nil {
				return err
			}
			b.moves = b.moves[:0]
		}
		if len(b.moves) == 0 {
			b.low, b.high = source, sourceEnd
		}
		b.moves, b.low, b.high = append(b.moves, next), min(b.low, source), max(b.high, sourceEnd)
	}
	if len(b.moves) == 0 {
		return nil
	}
	return use(b)
}

package mapper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"

	"golang.org/x/sync/errgroup"
)

const (
	// Runs of a source that lie this close are read as one, up to a span of gatherBytes.
	gatherGap   = 2 << 10
	gatherBytes = 1 << 20
	gatherRuns  = 4096
)

// mapping gives a selection of an array the content of a selection of a source.
type mapping struct {
	name     string
	target   selection
	open     func() (*mappedSource, error)
	optional bool // what the source lacks is fill, not an error

	order      int
	start, end int64 // bound the target
	reach      int64 // the largest end among this mapping and those that start before it
}

// mappedSource is an opened source: a store for a flat type, and otherwise elements.
type mappedSource struct {
	name     string
	store    store
	elements elements
	from     selection
	target   selection // the mapping's, less what an unlimited source has not grown to
}

// mapped is an array put together from others. Where mappings overlap the later one wins.
type mapped struct {
	mappings []*mapping // by start
	fill     []byte
	overlaps bool // the bounds of some mappings do, so their order may matter
	width    int  // batches that one read has under way
}

func (e *Engine) newMapped(mappings []*mapping, fill []byte) *mapped {
	mappings = slices.DeleteFunc(mappings, func(m *mapping) bool { return m.target.size() == 0 })
	for i, m := range mappings {
		first, _ := m.target.at(0)
		last, _ := m.target.at(m.target.size() - 1)
		m.order, m.start, m.end = i, first, last+1
	}
	slices.SortFunc(mappings, func(a, b *mapping) int { return cmp.Compare(a.start, b.start) })
	reach, overlaps := int64(0), false
	for _, m := range mappings {
		reach, overlaps = max(reach, m.end), overlaps || m.start < reach
		m.reach = reach
	}
	return &mapped{mappings, fill, overlaps, 4 * e.options.Workers}
}

// touching returns the mappings with a position in [from, to), in the order in which they apply.
func (x *mapped) touching(from, to int64) (found []*mapping) {
	i := sort.Search(len(x.mappings), func(i int) bool { return x.mappings[i].reach > from })
	for ; i < len(x.mappings) && x.mappings[i].start < to; i++ {
		if m := x.mappings[i]; m.end > from && m.target.below(to) > m.target.below(from) {
			found = append(found, m)
		}
	}
	slices.SortFunc(found, func(a, b *mapping) int { return cmp.Compare(a.order, b.order) })
	return found
}

// move is a run of positions that a source gives.
type move struct{ target, source, length int64 }

// each passes on the moves that make up [from, to), in batches that lie within [low, high) of one source.
func (x *mapped) each(from, to, gap int64, use func(s *mappedSource, low, high int64, moves []move) error) error {
	for _, m := range x.touching(from, to) {
		if err := m.each(from, to, gap, use); err != nil {
			return err
		}
	}
	return nil
}

func (m *mapping) each(from, to, gap int64, use func(s *mappedSource, low, high int64, moves []move) error) error {
	s, err := m.open()
	if missing := (missingSource{}); errors.As(err, &missing) && m.optional {
		return nil
	} else if err != nil {
		return inSource(m.name, err)
	}
	n, end := s.target.below(from), s.target.below(to)
	if end > max(n, s.from.size()) && !m.optional {
		return s.named(missingSource{errors.New("it is shorter than what is mapped")})
	}
	var moves []move
	var low, high int64
	for end = min(end, s.from.size()); n < end; {
		target, targetRun := s.target.at(n)
		source, sourceRun := s.from.at(n)
		next := move{target, source, min(targetRun, sourceRun, end-n)}
		n += next.length
		sourceEnd := source + next.length
		if len(moves) > 0 && (source > high+gap || sourceEnd < low-gap || max(high, sourceEnd)-min(low, source) > gatherBytes || len(moves) == gatherRuns) {
			if err := use(s, low, high, moves); err != nil {
				return err
			}
			moves = moves[:0]
		}
		if len(moves) == 0 {
			low, high = source, sourceEnd
		}
		moves, low, high = append(moves, next), min(low, source), max(high, sourceEnd)
	}
	if len(moves) == 0 {
		return nil
	}
	return use(s, low, high, moves)
}

// missingSource is a source, or part of one, that does not exist.
type missingSource struct{ error }

func (m missingSource) Error() string {
	return m.error.Error() + "; --missing fill gives the fill value instead"
}

func (x *mapped) read(dst []byte, offset int64) error {
	end := offset + int64(len(dst))
	if !x.covered(offset, end) {
		fillWith(dst, x.fill, offset)
	}
	var batches errgroup.Group
	batches.SetLimit(x.width)
	var previous *mappedSource
	err := x.each(offset, end, gatherGap, func(s *mappedSource, low, high int64, moves []move) error {
		if moves[0].length == int64(len(dst)) && previous == nil {
			return s.gather(dst, offset, low, high, moves)
		}
		if s != previous && x.overlaps {
			if err := batches.Wait(); err != nil {
				return err
			}
		}
		previous, moves = s, slices.Clone(moves)
		batches.Go(func() error { return s.gather(dst, offset, low, high, moves) })
		return nil
	})
	return cmp.Or(batches.Wait(), err)
}

// gather carries out moves from [low, high) of the source into dst, which starts at offset.
func (s *mappedSource) gather(dst []byte, offset, low, high int64, moves []move) error {
	if len(moves) == 1 {
		return s.named(s.store.read(dst[moves[0].target-offset:][:high-low], low))
	}
	span := takeBuffer(high - low)
	defer buffers.Put(span)
	if err := s.store.read((*span)[:high-low], low); err != nil {
		return s.named(err)
	}
	for _, m := range moves {
		copy(dst[m.target-offset:][:m.length], (*span)[m.source-low:])
	}
	return nil
}

func (s *mappedSource) named(err error) error { return inSource(s.name, err) }

// inSource says which source of a virtual dataset an error comes from. A slice's has no name.
func inSource(name string, err error) error {
	if err == nil || name == "" {
		return err
	}
	return fmt.Errorf("virtual source %s: %w", name, err)
}

// covered reports whether one source gives all of [from, to), as it does for most reads of a stack.
func (x *mapped) covered(from, to int64) bool {
	return slices.ContainsFunc(x.touching(from, to), func(m *mapping) bool {
		s, err := m.open()
		return err == nil && min(s.target.below(to), s.from.size())-s.target.below(from) == to-from
	})
}

func (x *mapped) prefetch(offset, size int64) {
	_ = x.each(offset, offset+size, gatherGap, func(s *mappedSource, low, high int64, _ []move) error {
		s.store.prefetch(low, high-low)
		return nil
	})
}

// pace takes the first source for typical, and as many to be read side by side as it leaves room for.
func (x *mapped) pace() pace {
	const tried = 4
	for _, m := range x.mappings[:min(tried, len(x.mappings))] {
		if s, err := m.open(); err == nil {
			one, sideBySide := s.store.pace(), min(int64(len(x.mappings)), ceilDiv(m.end-m.start, m.target.size()))
			if s.from.size() > 0 && one.stride > 0 { // a sparse selection gets less out of each stride
				first, _ := s.from.at(0)
				last, _ := s.from.at(s.from.size() - 1)
				one.stride = ceilDiv(one.stride, ceilDiv(max(last-first, first-last)+1, s.from.size()))
			}
			return pace{min(one.stride, m.target.size()) * sideBySide, min(one.memory, maxSize/sideBySide) * sideBySide, one.remote}
		}
	}
	return pace{}
}

package layout

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"h5fuse/internal/hdf5"
	"h5fuse/internal/task"
	"h5fuse/mapper/internal/geometry"
	"h5fuse/mapper/internal/schedule"
)

// Mapped is an array put together from others. Where mappings overlap the later one wins.
type Mapped struct {
	plain
	env      *Env
	mappings []*Mapping // by start
	fill     []byte
	overlaps bool // the bounds of some mappings do, so their order may matter
}

// Mapped takes over the mappings.
func (e *Env) Mapped(mappings []*Mapping, fill []byte) *Mapped {
	mappings = slices.DeleteFunc(mappings, func(m *Mapping) bool { return m.Target.Size() == 0 })
	for i, m := range mappings {
		first, _ := m.Target.At(0)
		last, _ := m.Target.At(m.Target.Size() - 1)
		m.order, m.start, m.end = i, first, last+1
	}
	slices.SortFunc(mappings, func(a, b *Mapping) int { return cmp.Compare(a.start, b.start) })
	furthest, overlaps := int64(0), false
	for _, m := range mappings {
		furthest, overlaps = max(furthest, m.end), overlaps || m.start < furthest
		m.furthestEnd = furthest
	}
	return &Mapped{env: e, mappings: mappings, fill: fill, overlaps: overlaps}
}

// Selected is what whole.From selects of a source.
func (e *Env) Selected(whole Source) *Mapped {
	whole.Target = geometry.Everything(whole.From.Size())
	return e.Mapped([]*Mapping{{Target: whole.Target, Open: func(context.Context) (*Source, error) { return &whole, nil }}}, nil)
}

// Within returns the array for reads of [from, to) alone. It shares the mappings that those need, and holds no others.
func (x *Mapped) Within(from, to int64) *Mapped {
	needed := x.touching(from, to)
	slices.SortFunc(needed, func(a, b *Mapping) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.furthestEnd, b.furthestEnd))
	})
	return &Mapped{env: x.env, mappings: needed, fill: x.fill, overlaps: x.overlaps}
}

// Mappings counts them.
func (x *Mapped) Mappings() int64 { return int64(len(x.mappings)) }

// touching returns the mappings with a position in [from, to), in the order in which they apply.
func (x *Mapped) touching(from, to int64) (found []*Mapping) {
	i := sort.Search(len(x.mappings), func(i int) bool { return x.mappings[i].furthestEnd > from })
	for ; i < len(x.mappings) && x.mappings[i].start < to; i++ {
		if m := x.mappings[i]; m.end > from && m.Target.Below(to) > m.Target.Below(from) {
			found = append(found, m)
		}
	}
	slices.SortFunc(found, func(a, b *Mapping) int { return cmp.Compare(a.order, b.order) })
	return found
}

// each passes on the batches that make up [from, to).
func (x *Mapped) each(ctx context.Context, from, to, gap int64, use func(batch) error) error {
	for _, m := range x.touching(from, to) {
		if err := cmp.Or(m.each(ctx, from, to, gap, use), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// Read implements Store.
func (x *Mapped) Read(ctx context.Context, dst []byte, offset int64) error {
	end := offset + int64(len(dst))
	if !x.covered(offset, end) {
		fillWith(dst, x.fill, offset)
	}
	batches := task.Fan{Spare: x.env.Spare}
	var previous *Mapping
	batches.Fail(x.each(ctx, offset, end, gatherGap, func(b batch) error {
		if b.moves[0].length == int64(len(dst)) && previous == nil {
			return x.gather(ctx, dst, offset, b)
		}
		if b.mapping != previous && x.overlaps {
			if err := batches.Wait(); err != nil {
				return err
			}
		}
		previous, b.moves = b.mapping, slices.Clone(b.moves)
		batches.Go(func() error { return x.gather(ctx, dst, offset, b) })
		return cmp.Or(batches.Err(), ctx.Err())
	}))
	return batches.Wait()
}

// gather carries out a batch into dst, which starts at offset.
func (x *Mapped) gather(ctx context.Context, dst []byte, offset int64, b batch) error {
	if len(b.moves) == 1 {
		return b.mapping.Blame(b.Store.Read(ctx, dst[b.moves[0].target-offset:][:b.high-b.low], b.low))
	}
	return x.env.Scratch.With(ctx, b.high-b.low, func(ctx context.Context, span []byte) error {
		if err := b.Store.Read(ctx, span, b.low); err != nil {
			return b.mapping.Blame(err)
		}
		for _, m := range b.moves {
			copy(dst[m.target-offset:][:m.length], span[m.source-b.low:])
		}
		return nil
	})
}

// covered reports whether one open source gives all of [from, to), as for most reads of a stack.
func (x *Mapped) covered(from, to int64) bool {
	return slices.ContainsFunc(x.touching(from, to), func(m *Mapping) bool {
		s, open := m.opened.Loaded()
		return open && min(s.Target.Below(to), s.From.Size())-s.Target.Below(from) == to-from
	})
}

// Lend implements Store, for a stretch of one open source.
func (x *Mapped) Lend(offset, size int64) *schedule.Loan {
	found := x.touching(offset, offset+size)
	if len(found) != 1 {
		return nil
	}
	s, open := found[0].opened.Loaded()
	if !open {
		return nil
	}
	n := s.Target.Below(offset)
	if s.Target.Below(offset+size)-n != size || n+size > s.From.Size() {
		return nil
	}
	start, run := s.From.At(n)
	if run < size {
		return nil
	}
	loan := s.Store.Lend(start, size)
	if loan != nil && !loan.Ready() && found[0].Name != "" {
		loan.Blame = found[0].Blame
	}
	return loan
}

// Prefetch implements Store.
func (x *Mapped) Prefetch(ctx context.Context, offset, size int64) {
	_ = x.each(ctx, offset, offset+size, gatherGap, func(b batch) error {
		b.Store.Prefetch(ctx, b.low, b.high-b.low)
		return ctx.Err()
	})
}

// AheadCost takes the first source for typical, and as many to be read side by side as it leaves room for.
func (x *Mapped) AheadCost(ctx context.Context) schedule.AheadCost {
	const tried = 4
	for _, m := range x.mappings[:min(tried, len(x.mappings))] {
		if s, err := m.Source(ctx); err == nil && s != nil { // an error is for a read to report
			cost, sideBySide := s.Store.AheadCost(ctx), min(int64(len(x.mappings)), geometry.CeilDiv(m.end-m.start, m.Target.Size()))
			if s.From.Size() > 0 && cost.OutBytes > 0 { // a sparse selection gets less out of each row
				first, _ := s.From.At(0)
				last, _ := s.From.At(s.From.Size() - 1)
				cost.OutBytes = geometry.CeilDiv(cost.OutBytes, geometry.CeilDiv(max(last-first, first-last)+1, s.From.Size()))
			}
			cost.OutBytes, cost.CachedBytes = min(cost.OutBytes, m.Target.Size())*sideBySide, min(cost.CachedBytes, hdf5.MaxBytes/sideBySide)*sideBySide
			cost.OnlyDecodes = false // a step may have to open a source, of any kind
			return cost
		}
	}
	return schedule.AheadCost{}
}

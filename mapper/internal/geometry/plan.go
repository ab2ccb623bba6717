package geometry

import (
	"cmp"
	"slices"
	"sync"
)

// Piece is a box of bytes that one cell gives to a read.
type Piece struct {
	Cell    int64
	In, Out int64 // the offsets of its first byte in the cell and in the read
	counts  int   // where its lengths along each axis start in plan.counts
}

// Plan is the pieces of a byte range, ordered by cell.
type Plan struct {
	grid   *Grid
	Pieces []Piece
	counts []int64
	box    []int64
}

var plans = sync.Pool{New: func() any { return new(Plan) }}

// PlanLimit is the longest range whose plan is sure to stay small.
func (g *Grid) PlanLimit() int64 {
	const pieces = 4096
	last := g.axes[len(g.axes)-1]
	return pieces * min(last.cell, last.Count)
}

// EachPlan covers size bytes at offset with plans, and passes each with its distance from offset.
func (g *Grid) EachPlan(offset, size int64, use func(p *Plan, skipped int64) error) error {
	p := plans.Get().(*Plan)
	defer plans.Put(p)
	p.grid, p.box = g, slices.Grow(p.box[:0], len(g.axes))[:len(g.axes)]
	for done, limit := int64(0), g.PlanLimit(); done < size; done += limit {
		p.Pieces, p.counts = p.Pieces[:0], p.counts[:0]
		from := offset + done
		p.cover(0, from, from+min(limit, size-done), Piece{Out: -from})
		slices.SortFunc(p.Pieces, func(a, b Piece) int { return cmp.Compare(a.Cell, b.Cell) })
		if err := use(p, done); err != nil {
			return err
		}
	}
	return nil
}

// cover adds the pieces for the bytes [from, to) of the sub-array that the axes from depth on span.
func (p *Plan) cover(depth int, from, to int64, at Piece) {
	if depth == len(p.box) {
		at.counts = len(p.counts)
		p.Pieces, p.counts = append(p.Pieces, at), append(p.counts, p.box...)
		return
	}
	a := &p.grid.axes[depth]
	for from < to {
		i, head := from/a.outStride, from%a.outStride
		cell, place, run := a.locate(i)
		tail := min(a.outStride, to-i*a.outStride)
		if head > 0 || tail < a.outStride {
			run = 1
		} else {
			run = min(run, to/a.outStride-i)
		}
		p.box[depth] = run
		p.cover(depth+1, head, tail, Piece{Cell: at.Cell + cell*a.numberStride, In: at.In + place*a.inStride, Out: at.Out + i*a.outStride})
		from = (i + run) * a.outStride
	}
}

// Span is where a piece's lowest byte lies in its cell, and the bytes from there to its highest.
func (p *Plan) Span(part Piece) (low, size int64) {
	low, size = part.In, 1
	for i, a := range p.grid.axes {
		reach := (p.counts[part.counts+i] - 1) * a.inStride * a.Step
		low, size = low+min(0, reach), size+max(reach, -reach)
	}
	return low, size
}

// Size counts a piece's bytes.
func (p *Plan) Size(part Piece) int64 {
	size := int64(1)
	for _, count := range p.counts[part.counts:][:len(p.box)] {
		size *= count
	}
	return size
}

// Contiguous reports whether a piece is one run, both in its cell and in the read.
func (p *Plan) Contiguous(part Piece) bool {
	size := int64(1)
	for i, a := range slices.Backward(p.grid.axes) {
		count := p.counts[part.counts+i]
		if count > 1 && (a.inStride*a.Step != size || a.outStride != size) {
			return false
		}
		size *= count
	}
	return true
}

// Scatter copies a piece from its cell to its place in dst, and returns its size.
func (p *Plan) Scatter(dst, cell []byte, part Piece) int {
	return scatter(dst, cell, p.grid.axes, p.counts[part.counts:][:len(p.box)], part.Out, part.In)
}

func scatter(dst, cell []byte, axes []axis, counts []int64, out, in int64) int {
	if len(counts) == 1 {
		return copy(dst[out:out+counts[0]], cell[in:])
	}
	outStride, inStride, size := axes[0].outStride, axes[0].inStride*axes[0].Step, 0
	if len(counts) == 2 {
		copyRuns(dst, cell, counts[0], counts[1], out, in, outStride, inStride)
		return int(counts[0] * counts[1])
	}
	for range counts[0] {
		size += scatter(dst, cell, axes[1:], counts[1:], out, in)
		out, in = out+outStride, in+inStride
	}
	return size
}

package mapper

import (
	"cmp"
	"slices"
	"sync"
)

// Range selects Count positions along an axis, from Start on. Step is not 0 and may be negative.
type Range struct{ Start, Step, Count int64 }

func wholeRanges(shape []int64) []Range {
	ranges := make([]Range, len(shape))
	for i, n := range shape {
		ranges[i] = Range{0, 1, n}
	}
	return ranges
}

// axis is one dimension of a grid.
type axis struct {
	Range
	extent, chunk int64
	cell          int64 // the length of a cell: the chunk's, or less if chunks are cut up
	cellsPerChunk int64
	// What one step along the axis adds to an offset in the output, an offset in a cell, and a cell's number.
	outStride, inStride, numberStride int64
}

// grid maps the row-major bytes of a selection to the cells that hold them. Its last axis counts
// bytes, so no range needs to be aligned to elements.
type grid struct {
	axes      []axis
	cellBytes int64
}

func newGrid(shape, chunk []int64, elementBytes int64, selection []Range) *grid {
	axes := make([]axis, len(shape), len(shape)+1)
	for i := range axes {
		axes[i] = axis{Range: selection[i], extent: shape[i], chunk: chunk[i]}
		if axes[i].Count == 1 {
			axes[i].Step = 1
		}
	}
	last := axis{Range: Range{0, 1, elementBytes}, extent: elementBytes, chunk: elementBytes}
	// An axis that is taken whole from a single chunk folds into the one before, making runs longer.
	for len(axes) > 0 && last.Count == last.extent && last.chunk == last.extent && axes[len(axes)-1].Step == 1 {
		outer, n := axes[len(axes)-1], last.extent
		last = axis{Range: Range{outer.Start * n, 1, outer.Count * n}, extent: outer.extent * n, chunk: outer.chunk * n}
		axes = axes[:len(axes)-1]
	}
	g := &grid{axes: append(axes, last)}
	for i := range g.axes {
		g.axes[i].cell = g.axes[i].chunk
	}
	g.setStrides()
	return g
}

func (g *grid) setStrides() {
	out, in, number := int64(1), int64(1), int64(1)
	for i := len(g.axes) - 1; i >= 0; i-- {
		a := &g.axes[i]
		a.cellsPerChunk = ceilDiv(a.chunk, a.cell)
		a.outStride, a.inStride, a.numberStride = out, in, number
		out, in, number = out*a.Count, in*a.cell, number*a.cells()
	}
	g.cellBytes = in
}

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }

func (a *axis) cells() int64 { return ceilDiv(a.extent, a.chunk) * a.cellsPerChunk }

func (g *grid) cells() int64 { return g.axes[0].cells() * g.axes[0].numberStride }

// locate returns the cell of the i-th selected position, its place in that cell, and how many
// selected positions from it on lie in the same cell.
func (a *axis) locate(i int64) (cell, place, run int64) {
	position := a.Start + i*a.Step
	inChunk := position % a.chunk
	cell, place = position/a.chunk*a.cellsPerChunk+inChunk/a.cell, inChunk%a.cell
	if a.Step < 0 {
		return cell, place, place/-a.Step + 1
	}
	return cell, place, ceilDiv(min(a.cell-place, a.chunk-inChunk), a.Step)
}

// piece is a box of bytes that one cell gives to a read.
type piece struct {
	cell    int64
	in, out int64 // the offsets of its first byte in the cell and in the read
	counts  int   // where its lengths along each axis start in plan.counts
}

// plan is the pieces of a byte range, ordered by cell.
type plan struct {
	grid   *grid
	pieces []piece
	counts []int64
	box    []int64
}

var plans = sync.Pool{New: func() any { return new(plan) }}

// planLimit is the longest range whose plan is sure to stay small.
func (g *grid) planLimit() int64 {
	const pieces = 4096
	last := g.axes[len(g.axes)-1]
	return pieces * min(last.cell, last.Count)
}

// eachPlan covers size bytes at offset with plans, and passes each with its distance from offset.
func (g *grid) eachPlan(offset, size int64, use func(p *plan, skipped int64) error) error {
	p := plans.Get().(*plan)
	defer plans.Put(p)
	p.grid, p.box = g, slices.Grow(p.box[:0], len(g.axes))[:len(g.axes)]
	for done, limit := int64(0), g.planLimit(); done < size; done += limit {
		p.pieces, p.counts = p.pieces[:0], p.counts[:0]
		from := offset + done
		p.cover(0, from, from+min(limit, size-done), piece{out: -from})
		slices.SortFunc(p.pieces, func(a, b piece) int { return cmp.Compare(a.cell, b.cell) })
		if err := use(p, done); err != nil {
			return err
		}
	}
	return nil
}

// cover adds the pieces for the bytes [from, to) of the sub-array that the axes from depth on span.
func (p *plan) cover(depth int, from, to int64, at piece) {
	if depth == len(p.box) {
		at.counts = len(p.counts)
		p.pieces, p.counts = append(p.pieces, at), append(p.counts, p.box...)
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
		p.cover(depth+1, head, tail, piece{cell: at.cell + cell*a.numberStride, in: at.in + place*a.inStride, out: at.out + i*a.outStride})
		from = (i + run) * a.outStride
	}
}

// span is the bytes from a piece's first to its last in its cell, if no step is negative.
func (p *plan) span(part piece) int64 {
	span := int64(1)
	for i, a := range p.grid.axes {
		span += (p.counts[part.counts+i] - 1) * a.inStride * a.Step
	}
	return span
}

// contiguous reports whether a piece is one run, both in its cell and in the read.
func (p *plan) contiguous(part piece) bool {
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

// scatter copies a piece from its cell to its place in dst, and returns its size.
func (p *plan) scatter(dst, cell []byte, part piece) int {
	return scatter(dst, cell, p.grid.axes, p.counts[part.counts:][:len(p.box)], part.out, part.in)
}

func scatter(dst, cell []byte, axes []axis, counts []int64, out, in int64) int {
	if len(counts) == 1 {
		return copy(dst[out:out+counts[0]], cell[in:])
	}
	outStride, inStride, size := axes[0].outStride, axes[0].inStride*axes[0].Step, 0
	for range counts[0] {
		if len(counts) == 2 {
			size += copy(dst[out:out+counts[1]], cell[in:])
		} else {
			size += scatter(dst, cell, axes[1:], counts[1:], out, in)
		}
		out, in = out+outStride, in+inStride
	}
	return size
}

// row describes the cells that a sequential read has open at once: it crosses them all before it
// finishes any.
type row struct {
	outBytes int64 // that the row yields
	cells    int64
	spread   int64 // from its first cell's number to its last's
}

func (g *grid) row() row {
	first := 0
	for first < len(g.axes)-1 && g.axes[first].perCell() == 1 {
		first++
	}
	r := row{outBytes: g.axes[first].perCell() * g.axes[first].outStride}
	r.cells, r.spread = g.across(first)
	return r
}

// across counts the cells that one position on an axis and on those before it touches.
func (g *grid) across(axis int) (cells, spread int64) {
	cells, spread = 1, 1
	for _, a := range g.axes[axis+1:] {
		from, _, _ := a.locate(0)
		to, _, _ := a.locate(a.Count - 1)
		span := max(to-from, from-to)
		cells, spread = cells*min(a.Count, span+1), spread+span*a.numberStride
	}
	return cells, spread
}

// perCell and perChunk are the most selected positions that one cell and one chunk hold.
func (a *axis) perCell() int64  { return min(a.Count, ceilDiv(a.cell, max(a.Step, -a.Step))) }
func (a *axis) perChunk() int64 { return min(a.Count, ceilDiv(a.chunk, max(a.Step, -a.Step))) }

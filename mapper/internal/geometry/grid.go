// Package geometry is the arithmetic of grids, selections and scatter. It does no I/O.
package geometry

import (
	"slices"

	"h5fuse/internal/hdf5"
)

// Range selects Count positions along an axis, from Start on. Step is not 0 and may be negative.
type Range struct{ Start, Step, Count int64 }

// Whole selects all of a shape.
func Whole(shape []int64) []Range {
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

// Grid maps the row-major bytes of a selection to the cells that hold them. Its last axis counts
// bytes, so no range needs to be aligned to elements.
type Grid struct {
	axes      []axis
	CellBytes int64
}

// NewGrid makes a cell of each chunk.
func NewGrid(shape, chunk []int64, elementBytes int64, selection []Range) *Grid {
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
	g := &Grid{axes: append(axes, last)}
	for i := range g.axes {
		g.axes[i].cell = g.axes[i].chunk
	}
	g.setStrides()
	return g
}

func (g *Grid) setStrides() {
	out, in, number := int64(1), int64(1), int64(1)
	for i := len(g.axes) - 1; i >= 0; i-- {
		a := &g.axes[i]
		a.cellsPerChunk = CeilDiv(a.chunk, a.cell)
		a.outStride, a.inStride, a.numberStride = out, in, number
		out, in, number = out*a.Count, in*a.cell, number*a.cells()
	}
	g.CellBytes = in
}

// CeilDiv rounds up.
func CeilDiv(a, b int64) int64 { return (a + b - 1) / b }

func (a *axis) cells() int64 { return CeilDiv(a.extent, a.chunk) * a.cellsPerChunk }

// Cells counts those of the whole array.
func (g *Grid) Cells() int64 { return g.axes[0].cells() * g.axes[0].numberStride }

// locate returns the cell of the i-th selected position, its place in that cell, and how many
// selected positions from it on lie in the same cell.
func (a *axis) locate(i int64) (cell, place, run int64) {
	position := a.Start + i*a.Step
	inChunk := position % a.chunk
	if a.Step == 1 && a.cellsPerChunk == 1 { // as in any scan of whole chunks, which gets here for each run
		return position / a.chunk, inChunk, a.chunk - inChunk
	}
	cell, place = position/a.chunk*a.cellsPerChunk+inChunk/a.cell, inChunk%a.cell
	if a.Step < 0 {
		return cell, place, place/-a.Step + 1
	}
	return cell, place, CeilDiv(min(a.cell-place, a.chunk-inChunk), a.Step)
}

// Inside counts the bytes of a cell that lie within the array.
func (g *Grid) Inside(cell int64) int64 {
	size := int64(1)
	for i := range g.axes {
		a := &g.axes[i]
		along := cell / a.numberStride
		inChunk := along % a.cellsPerChunk * a.cell
		size, cell = size*max(0, min(a.cell, a.chunk-inChunk, a.extent-along/a.cellsPerChunk*a.chunk-inChunk)), cell%a.numberStride
	}
	return size
}

// LongestRun is the most bytes that follow each other both in a cell and in the output.
func (g *Grid) LongestRun() int64 { return g.axes[len(g.axes)-1].perCell() }

// EachRun passes on such runs in the order of the output, and reports whether yield took them all.
func (g *Grid) EachRun(offset, size int64, yield func(cell, in, length int64) bool) bool {
	return eachRun(g.axes, offset, offset+size, 0, 0, yield)
}

func eachRun(axes []axis, from, to, number, in int64, yield func(cell, in, length int64) bool) bool {
	a := &axes[0]
	if len(axes) == 1 {
		for from < to {
			cell, place, run := a.locate(from)
			if run = min(run, to-from); !yield(number+cell, in+place, run) {
				return false
			}
			from += run
		}
		return true
	}
	for i := from / a.outStride; i*a.outStride < to; i++ {
		cell, place, _ := a.locate(i)
		if !eachRun(axes[1:], max(0, from-i*a.outStride), min(a.outStride, to-i*a.outStride), number+cell*a.numberStride, in+place*a.inStride, yield) {
			return false
		}
	}
	return true
}

// Row describes the cells that a sequential read has open at once: it crosses them all before it
// finishes any.
type Row struct {
	OutBytes    int64 // that the row yields
	CachedBytes int64 // that its cells take, with the neighbours that share their cache entries
}

// Row takes the number of cells in a cache entry.
func (g *Grid) Row(perEntry int64) Row {
	first := 0
	for first < len(g.axes)-1 && g.axes[first].perCell() == 1 {
		first++
	}
	cells, spread := g.across(first)
	cells = min(cells*perEntry, max(cells, spread))
	// The product cannot be met if it overflows, so it may as well saturate.
	return Row{g.axes[first].perCell() * g.axes[first].outStride, min(cells, hdf5.MaxBytes/g.CellBytes) * g.CellBytes}
}

// across counts the cells that one position on an axis and on those before it touches, and the
// numbers from the first of them to the last.
func (g *Grid) across(axis int) (cells, spread int64) {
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
func (a *axis) perCell() int64  { return min(a.Count, CeilDiv(a.cell, max(a.Step, -a.Step))) }
func (a *axis) perChunk() int64 { return min(a.Count, CeilDiv(a.chunk, max(a.Step, -a.Step))) }

// SuitsDirect reports whether reads of a whole array of unfiltered chunks come to a few long preads.
func (g *Grid) SuitsDirect() bool {
	const typicalRead, fewPieces = 128 << 10, 64
	if slices.ContainsFunc(g.axes[1:], func(a axis) bool { return a.chunk > a.extent }) {
		return false // a piece would span much padding
	}
	pieces := 0
	_ = g.EachPlan(0, min(typicalRead, g.axes[0].Count*g.axes[0].outStride), func(p *Plan, _ int64) error {
		pieces += len(p.Pieces)
		return nil
	})
	return pieces <= fewPieces || len(g.axes) == 1
}

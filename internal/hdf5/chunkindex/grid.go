package chunkindex

import (
	"fmt"
	"math/bits"
)

// grid is a dataset's chunks. It passes on those that lie in the present shape.
type grid struct {
	chunk         []int64
	count         []uint64 // along each axis now
	maxCount      []uint64 // along each limited axis at most
	unlimitedAxes []int
	visit         func(position []int64)
	position      []int64
	scratch       []uint64
}

func newGrid(shape, maxShape, chunk []int64, visit func([]int64)) (*grid, error) {
	rank := len(shape)
	mismatch := func() error {
		return fmt.Errorf("no dataset has shape %v, maximum shape %v and chunks %v", shape, maxShape, chunk)
	}
	if rank == 0 || len(maxShape) != rank || len(chunk) != rank {
		return nil, mismatch()
	}
	g := &grid{
		chunk: chunk, count: make([]uint64, rank), maxCount: make([]uint64, rank),
		visit: visit, position: make([]int64, rank), scratch: make([]uint64, rank),
	}
	for axis, size := range chunk {
		if size <= 0 || shape[axis] < 0 || maxShape[axis] != unlimited && maxShape[axis] < shape[axis] {
			return nil, mismatch()
		}
		g.count[axis] = divideUp(uint64(shape[axis]), uint64(size))
		if maxShape[axis] == unlimited {
			g.unlimitedAxes = append(g.unlimitedAxes, axis)
		} else {
			g.maxCount[axis] = divideUp(uint64(maxShape[axis]), uint64(size))
		}
	}
	return g, nil
}

func divideUp(a, b uint64) uint64 { return a/b + min(1, a%b) }

// hasSlots tells whether the maximum shape is of exactly that many chunks.
func (g *grid) hasSlots(slots uint64) bool {
	product := uint64(1)
	for _, count := range g.maxCount {
		var overflow uint64
		if overflow, product = bits.Mul64(product, count); overflow != 0 {
			return false
		}
	}
	return len(g.unlimitedAxes) == 0 && product == slots
}

func (g *grid) found(position []uint64) {
	for axis, at := range position {
		if at >= g.count[axis] {
			return
		}
		g.position[axis] = int64(at)
	}
	g.visit(g.position)
}

// foundSlot takes a chunk's place in an array. Slots run through the maximum shape in C order,
// except that the unlimited axis, if there is one, changes slowest.
func (g *grid) foundSlot(slot uint64) {
	slowest := 0
	if len(g.unlimitedAxes) > 0 {
		slowest = g.unlimitedAxes[0]
	}
	for axis := len(g.scratch) - 1; axis >= 0; axis-- {
		if axis != slowest {
			slot, g.scratch[axis] = slot/g.maxCount[axis], slot%g.maxCount[axis]
		}
	}
	g.scratch[slowest] = slot
	g.found(g.scratch)
}

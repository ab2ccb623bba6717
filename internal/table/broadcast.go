package table

import (
	"context"
	"encoding/binary"
	"slices"
)

// Broadcast has a row for each element of a shape. It takes a column with the elements of a smaller array, and
// the axes of the shape that this array has, in its own order.
func Broadcast(from Column, shape []int64, axes []int) (Column, error) {
	if len(axes) == len(shape) && slices.IsSorted(axes) {
		return from, nil
	}
	x := strided{shape, make([]int64, len(shape))}
	count := int64(1)
	for _, axis := range slices.Backward(axes) {
		x.strides[axis] = count
		count *= shape[axis]
	}
	c, err := Take(from, count, Column{Name: from.Name, Kind: Unsigned, Size: 8, source: x})
	c.Nullable = from.Nullable
	return c, err
}

// strided has for each element of a shape the sum of its indexes, each times the stride of its axis.
type strided struct{ shape, strides []int64 }

func (strided) extent(context.Context, *Reader) (Extent, error) {
	return Extent{Typical: 8, Most: 8}, nil
}

func (x strided) read(r *Rows) (Cells, error) {
	cells := newCells(r, 8)
	index := make([]int64, len(x.shape))
	var sum int64
	rest := r.First
	for axis, length := range slices.Backward(x.shape) {
		index[axis] = rest % length
		rest /= length
		sum += index[axis] * x.strides[axis]
	}
	for i := range int(r.Count) {
		binary.LittleEndian.PutUint64(cells.At(i), uint64(sum))
		for axis := len(index) - 1; axis >= 0; axis-- {
			index[axis]++
			sum += x.strides[axis]
			if index[axis] < x.shape[axis] {
				break
			}
			sum -= index[axis] * x.strides[axis]
			index[axis] = 0
		}
	}
	return cells, nil
}

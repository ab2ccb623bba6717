// Package image presents arrays of numbers as pictures and volumes.
package image

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/x448/float16"

	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
)

// anyRank is more than a dataset and its array type have together.
const anyRank = 64

// numeric is an array of plain numbers, which is what the image formats take.
type numeric struct {
	shape []int64
	kind  byte // NumPy's: 'i', 'u', 'f' or 'c'
	size  int64
	order interface {
		binary.ByteOrder
		binary.AppendByteOrder
	}
}

// newNumeric accepts a non-empty array of minRank to maxRank axes of integers, float32, float64
// or the further types given.
func newNumeric(shape []int64, t *dtype.Type, minRank, maxRank int, more ...string) (numeric, error) {
	element, dims := t.Element()
	code := element.Code()
	if element.Class == dtype.Bool {
		code = "|u1"
	}
	n := numeric{shape: slices.Concat(shape, dims), kind: code[1], size: int64(element.Size), order: binary.LittleEndian}
	if code[0] == '>' {
		n.order = binary.BigEndian
	}
	isInteger := n.kind == 'i' || n.kind == 'u'
	if element.Structured() {
		return n, fault.Absent("the format has no type for a compound; pick a member, or read it as .csv")
	}
	if !isInteger && !slices.Contains(append(more, "f4", "f8"), code[1:]) {
		return n, fault.Absent("the format has no type for elements of %s", t.NumPy())
	}
	if len(n.shape) < minRank || len(n.shape) > maxRank {
		return n, fault.Absent("the format takes %d to %d axes, and the shape is %s", minRank, maxRank, dtype.Tuple(n.shape))
	}
	if slices.Contains(n.shape, 0) {
		return n, fault.Absent("the format cannot hold the empty shape %s", dtype.Tuple(n.shape))
	}
	return n, nil
}

// isByte is true of the type in which colours are kept as they are shown, or of an array of it.
func isByte(t *dtype.Type) bool {
	element, _ := t.Element()
	return element.Code() == "|u1"
}

// value reads a real number.
func (n *numeric) value(element []byte) float64 {
	var bits uint64
	switch n.size {
	case 1:
		bits = uint64(element[0])
	case 2:
		bits = uint64(n.order.Uint16(element))
	case 4:
		bits = uint64(n.order.Uint32(element))
	default:
		bits = n.order.Uint64(element)
	}
	unused := 64 - 8*n.size
	switch {
	case n.kind == 'u':
		return float64(bits)
	case n.kind == 'i':
		return float64(int64(bits<<unused) >> unused)
	case n.size == 2:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case n.size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

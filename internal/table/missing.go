package table

import (
	"context"
	"math"

	"h5fuse/internal/dtype"
)

// NullForNaN changes only a column of floats.
func NullForNaN(c Column) Column {
	if c.Kind != Float {
		return c
	}
	c = nullWhere(c, func(cells *Cells, null []bool) {
		for i := range null {
			value, _ := dtype.FloatOf(cells.Data[i*cells.Stride:][:cells.Size])
			null[i] = null[i] || math.IsNaN(value)
		}
	})
	c.NaNIsMissing = false
	return c
}

// NullForText has a null in place of one text.
func NullForText(c Column, text string) Column {
	return nullWhere(c, func(cells *Cells, null []bool) {
		for i := range null {
			null[i] = null[i] || string(cells.Texts[i]) == text
		}
	})
}

// NullForInteger has a null in place of one value of a column of signed integers.
func NullForInteger(c Column, value int64) Column {
	return nullWhere(c, func(cells *Cells, null []bool) {
		for i := range null {
			null[i] = null[i] || int64(cells.Integer(i, Signed)) == value
		}
	})
}

func nullWhere(c Column, mark func(cells *Cells, null []bool)) Column {
	c.source = edited{c, func(r *Rows, cells *Cells) error {
		null := make([]bool, r.Count)
		copy(null, cells.Null)
		mark(cells, null)
		cells.Null = null
		return nil
	}}
	c.Nullable = true
	return c
}

// Nulls is a column whose type is unknown, since it has no value.
func Nulls(name string) Column { return nullsLike(Column{Name: name, Kind: Text}) }

func nullsLike(c Column) Column {
	c.Nullable = true
	c.source = nulls{c.Kind, c.Size}
	return c
}

func (c Column) isAllNull() bool {
	_, isNulls := c.source.(nulls)
	return isNulls
}

type nulls struct {
	kind Kind
	size int
}

func (nulls) extent(context.Context, *Reader) (Extent, error) {
	return Extent{Typical: SliceBytes, Most: SliceBytes}, nil
}

func (n nulls) read(r *Rows) (Cells, error) {
	cells := Cells{Texts: make([][]byte, r.Count)}
	if n.kind != Text {
		cells = newCells(r, n.size)
	}
	cells.Null = make([]bool, r.Count)
	for i := range cells.Null {
		cells.Null[i] = true
	}
	return cells, nil
}

package table

import (
	"context"
	"encoding/binary"

	"h5fuse/mapper"
)

// Positions counts through a range, staying at each index for so many rows, and then starts again.
func Positions(name string, r mapper.Range, rowsEach int64) Column {
	return Column{Name: name, Kind: Signed, Size: 8, source: indexes{r, rowsEach}}
}

// Indexes returns the range that a column of Positions counts through, or false for any other column.
func (c Column) Indexes() (mapper.Range, bool) {
	x, ok := c.source.(indexes)
	return x.Range, ok
}

type indexes struct {
	mapper.Range
	rowsEach int64
}

func (indexes) extent(context.Context, *Reader) (Extent, error) {
	return Extent{Typical: 8, Most: 8}, nil
}

func (x indexes) read(r *Rows) (Cells, error) {
	cells := newCells(r, 8)
	step := r.First / x.rowsEach % x.Count
	rowsLeft := x.rowsEach - r.First%x.rowsEach
	for i := range r.Count {
		binary.LittleEndian.PutUint64(cells.Data[8*i:], uint64(x.Start+step*x.Step))
		rowsLeft--
		if rowsLeft > 0 {
			continue
		}
		rowsLeft = x.rowsEach
		step++
		if step == x.Count {
			step = 0
		}
	}
	return cells, nil
}

// Mask has a null wherever the mask is true.
func Mask(c, mask Column) (Column, error) {
	if mask.Kind > Boolean || mask.Size != 1 {
		return c, Refuse(c.Name, "its mask is not boolean")
	}
	c.source = masked{c, mask}
	c.Nullable = true
	return c, nil
}

type masked struct{ values, mask Column }

func (m masked) extent(ctx context.Context, r *Reader) (Extent, error) {
	return m.values.Extent(ctx, r)
}

func (m masked) read(r *Rows) (Cells, error) {
	cells, err := m.values.Read(r)
	if err != nil {
		return Cells{}, err
	}
	mask, err := m.mask.Read(r)
	if err != nil {
		return Cells{}, err
	}
	null := make([]bool, r.Count)
	for i := range null {
		null[i] = cells.IsNull(i) || mask.At(i)[0] != 0
	}
	cells.Null = null
	return cells, nil
}

func (m masked) value(r *Rows) (Value, error) {
	mask, err := m.mask.Read(r)
	if err != nil || mask.At(0)[0] != 0 {
		return Value{}, err
	}
	return m.values.Value(r)
}

// window is the rows of a column from one on.
type window struct {
	of    Column
	first int64
}

func (w window) extent(ctx context.Context, r *Reader) (Extent, error) {
	x, err := w.of.Extent(ctx, r)
	if x.Varies() {
		x.lengths = shiftedLengths{x.lengths, w.first}
	}
	return x, err
}

type shiftedLengths struct {
	lengths
	by int64
}

func (s shiftedLengths) storedBytes(ctx context.Context, r *Reader, first, count int64) (int64, error) {
	return s.lengths.storedBytes(ctx, r, s.by+first, count)
}

func (w window) read(r *Rows) (Cells, error) {
	rows := r.child(w.first+r.First, r.Count)
	rows.CodesOnly = r.CodesOnly
	return w.of.Read(rows)
}

func (w window) value(r *Rows) (Value, error) { return w.of.Value(r.child(w.first+r.First, 1)) }

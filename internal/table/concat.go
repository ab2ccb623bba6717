package table

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sort"

	"h5fuse/internal/dtype"
)

// Named is a table with the path that it has in messages.
type Named struct {
	*Table
	Path string
}

// Concat has the rows of each table in turn, and the columns of the first. The others must have columns of
// the same names, in any order. Numbers of different types become int64 or float64.
func Concat(tables []Named) (*Table, error) {
	first := tables[0]
	result := &Table{}
	starts := []int64{0}
	for _, t := range tables {
		result.Rows += t.Rows
		starts = append(starts, result.Rows)
		if i := slices.IndexFunc(t.Columns, func(c Column) bool { return first.indexOf(c.Name) < 0 }); i >= 0 {
			return nil, fmt.Errorf("%s has the column %s, and %s lacks it", t.Path, t.Columns[i].Name, first.Path)
		}
	}
	for _, column := range first.Columns {
		joined := &concatenated{starts: starts}
		for _, t := range tables {
			i := t.indexOf(column.Name)
			if i < 0 {
				return nil, fmt.Errorf("%s lacks the column %s, which %s has", t.Path, column.Name, first.Path)
			}
			if !column.widenFor(t.Columns[i]) {
				return nil, fmt.Errorf("the column %s has another type in %s than in %s", column.Name, t.Path, first.Path)
			}
			joined.parts = append(joined.parts, t.Columns[i])
		}
		joined.kind, joined.size = column.Kind, column.Size
		column.source = joined
		result.Columns = append(result.Columns, column)
	}
	return result, nil
}

func (t *Table) indexOf(name string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
}

// widenFor changes the column's type so that it holds another's values too, and reports whether any does.
func (c *Column) widenFor(other Column) bool {
	c.Nullable = c.Nullable || other.Nullable
	if c.Kind == other.Kind && (c.Kind == Text || c.Size == other.Size) {
		return true
	}
	if c.Kind > Float || other.Kind > Float {
		return false
	}
	isUint64 := func(c Column) bool { return c.Kind == Unsigned && c.Size == 8 }
	switch {
	case c.Kind == Float || other.Kind == Float:
		c.Kind = Float
	case c.Kind == other.Kind:
	case isUint64(*c) || isUint64(other):
		return false
	default:
		c.Kind = Signed
	}
	c.Size = 8
	return true
}

// concatenated is columns end to end.
type concatenated struct {
	parts  []Column
	starts []int64 // the first row of each part, and then the end
	kind   Kind
	size   int
}

func (c *concatenated) extent(ctx context.Context, r *Reader) (Extent, error) {
	most := Extent{Typical: int64(c.size), Most: int64(c.size)}
	for _, part := range c.parts {
		x, err := part.Extent(ctx, r)
		if err != nil {
			return Extent{}, err
		}
		most.Typical = max(most.Typical, x.Typical)
		most.Most = max(most.Most, x.Most)
		most.Stride = max(most.Stride, x.Stride)
		most.Text = max(most.Text, x.Text)
		most.Escaped = max(most.Escaped, x.Escaped)
	}
	return most, nil
}

func (c *concatenated) partOf(row int64) int {
	return sort.Search(len(c.parts), func(i int) bool { return c.starts[i+1] > row })
}

func (c *concatenated) value(r *Rows) (Value, error) {
	i := c.partOf(r.First)
	return c.parts[i].Value(r.child(r.First-c.starts[i], 1))
}

func (c *concatenated) read(r *Rows) (Cells, error) {
	out := Cells{Texts: make([][]byte, r.Count)}
	if c.kind != Text {
		out = newCells(r, c.size)
	}
	out.Null = make([]bool, r.Count)
	for done := int64(0); done < r.Count; {
		row := r.First + done
		i := c.partOf(row)
		count := min(r.Count-done, c.starts[i+1]-row)
		cells, err := c.parts[i].Read(r.child(row-c.starts[i], count))
		if err != nil {
			return Cells{}, err
		}
		for at := range int(count) {
			if err := c.copyCell(&out, int(done)+at, &cells, at, c.parts[i]); err != nil {
				return Cells{}, err
			}
		}
		done += count
	}
	return out, nil
}

func (c *concatenated) copyCell(out *Cells, i int, from *Cells, at int, part Column) error {
	if c.kind == Text || part.Kind == c.kind && part.Size == c.size || from.IsNull(at) {
		out.set(i, from, at)
		return nil
	}
	if part.Kind == Float {
		value, _ := dtype.FloatOf(from.At(at))
		binary.LittleEndian.PutUint64(out.At(i), math.Float64bits(value))
		return nil
	}
	bits := from.Integer(at, part.Kind)
	if c.kind != Float {
		binary.LittleEndian.PutUint64(out.At(i), bits)
		return nil
	}
	value := float64(int64(bits))
	if part.Kind == Unsigned && bits > math.MaxInt64 || int64(value) != int64(bits) {
		return fmt.Errorf("%s of %s has no float64, which the other members' values need", AppendInteger(nil, bits, part.Kind), part.Name)
	}
	binary.LittleEndian.PutUint64(out.At(i), math.Float64bits(value))
	return nil
}

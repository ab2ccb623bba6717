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
// the same names, in any order. Numbers of different types become int64 or float64, and times take the finest unit.
func Concat(tables []Named) (*Table, error) {
	first := tables[0]
	result := &Table{}
	starts := []int64{0}
	parts := map[string][]Column{}
	for _, column := range first.Columns {
		parts[column.Name] = nil
	}
	for i, t := range tables {
		result.Rows += t.Rows
		result.addLeftOut(t.LeftOut)
		starts = append(starts, result.Rows)
		for _, column := range t.Columns {
			if _, known := parts[column.Name]; !known {
				return nil, fmt.Errorf("%s has the column %s, and %s lacks it", t.Path, column.Name, first.Path)
			}
			parts[column.Name] = append(parts[column.Name], column)
		}
		for _, column := range first.Columns {
			if len(parts[column.Name]) <= i {
				return nil, fmt.Errorf("%s lacks the column %s, which %s has", t.Path, column.Name, first.Path)
			}
		}
	}
	for _, column := range first.Columns {
		joined, err := concatColumn(tables, parts[column.Name], starts)
		if err != nil {
			return nil, err
		}
		result.Columns = append(result.Columns, joined)
	}
	return result, nil
}

func (t *Table) addLeftOut(more []Omission) {
	for _, omission := range more {
		if !slices.Contains(t.LeftOut, omission) {
			t.LeftOut = append(t.LeftOut, omission)
		}
	}
}

// concatColumn takes one column of each table. One without any value has no say in the type.
func concatColumn(tables []Named, parts []Column, starts []int64) (Column, error) {
	model := 0
	hasValues := func(i int) bool { return tables[i].Rows > 0 && !parts[i].isAllNull() }
	for model < len(parts)-1 && !hasValues(model) {
		model++
	}
	column := parts[model]
	for i, part := range parts {
		column.Nullable = column.Nullable || part.Nullable
		if hasValues(i) && !column.widenFor(part) {
			return Column{}, fmt.Errorf("the column %s has another type in %s than in %s", column.Name, tables[i].Path, tables[model].Path)
		}
	}
	for i, part := range parts {
		if !hasValues(i) {
			parts[i] = nullsLike(column)
		} else if part.Unit != column.Unit {
			parts[i] = InUnit(part, column.Unit)
		}
	}
	column.source = &concatenated{parts: parts, starts: starts, kind: column.Kind, size: column.Size}
	return column, nil
}

// widenFor changes the column's type so that it holds another's values too, and reports whether any does.
func (c *Column) widenFor(other Column) bool {
	c.IsCategorical = c.IsCategorical && other.IsCategorical && c.IsOrdered == other.IsOrdered
	c.IsMasked = c.IsMasked || other.IsMasked
	if (c.Zone == "") != (other.Zone == "") {
		return false
	}
	if c.Zone != other.Zone {
		c.Zone = "UTC"
	}
	c.Unit = min(c.Unit, other.Unit)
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
	var dictionaries []*Counted
	texts := concatenatedLengths{c, make([]Extent, len(c.parts))}
	for i, part := range c.parts {
		x, err := part.Extent(ctx, r)
		if err != nil {
			return Extent{}, err
		}
		texts.extents[i] = x
		if c.starts[i] < c.starts[i+1] {
			dictionaries = append(dictionaries, x.Dictionary)
		}
		most.Typical = max(most.Typical, x.Typical)
		most.Most = max(most.Most, x.Most)
		most.Stride = max(most.Stride, x.Stride)
		most.Text = max(most.Text, x.Text)
		most.Escaped = max(most.Escaped, x.Escaped)
	}
	most.Dictionary = sharedDictionary(dictionaries)
	if slices.ContainsFunc(texts.extents, Extent.Varies) {
		most.lengths = texts
	}
	return most, nil
}

// concatenatedLengths keeps one long text from setting the room for all rows.
type concatenatedLengths struct {
	*concatenated
	extents []Extent
}

func (c concatenatedLengths) storedBytes(ctx context.Context, r *Reader, first, count int64) (total int64, _ error) {
	for end := first + count; first < end; {
		i := c.partOf(first)
		rows, x := min(end, c.starts[i+1])-first, c.extents[i]
		stored := rows * max(x.Most, x.Text/utf8Growth+1)
		if x.Varies() {
			var err error
			stored, err = x.lengths.storedBytes(ctx, r, first-c.starts[i], rows)
			if err != nil {
				return 0, err
			}
		}
		total += stored
		first += rows
	}
	return total, nil
}

// sharedDictionary is nil unless all have the same texts, so that a code means the same in each part.
func sharedDictionary(all []*Counted) *Counted {
	differs := func(d *Counted) bool { return d == nil || d.hasLong || d.digest != all[0].digest }
	if len(all) == 0 || slices.ContainsFunc(all, differs) {
		return nil
	}
	return all[0]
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
	if r.CodesOnly {
		out.Codes = new(newCells(r, 8))
	}
	for done := int64(0); done < r.Count; {
		row := r.First + done
		i := c.partOf(row)
		count := min(r.Count-done, c.starts[i+1]-row)
		rows := r.child(row-c.starts[i], count)
		rows.CodesOnly = r.CodesOnly
		cells, err := c.parts[i].Read(rows)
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
	if out.Codes != nil {
		out.Null[i] = from.IsNull(at)
		binary.LittleEndian.PutUint64(out.Codes.At(i), from.Codes.Integer(at, Unsigned))
		return nil
	}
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

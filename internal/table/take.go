package table

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"h5fuse/internal/keep"
	"h5fuse/mapper"
)

const (
	// maxDictionaryBytes of categories are offered as a dictionary, which Parquet repeats in each row group.
	maxDictionaryBytes = 8 << 20
	// maxGap unwanted categories between two wanted ones cost less than another read.
	maxGap = 256
	// nullIndex stands for a row that takes no category.
	nullIndex = -1
)

// Take has for each of the codes that row of a column of count rows, or a null for a negative code.
func Take(from Column, count int64, codes Column) (Column, error) {
	if !codes.IsInteger() {
		return from, Refuse(codes.Name, "its codes are not integers")
	}
	_, neverNegative := codes.Indexes()
	c := from
	c.Name = codes.Name
	c.Nullable = from.Nullable || !neverNegative
	c.IsCategorical, c.IsOrdered = false, false
	c.source = &taken{from: from, count: count, codes: codes}
	return c, nil
}

// Categorical is Take for a list of distinct categories.
func Categorical(categories Column, count int64, codes Column, isOrdered bool) (Column, error) {
	c, err := Take(categories, count, codes)
	c.IsCategorical, c.IsOrdered = true, isOrdered
	return c, err
}

// Pick keeps a range of a table's rows.
func (t *Table) Pick(rows mapper.Range) *Table {
	picked := &Table{Rows: rows.Count, LeftOut: t.LeftOut}
	for _, column := range t.Columns {
		picked.Columns = append(picked.Columns, column.pick(rows, t.Rows))
	}
	return picked
}

// pick takes the column's number of rows.
func (c Column) pick(rows mapper.Range, count int64) Column {
	if t, isTaken := c.source.(*taken); isTaken {
		c.source = &taken{from: t.from, count: t.count, codes: t.codes.pick(rows, count)}
		return c
	}
	if rows.Step == 1 {
		c.source = window{c, rows.Start}
		return c
	}
	c.source = &taken{from: c, count: count, codes: Positions(c.Name, rows, 1), repeatsNone: true}
	return c
}

// taken is categories or coordinates, by their numbers. Texts are held in a pool while that has
// room. All else is looked up for each block.
type taken struct {
	from  Column
	count int64
	codes Column
	// repeatsNone is true if no row is taken twice, so that a dictionary would be of no use.
	repeatsNone bool
	dictionary  keep.Once[*Counted]
}

func (t *taken) extent(ctx context.Context, r *Reader) (Extent, error) {
	x, err := t.from.Extent(ctx, r)
	if err != nil {
		return Extent{}, err
	}
	codes, err := t.codes.Extent(ctx, r)
	if err != nil {
		return Extent{}, err
	}
	x.Stride = codes.Stride
	x.lengths = nil
	x.Dictionary = nil
	if t.from.Kind != Text || t.repeatsNone || t.count == 0 || t.count > maxDictionaryBytes/x.Typical {
		return x, nil
	}
	x.Dictionary, err = t.dictionary.Get(ctx, func(ctx context.Context) (*Counted, error) {
		return NewCounted(ctx, r, t.from, t.count, func(row int64) int64 { return row })
	})
	if err != nil {
		return Extent{}, err
	}
	x.Text = x.Dictionary.longest
	x.Escaped = min(x.Escaped, escapeGrowth*x.Text)
	return x, nil
}

var indexBuffers = sync.Pool{New: func() any { return new([]int64) }}

// findIndexes checks the codes, and writes the row that each takes, or nullIndex.
func (t *taken) findIndexes(indexes []int64, r *Rows, codes *Cells) error {
	for i := range indexes {
		code := int64(codes.Integer(i, t.codes.Kind))
		if codes.IsNull(i) || code < 0 && t.codes.Kind == Signed {
			indexes[i] = nullIndex
			continue
		}
		if code < 0 || code >= t.count {
			return fmt.Errorf("row %d of %s has the code %d, and there are %d categories", r.First+int64(i), t.codes.Name, uint64(code), t.count)
		}
		indexes[i] = code
	}
	return nil
}

func (t *taken) value(r *Rows) (Value, error) {
	codes, err := t.codes.Read(r)
	if err != nil {
		return Value{}, err
	}
	indexes := make([]int64, 1)
	err = t.findIndexes(indexes, r, &codes)
	if err != nil || indexes[0] == nullIndex {
		return Value{}, err
	}
	return t.from.Value(r.child(indexes[0], 1))
}

func (t *taken) read(r *Rows) (Cells, error) {
	codes, err := t.codes.Read(r)
	if err != nil {
		return Cells{}, err
	}
	buffer := indexBuffers.Get().(*[]int64)
	defer indexBuffers.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], int(r.Count))
	indexes := (*buffer)[:r.Count]
	if err := t.findIndexes(indexes, r, &codes); err != nil {
		return Cells{}, err
	}
	out := t.newCells(r)
	out.Codes = &codes
	out.Null = make([]bool, r.Count)
	least, greatest := t.count, int64(nullIndex)
	for i, index := range indexes {
		if index == nullIndex {
			out.Null[i] = true
			continue
		}
		least = min(least, index)
		greatest = max(greatest, index)
	}
	if greatest == nullIndex || t.skipsTexts(r) && !t.from.Nullable {
		return out, nil
	}
	if greatest-least < r.Count && !t.skipsTexts(r) {
		return out, t.takeNear(r, &out, indexes, least, greatest)
	}
	all, isHeld, err := t.held(r)
	if err != nil {
		return Cells{}, err
	}
	if isHeld {
		out.setAll(&all, indexes, 0)
		return out, nil
	}
	return out, t.takeScattered(r, &out, indexes)
}

func (t *taken) skipsTexts(r *Rows) bool { return r.CodesOnly && t.from.Kind == Text }

func (t *taken) newCells(r *Rows) Cells {
	if t.skipsTexts(r) {
		return Cells{}
	}
	if t.from.Kind == Text {
		return Cells{Texts: make([][]byte, r.Count)}
	}
	return newCells(r, t.from.Size)
}

// takeNear is for categories that are no more than the rows, and so can be held as long as those.
func (t *taken) takeNear(r *Rows, out *Cells, indexes []int64, least, greatest int64) error {
	found, err := t.from.Read(r.child(least, greatest-least+1))
	if err != nil {
		return err
	}
	out.setAll(&found, indexes, least)
	return nil
}

// held returns all the categories, or false if they are not in memory.
func (t *taken) held(r *Rows) (Cells, bool, error) {
	dictionary, ok := t.dictionary.Loaded()
	if !ok || dictionary.hasLong {
		return Cells{}, false, nil
	}
	held := r.reader.hold(dictionary)
	if held == nil {
		return Cells{}, false, nil
	}
	all, err := held.cells.Get(r.ctx, func(ctx context.Context) (Cells, error) {
		return readCategories(ctx, r.reader, dictionary)
	})
	return all, true, err
}

// setAll takes categories that start at the one numbered first.
func (c *Cells) setAll(from *Cells, indexes []int64, first int64) {
	if c.Size == 8 && from.Null == nil { // most coordinates, and several times as fast
		for i, index := range indexes {
			if index != nullIndex {
				*(*[8]byte)(c.Data[8*i:]) = [8]byte(from.Data[int(index-first)*from.Stride:])
			}
		}
		return
	}
	for i, index := range indexes {
		if index != nullIndex {
			c.set(i, from, int(index-first))
		}
	}
}

func (c *Cells) set(i int, from *Cells, at int) {
	c.Null[i] = from.IsNull(at)
	if c.Texts != nil {
		c.Texts[i] = from.Texts[at]
	}
	if c.Data != nil {
		copy(c.At(i), from.At(at))
	}
}

// takeScattered goes through the categories in order, and holds only a window of them at a time.
func (t *taken) takeScattered(r *Rows, out *Cells, indexes []int64) error {
	x, err := t.from.Extent(r.ctx, r.reader)
	if err != nil {
		return err
	}
	window := max(1, BlockBytes/max(x.Most, x.Stride))
	wanted := make([]lookup, 0, len(indexes))
	for row, index := range indexes {
		if index != nullIndex {
			wanted = append(wanted, lookup{row, index})
		}
	}
	slices.SortFunc(wanted, func(a, b lookup) int { return cmp.Compare(a.index, b.index) })
	for len(wanted) > 0 {
		n := 1
		for n < len(wanted) && wanted[n].index-wanted[0].index < window && wanted[n].index-wanted[n-1].index <= maxGap {
			n++
		}
		if err := t.takeWindow(r, out, wanted[:n]); err != nil {
			return err
		}
		wanted = wanted[n:]
	}
	return nil
}

// lookup is one of some rows, and the category that it takes.
type lookup struct {
	row   int
	index int64
}

func (t *taken) takeWindow(r *Rows, out *Cells, wanted []lookup) error {
	least, greatest := wanted[0].index, wanted[len(wanted)-1].index
	window := r.reader.Rows(r.ctx, least, greatest-least+1)
	defer window.Release()
	found, err := t.from.Read(window)
	if err != nil {
		return err
	}
	for i, w := range wanted {
		at := int(w.index - least)
		isNew := i == 0 || w.index != wanted[i-1].index
		if isNew && out.Texts != nil {
			found.Texts[at] = bytes.Clone(found.Texts[at]) // the window's memory is about to be reused
		}
		out.set(w.row, &found, at)
	}
	return nil
}

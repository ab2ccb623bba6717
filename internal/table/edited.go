package table

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"time"
)

// edited is a column whose cells are changed once they have been read. No text grows past the extent of the original.
type edited struct {
	of Column
	// edit must not write to the cells' Data, which other columns may share.
	edit func(*Rows, *Cells) error
}

func (e edited) extent(ctx context.Context, r *Reader) (Extent, error) {
	x, err := e.of.Extent(ctx, r)
	x.Dictionary = nil
	return x, err
}

func (e edited) read(r *Rows) (Cells, error) {
	cells, err := e.of.Read(r)
	if err != nil {
		return Cells{}, err
	}
	return cells, e.edit(r, &cells)
}

// Transcoded takes a column of stored texts, and a function that makes UTF-8 of one, with up to three bytes for each.
func Transcoded(c Column, toUTF8 func([]byte) []byte) Column {
	c.source = edited{c, func(_ *Rows, cells *Cells) error {
		for i, text := range cells.Texts {
			cells.Texts[i] = toUTF8(text)
		}
		return nil
	}}
	return c
}

// Recounted takes a column of signed numbers, and has others of its own size. If convert returns false, reading fails.
func Recounted(c Column, convert func(int64) (int64, bool)) Column {
	name := c.Name
	c.source = edited{c, func(r *Rows, cells *Cells) error {
		converted := newCells(r, cells.Size)
		converted.Null = cells.Null
		var bits [8]byte
		for i := range int(r.Count) {
			if cells.IsNull(i) {
				continue
			}
			stored := int64(cells.Integer(i, Signed))
			value, fits := convert(stored)
			if !fits {
				return fmt.Errorf("row %d of %s has the number %d, which is out of range as a time", r.First+int64(i), name, stored)
			}
			binary.LittleEndian.PutUint64(bits[:], uint64(value))
			copy(converted.At(i), bits[:])
		}
		*cells = converted
		return nil
	}}
	return c
}

// InUnit takes timestamps or durations, and a finer unit.
func InUnit(c Column, unit time.Duration) Column {
	factor := int64(c.Unit / unit)
	c = Recounted(c, func(count int64) (int64, bool) {
		return count * factor, count <= math.MaxInt64/factor && count >= math.MinInt64/factor
	})
	c.Unit = unit
	return c
}

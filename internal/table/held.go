package table

import (
	"context"
	"encoding/binary"
	"slices"
)

// Held is a column whose values are in memory already, in any form.
type Held struct {
	// Longest is the most bytes of a text, and Total those of all Rows.
	Longest, Total, Rows int64
	// Text is for a column of texts, and Bits for any other. Each returns false for a null.
	Text func(row int64) ([]byte, bool)
	Bits func(row int64) (uint64, bool)
}

// Column gives the values a description.
func (h Held) Column(description Column) Column {
	description.source = held{h, description.Size}
	return description
}

type held struct {
	Held
	size int
}

func (h held) extent(context.Context, *Reader) (Extent, error) {
	if h.Text == nil {
		return Extent{Typical: int64(h.size), Most: int64(h.size)}, nil
	}
	return Extent{
		Typical: h.Total/max(1, h.Rows) + SliceBytes,
		Most:    h.Longest + SliceBytes,
		Text:    utf8Growth * h.Longest,
		Escaped: utf8Growth * h.Longest,
		lengths: h,
	}, nil
}

func (h held) storedBytes(_ context.Context, _ *Reader, first, count int64) (total int64, _ error) {
	for row := first; row < first+count; row++ {
		text, _ := h.Text(row)
		total += int64(len(text))
	}
	return total, nil
}

func (h held) read(r *Rows) (Cells, error) {
	null := make([]bool, r.Count)
	if h.Text != nil {
		texts := make([][]byte, r.Count)
		for i := range texts {
			text, isPresent := h.Text(r.First + int64(i))
			texts[i], null[i] = slices.Clip(text), !isPresent
		}
		return Cells{Texts: texts, Null: null}, nil
	}
	cells := newCells(r, h.size)
	cells.Null = null
	var bytes [8]byte
	for i := range null {
		bits, isPresent := h.Bits(r.First + int64(i))
		binary.LittleEndian.PutUint64(bytes[:], bits)
		copy(cells.At(i), bytes[:])
		null[i] = !isPresent
	}
	return cells, nil
}

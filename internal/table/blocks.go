package table

import (
	"context"

	"h5fuse/internal/fault"
)

const (
	// BlockBytes is about what a block of rows takes to read.
	BlockBytes = 256 << 10
	// MaxBlockBytes is the most. Rows that would take more are split, and a longer value is read in pieces.
	MaxBlockBytes = 1 << 20
	// SliceBytes is the bookkeeping of one text.
	SliceBytes = 24

	// utf8Growth is for a bad byte of text. It becomes U+FFFD, which takes three.
	utf8Growth = 3
	// escapeGrowth is for a quote in CSV, or a newline in .txt.
	escapeGrowth = 2
)

// ErrChanged means that a block no longer fits the room that was measured for it.
var ErrChanged = fault.New(fault.Transient, "the rows have changed since the file was opened")

// Extent bounds the cost of one row of a column. It is valid for every reader of the table.
type Extent struct {
	Typical, Most int64 // bytes that are read and held
	Stride        int64 // of the elements that the value is a part of
	Text          int64 // the most bytes of a text, as UTF-8
	// Escaped is the most bytes of a text in CSV or .txt. There a byte may double, or else become U+FFFD.
	Escaped int64
	// Dictionary, unless nil, has the text for each of the cells' codes.
	Dictionary *Counted

	lengths lengths // nil if each text counts as the longest
}

// lengths tell the bytes of the texts of some rows, without reading those.
type lengths interface {
	storedBytes(ctx context.Context, r *Reader, first, count int64) (int64, error)
}

// Varies reports whether Cost and TextBytes read the lengths of the rows. Otherwise they count each as the longest.
func (x Extent) Varies() bool { return x.lengths != nil }

// Cost bounds the memory that reading some rows takes.
func (x Extent) Cost(ctx context.Context, r *Reader, first, count int64) (int64, error) {
	if !x.Varies() {
		return count * x.Most, nil
	}
	stored, err := x.lengths.storedBytes(ctx, r, first, count)
	return stored + count*SliceBytes, err
}

// TextBytes bounds the texts of some rows together, as UTF-8 or escaped. It is for a column that Varies.
func (x Extent) TextBytes(ctx context.Context, r *Reader, first, count int64) (int64, error) {
	stored, err := x.lengths.storedBytes(ctx, r, first, count)
	return utf8Growth * stored, err
}

// RowsPerBlock is a power of two, so that the blocks of different columns line up.
func RowsPerBlock(rowBytes, blockBytes int64) int64 {
	rows := int64(1)
	for 2*rows*max(1, rowBytes) <= blockBytes {
		rows *= 2
	}
	return rows
}

// Span is some consecutive rows or columns, with the memory that reading them takes.
type Span struct{ First, Count, Cost int64 }

// Splitter cuts rows or columns into spans that can be held in memory.
type Splitter struct {
	// Step is the most that a span has. No span crosses a multiple of it.
	Step int64
	// Limit is the most that a span costs, unless its Count is 1.
	Limit int64
	Cost  func(first, count int64) (int64, error)
}

// Each passes on spans that cover count rows or columns, in order.
func (s Splitter) Each(count int64, use func(Span) error) error {
	for first := int64(0); first < count; first += s.Step {
		if err := s.halve(first, min(s.Step, count-first), use); err != nil {
			return err
		}
	}
	return nil
}

func (s Splitter) halve(first, count int64, use func(Span) error) error {
	cost, err := s.Cost(first, count)
	if err != nil {
		return err
	}
	if cost <= s.Limit || count == 1 {
		return use(Span{first, count, cost})
	}
	half := count / 2
	if err := s.halve(first, half, use); err != nil {
		return err
	}
	return s.halve(first+half, count-half, use)
}

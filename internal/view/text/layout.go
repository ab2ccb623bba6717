package text

import (
	"context"
	"unsafe"

	"h5fuse/internal/content"
	"h5fuse/internal/table"
)

const (
	// numberBytes is about what a number takes as text.
	numberBytes = 12
	// cellsBytes is the bookkeeping of one column in a block.
	cellsBytes = int64(unsafe.Sizeof(table.Cells{}))
	// pieceBytes of a long value make a block.
	pieceBytes = table.BlockBytes / 2
	// Reading from a dataset costs about as much as rendering ten of its numbers. So the block of a wide table
	// has up to wideBlockRows, as long as that stays within wideBlockBytes.
	wideBlockRows  = 128
	wideBlockBytes = 3 << 20
)

// dialect is a way to write a table as lines.
type dialect struct {
	header    []byte
	separator byte
	// rowsPerLine share a line, as if they were more columns.
	rowsPerLine int64
	blank       string // is written for a line that would be empty
	appendText  func(out, text []byte) []byte
	// A long text is written as what enclose returns, around what appendPiece makes of each piece.
	enclose     func(ctx context.Context, text content.Section) (enclosure, error)
	appendPiece func(out, piece []byte) []byte
}

// enclosure is what stands before and after a text.
type enclosure struct{ before, after string }

// layout is all that is known of a text file before it is rendered. Readers share it.
type layout struct {
	*table.Table
	dialect
	extents      []table.Extent
	rowsPerBlock int64
	// maxBlockBytes is the most that whole rows may cost.
	maxBlockBytes int64
	// The cost of a row is typicalRowBytes on average, and mostRowBytes at worst.
	typicalRowBytes, mostRowBytes int64
}

func newLayout(ctx context.Context, reader *table.Reader, t *table.Table, d dialect) (*layout, error) {
	l := &layout{Table: t, dialect: d, extents: make([]table.Extent, len(t.Columns))}
	var widest int64
	for i, column := range t.Columns {
		x, err := column.Extent(ctx, reader)
		if err != nil {
			return nil, err
		}
		l.extents[i] = x
		l.typicalRowBytes += max(x.Typical, numberBytes)
		l.mostRowBytes += max(x.Most, numberBytes)
		widest = max(widest, x.Stride)
	}
	rowBytes := max(l.typicalRowBytes, widest)
	l.rowsPerBlock = table.RowsPerBlock(rowBytes, table.BlockBytes)
	l.maxBlockBytes = table.MaxBlockBytes
	if isWide := int64(len(t.Columns))*numberBytes*wideBlockRows > table.BlockBytes; isWide && widest*wideBlockRows <= table.MaxBlockBytes {
		l.rowsPerBlock = min(wideBlockRows, table.RowsPerBlock(rowBytes, wideBlockBytes))
		l.maxBlockBytes = wideBlockBytes
	}
	return l, nil
}

// workingBytes is for the values of a block and for their text.
func (l *layout) workingBytes(cost int64) int64 {
	return 2*cost + int64(len(l.Columns))*cellsBytes
}

// block is some whole rows, or else a part of one row that is too long for a block.
type block struct {
	table.Span
	part *rowPart
}

// rowPart is some whole values of a row, or else a piece of one long value.
type rowPart struct {
	firstColumn, endColumn int
	long                   *longValue
	pieceStart             int64
}

type longValue struct {
	length int64
	enclosure
}

// eachBlock cuts the file into blocks of bounded cost, and passes them on in order.
func (r *renderer) eachBlock(ctx context.Context, use func(block) error) error {
	rows := table.Splitter{Step: r.rowsPerBlock, Limit: r.maxBlockBytes}
	rows.Cost = func(first, count int64) (int64, error) {
		if most := count * r.mostRowBytes; most <= rows.Limit { // which spares reading the lengths
			return most, nil
		}
		return r.cost(ctx, r.extents, first, count)
	}
	return rows.Each(r.Rows, func(span table.Span) error {
		if span.Cost > rows.Limit {
			return r.eachPart(ctx, span.First, use)
		}
		return use(block{Span: span})
	})
}

func (r *renderer) cost(ctx context.Context, columns []table.Extent, first, count int64) (int64, error) {
	var total int64
	for _, x := range columns {
		cost, err := x.Cost(ctx, r.reader, first, count)
		if err != nil {
			return 0, err
		}
		total += max(cost, count*numberBytes)
	}
	return total, nil
}

func (r *renderer) eachPart(ctx context.Context, row int64, use func(block) error) error {
	columns := table.Splitter{Step: int64(len(r.Columns)), Limit: table.MaxBlockBytes}
	columns.Cost = func(first, count int64) (int64, error) {
		return r.cost(ctx, r.extents[first:][:count], row, 1)
	}
	return columns.Each(columns.Step, func(span table.Span) error {
		part := rowPart{firstColumn: int(span.First), endColumn: int(span.First + span.Count)}
		if span.Cost > columns.Limit {
			return r.eachPiece(ctx, row, part, use)
		}
		return use(block{table.Span{First: row, Count: 1, Cost: span.Cost}, &part})
	})
}

func (r *renderer) eachPiece(ctx context.Context, row int64, part rowPart, use func(block) error) error {
	long, err := r.inspect(ctx, row, r.Columns[part.firstColumn])
	if err != nil {
		return err
	}
	// An empty value is a piece too, for the separator after it.
	for start := int64(0); start < max(1, long.length); start += pieceBytes {
		piece := rowPart{part.firstColumn, part.endColumn, long, start}
		if err := use(block{table.Span{First: row, Count: 1, Cost: pieceBytes}, &piece}); err != nil {
			return err
		}
	}
	return nil
}

// inspect finds out what no single piece of a value can tell.
func (r *renderer) inspect(ctx context.Context, row int64, column table.Column) (*longValue, error) {
	rows := r.reader.Rows(ctx, row, 1)
	defer rows.Release()
	value, err := column.Value(rows)
	if err != nil {
		return nil, err
	}
	length, err := value.Length(ctx)
	if err != nil {
		return nil, err
	}
	if length == 0 && len(r.Columns) == 1 {
		return &longValue{enclosure: enclosure{before: r.blank}}, nil
	}
	if length == 0 || column.Kind != table.Text {
		return &longValue{length: length}, nil
	}
	around, err := r.enclose(ctx, content.Slice(value.Stored, 0, length))
	return &longValue{length, around}, err
}

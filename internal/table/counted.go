package table

import (
	"context"
	"encoding/binary"
	"math"
	"unsafe"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
)

// countedBlockBytes is small, since each read renders the blocks that it touches without a cache.
const countedBlockBytes = 64 << 10

// lengthBytes come before each text.
const lengthBytes = 4

var errTextTooLong = fault.New(fault.Unsupported, "a string is past the limit of 4 GiB as UTF-8")

// Counted is the layout of a column of texts as UTF-8, each after its length in four bytes. That is
// both Zarr's vlen-utf8 and Parquet's plain encoding. It holds no text and is immutable, so that
// readers can share it.
type Counted struct {
	column     Column
	count      int64
	rowsBefore func(item int64) int64
	blocks     []countedBlock
	size       int64
	longest    int64
	// digest is that of the texts as they are stored, unless one is long.
	digest  digest
	hasLong bool
}

// countedBlock is some whole items, or else one piece of a long one.
type countedBlock struct {
	start        int64 // in the encoding
	first, count int64 // items
	long         *longText
	pieceStart   int64
}

type longText struct{ storedBytes, utf8Bytes int64 }

// NewCounted reads the texts once, to measure them. There are count items, and rowsBefore tells how
// many rows of the column come before one. An item that takes no row, or a null, is an empty text.
func NewCounted(ctx context.Context, r *Reader, column Column, count int64, rowsBefore func(item int64) int64) (*Counted, error) {
	x, err := column.Extent(ctx, r)
	if err != nil {
		return nil, err
	}
	c := &Counted{column: column, count: count, rowsBefore: rowsBefore}
	splitter := Splitter{
		Step:  RowsPerBlock(x.Typical, countedBlockBytes),
		Limit: 2 * countedBlockBytes,
		Cost: func(first, count int64) (int64, error) {
			firstRow := rowsBefore(first)
			return x.Cost(ctx, r, firstRow, rowsBefore(first+count)-firstRow)
		},
	}
	err = splitter.Each(count, func(span Span) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		if span.Cost > splitter.Limit {
			return c.measureLong(ctx, r, span.First)
		}
		return c.measureItems(ctx, r, span)
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Count is the number of items.
func (c *Counted) Count() int64 { return c.count }

// Size is that of the encoding.
func (c *Counted) Size() int64 { return c.size }

// Footprint is about the memory that the layout holds.
func (c *Counted) Footprint() int64 {
	return int64(cap(c.blocks)) * int64(unsafe.Sizeof(countedBlock{}))
}

func (c *Counted) measureItems(ctx context.Context, r *Reader, span Span) error {
	block := countedBlock{start: c.size, first: span.First, count: span.Count}
	c.blocks = append(c.blocks, block)
	rows := c.rowsOf(ctx, r, block)
	defer rows.Release()
	return c.eachText(rows, block, func(text []byte, isNull bool) {
		c.digest.add(text, isNull)
		length := int64(len(ValidUTF8(text)))
		c.size += lengthBytes + length
		c.longest = max(c.longest, length)
	})
}

func (c *Counted) measureLong(ctx context.Context, r *Reader, item int64) error {
	c.hasLong = true
	block := countedBlock{first: item, count: 1, long: &longText{}}
	rows := c.rowsOf(ctx, r, block)
	defer rows.Release()
	value, err := c.column.Value(rows)
	if err != nil {
		return err
	}
	block.long.storedBytes, err = value.Length(ctx)
	if err != nil {
		return err
	}
	buffer := rows.Buffer(countedBlockBytes + PieceSlack)
	block.start = c.size
	c.size += lengthBytes
	for {
		piece, err := block.readPiece(ctx, value, buffer)
		if err != nil {
			return err
		}
		c.blocks = append(c.blocks, block)
		c.size += int64(len(piece))
		block.long.utf8Bytes += int64(len(piece))
		block.start = c.size
		block.pieceStart += countedBlockBytes
		if block.pieceStart >= block.long.storedBytes {
			break
		}
	}
	if block.long.utf8Bytes > math.MaxUint32 {
		return errTextTooLong
	}
	c.longest = max(c.longest, block.long.utf8Bytes)
	return nil
}

func (b countedBlock) readPiece(ctx context.Context, value Value, buffer []byte) ([]byte, error) {
	if value.IsNull() {
		return nil, nil
	}
	text := content.Slice(value.Stored, 0, b.long.storedBytes)
	piece, err := ReadPiece(ctx, text, b.pieceStart, countedBlockBytes, buffer)
	return ValidUTF8(piece), err
}

func (c *Counted) rowsOf(ctx context.Context, r *Reader, block countedBlock) *Rows {
	first := c.rowsBefore(block.first)
	return r.Rows(ctx, first, c.rowsBefore(block.first+block.count)-first)
}

func (c *Counted) eachText(rows *Rows, block countedBlock, use func(text []byte, isNull bool)) error {
	var cells Cells
	if rows.Count > 0 {
		var err error
		cells, err = c.column.Read(rows)
		if err != nil {
			return err
		}
	}
	row := 0
	for item := block.first; item < block.first+block.count; item++ {
		takesRow := rows.Count == block.count || c.rowsBefore(item+1) > rows.First+int64(row)
		if takesRow && !cells.IsNull(row) {
			use(cells.Texts[row], false)
		} else {
			use(nil, true)
		}
		if takesRow {
			row++
		}
	}
	return nil
}

func (c *Counted) start(block int64) int64 {
	if block == int64(len(c.blocks)) {
		return c.size
	}
	return c.blocks[block].start
}

// Section is the encoding, which is rendered when it is read.
func (c *Counted) Section(r *Reader) content.Section {
	return content.Parts(int64(len(c.blocks)), c.start, func(ctx context.Context, dst []byte, number, offset int64) error {
		block := c.blocks[number]
		size := c.start(number+1) - block.start
		rows := c.rowsOf(ctx, r, block)
		defer rows.Release()
		encoded, err := c.appendBlock(rows.Buffer(size)[:0], rows, block)
		if err != nil {
			return err
		}
		if int64(len(encoded)) != size {
			return ErrChanged
		}
		copy(dst, encoded[offset:])
		return nil
	})
}

func (c *Counted) appendBlock(out []byte, rows *Rows, block countedBlock) ([]byte, error) {
	if block.long == nil {
		err := c.eachText(rows, block, func(text []byte, _ bool) { out = AppendCounted(out, text) })
		return out, err
	}
	value, err := c.column.Value(rows)
	if err != nil {
		return nil, err
	}
	piece, err := block.readPiece(rows.ctx, value, rows.Buffer(countedBlockBytes+PieceSlack))
	if err != nil {
		return nil, err
	}
	if block.pieceStart == 0 {
		out = binary.LittleEndian.AppendUint32(out, uint32(block.long.utf8Bytes))
	}
	return append(out, piece...), nil
}

package text

import (
	"context"
	"encoding/hex"
	"math"
	"strconv"

	"h5fuse/internal/calendar"
	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/table"
)

func (r *renderer) appendBlock(ctx context.Context, out []byte, b block) ([]byte, error) {
	rows := r.reader.Rows(ctx, b.First, b.Count)
	defer rows.Release()
	if b.part == nil {
		return r.appendRows(out, rows, 0, len(r.Columns))
	}
	if b.part.long == nil {
		return r.appendRows(out, rows, b.part.firstColumn, b.part.endColumn)
	}
	return r.appendLongPiece(ctx, out, rows, b.part)
}

// appendRows writes a range of the columns, each value with the separator or the newline after it.
func (l *layout) appendRows(out []byte, rows *table.Rows, firstColumn, endColumn int) ([]byte, error) {
	columns := l.Columns[firstColumn:endColumn]
	cells := make([]table.Cells, len(columns))
	for i, column := range columns {
		var err error
		cells[i], err = column.Read(rows)
		if err != nil {
			return nil, err
		}
	}
	rowsLeftInLine := l.rowsPerLine - rows.First%l.rowsPerLine
	for row := range int(rows.Count) {
		start := len(out)
		for i := range cells {
			out = l.appendCell(out, &columns[i], &cells[i], row)
			out = append(out, l.separator)
		}
		rowsLeftInLine--
		if rowsLeftInLine > 0 || endColumn < len(l.Columns) {
			continue
		}
		rowsLeftInLine = l.rowsPerLine
		out = out[:len(out)-1]
		if len(out) == start && firstColumn == 0 {
			out = append(out, l.blank...)
		}
		out = append(out, '\n')
	}
	return out, nil
}

func (l *layout) appendLongPiece(ctx context.Context, out []byte, rows *table.Rows, part *rowPart) ([]byte, error) {
	if part.pieceStart == 0 {
		out = append(out, part.long.before...)
	}
	piece, err := l.readPiece(ctx, rows, part)
	if err != nil {
		return nil, err
	}
	if l.Columns[part.firstColumn].Kind == table.Text {
		out = l.appendPiece(out, piece)
	} else {
		out = hex.AppendEncode(out, piece)
	}
	if part.pieceStart+pieceBytes < part.long.length {
		return out, nil
	}
	out = append(out, part.long.after...)
	if part.endColumn == len(l.Columns) && (rows.First+1)%l.rowsPerLine == 0 {
		return append(out, '\n'), nil
	}
	return append(out, l.separator), nil
}

func (l *layout) readPiece(ctx context.Context, rows *table.Rows, part *rowPart) ([]byte, error) {
	if part.long.length == 0 {
		return nil, nil
	}
	value, err := l.Columns[part.firstColumn].Value(rows)
	if err != nil {
		return nil, err
	}
	if value.IsNull() {
		return nil, table.ErrChanged
	}
	text := content.Slice(value.Stored, 0, part.long.length)
	return table.ReadPiece(ctx, text, part.pieceStart, pieceBytes, rows.Buffer(pieceBytes+table.PieceSlack))
}

func (d *dialect) appendCell(out []byte, column *table.Column, cells *table.Cells, row int) []byte {
	if cells.IsNull(row) {
		return out
	}
	switch kind := column.Kind; kind {
	case table.Signed, table.Unsigned:
		return table.AppendInteger(out, cells.Integer(row, kind), kind)
	case table.Float:
		return appendFloat(out, cells.At(row))
	case table.Text:
		return d.appendText(out, cells.Texts[row])
	case table.Date:
		return column.Calendar.Append(out, calendar.MomentIn(cells.At(row)))
	case table.Timestamp:
		return appendTimestamp(out, int64(cells.Integer(row, table.Signed)), column)
	case table.Duration:
		return appendDuration(out, int64(cells.Integer(row, table.Signed)), column.Unit)
	case table.Day:
		return appendDay(out, int64(cells.Integer(row, table.Signed)))
	case table.Boolean:
		return strconv.AppendBool(out, cells.At(row)[0] != 0)
	}
	return hex.AppendEncode(out, cells.At(row))
}

// appendFloat gives the fewest digits that read back as the same number of its own width.
func appendFloat(out, bits []byte) []byte {
	value, width := dtype.FloatOf(bits)
	magnitude := math.Abs(value)
	switch {
	case math.IsInf(value, 1):
		return append(out, "inf"...)
	case math.IsInf(value, -1):
		return append(out, "-inf"...)
	case math.IsNaN(value):
		return append(out, "NaN"...)
	case value != 0 && (magnitude < 1e-4 || magnitude >= 1e16):
		return strconv.AppendFloat(out, value, 'e', -1, width)
	case value == math.Trunc(value):
		return strconv.AppendFloat(out, value, 'f', 1, width) // so that a reader takes the column for floats
	}
	return strconv.AppendFloat(out, value, 'f', -1, width)
}

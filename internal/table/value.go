package table

import (
	"bytes"
	"context"
	"unicode/utf8"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
)

// scanBytes are read at a time in the search for the end of a fixed-length string.
const scanBytes = 64 << 10

// Value is one text or opaque value, which may be too long to hold. None of it has been read.
type Value struct {
	// Stored has any padding, and is nil for a null.
	Stored content.Section
	padded *dtype.Type // of a fixed-length string
}

// valueSource is a source whose values may be long.
type valueSource interface {
	value(*Rows) (Value, error)
}

// Value is that of the first of some rows, in a column of texts or opaque values. It is valid
// until the reader is closed.
func (c Column) Value(r *Rows) (Value, error) {
	if long, ok := c.source.(valueSource); ok {
		return long.value(r)
	}
	cells, err := c.Read(r)
	if err != nil || cells.IsNull(0) {
		return Value{}, err
	}
	return Value{Stored: content.Bytes(bytes.Clone(cells.At(0)))}, nil
}

// IsNull reports whether the row has no value.
func (v Value) IsNull() bool { return v.Stored == nil }

// Length leaves out the padding, for which it reads a fixed-length string. It is 0 for a null.
func (v Value) Length(ctx context.Context) (int64, error) {
	if v.IsNull() {
		return 0, nil
	}
	if v.padded == nil {
		return v.Stored.Size(), nil
	}
	return TextLength(ctx, v.Stored, v.padded)
}

// TextLength is the length of t.Text, for a fixed-length string that is too long to hold.
func TextLength(ctx context.Context, element content.Section, t *dtype.Type) (int64, error) {
	buffer := make([]byte, min(scanBytes, element.Size()))
	var length int64
	for offset := int64(0); offset < element.Size(); offset += scanBytes {
		if err := ctx.Err(); err != nil { // unwritten storage is read without a look at the context
			return 0, err
		}
		piece := buffer[:min(scanBytes, element.Size()-offset)]
		if err := content.ReadFull(ctx, element, piece, offset); err != nil {
			return 0, err
		}
		nuls := bytes.Count(piece, []byte{0})
		if nuls < len(piece) { // which is far quicker than trimming a piece of NULs
			if text := t.Text(piece); len(text) > 0 {
				length = offset + int64(len(text))
			}
		}
		if t.Terminated && nuls > 0 {
			break
		}
	}
	return length, nil
}

// PieceSlack is the room that ReadPiece needs beyond the size of a piece.
const PieceSlack = utf8.UTFMax

// ReadPiece reads about size bytes of a text, from about start on, into a buffer. It moves both ends
// back to where a character starts. Consecutive pieces therefore cover the text, and each can be
// decoded on its own.
func ReadPiece(ctx context.Context, text content.Section, start, size int64, buffer []byte) ([]byte, error) {
	end := min(start+size, text.Size())
	from := max(0, start-(utf8.UTFMax-1))
	data := buffer[:min(end+1, text.Size())-from]
	if err := content.ReadFull(ctx, text, data, from); err != nil {
		return nil, err
	}
	return data[characterStart(data, int(start-from)):characterStart(data, int(end-from))], nil
}

func characterStart(text []byte, at int) int {
	if at == len(text) {
		return at
	}
	for i := at; i >= 0 && i > at-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) {
			return i
		}
	}
	return at // a stray continuation byte is a character of its own
}

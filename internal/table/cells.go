package table

import (
	"encoding/binary"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// Cells are the values of some rows: texts, or else values of one size.
type Cells struct {
	Data         []byte
	Stride, Size int
	Texts        [][]byte
	Null         []bool // nil if none is
	Codes        *Cells // the rows that they were taken from, if they were
}

// At returns the bytes of one value.
func (c *Cells) At(i int) []byte {
	if c.Texts != nil {
		return c.Texts[i]
	}
	return c.Data[i*c.Stride:][:c.Size]
}

// IsNull reports whether a row has no value.
func (c *Cells) IsNull(i int) bool { return c.Null != nil && c.Null[i] }

// Integer extends the sign if there is one.
func (c *Cells) Integer(i int, k Kind) uint64 {
	value := c.Data[i*c.Stride:]
	var bits uint64
	switch c.Size {
	case 1:
		bits = uint64(value[0])
	case 2:
		bits = uint64(binary.LittleEndian.Uint16(value))
	case 4:
		bits = uint64(binary.LittleEndian.Uint32(value))
	default:
		return binary.LittleEndian.Uint64(value)
	}
	if k != Signed {
		return bits
	}
	unused := 64 - 8*c.Size
	return uint64(int64(bits<<unused) >> unused)
}

// AppendInteger spells what Cells.Integer returned.
func AppendInteger(out []byte, value uint64, k Kind) []byte {
	if k == Signed {
		return strconv.AppendInt(out, int64(value), 10)
	}
	return strconv.AppendUint(out, value, 10)
}

// ValidUTF8 replaces each bad sequence of bytes with U+FFFD, as Python does. It does not copy a valid text.
func ValidUTF8(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	valid, _ := unicode.UTF8.NewDecoder().Bytes(text) // it takes any bytes
	return valid
}

// AppendCounted appends a text as valid UTF-8, after its length in four bytes.
func AppendCounted(out, text []byte) []byte {
	text = ValidUTF8(text)
	out = binary.LittleEndian.AppendUint32(out, uint32(len(text)))
	return append(out, text...)
}

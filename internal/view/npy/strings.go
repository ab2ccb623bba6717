package npy

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/table"
)

const (
	characterBytes = 4
	// maxWidth bounds one string, since a read from the middle of it must count the characters before.
	maxWidth = 16 << 20
	// pieceBytes of a wide string are decoded at a time.
	pieceBytes = 64 << 10
)

// unicodeStrings are strings of varying length as NumPy's fixed-width Unicode.
type unicodeStrings struct {
	lines, offsets content.Section
	width          int64 // in characters
}

func openStrings(d table.Dataset) content.Opener {
	return content.Derived(d.Open, func(ctx context.Context, lines content.Content) (content.Content, error) {
		offsets, longestLine, err := d.OpenOffsets(ctx)
		if err != nil {
			return nil, err
		}
		u := unicodeStrings{lines: lines, offsets: offsets, width: max(1, longestLine-1)}
		if u.width > maxWidth || d.Count() > content.MaxSize/characterBytes/u.width {
			text := fmt.Sprintf("a string of %d bytes is too long for fixed-width Unicode, whose limit is 16 MiB; use the raw file and .offsets", u.width)
			return nil, errors.Join(fault.New(fault.Unsupported, text), offsets.Close())
		}
		header := newHeader(d.Shape(), fmt.Sprintf("'<U%d'", u.width))
		return content.Computed(content.Concat(header, u.records(d.Count())), lines, offsets), nil
	})
}

func (u unicodeStrings) records(count int64) content.Section {
	size := characterBytes * u.width
	if size > content.MaxRecordBytes {
		return content.LargeRecords(size, count, u.readWide)
	}
	return content.Records(size, count, u.fill)
}

// starts gives a function for where each of count lines starts, and where the last ends.
func (u unicodeStrings) starts(ctx context.Context, first, count int64) (func(i int64) int64, error) {
	offsets := make([]byte, offsetBytes*(count+1))
	if err := content.ReadFull(ctx, u.offsets, offsets, offsetBytes*first); err != nil {
		return nil, err
	}
	return func(i int64) int64 { return int64(binary.LittleEndian.Uint64(offsets[offsetBytes*i:])) }, nil
}

func (u unicodeStrings) fill(ctx context.Context, dst []byte, first int64) error {
	size := characterBytes * u.width
	count := int64(len(dst)) / size
	start, err := u.starts(ctx, first, count)
	if err != nil {
		return err
	}
	lines := make([]byte, start(count)-start(0))
	if err := content.ReadFull(ctx, u.lines, lines, start(0)); err != nil {
		return err
	}
	for i := range count {
		text := lines[start(i)-start(0) : start(i+1)-start(0)-1]
		appendUTF32(dst[i*size:][:0], table.ValidUTF8(text))
	}
	return nil
}

func appendUTF32(out, text []byte) []byte {
	for _, character := range string(text) {
		out = binary.LittleEndian.AppendUint32(out, uint32(character))
	}
	return out
}

// readWide fills dst from an offset in one record, and holds only a piece of its string at a time.
func (u unicodeStrings) readWide(ctx context.Context, dst []byte, record, offset int64) error {
	clear(dst)
	start, err := u.starts(ctx, record, 1)
	if err != nil {
		return err
	}
	text := content.Slice(u.lines, start(0), start(1)-start(0)-1)
	if offset >= characterBytes*text.Size() { // no character is shorter than a byte
		return nil
	}
	buffer := make([]byte, min(text.Size(), pieceBytes)+table.PieceSlack)
	var encoded []byte
	for at := int64(0); at < text.Size() && len(dst) > 0; at += pieceBytes {
		piece, err := table.ReadPiece(ctx, text, at, pieceBytes, buffer)
		if err != nil {
			return err
		}
		piece = table.ValidUTF8(piece)
		size := characterBytes * countCharacters(piece)
		if offset >= size {
			offset -= size
			continue
		}
		encoded = appendUTF32(slices.Grow(encoded[:0], int(size)), piece)
		dst = dst[copy(dst, encoded[offset:]):]
		offset = 0
	}
	return nil
}

// countCharacters takes valid UTF-8. Unlike utf8.RuneCount it never copies the text.
func countCharacters(text []byte) int64 {
	var count int64
	for _, b := range text {
		if utf8.RuneStart(b) {
			count++
		}
	}
	return count
}

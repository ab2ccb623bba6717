package zarr

import (
	"context"
	"slices"

	"github.com/klauspost/compress/snappy"

	"h5fuse/internal/content"
)

// textPageBytes is what a read has to decompress at least.
const textPageBytes = 64 << 10

// compressedText is for text that repeats itself, as the metadata of a wide group does. The zero value is empty.
type compressedText struct {
	pages [][]byte
	rest  []byte // is less than a page, and not compressed
}

func (t *compressedText) add(text []byte) {
	for len(t.rest)+len(text) >= textPageBytes {
		missing := textPageBytes - len(t.rest)
		page := append(t.rest, text[:missing]...)
		t.pages = append(t.pages, slices.Clone(snappy.Encode(nil, page))) // without the encoder's spare room
		t.rest = page[:0]
		text = text[missing:]
	}
	t.rest = append(t.rest, text...)
}

func (t *compressedText) footprint() int64 {
	bytes := cap(t.rest)
	for _, page := range t.pages {
		bytes += cap(page)
	}
	return int64(bytes)
}

// section is for when nothing more will be added.
func (t *compressedText) section() content.Section {
	pages := content.LargeRecords(textPageBytes, int64(len(t.pages)), t.readPage)
	return content.Concat(pages, content.Bytes(t.rest))
}

func (t *compressedText) readPage(_ context.Context, dst []byte, number, offset int64) error {
	page, err := snappy.Decode(nil, t.pages[number])
	if err != nil {
		return err
	}
	copy(dst, page[offset:])
	return nil
}

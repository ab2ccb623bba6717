package image

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/adler32"
	"hash/crc32"
	"slices"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/table"
	"h5fuse/internal/view"
)

// PNG is a preview.
var PNG = view.Format{Suffix: "png", New: newPNG}

const (
	// maxPreviewSide is the most pixels along a side of a preview. A longer array is thinned.
	maxPreviewSide = 8192

	pngSignature     = "\x89PNG\r\n\x1a\n"
	pngChunkOverhead = 12
	// storedBlockHeader starts a deflate block that is not compressed.
	storedBlockHeader = 5
)

// colourTypes are PNG's, by the number of channels.
var colourTypes = map[int64]byte{1: 0, 3: 2, 4: 6}

// preview is a grey PNG of an array of two axes, or one in colour of bytes with a third. Its rows are
// stored without compression, one to a PNG chunk, so that its size and the place of each row follow
// from the shape alone.
type preview struct {
	numeric
	picture  picture
	channels int64
}

func newPNG(ctx context.Context, s view.Subject) (view.File, error) {
	shown, err := pictureOf(ctx, s)
	if err != nil {
		return view.File{}, err
	}
	dataset, err := thinned(shown.dataset)
	if err != nil {
		return view.File{}, err
	}
	shown.dataset = dataset
	p := &preview{picture: shown, channels: 1}
	if colour, ok := asColour(dataset); ok {
		p.numeric = colour
		p.channels = colour.shape[2]
	} else {
		p.numeric, err = newNumeric(shown.shape(), dataset.ElementType(), 2, 2, "f2")
	}
	if err != nil {
		return view.File{}, err
	}
	if slices.Max(p.shape) > maxPreviewSide {
		return view.File{}, fault.Absent("an element of an array type is too large to preview")
	}
	return view.File{Size: p.file(0, nil).Size(), Open: content.Derived(shown.open, p.open)}, nil
}

func thinned(d table.Dataset) (table.Dataset, error) {
	shape := d.Shape()
	if len(shape) < 2 || max(shape[0], shape[1]) <= maxPreviewSide {
		return d, nil
	}
	step := (max(shape[0], shape[1]) + maxPreviewSide - 1) / maxPreviewSide
	return d.Sliced(fmt.Sprintf("::%d,::%d", step, step))
}

func asColour(d table.Dataset) (numeric, bool) {
	n, err := newNumeric(d.Shape(), d.ElementType(), 3, 3)
	if err != nil {
		return numeric{}, false
	}
	element, _ := d.ElementType().Element()
	return n, element.Code() == "|u1" && (n.shape[2] == 3 || n.shape[2] == 4)
}

// lineBytes counts the byte that names a line's filter, which stays 0 for none.
func (p *preview) lineBytes() int64 { return 1 + p.shape[1]*p.channels }

// scanlines makes the lines of a preview from raw bytes.
type scanlines struct {
	*preview
	raw      content.Section
	contrast contrast // of a grey one
}

func (s *scanlines) newRow() []byte { return make([]byte, s.shape[1]*s.channels*s.size) }

// read takes a buffer from newRow.
func (s *scanlines) read(ctx context.Context, line, row []byte, y int64) error {
	if err := content.ReadFull(ctx, s.raw, row, y*int64(len(row))); err != nil {
		return err
	}
	if s.channels > 1 {
		copy(line[1:], row)
		return nil
	}
	for x := range s.shape[1] {
		line[1+x] = s.contrast.shade(s.value(row[x*s.size:]))
	}
	return nil
}

func (p *preview) open(ctx context.Context, raw content.Content) (content.Content, error) {
	lines := &scanlines{preview: p, raw: raw}
	if p.channels == 1 {
		var err error
		if lines.contrast, err = p.chooseContrast(ctx, raw); err != nil {
			return nil, err
		}
	}
	checksum, err := lines.checksum(ctx)
	if err != nil {
		return nil, err
	}
	return content.Computed(p.file(checksum, lines), raw), nil
}

func (p *preview) chooseContrast(ctx context.Context, pixels content.Section) (c contrast, err error) {
	dataset, n := p.picture.dataset, p.numeric
	fills, err := dataset.Fills(ctx)
	if err != nil {
		return c, err
	}
	if p.picture.isTransposed { // Render must not wait for what is rendered itself
		stored, err := dataset.Open(ctx)
		if err != nil {
			return c, err
		}
		defer stored.Close()
		pixels, n.shape = stored, dataset.Shape()
	}
	// A file manager opens many previews at once, and each holds its samples.
	err = p.picture.engine.Render(ctx, 8*sampleCount(n), func() (err error) {
		c, err = chooseContrast(ctx, n, pixels, fills)
		return err
	})
	return c, err
}

// checksum ends the zlib stream. It covers every pixel, and so takes a pass of its own.
func (s *scanlines) checksum(ctx context.Context) (uint32, error) {
	sum := adler32.New()
	line, row := make([]byte, s.lineBytes()), s.newRow()
	for y := range s.shape[0] {
		if err := s.read(ctx, line, row, y); err != nil {
			return 0, err
		}
		sum.Write(line)
	}
	return sum.Sum32(), nil
}

func (p *preview) chunkBytes() int64 { return pngChunkOverhead + storedBlockHeader + p.lineBytes() }

func (p *preview) file(checksum uint32, lines *scanlines) content.Section {
	const bitDepth = 8
	description := binary.BigEndian.AppendUint32(nil, uint32(p.shape[1]))
	description = binary.BigEndian.AppendUint32(description, uint32(p.shape[0]))
	description = append(description, bitDepth, colourTypes[p.channels], 0, 0, 0)
	zlibHeader := []byte{0x78, 0x01}
	head := appendChunk([]byte(pngSignature), "IHDR", description)
	head = appendChunk(head, "IDAT", zlibHeader)

	emptyLastBlock := []byte{1, 0, 0, 0xff, 0xff}
	tail := appendChunk(nil, "IDAT", binary.BigEndian.AppendUint32(emptyLastBlock, checksum))
	tail = appendChunk(tail, "IEND", nil)

	rows := content.Records(p.chunkBytes(), p.shape[0], lines.fillChunks)
	return content.Concat(content.Bytes(head), rows, content.Bytes(tail))
}

func (s *scanlines) fillChunks(ctx context.Context, dst []byte, y int64) error {
	block, row := make([]byte, storedBlockHeader+s.lineBytes()), s.newRow()
	binary.LittleEndian.PutUint16(block[1:], uint16(s.lineBytes()))
	binary.LittleEndian.PutUint16(block[3:], ^uint16(s.lineBytes()))
	for chunk := range slices.Chunk(dst, int(s.chunkBytes())) {
		if err := s.read(ctx, block[storedBlockHeader:], row, y); err != nil {
			return err
		}
		appendChunk(chunk[:0], "IDAT", block)
		y++
	}
	return nil
}

func appendChunk(out []byte, kind string, data []byte) []byte {
	out = binary.BigEndian.AppendUint32(out, uint32(len(data)))
	start := len(out)
	out = append(out, kind...)
	out = append(out, data...)
	return binary.BigEndian.AppendUint32(out, crc32.ChecksumIEEE(out[start:]))
}

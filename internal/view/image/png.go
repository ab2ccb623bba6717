package image

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/adler32"
	"hash/crc32"
	"slices"
	"strings"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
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
var colourTypes = map[int64]byte{1: 0, rgb: 2, rgba: 6}

// paletteType is the colour type of a grey picture that has masked pixels.
const paletteType = 3

// maskColour is a blue that no shade of grey resembles.
var maskColour = []byte{0x2b, 0x5c, 0xb8}

// preview is a PNG. Its rows are stored without compression, one to a PNG chunk, so that its size and the place
// of each row follow from the shape alone.
type preview struct {
	raster
	picture picture
}

func newPNG(ctx context.Context, s view.Subject) (view.File, error) {
	whole, err := pictureOf(ctx, s)
	if err != nil {
		return view.File{}, err
	}
	p, err := newPreview(whole)
	if err != nil {
		return view.File{}, err
	}
	size := p.file(0, &scanlines{preview: p, contrast: &contrast{}}).Size()
	return view.File{Size: size, Open: content.Derived(p.picture.open, p.open)}, nil
}

// newPreview thins a large picture by one step along both sides.
func newPreview(shown picture) (*preview, error) {
	r, err := rasterOf(shown)
	if err != nil {
		return nil, err
	}
	if max(r.height, r.width) <= maxPreviewSide {
		return &preview{r, shown}, nil
	}
	step := (max(r.height, r.width) + maxPreviewSide - 1) / maxPreviewSide
	index := []string{fmt.Sprintf("::%d", step), fmt.Sprintf("::%d", step)}
	if r.isPlanar {
		index = slices.Insert(index, 0, ":")
	}
	if len(shown.dataset.Shape()) < len(index) {
		return nil, fault.Absent("an element of an array type is too large to preview")
	}
	shown.dataset, err = shown.dataset.Sliced(strings.Join(index, ","))
	r.height = (r.height + step - 1) / step
	r.width = (r.width + step - 1) / step
	return &preview{r, shown}, err
}

// lineBytes counts the byte that names a line's filter, which stays 0 for none.
func (p *preview) lineBytes() int64 { return 1 + p.width*p.channels }

// scanlines makes the lines of a preview from raw bytes.
type scanlines struct {
	*preview
	raw      content.Section
	contrast *contrast
}

func (s *scanlines) read(ctx context.Context, line []byte, rows *rowReader, y int64) error {
	values, err := rows.read(ctx, y)
	if err != nil {
		return err
	}
	s.contrast.shadeRow(line[1:], values)
	return nil
}

func (p *preview) open(ctx context.Context, raw content.Content) (content.Content, error) {
	contrast, err := p.chooseContrast(ctx, raw)
	if err != nil {
		return nil, err
	}
	lines := &scanlines{p, raw, contrast}
	checksum, err := lines.checksum(ctx)
	if err != nil {
		return nil, err
	}
	return content.Computed(p.file(checksum, lines), raw), nil
}

func (p *preview) chooseContrast(ctx context.Context, pixels content.Section) (c *contrast, err error) {
	dataset, r := p.picture.dataset, p.raster
	if r.channels > 1 && isByte(dataset.ElementType()) {
		return byteContrast(r), nil
	}
	fills, err := dataset.Fills(ctx)
	if err != nil {
		return nil, err
	}
	if p.picture.isTransposed { // Render must not wait for what is rendered itself
		stored, err := dataset.Open(ctx)
		if err != nil {
			return nil, err
		}
		defer stored.Close()
		pixels, r = stored, r.transposed()
	}
	// A file manager opens many previews at once, and each holds its samples.
	err = p.picture.engine.Render(ctx, 8*r.sampleCount(), func() error {
		found, err := newSurvey(ctx, r, pixels, fills)
		if err == nil {
			c = found.contrast()
		}
		return err
	})
	return c, err
}

// checksum ends the zlib stream. It covers every pixel, and so takes a pass of its own.
func (s *scanlines) checksum(ctx context.Context) (uint32, error) {
	sum := adler32.New()
	line, rows := make([]byte, s.lineBytes()), s.rows(s.raw)
	for y := range s.height {
		if err := s.read(ctx, line, rows, y); err != nil {
			return 0, err
		}
		sum.Write(line)
	}
	return sum.Sum32(), nil
}

func (p *preview) chunkBytes() int64 { return pngChunkOverhead + storedBlockHeader + p.lineBytes() }

func (p *preview) file(checksum uint32, lines *scanlines) content.Section {
	zlibHeader := []byte{0x78, 0x01}
	head := appendChunk(p.header(lines.contrast.marksMasked), "IDAT", zlibHeader)

	emptyLastBlock := []byte{1, 0, 0, 0xff, 0xff}
	tail := appendChunk(nil, "IDAT", binary.BigEndian.AppendUint32(emptyLastBlock, checksum))
	tail = appendChunk(tail, "IEND", nil)

	rows := content.Records(p.chunkBytes(), p.height, lines.fillChunks)
	return content.Concat(content.Bytes(head), rows, content.Bytes(tail))
}

// header has one size whether or not any pixel is masked, since only reading them all tells that.
func (p *preview) header(marksMasked bool) []byte {
	const bitDepth, paletteBytes = 8, 3 << 8
	colourType := colourTypes[p.channels]
	if marksMasked {
		colourType = paletteType
	}
	description := binary.BigEndian.AppendUint32(nil, uint32(p.width))
	description = binary.BigEndian.AppendUint32(description, uint32(p.height))
	description = append(description, bitDepth, colourType, 0, 0, 0)
	header := appendChunk([]byte(pngSignature), "IHDR", description)
	if p.channels > 1 {
		return header
	}
	if !marksMasked {
		return appendChunk(header, "paDs", make([]byte, paletteBytes)) // the case of the letters tells readers to skip it
	}
	palette := slices.Clone(maskColour)
	for shade := byte(1); shade != 0; shade++ {
		palette = append(palette, shade, shade, shade)
	}
	return appendChunk(header, "PLTE", palette)
}

func (s *scanlines) fillChunks(ctx context.Context, dst []byte, y int64) error {
	block, rows := make([]byte, storedBlockHeader+s.lineBytes()), s.rows(s.raw)
	binary.LittleEndian.PutUint16(block[1:], uint16(s.lineBytes()))
	binary.LittleEndian.PutUint16(block[3:], ^uint16(s.lineBytes()))
	for chunk := range slices.Chunk(dst, int(s.chunkBytes())) {
		if err := s.read(ctx, block[storedBlockHeader:], rows, y); err != nil {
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

package image

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"hash/adler32"
	"hash/crc32"
	"math"
	"slices"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/table"
	"h5fuse/internal/view"
)

const (
	// maxPreviewSide is the most pixels along a side of a preview. A longer array is thinned.
	maxPreviewSide = 8192
	// stretchSamples values, spread evenly, choose the contrast.
	stretchSamples = 1 << 18
	// clippedShare of the values at each end become black or white.
	clippedShare = 0.005
)

// preview is a grey PNG of a 2-D array, or one in colour of bytes with a third axis. Its rows are stored without compression, one to a PNG
// chunk, so that its size and the place of each row follow from the shape alone.
type preview struct {
	numeric
	of    table.Dataset
	fills []float64
}

// PNG is a preview.
var PNG = view.Format{Suffix: "png", New: newPNG}

func newPNG(_ context.Context, s view.Subject) (_ view.File, err error) {
	d := s.Dataset
	if shape := d.Shape(); len(shape) >= 2 && max(shape[0], shape[1]) > maxPreviewSide {
		step := (max(shape[0], shape[1]) + maxPreviewSide - 1) / maxPreviewSide
		if d, err = d.Sliced(fmt.Sprintf("::%d,::%d", step, step)); err != nil {
			return view.File{}, err
		}
	}
	n, err := newNumeric(d.Shape(), d.ElementType(), 3, 3)
	if element, _ := d.ElementType().Element(); err != nil || element.Code() != "|u1" || n.shape[2] != 3 && n.shape[2] != 4 {
		n, err = newNumeric(d.Shape(), d.ElementType(), 2, 2, "f2")
	}
	if err != nil {
		return view.File{}, err
	} else if slices.Max(n.shape) > maxPreviewSide {
		return view.File{}, fault.Absent("an element of an array type is too large to preview")
	}
	p := preview{numeric: n, of: d}
	return view.File{Size: p.file(0, nil).Size(), Open: content.Derived(d.Open, p.open)}, nil
}

// scanlineFunc fills a line, whose first byte stays 0: no filter.
type scanlineFunc func(ctx context.Context, dst []byte, y int64) error

func (p preview) channels() int64 { return append(slices.Clip(p.shape), 1)[2] }

func (p preview) open(ctx context.Context, raw content.Content) (_ content.Content, err error) {
	width := p.shape[1] * p.channels()
	scanline := func(ctx context.Context, dst []byte, y int64) error {
		return content.ReadFull(ctx, raw, dst[1:], y*width)
	}
	if p.channels() == 1 {
		if scanline, err = p.stretched(ctx, raw); err != nil {
			return nil, err
		}
	}
	// The stream ends with a checksum of every pixel, which takes a pass of its own.
	checksum := adler32.New()
	for y := range p.shape[0] {
		line := make([]byte, 1+width)
		if err := scanline(ctx, line, y); err != nil {
			return nil, err
		}
		checksum.Write(line)
	}
	return content.Computed(p.file(checksum.Sum32(), scanline), raw), nil
}

// stretched reads the array for its contrast.
func (p preview) stretched(ctx context.Context, raw content.Content) (_ scanlineFunc, err error) {
	if p.fills, err = p.of.Fills(ctx); err != nil {
		return nil, err
	}
	height, width := p.shape[0], p.shape[1]
	values := make([]float64, 0, min(height*width, stretchSamples+height))
	row, step := make([]byte, width*p.size), (height*width+stretchSamples-1)/stretchSamples
	for y := range height {
		if err := content.ReadFull(ctx, raw, row, y*int64(len(row))); err != nil {
			return nil, err
		}
		for x := y % step; x < width; x += step {
			if value := p.value(row[x*p.size:]); p.measurement(value) {
				values = append(values, value)
			}
		}
	}
	low, high := stretch(values)
	return func(ctx context.Context, dst []byte, y int64) error {
		row := make([]byte, width*p.size)
		if err := content.ReadFull(ctx, raw, row, y*int64(len(row))); err != nil {
			return err
		}
		for x := range width {
			value := p.value(row[x*p.size:])
			if level := (value/2 - low/2) / (high/2 - low/2); level > 0 && !slices.Contains(p.fills, value) {
				dst[1+x] = byte(min(level, 1)*255 + 0.5)
			}
		}
		return nil
	}, nil
}

// stretch returns the values that become black and white.
func stretch(values []float64) (low, high float64) {
	if len(values) == 0 {
		return 0, 1
	}
	slices.Sort(values)
	values = withoutMarkers(values)
	clipped := int(clippedShare * float64(len(values)))
	if low, high = values[clipped], values[len(values)-1-clipped]; low == high {
		return values[0], values[len(values)-1]
	}
	return low, high
}

// withoutMarkers drops the least and the greatest of sorted values if they lie far from all others.
// Such a value stands for missing data, however many elements have it.
func withoutMarkers(values []float64) []float64 {
	const far = 100
	least, greatest := values[0], values[len(values)-1]
	start, _ := slices.BinarySearch(values, math.Nextafter(least, math.Inf(1)))
	end, _ := slices.BinarySearch(values, greatest)
	if start >= end {
		return values
	}
	under, over := values[start]-least, greatest-values[end-1]
	spread := cmp.Or(values[end-1]-values[start], min(under, over))
	if under <= far*spread {
		start = 0
	}
	if over <= far*spread {
		end = len(values)
	}
	return values[start:end]
}

// measurement reports whether a value should count towards the contrast. Detectors mark gaps and
// bad pixels with the two greatest values of an unsigned type.
func (p preview) measurement(value float64) bool {
	if slices.Contains(p.fills, value) {
		return false
	} else if p.kind == 'u' && p.size > 1 {
		return value < math.Ldexp(1, 8*int(p.size))-2
	}
	return !math.IsNaN(value) && !math.IsInf(value, 0)
}

func (p preview) file(checksum uint32, scanline scanlineFunc) content.Section {
	const (
		chunkOverhead = 12
		blockHeader   = 5
	)
	height, line := p.shape[0], 1+p.shape[1]*p.channels()
	colourType := map[int64]byte{1: 0, 3: 2, 4: 6}[p.channels()]
	size := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(p.shape[1])), uint32(height))
	head := appendChunk([]byte("\x89PNG\r\n\x1a\n"), "IHDR", append(size, 8, colourType, 0, 0, 0))
	head = appendChunk(head, "IDAT", []byte{0x78, 0x01}) // the zlib header
	lastBlock := []byte{1, 0, 0, 0xff, 0xff}
	tail := appendChunk(appendChunk(nil, "IDAT", binary.BigEndian.AppendUint32(lastBlock, checksum)), "IEND", nil)
	rowBytes := chunkOverhead + blockHeader + line
	return content.Concat{content.Bytes(head), content.Records(rowBytes, height, func(ctx context.Context, dst []byte, first int64) error {
		for i := range int64(len(dst)) / rowBytes {
			block := make([]byte, blockHeader+line)
			binary.LittleEndian.PutUint16(block[1:], uint16(line))
			binary.LittleEndian.PutUint16(block[3:], ^uint16(line))
			if err := scanline(ctx, block[blockHeader:], first+i); err != nil {
				return err
			}
			appendChunk(dst[i*rowBytes:][:0], "IDAT", block)
		}
		return nil
	}), content.Bytes(tail)}
}

func appendChunk(out []byte, kind string, data []byte) []byte {
	out = binary.BigEndian.AppendUint32(out, uint32(len(data)))
	start := len(out)
	out = append(append(out, kind...), data...)
	return binary.BigEndian.AppendUint32(out, crc32.ChecksumIEEE(out[start:]))
}

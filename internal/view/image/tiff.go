package image

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/view"
)

// tiff lays out a header, then a directory for each frame, then the raw frames, each as one strip.
type tiff struct {
	numeric
	frames, height, width int64
	word                  int64 // the size of an offset: 4, or 8 in BigTIFF
	// shared end each directory, at the offsets that their values have in sharedValues.
	shared       []tiffField
	sharedValues []byte
}

// TIFF field types.
const (
	tiffText   = 2
	tiffShort  = 3
	tiffLong   = 4
	tiffDouble = 12
	tiffLong8  = 16
)

// tiffFields are in every directory, before the shared ones.
const tiffFields = 11

// TIFF has a page for each frame, with the values as they are.
var TIFF = view.Format{Suffix: "tif", New: newTIFF}

func newTIFF(ctx context.Context, s view.Subject) (view.File, error) {
	p, err := pictureOf(ctx, s)
	if err != nil {
		return view.File{}, err
	}
	n, err := newNumeric(p.shape(), s.ElementType(), 2, 3, "f2", "c8", "c16")
	if err != nil {
		return view.File{}, err
	}
	fills, err := s.Fills(ctx)
	if err != nil {
		return view.File{}, err
	}
	var shared []sharedField
	if p.grid != nil {
		shared = geoFields(n.order, p.grid)
	}
	if len(fills) > 0 {
		shared = append(shared, noDataField(fills[0]))
	}
	header, err := tiffHeader(n, shared)
	if err != nil {
		return view.File{}, err
	}
	return view.File{Size: header.Size() + s.Count()*int64(s.ElementType().Size), Open: content.WithHeader(header, p.open)}, nil
}

// tiffHeader is what makes raw elements a TIFF file.
func tiffHeader(n numeric, shared []sharedField) (content.Section, error) {
	rank := len(n.shape)
	f := tiff{numeric: n, frames: 1, height: n.shape[rank-2], width: n.shape[rank-1], word: 4}
	if rank == 3 {
		f.frames = n.shape[0]
	}
	for _, field := range shared {
		f.shared = append(f.shared, tiffField{field.tag, field.kind, field.count, tiffHeaderBytes + int64(len(f.sharedValues))})
		f.sharedValues = append(f.sharedValues, field.value...)
		f.sharedValues = append(f.sharedValues, make([]byte, -len(field.value)&(alignment-1))...)
	}
	if max(f.frames, f.height, f.width) > math.MaxUint32 {
		return nil, fault.Absent("an axis is too long for TIFF")
	}
	if f.dataStart()+f.frames*f.frameBytes() > math.MaxUint32 {
		f.word = 8
	}
	directories := content.Records(f.directoryBytes(), f.frames, f.fillDirectories)
	return content.Concat(content.Bytes(f.fileHeader()), content.Bytes(f.sharedValues), directories), nil
}

func (f tiff) fileHeader() []byte {
	const classicMagic, bigMagic = 42, 43
	header := make([]byte, tiffHeaderBytes)
	out := append(header[:0], "II"...)
	if f.order == binary.BigEndian {
		out = append(header[:0], "MM"...)
	}
	if f.word == 4 {
		out = f.order.AppendUint16(out, classicMagic)
	} else {
		out = f.order.AppendUint16(out, bigMagic)
		out = f.order.AppendUint16(out, uint16(f.word))
		out = f.order.AppendUint16(out, 0)
	}
	f.appendWord(out, f.directoryStart(0))
	return header
}

func (f tiff) fillDirectories(_ context.Context, dst []byte, frame int64) error {
	for directory := range slices.Chunk(dst, int(f.directoryBytes())) {
		f.appendDirectory(directory[:0], frame)
		frame++
	}
	return nil
}

// Every part before the frames is a multiple of alignment, so that those are aligned.
const alignment, tiffHeaderBytes = 16, 16

func (f tiff) directoryStart(frame int64) int64 {
	return tiffHeaderBytes + int64(len(f.sharedValues)) + frame*f.directoryBytes()
}

func (f tiff) fields() int64 { return tiffFields + int64(len(f.shared)) }
func (f tiff) directoryBytes() int64 {
	return (8 + f.fields()*(4+2*f.word) + f.word + alignment - 1) / alignment * alignment
}
func (f tiff) dataStart() int64  { return f.directoryStart(f.frames) }
func (f tiff) frameBytes() int64 { return f.height * f.width * f.size }

func (f tiff) appendWord(out []byte, value int64) []byte {
	if f.word == 4 {
		return f.order.AppendUint32(out, uint32(value))
	}
	return f.order.AppendUint64(out, uint64(value))
}

// tiffField has a value that fits in a word, or else the offset of a longer one.
type tiffField struct {
	tag, kind    uint16
	count, value int64
}

func (f tiff) appendDirectory(out []byte, frame int64) []byte {
	offsetType := uint16(tiffLong)
	if f.word == 4 {
		out = f.order.AppendUint16(out, uint16(f.fields()))
	} else {
		offsetType = tiffLong8
		out = f.appendWord(out, f.fields())
	}
	fields := [tiffFields]tiffField{
		{256, tiffLong, 1, f.width},
		{257, tiffLong, 1, f.height},
		{258, tiffShort, 1, 8 * f.size}, // bits a sample
		{259, tiffShort, 1, 1},          // no compression
		{262, tiffShort, 1, 1},          // zero is black
		{273, offsetType, 1, f.dataStart() + frame*f.frameBytes()},
		{277, tiffShort, 1, 1},       // samples a pixel
		{278, tiffLong, 1, f.height}, // rows a strip
		{279, offsetType, 1, f.frameBytes()},
		{284, tiffShort, 1, 1}, // one plane
		{339, tiffShort, 1, sampleFormats[f.kind]},
	}
	for _, field := range fields {
		out = f.appendField(out, field)
	}
	for _, field := range f.shared {
		out = f.appendField(out, field)
	}
	if frame == f.frames-1 {
		return f.appendWord(out, 0)
	}
	return f.appendWord(out, f.directoryStart(frame+1))
}

func (f tiff) appendField(out []byte, field tiffField) []byte {
	out = f.order.AppendUint16(out, field.tag)
	out = f.order.AppendUint16(out, field.kind)
	out = f.appendWord(out, field.count)
	end := len(out) + int(f.word) // a short value stands at the start of its word
	switch {
	case field.count == 1 && field.kind == tiffShort:
		out = f.order.AppendUint16(out, uint16(field.value))
	case field.count == 1 && field.kind == tiffLong:
		out = f.order.AppendUint32(out, uint32(field.value))
	default:
		out = f.appendWord(out, field.value)
	}
	return append(out, make([]byte, end-len(out))...)
}

var sampleFormats = map[byte]int64{'u': 1, 'i': 2, 'f': 3, 'c': 6}

package image

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/view"
)

// tiff lays out a header, then a directory for each frame, then the raw frames, each as one strip.
type tiff struct {
	numeric
	frames, height, width, channels int64
	word                            int64 // the size of an offset: 4, or 8 in BigTIFF
	// shared are the fields that are the same in each directory. Those of their values that exceed a word are in sharedValues.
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

// stripOffsetTag is that of the one field in which the directories differ.
const stripOffsetTag = 273

// TIFF has a page for each frame, with the values as they are.
var TIFF = view.Format{Suffix: "tif", LongSuffix: "tiff", New: newTIFF}

func newTIFF(ctx context.Context, s view.Subject) (view.File, error) {
	p, err := pictureOf(ctx, s)
	if err != nil {
		return view.File{}, err
	}
	f, err := tiffOf(p)
	if err != nil {
		return view.File{}, err
	}
	fills, err := s.Fills(ctx)
	if err != nil {
		return view.File{}, err
	}
	var shared []sharedField
	if p.grid != nil {
		shared = geoFields(f.order, p.grid)
	}
	if len(fills) > 0 {
		shared = append(shared, noDataField(fills[0]))
	}
	header := f.header(shared)
	return view.File{Size: header.Size() + s.Count()*int64(s.ElementType().Size), Open: content.WithHeader(header, p.open)}, nil
}

// tiffOf takes a last axis of 3 or 4 bytes for colours, unless it is one of a map's.
func tiffOf(p picture) (tiff, error) {
	n, err := newNumeric(p.shape(), p.dataset.ElementType(), 0, anyRank, "f2", "c8", "c16")
	if err != nil {
		return tiff{}, err
	}
	f := tiff{numeric: n, frames: 1, channels: 1, word: 4}
	sides := n.shape
	if last := len(sides) - 1; last >= 2 && (sides[last] == rgb || sides[last] == rgba) && isByte(p.dataset.ElementType()) && !p.isMap {
		f.channels, sides = sides[last], sides[:last]
	}
	if len(sides) == 3 {
		f.frames, sides = sides[0], sides[1:]
	}
	if len(sides) != 2 {
		return tiff{}, fault.Absent("the format takes 2 or 3 axes, and the shape is %s%s", dtype.Tuple(n.shape), pickFrame(n.shape, 3, "tif"))
	}
	f.height, f.width = sides[0], sides[1]
	if max(f.frames, f.height, f.width) > math.MaxUint32 {
		return tiff{}, fault.Absent("an axis is too long for TIFF")
	}
	return f, nil
}

// header is what makes raw elements a TIFF file.
func (f tiff) header(more []sharedField) content.Section {
	f.share(more)
	if f.dataStart()+f.frames*f.frameBytes() > math.MaxUint32 {
		f.word = 8
		f.share(more)
	}
	directories := content.Records(f.directoryBytes(), f.frames, f.fillDirectories)
	return content.Concat(content.Bytes(f.fileHeader()), content.Bytes(f.sharedValues), directories)
}

// share lays out the fields that describe every frame, and then some more, whose tags are greater.
func (f *tiff) share(more []sharedField) {
	const zeroIsBlack, isRGB, unassociatedAlpha = 1, 2, 2
	photometric := uint16(zeroIsBlack)
	if f.channels > 1 {
		photometric = isRGB
	}
	perChannel := func(value uint16) []uint16 { return slices.Repeat([]uint16{value}, int(f.channels)) }
	fields := []sharedField{
		newSharedField(f.order, 256, tiffLong, uint32(f.width)),
		newSharedField(f.order, 257, tiffLong, uint32(f.height)),
		newSharedField(f.order, 258, tiffShort, perChannel(uint16(8*f.size))...), // bits a sample
		newSharedField(f.order, 259, tiffShort, uint16(1)),                       // no compression
		newSharedField(f.order, 262, tiffShort, photometric),
		{stripOffsetTag, f.offsetType(), 1, nil},
		newSharedField(f.order, 277, tiffShort, uint16(f.channels)),
		newSharedField(f.order, 278, tiffLong, uint32(f.height)), // rows a strip
		{279, f.offsetType(), 1, f.appendWord(nil, f.frameBytes())},
		newSharedField(f.order, 284, tiffShort, uint16(1)), // one plane
	}
	if f.channels == rgba {
		fields = append(fields, newSharedField(f.order, 338, tiffShort, uint16(unassociatedAlpha)))
	}
	fields = append(fields, newSharedField(f.order, 339, tiffShort, perChannel(sampleFormats[f.kind])...))

	f.shared, f.sharedValues = nil, nil
	for _, field := range append(fields, more...) {
		word := make([]byte, f.word)
		if int64(len(field.value)) <= f.word {
			copy(word, field.value)
		} else {
			f.appendWord(word[:0], tiffHeaderBytes+int64(len(f.sharedValues)))
			f.sharedValues = append(f.sharedValues, field.value...)
			f.sharedValues = append(f.sharedValues, make([]byte, -len(field.value)&(alignment-1))...)
		}
		f.shared = append(f.shared, tiffField{field.tag, field.kind, field.count, word})
	}
}

func (f tiff) offsetType() uint16 {
	if f.word == 4 {
		return tiffLong
	}
	return tiffLong8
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

func (f tiff) fields() int64 { return int64(len(f.shared)) }
func (f tiff) directoryBytes() int64 {
	return (8 + f.fields()*(4+2*f.word) + f.word + alignment - 1) / alignment * alignment
}
func (f tiff) dataStart() int64  { return f.directoryStart(f.frames) }
func (f tiff) frameBytes() int64 { return f.height * f.width * f.channels * f.size }

func (f tiff) appendWord(out []byte, value int64) []byte {
	if f.word == 4 {
		return f.order.AppendUint32(out, uint32(value))
	}
	return f.order.AppendUint64(out, uint64(value))
}

// tiffField is an entry of a directory. Its word holds a value that fits, or else the offset of a longer one.
type tiffField struct {
	tag, kind uint16
	count     int64
	word      []byte
}

func (f tiff) appendDirectory(out []byte, frame int64) []byte {
	if f.word == 4 {
		out = f.order.AppendUint16(out, uint16(f.fields()))
	} else {
		out = f.appendWord(out, f.fields())
	}
	for _, field := range f.shared {
		out = f.order.AppendUint16(out, field.tag)
		out = f.order.AppendUint16(out, field.kind)
		out = f.appendWord(out, field.count)
		if field.tag == stripOffsetTag {
			out = f.appendWord(out, f.dataStart()+frame*f.frameBytes())
		} else {
			out = append(out, field.word...)
		}
	}
	if frame == f.frames-1 {
		return f.appendWord(out, 0)
	}
	return f.appendWord(out, f.directoryStart(frame+1))
}

var sampleFormats = map[byte]uint16{'u': 1, 'i': 2, 'f': 3, 'c': 6}

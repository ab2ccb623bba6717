package table

import (
	"context"
	"encoding/binary"
	"slices"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
)

// maxElementBytes bounds the whole elements that some rows hold. Past it, each value is read on its own.
const maxElementBytes = 2 * MaxBlockBytes

// field is a part of each element of a flat dataset.
type field struct {
	dataset        Dataset
	stride, offset int
	t              *dtype.Type
}

func (f field) extent(context.Context, *Reader) (Extent, error) {
	size := int64(f.t.Size)
	return Extent{Typical: size, Most: size, Stride: int64(f.stride)}, nil
}

func (f field) read(r *Rows) (Cells, error) {
	stored, err := f.readStored(r)
	if err != nil || !f.t.BigEndian {
		return stored, err
	}
	swapped := newCells(r, f.t.Size)
	for i := range int(r.Count) {
		copy(swapped.At(i), stored.At(i))
		slices.Reverse(swapped.At(i))
	}
	return swapped, nil
}

func newCells(r *Rows, size int) Cells {
	return Cells{Data: r.Buffer(r.Count * int64(size)), Stride: size, Size: size}
}

func (f field) readStored(r *Rows) (Cells, error) {
	if elements, ok := r.elements[f.dataset]; ok {
		return f.cellsIn(elements), nil
	}
	opened, err := r.reader.dataset(r.ctx, f.dataset)
	if err != nil {
		return Cells{}, err
	}
	size := r.Count * int64(f.stride)
	if f.stride > f.t.Size && r.elementBytes+size > maxElementBytes {
		return f.readEach(r, opened.raw)
	}
	elements, err := r.read(opened.raw, r.First*int64(f.stride), size)
	if err != nil {
		return Cells{}, err
	}
	if r.elements == nil {
		r.elements = map[Dataset][]byte{}
	}
	r.elements[f.dataset] = elements
	r.elementBytes += size
	return f.cellsIn(elements), nil
}

func (f field) cellsIn(elements []byte) Cells {
	return Cells{Data: elements[f.offset:], Stride: f.stride, Size: f.t.Size}
}

func (f field) readEach(r *Rows, raw content.Section) (Cells, error) {
	cells := newCells(r, f.t.Size)
	for i := range r.Count {
		if err := content.ReadFull(r.ctx, raw, cells.At(int(i)), f.start(r.First+i)); err != nil {
			return Cells{}, err
		}
	}
	return cells, nil
}

func (f field) start(row int64) int64 { return row*int64(f.stride) + int64(f.offset) }

func (f field) value(r *Rows) (Value, error) {
	opened, err := r.reader.dataset(r.ctx, f.dataset)
	if err != nil {
		return Value{}, err
	}
	return Value{Stored: content.Slice(opened.raw, f.start(r.First), int64(f.t.Size))}, nil
}

// fixedStrings are padded to one length.
type fixedStrings struct{ field }

// Unterminated keeps the zero bytes inside the strings of a column that Columns or Part has made.
func Unterminated(c Column) Column {
	if strings, isFixed := c.source.(fixedStrings); isFixed {
		padded := *strings.t
		padded.Terminated = false
		strings.t = &padded
		c.source = strings
	}
	return c
}

func (f fixedStrings) extent(context.Context, *Reader) (Extent, error) {
	size := int64(f.t.Size)
	return Extent{
		Typical: size + SliceBytes,
		Most:    size + SliceBytes,
		Stride:  int64(f.stride),
		Text:    utf8Growth * size,
		Escaped: utf8Growth * size,
	}, nil
}

func (f fixedStrings) read(r *Rows) (Cells, error) {
	padded, err := f.field.read(r)
	if err != nil {
		return Cells{}, err
	}
	texts := make([][]byte, r.Count)
	for i := range texts {
		texts[i] = f.t.Text(padded.At(i))
	}
	return Cells{Texts: texts}, nil
}

func (f fixedStrings) value(r *Rows) (Value, error) {
	value, err := f.field.value(r)
	value.padded = f.t
	return value, err
}

// varStrings vary in length. In the raw file each ends in a newline.
type varStrings struct{ dataset Dataset }

func (v varStrings) extent(ctx context.Context, r *Reader) (Extent, error) {
	opened, err := r.dataset(ctx, v.dataset)
	if err != nil {
		return Extent{}, err
	}
	return Extent{
		Typical: opened.raw.Size()/max(1, v.dataset.Count()) + SliceBytes,
		Most:    opened.longest + SliceBytes,
		Text:    utf8Growth * opened.longest,
		Escaped: utf8Growth * opened.longest,
		lengths: v,
	}, nil
}

// locate returns the raw bytes of some rows, and reads none of them.
func (v varStrings) locate(ctx context.Context, r *Reader, first, count int64) (content.Section, error) {
	opened, err := r.dataset(ctx, v.dataset)
	if err != nil {
		return nil, err
	}
	var bounds [2]int64
	for i, row := range []int64{first, first + count} {
		var offset [8]byte
		if err := content.ReadFull(ctx, opened.offsets, offset[:], 8*row); err != nil {
			return nil, err
		}
		bounds[i] = int64(binary.LittleEndian.Uint64(offset[:]))
	}
	return content.Slice(opened.raw, bounds[0], bounds[1]-bounds[0]), nil
}

// storedBytes leaves out the newlines.
func (v varStrings) storedBytes(ctx context.Context, r *Reader, first, count int64) (int64, error) {
	lines, err := v.locate(ctx, r, first, count)
	if err != nil {
		return 0, err
	}
	return lines.Size() - count, nil
}

func (v varStrings) value(r *Rows) (Value, error) {
	line, err := v.locate(r.ctx, r.reader, r.First, 1)
	if err != nil {
		return Value{}, err
	}
	return Value{Stored: content.Slice(line, 0, line.Size()-1)}, nil
}

func (v varStrings) read(r *Rows) (Cells, error) {
	opened, err := r.reader.dataset(r.ctx, v.dataset)
	if err != nil {
		return Cells{}, err
	}
	offsets, err := r.read(opened.offsets, 8*r.First, 8*(r.Count+1))
	if err != nil {
		return Cells{}, err
	}
	offset := func(i int) int64 { return int64(binary.LittleEndian.Uint64(offsets[8*i:])) }
	start, end := offset(0), offset(int(r.Count))
	lines, err := r.read(opened.raw, start, end-start)
	if err != nil {
		return Cells{}, err
	}
	texts := make([][]byte, r.Count)
	for i := range texts {
		texts[i] = lines[offset(i)-start : offset(i+1)-start-1]
	}
	return Cells{Texts: texts}, nil
}

// enum has the labels of integers. An integer that has none stays its number.
type enum struct {
	numbers Column
	labels  map[uint64][]byte
	longest int64
}

func newEnum(numbers Column, labels []dtype.Label) enum {
	const sign, digitsPerByte = 1, 3
	e := enum{numbers, map[uint64][]byte{}, int64(sign + digitsPerByte*numbers.Size)}
	for _, label := range labels {
		name := []byte(label.Name)
		e.labels[label.Value] = name
		e.longest = max(e.longest, int64(len(ValidUTF8(name))))
	}
	return e
}

func (e enum) extent(ctx context.Context, r *Reader) (Extent, error) {
	numbers, err := e.numbers.Extent(ctx, r)
	if err != nil {
		return Extent{}, err
	}
	return Extent{
		Typical: e.longest + SliceBytes,
		Most:    e.longest + SliceBytes,
		Stride:  numbers.Stride,
		Text:    e.longest,
		Escaped: escapeGrowth * e.longest,
	}, nil
}

func (e enum) read(r *Rows) (Cells, error) {
	numbers, err := e.numbers.Read(r)
	if err != nil {
		return Cells{}, err
	}
	texts := make([][]byte, r.Count)
	for i := range texts {
		number := numbers.Integer(i, e.numbers.Kind)
		label, ok := e.labels[number]
		if !ok {
			label = AppendInteger(nil, number, e.numbers.Kind)
		}
		texts[i] = label
	}
	return Cells{Texts: texts}, nil
}

package table

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/mapper"
)

const (
	// A bad byte of text becomes U+FFFD, which takes three.
	utf8Growth = 3
	// A quote in CSV, or a newline in .txt, takes two bytes.
	escapeGrowth = 2
	// Categories or coordinates of up to wholeBytes are read once.
	wholeBytes = 8 << 20
	// SliceBytes is the bookkeeping of one text.
	SliceBytes = 24
)

// values is where a column's come from.
type values interface {
	read(*Rows) (Cells, error)
	extent(context.Context, *Reader) (Extent, error)
}

// Extent bounds the cost of one row of a column.
type Extent struct {
	Typical, Most int64 // bytes that are read and held
	Stride        int64 // of the elements that it is a part of
	Text          int64 // the most bytes of a text, as UTF-8
	// Escaped is the most bytes of a text in CSV or .txt. There a byte may double, or else become U+FFFD.
	Escaped int64
	// TextIn, unless nil, is a closer bound on the texts of some rows together, as UTF-8 or escaped.
	TextIn func(*Rows) (int64, error)
	// Dictionary, unless nil, has the text for each of the cells' codes.
	Dictionary [][]byte
}

// Cells are the values of some rows: texts, or else of one size.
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
	var bits uint64
	switch value := c.Data[i*c.Stride:]; c.Size {
	case 1:
		bits = uint64(value[0])
	case 2:
		bits = uint64(binary.LittleEndian.Uint16(value))
	case 4:
		bits = uint64(binary.LittleEndian.Uint32(value))
	default:
		return binary.LittleEndian.Uint64(value)
	}
	if unused := 64 - 8*c.Size; k == Signed {
		return uint64(int64(bits<<unused) >> unused)
	}
	return bits
}

// AppendUTF8 replaces each bad sequence of bytes with U+FFFD.
func AppendUTF8(out, text []byte) []byte {
	if !utf8.Valid(text) {
		text, _ = unicode.UTF8.NewDecoder().Bytes(text) // it replaces what is bad, as Python does
	}
	return append(out, text...)
}

// AppendCounted puts the length of the UTF-8 before it.
func AppendCounted(out, text []byte) []byte {
	start := len(out) + 4
	out = AppendUTF8(append(out, 0, 0, 0, 0), text)
	binary.LittleEndian.PutUint32(out[start-4:], uint32(len(out)-start))
	return out
}

// stored is a part of each element of a flat dataset.
type stored struct {
	of             Dataset
	stride, offset int
	t              *dtype.Type
}

func (s stored) extent(context.Context, *Reader) (Extent, error) {
	return Extent{Typical: int64(s.t.Size), Most: int64(s.t.Size), Stride: int64(s.stride)}, nil
}

func (s stored) read(r *Rows) (Cells, error) {
	if r.raw[s.of] == nil {
		array, err := r.reader.array(r.ctx, s.of)
		if err == nil {
			r.raw[s.of], err = r.read(array.raw, r.First*int64(s.stride), r.Count*int64(s.stride))
		}
		if err != nil {
			return Cells{}, err
		}
	}
	c := Cells{Data: r.raw[s.of][s.offset:], Stride: s.stride, Size: s.t.Size}
	if !s.t.BigEndian {
		return c, nil
	}
	swapped := Cells{Data: r.buffer(r.Count * int64(c.Size)), Stride: c.Size, Size: c.Size}
	for i := range int(r.Count) {
		copy(swapped.At(i), c.At(i))
		slices.Reverse(swapped.At(i))
	}
	return swapped, nil
}

// padded is strings of one length.
type padded struct{ stored }

func (p padded) extent(context.Context, *Reader) (Extent, error) {
	size := int64(p.t.Size)
	return Extent{Typical: size + SliceBytes, Most: size + SliceBytes, Stride: int64(p.stride), Text: utf8Growth * size, Escaped: utf8Growth * size}, nil
}

func (p padded) read(r *Rows) (Cells, error) {
	c, err := p.stored.read(r)
	texts := make([][]byte, r.Count)
	for i := 0; err == nil && i < len(texts); i++ {
		texts[i] = p.t.Text(c.At(i))
	}
	return Cells{Texts: texts}, err
}

// lines is strings of varying length.
type lines struct{ of Dataset }

func (l lines) extent(ctx context.Context, r *Reader) (Extent, error) {
	array, err := r.array(ctx, l.of)
	if err != nil {
		return Extent{}, err
	}
	return Extent{Typical: array.raw.Size()/max(1, l.of.Count()) + SliceBytes, Most: array.longest + SliceBytes, Text: utf8Growth * array.longest, Escaped: utf8Growth * array.longest, TextIn: func(r *Rows) (int64, error) {
		var start, end [8]byte
		if err := content.ReadFull(r.ctx, array.offsets, start[:], 8*r.First); err != nil {
			return 0, err
		}
		err := content.ReadFull(r.ctx, array.offsets, end[:], 8*(r.First+r.Count))
		return utf8Growth * (int64(binary.LittleEndian.Uint64(end[:])-binary.LittleEndian.Uint64(start[:])) - r.Count), err
	}}, nil
}

func (l lines) read(r *Rows) (Cells, error) {
	array, err := r.reader.array(r.ctx, l.of)
	if err != nil {
		return Cells{}, err
	}
	bounds, err := r.read(array.offsets, 8*r.First, 8*(r.Count+1))
	if err != nil {
		return Cells{}, err
	}
	at := func(i int) int64 { return int64(binary.LittleEndian.Uint64(bounds[8*i:])) }
	data, err := r.read(array.raw, at(0), at(int(r.Count))-at(0))
	texts := make([][]byte, r.Count)
	for i := range texts {
		texts[i] = data[at(i)-at(0) : at(i+1)-at(0)-1]
	}
	return Cells{Texts: texts}, err
}

// labels are those of an enum. A value that has none stays its number.
type labels struct {
	numbers Column
	names   map[uint64][]byte
	longest int64
}

func labelled(numbers Column, all []dtype.Label) Column {
	l := labels{numbers, map[uint64][]byte{}, int64(1 + 3*numbers.Size)}
	for _, label := range all {
		l.names[label.Value], l.longest = []byte(label.Name), max(l.longest, int64(len(AppendUTF8(nil, []byte(label.Name)))))
	}
	return Column{Kind: Text, values: l}
}

func (l labels) extent(ctx context.Context, r *Reader) (Extent, error) {
	x, err := l.numbers.values.extent(ctx, r)
	return Extent{Typical: l.longest + SliceBytes, Most: l.longest + SliceBytes, Stride: x.Stride, Text: l.longest, Escaped: escapeGrowth * l.longest}, err
}

func (l labels) read(r *Rows) (Cells, error) {
	c, err := l.numbers.values.read(r)
	texts := make([][]byte, r.Count)
	for i := 0; err == nil && i < len(texts); i++ {
		value := c.Integer(i, l.numbers.Kind)
		if texts[i] = l.names[value]; texts[i] == nil {
			texts[i] = AppendInteger(nil, value, l.numbers.Kind)
		}
	}
	return Cells{Texts: texts}, err
}

// AppendInteger spells what Cells.Integer returned.
func AppendInteger(out []byte, value uint64, k Kind) []byte {
	if k == Signed {
		return strconv.AppendInt(out, int64(value), 10)
	}
	return strconv.AppendUint(out, value, 10)
}

type positions struct {
	mapper.Range
	rowsEach int64
}

func (positions) extent(context.Context, *Reader) (Extent, error) {
	return Extent{Typical: 8, Most: 8}, nil
}

func (p positions) read(r *Rows) (Cells, error) {
	c := Cells{Data: r.buffer(8 * r.Count), Stride: 8, Size: 8}
	n, left := r.First/p.rowsEach%p.Count, p.rowsEach-r.First%p.rowsEach
	for i := range r.Count {
		binary.LittleEndian.PutUint64(c.Data[8*i:], uint64(p.Start+n*p.Step))
		if left--; left == 0 {
			if n, left = n+1, p.rowsEach; n == p.Count {
				n = 0
			}
		}
	}
	return c, nil
}

type times struct {
	values
	microseconds func(float64) (int64, bool)
}

func (t times) read(r *Rows) (Cells, error) {
	numbers, err := t.values.read(r)
	c := Cells{Data: r.buffer(8 * r.Count), Stride: 8, Size: 8, Null: make([]bool, r.Count)}
	for i := 0; err == nil && i < int(r.Count); i++ {
		number, _ := dtype.FloatOf(numbers.At(i))
		value, ok := t.microseconds(number)
		binary.LittleEndian.PutUint64(c.At(i), uint64(value))
		c.Null[i] = !ok
	}
	return c, err
}

type masked struct{ values, mask values }

func (m masked) extent(ctx context.Context, r *Reader) (Extent, error) {
	return m.values.extent(ctx, r)
}

func (m masked) read(r *Rows) (Cells, error) {
	c, err := m.values.read(r)
	if err != nil {
		return c, err
	}
	mask, err := m.mask.read(r)
	null := make([]bool, r.Count)
	for i := 0; err == nil && i < len(null); i++ {
		null[i] = c.IsNull(i) || mask.At(i)[0] != 0
	}
	c.Null = null
	return c, err
}

// taken is rows of a column, by their numbers.
type taken struct {
	from  Column
	count int64
	codes Column
}

// whole returns false if the column is too large to hold.
func (t *taken) whole(ctx context.Context, r *Reader) (_ Cells, held bool, _ error) {
	x, err := t.from.values.extent(ctx, r)
	if err != nil || t.count == 0 || t.count > wholeBytes/x.Typical {
		return Cells{}, false, err
	}
	c, err := onceFor(r, r.wholes, t).Get(ctx, func(ctx context.Context) (Cells, error) {
		return t.from.values.read(r.Rows(ctx, 0, t.count)) // its buffers are never released
	})
	return c, true, err
}

func (t *taken) extent(ctx context.Context, r *Reader) (Extent, error) {
	x, err := t.from.values.extent(ctx, r)
	if err != nil {
		return x, err
	}
	codes, err := t.codes.values.extent(ctx, r)
	if x.TextIn, x.Stride = nil, codes.Stride; err != nil || t.from.Kind != Text {
		return x, err
	}
	all, held, err := t.whole(ctx, r)
	if held {
		x.Text, x.Dictionary = 0, all.Texts
	}
	for _, value := range all.Texts {
		x.Text = max(x.Text, int64(len(AppendUTF8(nil, value))))
	}
	x.Escaped = min(x.Escaped, escapeGrowth*x.Text)
	return x, err
}

func (t *taken) read(r *Rows) (Cells, error) {
	codes, err := t.codes.values.read(r)
	if err != nil {
		return codes, err
	}
	found, held, err := t.whole(r.ctx, r.reader)
	out, start, end := Cells{Size: t.from.Size, Stride: t.from.Size, Null: make([]bool, r.Count), Codes: &codes}, int64(0), int64(0)
	if held {
		end = t.count
	}
	if t.from.Kind == Text {
		out.Texts = make([][]byte, r.Count)
	} else {
		out.Data = r.buffer(r.Count * int64(out.Size))
	}
	for i := 0; err == nil && i < int(r.Count); i++ {
		code := int64(codes.Integer(i, t.codes.Kind))
		if out.Null[i] = codes.IsNull(i) || code < 0 && t.codes.Kind == Signed; out.Null[i] {
			continue
		} else if code < 0 || code >= t.count {
			return out, fmt.Errorf("row %d of %s has the code %d, and there are %d categories", r.First+int64(i), t.codes.Name, uint64(code), t.count)
		} else if code < start || code >= end {
			start, end = code, t.endOfRun(&codes, i, int(r.Count))
			if found, err = t.from.values.read(r.reader.Rows(r.ctx, start, end-start)); err != nil {
				break
			}
		}
		if at := int(code - start); out.Texts != nil {
			out.Texts[i], out.Null[i] = found.At(at), found.IsNull(at)
		} else {
			out.Null[i] = found.IsNull(at)
			copy(out.At(i), found.At(at))
		}
	}
	return out, err
}

// endOfRun is one past the last code that those from i on reach by steps of one or none.
func (t *taken) endOfRun(codes *Cells, i, count int) int64 {
	last := codes.Integer(i, t.codes.Kind)
	for i++; i < count && codes.Integer(i, t.codes.Kind)-last <= 1; i++ {
		last = codes.Integer(i, t.codes.Kind)
	}
	return min(int64(last)+1, t.count)
}

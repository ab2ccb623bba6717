package view

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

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
	// sliceBytes is the bookkeeping of one text.
	sliceBytes = 24
)

// values is where a column's come from.
type values interface {
	read(*rows) (cells, error)
	extent(context.Context, *reading) (extent, error)
}

// extent bounds the cost of one row of a column.
type extent struct {
	typical, most int64 // bytes that are read and held
	stride        int64 // of the elements that it is a part of
	text          int64 // the most bytes of a text, as UTF-8
	// escaped is the most bytes of a text in CSV or .txt. There a byte may double, or else become U+FFFD.
	escaped int64
	// textIn, unless nil, is a closer bound on the texts of some rows together, as UTF-8 or escaped.
	textIn func(*rows) (int64, error)
	// dictionary, unless nil, has the text for each of the cells' codes.
	dictionary [][]byte
}

// cells are the values of some rows: texts, or else of one size.
type cells struct {
	data         []byte
	stride, size int
	texts        [][]byte
	null         []bool // nil if none is
	codes        *cells // the rows that they were taken from, if they were
}

func (c *cells) at(i int) []byte {
	if c.texts != nil {
		return c.texts[i]
	}
	return c.data[i*c.stride:][:c.size]
}

func (c *cells) isNull(i int) bool { return c.null != nil && c.null[i] }

// integer extends the sign if there is one.
func (c *cells) integer(i int, k kind) uint64 {
	var bits uint64
	switch value := c.data[i*c.stride:]; c.size {
	case 1:
		bits = uint64(value[0])
	case 2:
		bits = uint64(binary.LittleEndian.Uint16(value))
	case 4:
		bits = uint64(binary.LittleEndian.Uint32(value))
	default:
		return binary.LittleEndian.Uint64(value)
	}
	if unused := 64 - 8*c.size; k == signed {
		return uint64(int64(bits<<unused) >> unused)
	}
	return bits
}

func appendUTF8(out, text []byte) []byte {
	if !utf8.Valid(text) {
		text, _ = unicode.UTF8.NewDecoder().Bytes(text) // it replaces what is bad, as Python does
	}
	return append(out, text...)
}

// appendCounted puts the length of the UTF-8 before it.
func appendCounted(out, text []byte) []byte {
	start := len(out) + 4
	out = appendUTF8(append(out, 0, 0, 0, 0), text)
	binary.LittleEndian.PutUint32(out[start-4:], uint32(len(out)-start))
	return out
}

// stored is a part of each element of a flat dataset.
type stored struct {
	of             Dataset
	stride, offset int
	t              *dtype.Type
}

func (s stored) extent(context.Context, *reading) (extent, error) {
	return extent{typical: int64(s.t.Size), most: int64(s.t.Size), stride: int64(s.stride)}, nil
}

func (s stored) read(r *rows) (cells, error) {
	if r.raw[s.of] == nil {
		array, err := r.array(r.ctx, s.of)
		if err == nil {
			r.raw[s.of], err = r.read(array.raw, r.first*int64(s.stride), r.count*int64(s.stride))
		}
		if err != nil {
			return cells{}, err
		}
	}
	c := cells{data: r.raw[s.of][s.offset:], stride: s.stride, size: s.t.Size}
	if !s.t.BigEndian {
		return c, nil
	}
	swapped := cells{data: r.buffer(r.count * int64(c.size)), stride: c.size, size: c.size}
	for i := range int(r.count) {
		copy(swapped.at(i), c.at(i))
		slices.Reverse(swapped.at(i))
	}
	return swapped, nil
}

// padded is strings of one length.
type padded struct{ stored }

func (p padded) extent(context.Context, *reading) (extent, error) {
	size := int64(p.t.Size)
	return extent{typical: size + sliceBytes, most: size + sliceBytes, stride: int64(p.stride), text: utf8Growth * size, escaped: utf8Growth * size}, nil
}

func (p padded) read(r *rows) (cells, error) {
	c, err := p.stored.read(r)
	texts := make([][]byte, r.count)
	for i := 0; err == nil && i < len(texts); i++ {
		texts[i] = p.t.Text(c.at(i))
	}
	return cells{texts: texts}, err
}

// lines is strings of varying length.
type lines struct{ of Dataset }

func (l lines) extent(ctx context.Context, r *reading) (extent, error) {
	array, err := r.array(ctx, l.of)
	if err != nil {
		return extent{}, err
	}
	return extent{typical: array.raw.Size()/max(1, l.of.Count()) + sliceBytes, most: array.longest + sliceBytes, text: utf8Growth * array.longest, escaped: utf8Growth * array.longest, textIn: func(r *rows) (int64, error) {
		var start, end [8]byte
		if err := readFull(r.ctx, array.offsets, start[:], 8*r.first); err != nil {
			return 0, err
		}
		err := readFull(r.ctx, array.offsets, end[:], 8*(r.first+r.count))
		return utf8Growth * (int64(binary.LittleEndian.Uint64(end[:])-binary.LittleEndian.Uint64(start[:])) - r.count), err
	}}, nil
}

func (l lines) read(r *rows) (cells, error) {
	array, err := r.array(r.ctx, l.of)
	if err != nil {
		return cells{}, err
	}
	bounds, err := r.read(array.offsets, 8*r.first, 8*(r.count+1))
	if err != nil {
		return cells{}, err
	}
	at := func(i int) int64 { return int64(binary.LittleEndian.Uint64(bounds[8*i:])) }
	data, err := r.read(array.raw, at(0), at(int(r.count))-at(0))
	texts := make([][]byte, r.count)
	for i := range texts {
		texts[i] = data[at(i)-at(0) : at(i+1)-at(0)-1]
	}
	return cells{texts: texts}, err
}

// labels are those of an enum. A value that has none stays its number.
type labels struct {
	numbers Column
	names   map[uint64][]byte
	longest int64
}

func labelled(numbers Column, all []dtype.Label) Column {
	l := labels{numbers, map[uint64][]byte{}, int64(1 + 3*numbers.size)}
	for _, label := range all {
		l.names[label.Value], l.longest = []byte(label.Name), max(l.longest, int64(len(appendUTF8(nil, []byte(label.Name)))))
	}
	return Column{kind: text, values: l}
}

func (l labels) extent(ctx context.Context, r *reading) (extent, error) {
	x, err := l.numbers.values.extent(ctx, r)
	return extent{typical: l.longest + sliceBytes, most: l.longest + sliceBytes, stride: x.stride, text: l.longest, escaped: escapeGrowth * l.longest}, err
}

func (l labels) read(r *rows) (cells, error) {
	c, err := l.numbers.values.read(r)
	texts := make([][]byte, r.count)
	for i := 0; err == nil && i < len(texts); i++ {
		value := c.integer(i, l.numbers.kind)
		if texts[i] = l.names[value]; texts[i] == nil {
			texts[i] = appendInteger(nil, value, l.numbers.kind)
		}
	}
	return cells{texts: texts}, err
}

func appendInteger(out []byte, value uint64, k kind) []byte {
	if k == signed {
		return strconv.AppendInt(out, int64(value), 10)
	}
	return strconv.AppendUint(out, value, 10)
}

type positions struct {
	mapper.Range
	rowsEach int64
}

func (positions) extent(context.Context, *reading) (extent, error) {
	return extent{typical: 8, most: 8}, nil
}

func (p positions) read(r *rows) (cells, error) {
	c := cells{data: r.buffer(8 * r.count), stride: 8, size: 8}
	n, left := r.first/p.rowsEach%p.Count, p.rowsEach-r.first%p.rowsEach
	for i := range r.count {
		binary.LittleEndian.PutUint64(c.data[8*i:], uint64(p.Start+n*p.Step))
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

func (t times) read(r *rows) (cells, error) {
	numbers, err := t.values.read(r)
	c := cells{data: r.buffer(8 * r.count), stride: 8, size: 8, null: make([]bool, r.count)}
	for i := 0; err == nil && i < int(r.count); i++ {
		number, _ := dtype.FloatOf(numbers.at(i))
		value, ok := t.microseconds(number)
		binary.LittleEndian.PutUint64(c.at(i), uint64(value))
		c.null[i] = !ok
	}
	return c, err
}

type masked struct{ values, mask values }

func (m masked) extent(ctx context.Context, r *reading) (extent, error) {
	return m.values.extent(ctx, r)
}

func (m masked) read(r *rows) (cells, error) {
	c, err := m.values.read(r)
	if err != nil {
		return c, err
	}
	mask, err := m.mask.read(r)
	null := make([]bool, r.count)
	for i := 0; err == nil && i < len(null); i++ {
		null[i] = c.isNull(i) || mask.at(i)[0] != 0
	}
	c.null = null
	return c, err
}

// taken is rows of a column, by their numbers.
type taken struct {
	from  Column
	count int64
	codes Column
}

// whole returns false if the column is too large to hold.
func (t *taken) whole(ctx context.Context, r *reading) (_ cells, held bool, _ error) {
	x, err := t.from.values.extent(ctx, r)
	if err != nil || t.count == 0 || t.count > wholeBytes/x.typical {
		return cells{}, false, err
	}
	c, err := onceFor(r, r.wholes, t).Get(ctx, func(ctx context.Context) (cells, error) {
		return t.from.values.read(r.rows(ctx, 0, t.count)) // its buffers are never released
	})
	return c, true, err
}

func (t *taken) extent(ctx context.Context, r *reading) (extent, error) {
	x, err := t.from.values.extent(ctx, r)
	if err != nil {
		return x, err
	}
	codes, err := t.codes.values.extent(ctx, r)
	if x.textIn, x.stride = nil, codes.stride; err != nil || t.from.kind != text {
		return x, err
	}
	all, held, err := t.whole(ctx, r)
	if held {
		x.text, x.dictionary = 0, all.texts
	}
	for _, value := range all.texts {
		x.text = max(x.text, int64(len(appendUTF8(nil, value))))
	}
	x.escaped = min(x.escaped, escapeGrowth*x.text)
	return x, err
}

func (t *taken) read(r *rows) (cells, error) {
	codes, err := t.codes.values.read(r)
	if err != nil {
		return codes, err
	}
	found, held, err := t.whole(r.ctx, r.reading)
	out, start, end := cells{size: t.from.size, stride: t.from.size, null: make([]bool, r.count), codes: &codes}, int64(0), int64(0)
	if held {
		end = t.count
	}
	if t.from.kind == text {
		out.texts = make([][]byte, r.count)
	} else {
		out.data = r.buffer(r.count * int64(out.size))
	}
	for i := 0; err == nil && i < int(r.count); i++ {
		code := int64(codes.integer(i, t.codes.kind))
		if out.null[i] = codes.isNull(i) || code < 0 && t.codes.kind == signed; out.null[i] {
			continue
		} else if code < 0 || code >= t.count {
			return out, fmt.Errorf("row %d of %s has the code %d, and there are %d categories", r.first+int64(i), t.codes.Name, uint64(code), t.count)
		} else if code < start || code >= end {
			start, end = code, t.endOfRun(&codes, i, int(r.count))
			if found, err = t.from.values.read(r.rows(r.ctx, start, end-start)); err != nil {
				break
			}
		}
		if at := int(code - start); out.texts != nil {
			out.texts[i], out.null[i] = found.at(at), found.isNull(at)
		} else {
			out.null[i] = found.isNull(at)
			copy(out.at(i), found.at(at))
		}
	}
	return out, err
}

// endOfRun is one past the last code that those from i on reach by steps of one or none.
func (t *taken) endOfRun(codes *cells, i, count int) int64 {
	last := codes.integer(i, t.codes.kind)
	for i++; i < count && codes.integer(i, t.codes.kind)-last <= 1; i++ {
		last = codes.integer(i, t.codes.kind)
	}
	return min(int64(last)+1, t.count)
}

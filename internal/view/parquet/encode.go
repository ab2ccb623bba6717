package parquet

import (
	"context"
	"encoding/binary"
	"slices"

	"h5fuse/internal/content"
	"h5fuse/internal/table"
)

func groupsOfEight(rows int64) int64 { return (rows + 7) / 8 }

// appendRunHeader starts one bit-packed run of a value for each row.
func appendRunHeader(out []byte, rows int64) []byte {
	return binary.AppendUvarint(out, uint64(groupsOfEight(rows)<<1|1))
}

// codesHeader has the width of the codes, and starts their run.
func (p *pages) codesHeader(rows int64) []byte {
	return appendRunHeader([]byte{byte(8 * p.codeBytes)}, rows)
}

// levelsHeader starts definition levels that are one run of a bit for each row.
func levelsHeader(rows int64) []byte {
	run := appendRunHeader(nil, rows)
	size := int64(len(run)) + groupsOfEight(rows)
	return append(binary.LittleEndian.AppendUint32(nil, uint32(size)), run...)
}

func (p *pages) appendLevels(out []byte, cells *table.Cells, count int) []byte {
	if !p.Nullable {
		return out
	}
	out = append(out, levelsHeader(int64(count))...)
	for first := 0; first < count; first += 8 {
		var levels byte
		for i := first; i < min(count, first+8); i++ {
			if !cells.IsNull(i) {
				levels |= 1 << (i - first)
			}
		}
		out = append(out, levels)
	}
	return out
}

func (p *pages) render(ctx context.Context, reader *table.Reader, g page, dst []byte) error {
	rows := reader.Rows(ctx, g.First, g.Count)
	defer rows.Release()
	rows.CodesOnly = p.dictionary != nil
	cells, err := p.Read(rows)
	if err != nil {
		return err
	}
	room := dst[len(dst)-int(g.room) : len(dst) : len(dst)]
	body := p.appendLevels(room[:0], &cells, int(g.Count))
	body = p.appendValues(body, &cells, int(g.Count))
	if len(body) > len(room) {
		return table.ErrChanged
	}
	bodyStart := len(dst) - len(body)
	if len(body) < len(room) {
		copy(dst[bodyStart:], body)
	}
	head, zeros, tail := p.header(g, int64(len(body)))
	clear(dst[len(head):][:zeros])
	copy(dst, head)
	copy(dst[bodyStart-len(tail):], tail)
	return nil
}

func (p *pages) appendValues(out []byte, cells *table.Cells, count int) []byte {
	if p.dictionary != nil {
		return p.appendCodes(out, cells, count)
	}
	if p.Kind == table.Boolean {
		return appendBooleans(out, cells, count)
	}
	isWidened := p.IsInteger() && p.Size < 4
	if p.Kind != table.Text && !isWidened && cells.Stride == cells.Size && !slices.Contains(cells.Null, true) {
		return append(out, cells.Data[:count*cells.Size]...)
	}
	for i := range count {
		if cells.IsNull(i) {
			continue
		}
		switch {
		case p.Kind == table.Text:
			out = table.AppendCounted(out, cells.Texts[i])
		case isWidened || p.Size == 4:
			out = binary.LittleEndian.AppendUint32(out, uint32(cells.Integer(i, p.Kind)))
		case p.Size == 8:
			out = binary.LittleEndian.AppendUint64(out, cells.Integer(i, p.Kind))
		default:
			out = append(out, cells.At(i)...)
		}
	}
	return out
}

func (p *pages) appendCodes(out []byte, cells *table.Cells, count int) []byte {
	present := int64(count)
	for _, isNull := range cells.Null {
		if isNull {
			present--
		}
	}
	if present == 0 {
		return append(out, byte(8*p.codeBytes)) // a run cannot be empty
	}
	out = append(out, p.codesHeader(present)...)
	for i := range count {
		if cells.IsNull(i) {
			continue
		}
		var code [8]byte
		binary.LittleEndian.PutUint64(code[:], cells.Codes.Integer(i, table.Unsigned))
		out = append(out, code[:p.codeBytes]...)
	}
	return append(out, make([]byte, (8*groupsOfEight(present)-present)*p.codeBytes)...) // a run has whole groups
}

func appendBooleans(out []byte, cells *table.Cells, count int) []byte {
	values := bitPacker{out: out}
	for i := range count {
		if !cells.IsNull(i) {
			values.add(cells.At(i)[0] != 0)
		}
	}
	return values.out
}

// bitPacker appends bits, the first in the lowest place.
type bitPacker struct {
	out   []byte
	count int
}

func (b *bitPacker) add(set bool) {
	if b.count%8 == 0 {
		b.out = append(b.out, 0)
	}
	if set {
		b.out[len(b.out)-1] |= 1 << (b.count % 8)
	}
	b.count++
}

// longPage is a page of one value, of which only the bytes that are read are rendered.
type longPage struct {
	content.Section
	layoutBytes int64
}

func (l longPage) footprint() int64 { return l.layoutBytes }

func (p *pages) newLongPage(ctx context.Context, reader *table.Reader, g page) (longPage, error) {
	long, err := p.longBody(ctx, reader, g.First)
	if err != nil {
		return longPage{}, err
	}
	if long.Size() > g.room {
		return longPage{}, table.ErrChanged
	}
	head, zeros, tail := p.header(g, long.Size())
	long.Section = content.Concat(content.Bytes(head), content.Zeros(zeros), content.Bytes(tail), long.Section)
	return long, nil
}

// longBody is the page of a row, without its header.
func (p *pages) longBody(ctx context.Context, reader *table.Reader, row int64) (longPage, error) {
	rows := reader.Rows(ctx, row, 1)
	defer rows.Release()
	value, err := p.Value(rows)
	if err != nil {
		return longPage{}, err
	}
	levels := content.Bytes(p.appendLevels(nil, &table.Cells{Null: []bool{value.IsNull()}}, 1))
	if value.IsNull() {
		return longPage{Section: levels}, nil
	}
	if p.Kind != table.Text {
		return longPage{Section: content.Concat(levels, value.Stored)}, nil
	}
	counted, err := table.NewCounted(ctx, reader, p.Column, 1, func(item int64) int64 { return row + item })
	if err != nil {
		return longPage{}, err
	}
	return longPage{content.Concat(levels, counted.Section(reader)), counted.Footprint()}, nil
}

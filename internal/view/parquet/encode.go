package parquet

import (
	"context"
	"encoding/binary"

	"github.com/parquet-go/parquet-go/format"

	"h5fuse/internal/content"
	"h5fuse/internal/table"
)

func (p *pages) header(g page) []byte {
	encoding := format.Plain
	if p.dictionary != nil {
		encoding = format.RLEDictionary
	}
	data := dataMetadata{Values: int32(g.Count), Encoding: encoding, Definitions: format.RLE, Repetitions: format.RLE}
	return encodeThrift(pageMetadata{Type: format.DataPage, Bytes: int32(g.room), StoredBytes: int32(g.room), Data: data})
}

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

// appendHeaderAndLevels writes all that comes before a page's values.
func (p *pages) appendHeaderAndLevels(out []byte, g page, cells *table.Cells) []byte {
	out = append(out, p.header(g)...)
	if !p.Nullable {
		return out
	}
	levels := bitPacker{out: append(out, levelsHeader(g.Count)...)}
	for i := range int(g.Count) {
		levels.add(!cells.IsNull(i))
	}
	return levels.out
}

func (p *pages) render(ctx context.Context, reader *table.Reader, g page, dst []byte) error {
	rows := reader.Rows(ctx, g.First, g.Count)
	defer rows.Release()
	rows.CodesOnly = p.dictionary != nil
	cells, err := p.Read(rows)
	if err != nil {
		return err
	}
	out := p.appendHeaderAndLevels(dst[:0:len(dst)], g, &cells)
	out = p.appendValues(out, &cells, int(g.Count))
	if len(out) > len(dst) {
		return table.ErrChanged
	}
	clear(dst[len(out):])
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
	if p.Kind != table.Text && !isWidened && cells.Null == nil && cells.Stride == cells.Size {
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
	out = append(out, p.codesHeader(int64(count))...)
	for i := range count {
		if cells.IsNull(i) {
			continue
		}
		var code [8]byte
		binary.LittleEndian.PutUint64(code[:], cells.Codes.Integer(i, table.Unsigned))
		out = append(out, code[:p.codeBytes]...)
	}
	return out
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
	rows := reader.Rows(ctx, g.First, 1)
	defer rows.Release()
	value, err := p.Value(rows)
	if err != nil {
		return longPage{}, err
	}
	var long longPage
	encoded := value.Stored
	if value.IsNull() {
		encoded = content.Zeros(0)
	}
	if !value.IsNull() && p.Kind == table.Text {
		counted, err := table.NewCounted(ctx, reader, p.Column, 1, func(item int64) int64 { return g.First + item })
		if err != nil {
			return longPage{}, err
		}
		encoded = counted.Section(reader)
		long.layoutBytes = counted.Footprint()
	}
	head := content.Bytes(p.appendHeaderAndLevels(nil, g, &table.Cells{Null: []bool{value.IsNull()}}))
	unused := p.sizeOf(g) - head.Size() - encoded.Size()
	if unused < 0 {
		return longPage{}, table.ErrChanged
	}
	long.Section = content.Concat(head, encoded, content.Zeros(unused))
	return long, nil
}

package parquet

import (
	"context"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/table"
	"h5fuse/mapper"
)

const (
	// pageSourceBytes of a compound are read at most for a page of one of its members.
	pageSourceBytes = 1 << 20
)

var errTooLong = fault.New(fault.Unsupported, "a value or the whole table is too long for Parquet")

// pages are a column in Parquet's plain encoding, or as codes for categories. Each has room for the most that its rows could take,
// so that its place is known before they are read; readers stop after the last value.
type pages struct {
	table.Column
	reading              *table.Reader
	rows, perPage, count int64
	workingBytes, stride int64
	// dictionary is the page that comes before the others in each row group, if they hold codes of so many bytes.
	dictionary []byte
	codeBytes  int64
	// starts has each page's and the end, if pages differ. Otherwise only the last does.
	starts             []int64
	room               []int32
	fullBytes, endsAt  int64
	fullRoom, lastRoom int64
}

func newPages(ctx context.Context, r *table.Reader, column table.Column, rows int64) (*pages, error) {
	x, err := column.Extent(ctx, r)
	if err != nil {
		return nil, err
	} else if max(x.Text, x.Most) > math.MaxInt32/2 {
		return nil, errTooLong
	}
	p := &pages{Column: column, reading: r, rows: rows, stride: x.Stride}
	if x.Dictionary != nil {
		p.dictionary, p.codeBytes = dictionaryPage(x.Dictionary), int64(bits.Len(uint(len(x.Dictionary)))+7)/8
		x.Typical, x.Most, x.Text = table.SliceBytes, table.SliceBytes, 0
	}
	typical := max(4, x.Typical, x.Stride*table.BlockBytes/pageSourceBytes)
	p.perPage, p.workingBytes = table.RowsPerBlock(typical, max(x.Most, x.Text))
	p.count, p.workingBytes = (rows+p.perPage-1)/p.perPage, p.workingBytes+p.perPage*x.Stride
	if x.TextIn == nil {
		last := p.rowsIn(max(0, p.count-1))
		p.fullRoom, p.lastRoom = p.roomFor(p.perPage, p.perPage*x.Text), p.roomFor(last, last*x.Text)
		if p.fullBytes = p.bytesFor(p.perPage, p.fullRoom); p.count > content.MaxSize/p.fullBytes {
			return nil, errTooLong
		} else if p.count > 0 {
			p.endsAt = (p.count-1)*p.fullBytes + p.bytesFor(last, p.lastRoom)
		}
		return p, nil
	}
	for page := range p.count {
		count := p.rowsIn(page)
		texts, err := x.TextIn(r.Rows(ctx, page*p.perPage, count))
		if err != nil {
			return nil, err
		}
		room := p.roomFor(count, texts)
		p.starts, p.room, p.endsAt = append(p.starts, p.endsAt), append(p.room, int32(room)), p.endsAt+p.bytesFor(count, room)
	}
	return p, nil
}

func (p *pages) rowsIn(page int64) int64 { return min(p.perPage, p.rows-page*p.perPage) }

func (p *pages) start(page int64) int64 {
	if page == p.count {
		return p.endsAt
	} else if p.starts != nil {
		return p.starts[page]
	}
	return page * p.fullBytes
}

func (p *pages) roomIn(page int64) int64 {
	if p.room != nil {
		return int64(p.room[page])
	} else if page == p.count-1 {
		return p.lastRoom
	}
	return p.fullRoom
}

// roomFor is for the levels and values of so many rows, whose texts take no more than so many bytes.
func (p *pages) roomFor(rows, texts int64) (bytes int64) {
	if p.Nullable {
		bytes = int64(len(levelsHeader(rows))) + (rows+7)/8
	}
	switch {
	case p.dictionary != nil:
		return bytes + int64(len(p.codesHeader(rows))) + (rows+7)/8*8*p.codeBytes
	case p.Kind == table.Text:
		return bytes + 4*rows + texts
	case p.Kind == table.Boolean:
		return bytes + (rows+7)/8
	case p.Kind <= table.Unsigned:
		return bytes + rows*int64(max(4, p.Size))
	}
	return bytes + rows*int64(p.Size)
}

func (p *pages) bytesFor(rows, room int64) int64 { return int64(len(p.header(rows, room))) + room }

func (p *pages) encoding() format.Encoding {
	if p.dictionary != nil {
		return format.RLEDictionary
	}
	return format.Plain
}

func (p *pages) header(rows, room int64) []byte {
	return encodeThrift(pageMetadata{format.DataPage, int32(room), int32(room), dataMetadata{int32(rows), p.encoding(), format.RLE, format.RLE}})
}

func dictionaryPage(texts [][]byte) []byte {
	var values []byte
	for _, text := range texts {
		values = table.AppendCounted(values, text)
	}
	size := int32(len(values))
	return append(encodeThrift(dictionaryMetadata{format.DictionaryPage, size, size, format.DictionaryPageHeader{NumValues: int32(len(texts)), Encoding: format.Plain}}), values...)
}

// codesHeader has their width, and starts one bit-packed run of them, in groups of eight.
func (p *pages) codesHeader(rows int64) []byte {
	return binary.AppendUvarint([]byte{byte(8 * p.codeBytes)}, uint64((rows+7)/8<<1|1))
}

// levelsHeader starts definition levels that are one run of a bit for each row.
func levelsHeader(rows int64) []byte {
	bytes := (rows + 7) / 8
	run := binary.AppendUvarint(nil, uint64(bytes<<1|1))
	return append(binary.LittleEndian.AppendUint32(nil, uint32(int64(len(run))+bytes)), run...)
}

func (p *pages) blocks() mapper.Blocks {
	return mapper.Blocks{Count: p.count, Start: p.start, WorkingBytes: p.workingBytes, Render: p.render}
}

func (p *pages) render(ctx context.Context, page int64, dst []byte) error {
	r := p.reading.Rows(ctx, page*p.perPage, p.rowsIn(page))
	defer r.Release()
	c, err := p.Read(r)
	if err != nil {
		return err
	}
	out, count := append(dst[:0:len(dst)], p.header(r.Count, p.roomIn(page))...), int(r.Count)
	if p.Nullable {
		out = appendBits(append(out, levelsHeader(r.Count)...), count, func(i int) (bool, bool) { return !c.IsNull(i), true })
	}
	if out = p.appendValues(out, &c, count); len(out) > len(dst) {
		return table.ErrChanged
	}
	clear(dst[len(out):])
	return nil
}

func (p *pages) appendValues(out []byte, c *table.Cells, count int) []byte {
	widened := p.Kind <= table.Unsigned && p.Size < 4
	if p.dictionary != nil {
		out = append(out, p.codesHeader(int64(count))...)
	} else if p.Kind == table.Boolean {
		return appendBits(out, count, func(i int) (bool, bool) { return c.At(i)[0] != 0, !c.IsNull(i) })
	} else if p.Kind != table.Text && !widened && c.Null == nil && c.Stride == c.Size {
		return append(out, c.Data[:count*c.Size]...)
	}
	for i := range count {
		switch {
		case c.IsNull(i):
		case p.dictionary != nil:
			var code [8]byte
			binary.LittleEndian.PutUint64(code[:], c.Codes.Integer(i, table.Unsigned))
			out = append(out, code[:p.codeBytes]...)
		case p.Kind == table.Text:
			out = table.AppendCounted(out, c.Texts[i])
		case widened || p.Size == 4:
			out = binary.LittleEndian.AppendUint32(out, uint32(c.Integer(i, p.Kind)))
		case p.Size == 8:
			out = binary.LittleEndian.AppendUint64(out, c.Integer(i, p.Kind))
		default:
			out = append(out, c.At(i)...)
		}
	}
	return out
}

// appendBits packs those that are present, the first in the lowest place.
func appendBits(out []byte, count int, bit func(i int) (set, present bool)) []byte {
	for i, packed := 0, 0; i < count; i++ {
		set, present := bit(i)
		if !present {
			continue
		} else if packed%8 == 0 {
			out = append(out, 0)
		}
		if set {
			out[len(out)-1] |= 1 << (packed % 8)
		}
		packed++
	}
	return out
}

package parquet

import (
	"context"
	"math/bits"
	"sort"

	"github.com/parquet-go/parquet-go/format"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/table"
)

const (
	// pageSourceBytes of a compound are read at most for a page of one of its members.
	pageSourceBytes = 1 << 20
	// maxValueBytes leaves room in a page, whose size is an int32. A text counts three times.
	maxValueBytes = 1<<30 - 1
)

var errValueTooLong = fault.New(fault.Unsupported, "a value is past the limit for Parquet: 341 MiB of text, or 1 GiB of opaque data")

// pages are a column in Parquet's plain encoding, or as codes for a dictionary. Each page has room for
// the most that its rows could take, so that its place is known before they are read. Its header
// takes up whatever they leave.
type pages struct {
	table.Column
	rows, count  int64
	rowsPerPage  int64 // or fewer; no page crosses a multiple of it
	size         int64
	stride       int64
	workingBytes int64
	hasLongPages bool

	// The dictionary, unless nil, comes before the other pages in each row group.
	dictionary       *table.Counted
	dictionaryHeader []byte
	codeBytes        int64

	// listed has every page if their rows differ in length. Otherwise all but the last are like the first.
	listed      []page
	first, last page
	firstBytes  int64
}

// page is some rows, and the room that they have after its header.
type page struct {
	table.Span
	start, room int64
}

// isLong is true of one value that is too long to render at once.
func (g page) isLong() bool { return g.Cost > table.MaxBlockBytes }

func newPages(ctx context.Context, reader *table.Reader, column table.Column, rows int64) (*pages, error) {
	x, err := column.Extent(ctx, reader)
	if err != nil {
		return nil, err
	}
	if max(x.Text, x.Most) > maxValueBytes {
		return nil, errValueTooLong
	}
	p := &pages{Column: column, rows: rows, stride: x.Stride}
	if x.Dictionary != nil {
		p.useDictionary(x.Dictionary)
		x = table.Extent{Typical: table.SliceBytes, Most: table.SliceBytes, Stride: x.Stride}
	}
	const leastValueBytes = 4
	p.rowsPerPage = min(
		table.RowsPerBlock(max(leastValueBytes, x.Typical), table.BlockBytes),
		table.RowsPerBlock(x.Stride, pageSourceBytes),
	)
	if x.Varies() || p.mayHaveSlack() && max(x.Text, x.Most) > maxSlackBytes {
		return p, p.listPages(ctx, reader, x)
	}
	return p, p.repeatPages(x)
}

func (p *pages) useDictionary(dictionary *table.Counted) {
	p.dictionary = dictionary
	p.codeBytes = int64(bits.Len64(uint64(dictionary.Count()))+7) / 8
	size := int32(dictionary.Size())
	header := format.DictionaryPageHeader{NumValues: int32(dictionary.Count()), Encoding: format.Plain}
	p.dictionaryHeader = encodeThrift(dictionaryMetadata{format.DictionaryPage, size, size, header})
}

func (p *pages) dictionaryBytes() int64 {
	if p.dictionary == nil {
		return 0
	}
	return int64(len(p.dictionaryHeader)) + p.dictionary.Size()
}

func (p *pages) repeatPages(x table.Extent) error {
	p.rowsPerPage = min(p.rowsPerPage, table.RowsPerBlock(max(x.Most, x.Text), table.MaxBlockBytes))
	p.count = (p.rows + p.rowsPerPage - 1) / p.rowsPerPage
	if p.count == 0 {
		return nil
	}
	pageFrom := func(first int64) page {
		count := min(p.rowsPerPage, p.rows-first)
		return page{Span: table.Span{First: first, Count: count, Cost: count * x.Most}, room: p.roomFor(count, count*x.Text)}
	}
	p.first = pageFrom(0)
	p.firstBytes = p.sizeOf(p.first)
	if p.count > content.MaxSize/p.firstBytes {
		return errTableTooLong
	}
	p.last = pageFrom((p.count - 1) * p.rowsPerPage)
	p.last.start = (p.count - 1) * p.firstBytes
	p.size = p.last.start + p.sizeOf(p.last)
	p.charge(p.first)
	return nil
}

func (p *pages) listPages(ctx context.Context, reader *table.Reader, x table.Extent) error {
	splitter := table.Splitter{Step: p.rowsPerPage, Limit: table.MaxBlockBytes}
	splitter.Cost = func(first, count int64) (int64, error) { return x.Cost(ctx, reader, first, count) }
	return splitter.Each(p.rows, func(span table.Span) error {
		room, err := p.measureRoom(ctx, reader, x, span)
		if err != nil {
			return err
		}
		next := page{Span: span, start: p.size, room: room}
		p.listed = append(p.listed, next)
		p.count++
		p.size += p.sizeOf(next)
		p.charge(next)
		return nil
	})
}

// measureRoom reads a value only if the most that it could take would leave too much for a header.
func (p *pages) measureRoom(ctx context.Context, reader *table.Reader, x table.Extent, span table.Span) (room int64, err error) {
	texts := span.Count * x.Text
	if x.Varies() {
		texts, err = x.TextBytes(ctx, reader, span.First, span.Count)
	}
	room = p.roomFor(span.Count, texts)
	if err != nil || room <= maxSlackBytes {
		return room, err
	}
	body, err := p.longBody(ctx, reader, span.First)
	if err != nil {
		return 0, err
	}
	return body.Size(), nil
}

// charge makes workingBytes enough for a page.
func (p *pages) charge(g page) {
	if g.isLong() {
		p.hasLongPages = true
		return
	}
	elements := min(g.Count*p.stride, 2*pageSourceBytes)
	p.workingBytes = max(p.workingBytes, 2*g.Cost+elements)
}

func (p *pages) page(number int64) page {
	if p.listed != nil {
		return p.listed[number]
	}
	if number == p.count-1 {
		return p.last
	}
	g := p.first
	g.First = number * p.rowsPerPage
	g.start = number * p.firstBytes
	return g
}

func (p *pages) start(number int64) int64 {
	if number == p.count {
		return p.size
	}
	return p.page(number).start
}

// startOfRow takes a multiple of rowsPerPage, or the number of rows.
func (p *pages) startOfRow(row int64) int64 {
	number := sort.Search(int(p.count), func(i int) bool { return p.page(int64(i)).First >= row })
	return p.start(int64(number))
}

// roomFor is for the levels and values of so many rows, whose texts take no more than so many bytes.
func (p *pages) roomFor(rows, texts int64) int64 {
	var levels int64
	if p.Nullable {
		levels = int64(len(levelsHeader(rows))) + groupsOfEight(rows)
	}
	switch {
	case p.dictionary != nil:
		return levels + int64(len(p.codesHeader(rows))) + 8*groupsOfEight(rows)*p.codeBytes
	case p.Kind == table.Text:
		return levels + 4*rows + texts
	case p.Kind == table.Boolean:
		return levels + groupsOfEight(rows)
	case p.IsInteger():
		return levels + rows*int64(max(4, p.Size))
	}
	return levels + rows*int64(p.Size)
}

func (p *pages) sizeOf(g page) int64 { return p.headerBytes(g) + g.room }

package parquet

import (
	"context"
	"encoding/binary"

	"github.com/parquet-go/parquet-go/format"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/table"
)

const (
	magic     = "PAR1"
	groupRows = 1 << 20
	// groupSourceBytes of a compound stay in the cache while one member after another is read.
	groupSourceBytes = 64 << 20
	// maxColumnChunks bounds the footer.
	maxColumnChunks = 16 << 10
)

var errTableTooLong = fault.New(fault.Unsupported, "the table is past the limit of 2 EiB for Parquet")

// layout is where everything lies in a file. Readers share it.
type layout struct {
	columns     []*pages
	chunks      []chunk
	groupsBytes int64
	footer      []byte
}

// chunk is the dictionary or the data of a column in a row group.
type chunk struct {
	start        int64 // among the row groups
	column       int
	isDictionary bool
	streamOffset int64 // among the column's pages
}

func newLayout(ctx context.Context, reader *table.Reader, t *table.Table) (*layout, error) {
	l := &layout{}
	for _, column := range t.Columns {
		p, err := newPages(ctx, reader, column, t.Rows)
		if err != nil {
			return nil, err
		}
		l.columns = append(l.columns, p)
	}
	metadata := fileMetadata{Version: 1, Schema: schemaOf(t.Columns), Rows: t.Rows, CreatedBy: "h5fuse"}
	forPandas := pandasSchema(l.columns)
	metadata.Metadata = []format.KeyValue{forPandas, arrowSchema(l.columns, forPandas)}
	perGroup := rowsPerGroup(l.columns, t.Rows)
	for first := int64(0); first < t.Rows; first += perGroup {
		group, err := l.addGroup(first, min(perGroup, t.Rows-first))
		if err != nil {
			return nil, err
		}
		metadata.Groups = append(metadata.Groups, group)
	}
	l.footer = encodeThrift(metadata)
	l.footer = binary.LittleEndian.AppendUint32(l.footer, uint32(len(l.footer)))
	l.footer = append(l.footer, magic...)
	return l, nil
}

// rowsPerGroup is groupRows, or fewer of a wide compound, but whole pages and a footer of bounded size come first.
func rowsPerGroup(columns []*pages, rows int64) int64 {
	perGroup, widest := int64(1), int64(1)
	for _, p := range columns {
		perGroup = max(perGroup, p.rowsPerPage)
		widest = max(widest, p.stride)
	}
	for perGroup < groupRows && 2*perGroup*widest <= groupSourceBytes {
		perGroup *= 2
	}
	for rows/perGroup > maxColumnChunks/int64(len(columns)) {
		perGroup *= 2
	}
	return perGroup
}

func (l *layout) addGroup(first, rows int64) (rowGroup, error) {
	group := rowGroup{Rows: rows}
	for i, p := range l.columns {
		streamOffset := p.startOfRow(first)
		dataBytes := p.startOfRow(first+rows) - streamOffset
		size := p.dictionaryBytes() + dataBytes
		if size > content.MaxSize-l.groupsBytes {
			return rowGroup{}, errTableTooLong
		}
		offset := int64(len(magic)) + l.groupsBytes
		column := columnMetadata{
			Type:        physicalType(p.Column),
			Encodings:   []format.Encoding{format.Plain, format.RLE},
			Path:        []string{p.Name},
			Values:      rows,
			Bytes:       size,
			StoredBytes: size,
			Offset:      offset + p.dictionaryBytes(),
		}
		if !p.Nullable {
			column.Statistics = &statistics{}
		}
		if p.dictionary != nil {
			column.Dictionary = offset
			column.Encodings = append(column.Encodings, format.RLEDictionary)
			l.chunks = append(l.chunks, chunk{start: l.groupsBytes, column: i, isDictionary: true})
		}
		l.chunks = append(l.chunks, chunk{start: l.groupsBytes + p.dictionaryBytes(), column: i, streamOffset: streamOffset})
		l.groupsBytes += size
		group.Bytes += size
		group.Columns = append(group.Columns, chunkMetadata{Column: column})
	}
	return group, nil
}

func (l *layout) chunkStart(number int64) int64 {
	if number == int64(len(l.chunks)) {
		return l.groupsBytes
	}
	return l.chunks[number].start
}

// Package parquet presents tables as Parquet files, whose pages are made when they are read.
package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"sort"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"h5fuse/internal/content"
	"h5fuse/internal/table"
	"h5fuse/internal/view"
	"h5fuse/mapper"
)

const (
	parquetMagic = "PAR1"
	groupRows    = 1 << 20
	// groupSourceBytes of a compound stay in the cache while one member after another is read.
	groupSourceBytes = 64 << 20
	maxColumnChunks  = 16 << 10
)

// parquetFile is computed: each column is a stream of pages, and the file takes a stretch of each by turns.
type parquetFile struct {
	reading *table.Reader
	columns []content.Content
	chunks  []columnChunk
	footer  content.Section
}

// columnChunk is a column's part of a row group.
type columnChunk struct {
	start, end int64 // in the file
	column     content.Section
	within     int64
}

// Parquet is a table, uncompressed.
var Parquet = view.Format{Suffix: "parquet", TakesGroups: true, IsTable: true, New: newParquet}

func newParquet(ctx context.Context, s view.Subject) (view.File, error) {
	if err := s.CheckTable(ctx); err != nil {
		return view.File{}, err
	}
	return view.File{Size: view.UnknownSize, Open: func(ctx context.Context) (content.Content, error) {
		source, err := s.Table(ctx)
		if err != nil {
			return nil, err
		}
		f := &parquetFile{reading: table.NewReader(false)}
		if err := f.layOut(ctx, s.Engine, source); err != nil {
			return nil, errors.Join(err, f.Close())
		}
		return content.Closing(content.Computed(content.Concat{content.Bytes(parquetMagic), f, f.footer}), f), nil
	}}, nil
}

func (f *parquetFile) layOut(ctx context.Context, engine *mapper.Engine, source *table.Table) error {
	meta := fileMetadata{Version: 1, Rows: source.Rows, CreatedBy: "h5fuse"}
	meta.Schema = []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(source.Columns)))}}
	all := make([]*pages, len(source.Columns))
	for i, column := range source.Columns {
		var err error
		if all[i], err = newPages(ctx, f.reading, column, source.Rows); err != nil {
			return err
		}
		stream, err := engine.Compute(ctx, all[i].blocks())
		if err != nil {
			return err
		}
		f.columns, meta.Schema = append(f.columns, stream), append(meta.Schema, schemaOf(column))
	}
	perGroup := rowsPerGroup(all, source.Rows)
	for first := int64(0); first < source.Rows; first += perGroup {
		group := rowGroup{Rows: min(perGroup, source.Rows-first)}
		for i, p := range all {
			within, start := p.start(first/p.perPage), f.Size()
			size := p.start((first+group.Rows+p.perPage-1)/p.perPage) - within
			if size > content.MaxSize-start {
				return errTooLong
			}
			lead, at := int64(len(p.dictionary)), int64(len(parquetMagic))+start
			column := columnMetadata{
				Type: meta.Schema[1+i].Type.V, Encodings: []format.Encoding{format.Plain, format.RLE}, Path: []string{p.Name},
				Values: group.Rows, Bytes: lead + size, StoredBytes: lead + size, Offset: at + lead,
			}
			if lead > 0 {
				column.Dictionary, column.Encodings = at, append(column.Encodings, p.encoding())
				f.chunks = append(f.chunks, columnChunk{start, start + lead, content.Bytes(p.dictionary), 0})
			}
			f.chunks = append(f.chunks, columnChunk{start + lead, start + lead + size, f.columns[i], within})
			group.Bytes, group.Columns = group.Bytes+column.Bytes, append(group.Columns, chunkMetadata{Column: column})
		}
		meta.Groups = append(meta.Groups, group)
	}
	footer := encodeThrift(meta)
	f.footer = content.Bytes(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), parquetMagic...))
	return nil
}

// rowsPerGroup is groupRows, or fewer of a wide compound, but whole pages and a footer of bounded size come first.
func rowsPerGroup(all []*pages, rows int64) int64 {
	perGroup, widest := int64(1), int64(1)
	for _, p := range all {
		perGroup, widest = max(perGroup, p.perPage), max(widest, p.stride)
	}
	for perGroup < groupRows && 2*perGroup*widest <= groupSourceBytes || rows/perGroup > maxColumnChunks/int64(len(all)) {
		perGroup *= 2
	}
	return perGroup
}

func schemaOf(c table.Column) format.SchemaElement {
	e := format.SchemaElement{Name: c.Name, RepetitionType: thrift.New(format.Required)}
	if c.Nullable {
		e.RepetitionType.V = format.Optional
	}
	physical := format.FixedLenByteArray
	switch {
	case c.Kind == table.Text:
		physical, e.ConvertedType, e.LogicalType.Value = format.ByteArray, thrift.New(deprecated.UTF8), &format.StringType{}
	case c.Kind == table.Timestamp:
		physical, e.LogicalType.Value = format.Int64, &format.TimestampType{Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	case c.Kind == table.Boolean:
		physical = format.Boolean
	case c.Kind <= table.Unsigned:
		converted := map[table.Kind]map[int]deprecated.ConvertedType{
			table.Signed:   {1: deprecated.Int8, 2: deprecated.Int16, 4: deprecated.Int32, 8: deprecated.Int64},
			table.Unsigned: {1: deprecated.Uint8, 2: deprecated.Uint16, 4: deprecated.Uint32, 8: deprecated.Uint64},
		}
		e.ConvertedType, e.LogicalType.Value = thrift.New(converted[c.Kind][c.Size]), &format.IntType{BitWidth: int8(8 * c.Size), IsSigned: c.Kind == table.Signed}
		if physical = format.Int32; c.Size == 8 {
			physical = format.Int64
		}
	case c.Kind == table.Float && c.Size == 2:
		e.LogicalType.Value = &format.Float16Type{}
	case c.Kind == table.Float && c.Size == 4:
		physical = format.Float
	case c.Kind == table.Float:
		physical = format.Double
	}
	if e.Type = thrift.New(physical); physical == format.FixedLenByteArray {
		e.TypeLength = thrift.New(int32(c.Size))
	}
	return e
}

// Size is that of the row groups.
func (f *parquetFile) Size() int64 {
	if len(f.chunks) == 0 {
		return 0
	}
	return f.chunks[len(f.chunks)-1].end
}

func (f *parquetFile) ReadAt(ctx context.Context, dst []byte, offset int64) (done int, _ error) {
	for _, chunk := range f.chunks[sort.Search(len(f.chunks), func(i int) bool { return f.chunks[i].end > offset }):] {
		at := offset + int64(done)
		part := dst[done:][:min(int64(len(dst)-done), chunk.end-at)]
		if err := content.ReadFull(ctx, chunk.column, part, chunk.within+at-chunk.start); err != nil {
			return 0, err
		} else if done += len(part); done == len(dst) {
			return done, nil
		}
	}
	return done, io.EOF
}

func (f *parquetFile) Close() (err error) {
	for _, column := range f.columns {
		err = errors.Join(err, column.Close())
	}
	return errors.Join(err, f.reading.Close())
}

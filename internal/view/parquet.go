package view

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"sort"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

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
	reading *reading
	columns []Content
	chunks  []columnChunk
	footer  Section
}

// columnChunk is a column's part of a row group.
type columnChunk struct {
	start, end int64 // in the file
	column     Section
	within     int64
}

func openParquet(s Subject, load func(context.Context) (*Table, error)) File {
	return File{Size: UnknownSize, Open: func(ctx context.Context) (Content, error) {
		table, err := load(ctx)
		if err != nil {
			return nil, err
		}
		f := &parquetFile{reading: newReading(false)}
		if err := f.layOut(ctx, s.Engine, table); err != nil {
			return nil, errors.Join(err, f.Close())
		}
		return closing{contentOf(joined{literal(parquetMagic), f, f.footer}), f}, nil
	}}
}

func (f *parquetFile) layOut(ctx context.Context, engine *mapper.Engine, table *Table) error {
	meta := fileMetadata{Version: 1, Rows: table.Rows, CreatedBy: "h5fuse"}
	meta.Schema = []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(table.Columns)))}}
	all := make([]*pages, len(table.Columns))
	for i, column := range table.Columns {
		var err error
		if all[i], err = newPages(ctx, f.reading, column, table.Rows); err != nil {
			return err
		}
		stream, err := engine.Compute(ctx, all[i].blocks())
		if err != nil {
			return err
		}
		f.columns, meta.Schema = append(f.columns, stream), append(meta.Schema, schemaOf(column))
	}
	perGroup := rowsPerGroup(all, table.Rows)
	for first := int64(0); first < table.Rows; first += perGroup {
		group := rowGroup{Rows: min(perGroup, table.Rows-first)}
		for i, p := range all {
			within, start := p.start(first/p.perPage), f.Size()
			size := p.start((first+group.Rows+p.perPage-1)/p.perPage) - within
			if size > maxFileBytes-start {
				return errTooLong
			}
			lead, at := int64(len(p.dictionary)), int64(len(parquetMagic))+start
			column := columnMetadata{
				Type: meta.Schema[1+i].Type.V, Encodings: []format.Encoding{format.Plain, format.RLE}, Path: []string{p.Name},
				Values: group.Rows, Bytes: lead + size, StoredBytes: lead + size, Offset: at + lead,
			}
			if lead > 0 {
				column.Dictionary, column.Encodings = at, append(column.Encodings, p.encoding())
				f.chunks = append(f.chunks, columnChunk{start, start + lead, literal(p.dictionary), 0})
			}
			f.chunks = append(f.chunks, columnChunk{start + lead, start + lead + size, f.columns[i], within})
			group.Bytes, group.Columns = group.Bytes+column.Bytes, append(group.Columns, chunkMetadata{Column: column})
		}
		meta.Groups = append(meta.Groups, group)
	}
	footer := encodeThrift(meta)
	f.footer = literal(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), parquetMagic...))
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

func schemaOf(c Column) format.SchemaElement {
	e := format.SchemaElement{Name: c.Name, RepetitionType: thrift.New(format.Required)}
	if c.nullable {
		e.RepetitionType.V = format.Optional
	}
	physical := format.FixedLenByteArray
	switch {
	case c.kind == text:
		physical, e.ConvertedType, e.LogicalType.Value = format.ByteArray, thrift.New(deprecated.UTF8), &format.StringType{}
	case c.kind == timestamp:
		physical, e.LogicalType.Value = format.Int64, &format.TimestampType{Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	case c.kind == boolean:
		physical = format.Boolean
	case c.kind <= unsigned:
		converted := map[kind]map[int]deprecated.ConvertedType{
			signed:   {1: deprecated.Int8, 2: deprecated.Int16, 4: deprecated.Int32, 8: deprecated.Int64},
			unsigned: {1: deprecated.Uint8, 2: deprecated.Uint16, 4: deprecated.Uint32, 8: deprecated.Uint64},
		}
		e.ConvertedType, e.LogicalType.Value = thrift.New(converted[c.kind][c.size]), &format.IntType{BitWidth: int8(8 * c.size), IsSigned: c.kind == signed}
		if physical = format.Int32; c.size == 8 {
			physical = format.Int64
		}
	case c.kind == float && c.size == 2:
		e.LogicalType.Value = &format.Float16Type{}
	case c.kind == float && c.size == 4:
		physical = format.Float
	case c.kind == float:
		physical = format.Double
	}
	if e.Type = thrift.New(physical); physical == format.FixedLenByteArray {
		e.TypeLength = thrift.New(int32(c.size))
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
		if err := readFull(ctx, chunk.column, part, chunk.within+at-chunk.start); err != nil {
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

package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// These stand in for those of the library's structures that always state a count of nulls. Only reading
// the data would tell that, and DuckDB relies on a count of 0.

type fileMetadata struct {
	Version   int32                  `thrift:"1,required"`
	Schema    []format.SchemaElement `thrift:"2,required"`
	Rows      int64                  `thrift:"3,required"`
	Groups    []rowGroup             `thrift:"4,required"`
	Metadata  []format.KeyValue      `thrift:"5,optional"`
	CreatedBy string                 `thrift:"6,optional"`
}

type rowGroup struct {
	Columns []chunkMetadata `thrift:"1,required"`
	Bytes   int64           `thrift:"2,required"`
	Rows    int64           `thrift:"3,required"`
}

type chunkMetadata struct {
	Unused int64          `thrift:"2,required"`
	Column columnMetadata `thrift:"3,required"`
}

type columnMetadata struct {
	Type        format.Type             `thrift:"1,required"`
	Encodings   []format.Encoding       `thrift:"2,required"`
	Path        []string                `thrift:"3,required"`
	Codec       format.CompressionCodec `thrift:"4,required"`
	Values      int64                   `thrift:"5,required"`
	Bytes       int64                   `thrift:"6,required"`
	StoredBytes int64                   `thrift:"7,required"`
	Offset      int64                   `thrift:"9,required"`
	Dictionary  int64                   `thrift:"11,optional"`
	Statistics  *statistics             `thrift:"12,optional"`
}

// statistics are for a column that cannot have nulls. Without them, fastparquet makes room for some by reading
// integers as floats.
type statistics struct {
	Nulls int64 `thrift:"3,required"`
}

type pageMetadata struct {
	Type        format.PageType `thrift:"1,required"`
	Bytes       int32           `thrift:"2,required"`
	StoredBytes int32           `thrift:"3,required"`
	Data        dataMetadata    `thrift:"5,required"`
}

type dictionaryMetadata struct {
	Type        format.PageType             `thrift:"1,required"`
	Bytes       int32                       `thrift:"2,required"`
	StoredBytes int32                       `thrift:"3,required"`
	Dictionary  format.DictionaryPageHeader `thrift:"7,required"`
}

type dataMetadata struct {
	Values      int32           `thrift:"1,required"`
	Encoding    format.Encoding `thrift:"2,required"`
	Definitions format.Encoding `thrift:"3,required"`
	Repetitions format.Encoding `thrift:"4,required"`
}

func encodeThrift[T fileMetadata | pageMetadata | dictionaryMetadata](message T) []byte {
	encoded, _ := thrift.Marshal(new(thrift.CompactProtocol), &message) // a buffer takes everything
	return encoded
}

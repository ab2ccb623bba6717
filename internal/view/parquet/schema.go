package parquet

import (
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"h5fuse/internal/table"
)

// integerTypes are by kind and size. Older readers know only these, and not the logical types.
var integerTypes = map[table.Kind]map[int]deprecated.ConvertedType{
	table.Signed:   {1: deprecated.Int8, 2: deprecated.Int16, 4: deprecated.Int32, 8: deprecated.Int64},
	table.Unsigned: {1: deprecated.Uint8, 2: deprecated.Uint16, 4: deprecated.Uint32, 8: deprecated.Uint64},
}

var timeUnits = map[time.Duration]format.TimeUnit{
	time.Millisecond: {Value: &format.MilliSeconds{}},
	time.Microsecond: {Value: &format.MicroSeconds{}},
	time.Nanosecond:  {Value: &format.NanoSeconds{}},
}

func schemaOf(columns []table.Column) []format.SchemaElement {
	schema := []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(columns)))}}
	for _, column := range columns {
		schema = append(schema, schemaElement(column))
	}
	return schema
}

func schemaElement(c table.Column) format.SchemaElement {
	e := format.SchemaElement{Name: c.Name, Type: thrift.New(physicalType(c)), RepetitionType: thrift.New(format.Required)}
	if c.Nullable {
		e.RepetitionType.V = format.Optional
	}
	if e.Type.V == format.FixedLenByteArray {
		e.TypeLength = thrift.New(int32(c.Size))
	}
	switch {
	case c.Kind == table.Text:
		e.ConvertedType = thrift.New(deprecated.UTF8)
		e.LogicalType.Value = &format.StringType{}
	case c.Kind == table.Timestamp:
		e.LogicalType.Value = &format.TimestampType{IsAdjustedToUTC: c.Zone != "", Unit: timeUnits[c.Unit]}
	case c.Kind == table.Day:
		e.ConvertedType = thrift.New(deprecated.Date)
		e.LogicalType.Value = &format.DateType{}
	case c.IsInteger():
		e.ConvertedType = thrift.New(integerTypes[c.Kind][c.Size])
		e.LogicalType.Value = &format.IntType{BitWidth: int8(8 * c.Size), IsSigned: c.Kind == table.Signed}
	case c.Kind == table.Float && c.Size == 2:
		e.LogicalType.Value = &format.Float16Type{}
	}
	return e
}

func physicalType(c table.Column) format.Type {
	switch {
	case c.Kind == table.Text:
		return format.ByteArray
	case c.Kind == table.Boolean:
		return format.Boolean
	case c.Kind == table.Timestamp, c.Kind == table.Duration, c.IsInteger() && c.Size == 8:
		return format.Int64
	case c.Kind == table.Day, c.IsInteger():
		return format.Int32
	case c.Kind == table.Float && c.Size == 4:
		return format.Float
	case c.Kind == table.Float && c.Size == 8:
		return format.Double
	}
	return format.FixedLenByteArray
}

package parquet

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"h5fuse/internal/table"
)

// pandasColumn is described in pandas' guide, under "Storing pandas DataFrame objects in Apache Parquet format".
type pandasColumn struct {
	Name       string         `json:"name"`
	FieldName  string         `json:"field_name"`
	PandasType string         `json:"pandas_type"`
	NumPyType  string         `json:"numpy_type"`
	Metadata   map[string]any `json:"metadata"`
}

var numPyUnits = map[time.Duration]string{time.Second: "s", time.Millisecond: "ms", time.Microsecond: "us", time.Nanosecond: "ns"}

// pandasSchema tells fastparquet of categories and zones, and both of pandas' engines which integers
// have nulls. It names no index, so that every reader gets the same columns.
func pandasSchema(columns []*pages) format.KeyValue {
	described := make([]pandasColumn, len(columns))
	for i, p := range columns {
		described[i] = describeForPandas(p)
	}
	text, _ := json.Marshal(map[string]any{ // texts, numbers and booleans always encode
		"index_columns":  []string{},
		"column_indexes": []string{},
		"columns":        described,
		"creator":        map[string]string{"library": "h5fuse"},
	})
	return format.KeyValue{Key: "pandas", Value: string(text)}
}

func describeForPandas(p *pages) pandasColumn {
	c := pandasColumn{Name: p.Name, FieldName: p.Name, NumPyType: "object"}
	switch {
	case p.isCategorical():
		c.PandasType, c.NumPyType = "categorical", "int32"
		c.Metadata = map[string]any{"num_categories": p.dictionary.Count(), "ordered": p.IsOrdered}
	case p.Kind == table.Text:
		c.PandasType = "unicode"
	case p.Kind == table.Opaque:
		c.PandasType = "bytes"
	case p.Kind == table.Day:
		c.PandasType, c.NumPyType = "date", "datetime64[ns]"
	case p.Kind == table.Duration:
		// fastparquet has no way to make durations of these counts, and would make floats.
		c.PandasType, c.NumPyType = "Int64", "timedelta64["+numPyUnits[p.Unit]+"]"
	case p.Kind == table.Timestamp:
		c.PandasType, c.NumPyType = "datetime", "datetime64["+numPyUnits[p.Unit]+"]"
		if p.Zone != "" {
			c.PandasType, c.Metadata = "datetimetz", map[string]any{"timezone": p.Zone}
		}
	default:
		c.PandasType, c.NumPyType = numberTypes(p.Column)
	}
	return c
}

// numberTypes gives pandas' nullable type to a column that had it, and to one that a float64 would round. pyarrow
// goes by the second name. fastparquet goes by either, and needs that type for any null.
func numberTypes(c table.Column) (pandasType, numPyType string) {
	bits := 8 * c.Size
	plain, nullable := fmt.Sprint("int", bits), fmt.Sprint("Int", bits)
	switch c.Kind {
	case table.Float:
		plain = fmt.Sprint("float", bits)
		return plain, plain
	case table.Boolean:
		plain, nullable = "bool", "boolean"
	case table.Unsigned:
		plain, nullable = "u"+plain, "U"+nullable
	}
	switch {
	case !c.Nullable:
		return plain, plain
	case c.IsMasked || c.Size == 8:
		return plain, nullable
	}
	return nullable, plain
}

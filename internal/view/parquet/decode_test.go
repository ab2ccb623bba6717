package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"h5fuse/internal/view"
	"h5fuse/internal/view/viewtest"
)

// This file reads Parquet as its specification says, and uses nothing of the package.

const null = "<null>"

// decode returns the footer, and the values of each column spelt as text.
func decode(t *testing.T, s view.Subject) (*format.FileMetaData, [][]string) {
	t.Helper()
	data := viewtest.Read(t, viewtest.File(t, Parquet, s))
	if !bytes.HasPrefix(data, []byte("PAR1")) || !bytes.HasSuffix(data, []byte("PAR1")) {
		t.Fatal("the magic is missing")
	}
	footerEnd := len(data) - 8
	footerBytes := int(binary.LittleEndian.Uint32(data[footerEnd:]))
	var footer format.FileMetaData
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), data[footerEnd-footerBytes:footerEnd], &footer); err != nil {
		t.Fatal(err)
	}
	columns := make([][]string, len(footer.Schema)-1)
	for _, group := range footer.RowGroups {
		for i, chunk := range group.Columns {
			start := cmp.Or(chunk.MetaData.DictionaryPageOffset, chunk.MetaData.DataPageOffset)
			values := decodeChunk(t, footer.Schema[1+i], data[start:][:chunk.MetaData.TotalCompressedSize])
			if int64(len(values)) != group.NumRows {
				t.Fatalf("column %d has %d values in a group of %d rows", i, len(values), group.NumRows)
			}
			columns[i] = append(columns[i], values...)
		}
	}
	return &footer, columns
}

func decodeChunk(t *testing.T, column format.SchemaElement, data []byte) []string {
	t.Helper()
	var all, dictionary []string
	for rest := bytes.NewBuffer(data); rest.Len() > 0; {
		var header format.PageHeader
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(rest)).Decode(&header); err != nil {
			t.Fatal(err)
		}
		body := bytes.NewBuffer(rest.Next(int(header.CompressedPageSize)))
		if header.Type == format.DictionaryPage {
			dictionary = decodePlain(column, body, int(header.DictionaryPageHeader.V.NumValues))
			continue
		}
		all = append(all, decodePage(column, header.DataPageHeader.V, body, dictionary)...)
		if body.Len() > 0 {
			t.Errorf("a page of %s has %d bytes of padding", column.Name, body.Len())
		}
	}
	return all
}

func decodePage(column format.SchemaElement, header format.DataPageHeader, body *bytes.Buffer, dictionary []string) []string {
	levels := slices.Repeat([]int{1}, int(header.NumValues))
	if column.RepetitionType.V == format.Optional {
		size := binary.LittleEndian.Uint32(body.Next(4))
		levels = decodeRun(bytes.NewBuffer(body.Next(int(size))), 1)[:len(levels)]
	}
	present := 0
	for _, level := range levels {
		present += level
	}
	var values []string
	if header.Encoding == format.RLEDictionary {
		width := int(body.Next(1)[0])
		if present > 0 {
			for _, code := range decodeRun(body, width)[:present] {
				values = append(values, dictionary[code])
			}
		}
	} else {
		values = decodePlain(column, body, present)
	}
	rows := slices.Repeat([]string{null}, len(levels))
	for i, level := range levels {
		if level == 1 {
			rows[i], values = values[0], values[1:]
		}
	}
	return rows
}

// decodeRun takes one bit-packed run.
func decodeRun(body *bytes.Buffer, width int) []int {
	header, err := binary.ReadUvarint(body)
	if err != nil || header&1 == 0 {
		panic("no bit-packed run")
	}
	groups := int(header >> 1)
	return unpack(body.Next(groups*width), width, 8*groups)
}

func unpack(packed []byte, width, count int) []int {
	values := make([]int, count)
	for bit := range count * width {
		values[bit/width] |= int(packed[bit/8]>>(bit%8)&1) << (bit % width)
	}
	return values
}

func decodePlain(column format.SchemaElement, body *bytes.Buffer, count int) []string {
	values := make([]string, count)
	if column.Type.V == format.Boolean {
		for i, bit := range unpack(body.Next((count+7)/8), 1, count) {
			values[i] = strconv.FormatBool(bit == 1)
		}
		return values
	}
	for i := range values {
		switch column.Type.V {
		case format.Int32:
			values[i] = fmt.Sprint(int32(binary.LittleEndian.Uint32(body.Next(4))))
		case format.Int64:
			values[i] = fmt.Sprint(int64(binary.LittleEndian.Uint64(body.Next(8))))
		case format.Double:
			values[i] = fmt.Sprint(math.Float64frombits(binary.LittleEndian.Uint64(body.Next(8))))
		case format.ByteArray:
			values[i] = string(body.Next(int(binary.LittleEndian.Uint32(body.Next(4)))))
		case format.FixedLenByteArray:
			values[i] = string(body.Next(int(column.TypeLength.V)))
		}
	}
	return values
}

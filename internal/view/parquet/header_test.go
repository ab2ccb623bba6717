package parquet

import (
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"h5fuse/internal/table"
)

func TestAHeaderTakesUpExactlyWhatItsPageLeaves(t *testing.T) {
	p := &pages{Column: table.Column{Kind: table.Text}}
	g := page{Span: table.Span{Count: 1}, room: 17_000}
	for body := range g.room + 1 {
		head, zeros, tail := p.header(g, body)
		encoded := append(append(head, make([]byte, zeros)...), tail...)
		var header format.PageHeader
		err := thrift.Unmarshal(new(thrift.CompactProtocol), encoded, &header)
		if err != nil || int64(header.CompressedPageSize) != body || int64(len(encoded))+body != p.sizeOf(g) {
			t.Fatalf("a body of %d bytes has a header of %d, which states %d: %v", body, len(encoded), header.CompressedPageSize, err)
		}
	}
}

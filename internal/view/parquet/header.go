package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/format"

	"h5fuse/internal/table"
)

// The format forbids padding in a page, but readers skip the fields of a header that they do not know. So the room
// that a page's values leave goes into two such fields. The second makes up for the lengths that the first
// cannot have, as its own length grows by a byte.
const (
	// In Thrift's compact encoding, these start the binary fields 20 and 21 after field 5. Some readers know only
	// this short form, which takes the difference of the numbers.
	firstSlackField  = 15<<4 | 8
	secondSlackField = 1<<4 | 8
	// emptySlackBytes are taken by the two fields when they are empty.
	emptySlackBytes = 4
	endOfStruct     = 0

	// maxSlackBytes is well below the 16 MiB at which Arrow gives up on a header.
	maxSlackBytes = 8 << 20
)

// mayHaveSlack is false if a page's number of rows tells its size.
func (p *pages) mayHaveSlack() bool { return p.Nullable || p.Kind == table.Text }

// headerBytes is the size of the header of a page that fills its room.
func (p *pages) headerBytes(g page) int64 {
	size := int64(len(p.plainHeader(g.Count, g.room)))
	if p.mayHaveSlack() {
		size += emptySlackBytes
	}
	return size
}

func (p *pages) plainHeader(rows, bodyBytes int64) []byte {
	encoding := format.Plain
	if p.dictionary != nil {
		encoding = format.RLEDictionary
	}
	data := dataMetadata{Values: int32(rows), Encoding: encoding, Definitions: format.RLE, Repetitions: format.RLE}
	return encodeThrift(pageMetadata{Type: format.DataPage, Bytes: int32(bodyBytes), StoredBytes: int32(bodyBytes), Data: data})
}

// header is a head, so many zeros and a tail, which together fill the page up to a body of the given size.
func (p *pages) header(g page, bodyBytes int64) (head []byte, zeros int64, tail []byte) {
	head = p.plainHeader(g.Count, bodyBytes)
	if !p.mayHaveSlack() {
		return head, 0, nil
	}
	spare := p.sizeOf(g) - bodyBytes - int64(len(head)) - emptySlackBytes
	longerBy := func(length int64) int64 { return int64(len(binary.AppendUvarint(nil, uint64(length)))) - 1 }
	zeros = spare - longerBy(spare)
	rest := spare - zeros - longerBy(zeros)

	head = append(head[:len(head)-1], firstSlackField)
	head = binary.AppendUvarint(head, uint64(zeros))
	tail = append([]byte{secondSlackField, byte(rest)}, make([]byte, rest)...)
	return head, zeros, append(tail, endOfStruct)
}

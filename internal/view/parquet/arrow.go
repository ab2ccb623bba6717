package parquet

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go/format"

	"h5fuse/internal/table"
)

// Parquet's own schema has no time zones, durations or categories, and Polars does not go by it for float16. Arrow's
// readers take those from a second schema. The numbers here, and the slots below, are those of Arrow's
// Schema.fbs and Message.fbs.
const (
	arrowInt             = 2
	arrowFloatingPoint   = 3
	arrowUtf8            = 5
	arrowBool            = 6
	arrowDate            = 8
	arrowTimestamp       = 10
	arrowFixedSizeBinary = 15
	arrowDuration        = 18

	arrowVersion5      = 4
	arrowSchemaMessage = 1
	// arrowContinuation starts a message.
	arrowContinuation = 0xFFFFFFFF
)

var (
	arrowUnits      = map[time.Duration]int16{time.Second: 0, time.Millisecond: 1, time.Microsecond: 2, time.Nanosecond: 3}
	arrowPrecisions = map[int]int16{2: 0, 4: 1, 8: 2}
)

// noDefault has a field written whatever its value is.
const noDefault = -1

// isCategorical is false of categories that are not texts, or are too many for a dictionary.
func (p *pages) isCategorical() bool { return p.IsCategorical && p.dictionary != nil }

// arrowSchema repeats the other metadata of the file, since its readers then look no further.
func arrowSchema(columns []*pages, other format.KeyValue) format.KeyValue {
	b := flatbuffers.NewBuilder(0)
	fields := make([]flatbuffers.UOffsetT, len(columns))
	for i, p := range columns {
		fields[i] = arrowField(b, p, int64(i))
	}
	list := arrowList(b, fields)
	metadata := arrowList(b, []flatbuffers.UOffsetT{arrowPair(b, other)})
	b.StartObject(3)
	b.PrependUOffsetTSlot(1, list, 0)
	b.PrependUOffsetTSlot(2, metadata, 0)
	schema := b.EndObject()

	b.StartObject(3)
	b.PrependInt16Slot(0, arrowVersion5, noDefault)
	b.PrependByteSlot(1, arrowSchemaMessage, 0)
	b.PrependUOffsetTSlot(2, schema, 0)
	b.Finish(b.EndObject())

	message := b.FinishedBytes()
	message = append(message, make([]byte, -len(message)&7)...)
	framed := binary.LittleEndian.AppendUint32(nil, arrowContinuation)
	framed = binary.LittleEndian.AppendUint32(framed, uint32(len(message)))
	return format.KeyValue{Key: "ARROW:schema", Value: base64.StdEncoding.EncodeToString(append(framed, message...))}
}

func arrowPair(b *flatbuffers.Builder, pair format.KeyValue) flatbuffers.UOffsetT {
	key, value := b.CreateString(pair.Key), b.CreateString(pair.Value)
	b.StartObject(2)
	b.PrependUOffsetTSlot(0, key, 0)
	b.PrependUOffsetTSlot(1, value, 0)
	return b.EndObject()
}

func arrowList(b *flatbuffers.Builder, tables []flatbuffers.UOffsetT) flatbuffers.UOffsetT {
	b.StartVector(flatbuffers.SizeUOffsetT, len(tables), flatbuffers.SizeUOffsetT)
	for _, offset := range slices.Backward(tables) {
		b.PrependUOffsetT(offset)
	}
	return b.EndVector(len(tables))
}

func arrowField(b *flatbuffers.Builder, p *pages, number int64) flatbuffers.UOffsetT {
	name := b.CreateString(p.Name)
	children := arrowList(b, nil)
	kind, details := arrowType(b, p.Column)
	var dictionary flatbuffers.UOffsetT
	if p.isCategorical() {
		codes := arrowInteger(b, 4, true)
		b.StartObject(3)
		b.PrependInt64Slot(0, number, noDefault)
		b.PrependUOffsetTSlot(1, codes, 0)
		b.PrependBoolSlot(2, p.IsOrdered, false)
		dictionary = b.EndObject()
	}
	b.StartObject(6)
	b.PrependUOffsetTSlot(0, name, 0)
	b.PrependBoolSlot(1, p.Nullable, false)
	b.PrependByteSlot(2, kind, 0)
	b.PrependUOffsetTSlot(3, details, 0)
	b.PrependUOffsetTSlot(4, dictionary, 0)
	b.PrependUOffsetTSlot(5, children, 0)
	return b.EndObject()
}

func arrowType(b *flatbuffers.Builder, c table.Column) (kind byte, details flatbuffers.UOffsetT) {
	if c.IsInteger() {
		return arrowInt, arrowInteger(b, c.Size, c.Kind == table.Signed)
	}
	var zone flatbuffers.UOffsetT
	if c.Zone != "" {
		zone = b.CreateString(arrowZone(c.Zone))
	}
	b.StartObject(2)
	switch c.Kind {
	case table.Text:
		kind = arrowUtf8
	case table.Boolean:
		kind = arrowBool
	case table.Float:
		kind = arrowFloatingPoint
		b.PrependInt16Slot(0, arrowPrecisions[c.Size], noDefault)
	case table.Timestamp:
		kind = arrowTimestamp
		b.PrependInt16Slot(0, arrowUnits[c.Unit], noDefault)
		b.PrependUOffsetTSlot(1, zone, 0)
	case table.Duration:
		kind = arrowDuration
		b.PrependInt16Slot(0, arrowUnits[c.Unit], noDefault)
	case table.Day:
		const days = 0
		kind = arrowDate
		b.PrependInt16Slot(0, days, noDefault)
	default:
		kind = arrowFixedSizeBinary
		b.PrependInt32Slot(0, int32(c.Size), noDefault)
	}
	return kind, b.EndObject()
}

// arrowZone spares Polars an offset with minutes, on which it panics. pandas finds that in its own schema.
func arrowZone(zone string) string {
	if strings.Contains(zone, ":") && !strings.HasSuffix(zone, ":00") {
		return "UTC"
	}
	return zone
}

func arrowInteger(b *flatbuffers.Builder, size int, isSigned bool) flatbuffers.UOffsetT {
	b.StartObject(2)
	b.PrependInt32Slot(0, int32(8*size), noDefault)
	b.PrependBoolSlot(1, isSigned, false)
	return b.EndObject()
}

package matrix

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"

	"h5fuse/internal/dtype"
)

var le = binary.LittleEndian

// adder adds a value to the element at the start of sum.
type adder func(sum, value []byte)

// adderFor returns nil for a type that no sparse matrix has.
func adderFor(t *dtype.Type) adder {
	switch {
	case t.Class == dtype.Bool && t.Size == 1:
		return func(sum, value []byte) { sum[0] |= min(value[0], 1) }
	case t.Class == dtype.Integer && !t.Enum:
		return integerAdders[t.Size]
	case t.Class == dtype.Float:
		return floatAdders[t.Size]
	case !isComplex(t):
		return nil
	}
	half := t.Size / 2
	add := floatAdders[half]
	if add == nil {
		return nil
	}
	return func(sum, value []byte) {
		add(sum, value)
		add(sum[half:], value[half:])
	}
}

func isComplex(t *dtype.Type) bool {
	return t.Class == dtype.Complex || t.Class == dtype.Compound && !t.Structured()
}

// integerAdders wrap around, as NumPy does.
var integerAdders = map[int]adder{
	1: func(sum, value []byte) { sum[0] += value[0] },
	2: func(sum, value []byte) { le.PutUint16(sum, le.Uint16(sum)+le.Uint16(value)) },
	4: func(sum, value []byte) { le.PutUint32(sum, le.Uint32(sum)+le.Uint32(value)) },
	8: func(sum, value []byte) { le.PutUint64(sum, le.Uint64(sum)+le.Uint64(value)) },
}

var floatAdders = map[int]adder{
	2: func(sum, value []byte) {
		total := float16.Frombits(le.Uint16(sum)).Float32() + float16.Frombits(le.Uint16(value)).Float32()
		le.PutUint16(sum, float16.Fromfloat32(total).Bits())
	},
	4: func(sum, value []byte) {
		le.PutUint32(sum, math.Float32bits(math.Float32frombits(le.Uint32(sum))+math.Float32frombits(le.Uint32(value))))
	},
	8: func(sum, value []byte) {
		le.PutUint64(sum, math.Float64bits(math.Float64frombits(le.Uint64(sum))+math.Float64frombits(le.Uint64(value))))
	},
}

// integerAt reads the one at the start of data. One that no int64 holds is negative, and so out of any range.
func integerAt(data []byte, t *dtype.Type) int64 {
	var bits uint64
	switch t.Size {
	case 1:
		bits = uint64(data[0])
	case 2:
		bits = uint64(le.Uint16(data))
	case 4:
		bits = uint64(le.Uint32(data))
	default:
		return int64(le.Uint64(data))
	}
	if unused := 64 - 8*t.Size; t.Signed {
		return int64(bits<<unused) >> unused
	}
	return int64(bits)
}

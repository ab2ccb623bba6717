package pickle

import (
	"math"
	"math/big"

	"github.com/nlpodyssey/gopickle/types"
)

// Kind is what a Scalar holds.
type Kind uint8

// The kinds of scalar.
const (
	// None is also pandas' NA and NaT.
	None Kind = iota
	Text
	Bytes
	// Other is not plain data. Its Text names its type.
	Other
	Bool
	Int
	// Large is an integer that only 64 bits without a sign hold.
	Large
	Float
	// Date counts days from 1970, and Time microseconds. Neither has a zone.
	Date
	Time
)

func (k Kind) hasBits() bool { return k >= Bool }

func (k Kind) String() string {
	return [...]string{"None", "text", "bytes", "objects", "booleans", "integers", "integers", "floats", "dates", "times"}[k]
}

// Scalar is a single value.
type Scalar struct {
	Kind Kind
	Bits uint64
	Text []byte
}

// Integer returns false for any other kind.
func (s Scalar) Integer() (int64, bool) { return int64(s.Bits), s.Kind == Int }

// IsMissing is true of None and of NaN.
func (s Scalar) IsMissing() bool {
	return s.Kind == None || s.Kind == Float && math.IsNaN(math.Float64frombits(s.Bits))
}

func other(name string) Scalar {
	const longest = 200
	return Scalar{Kind: Other, Text: []byte(name[:min(len(name), longest)])}
}

// Plain takes any part of what Load has returned.
func Plain(value any) Scalar {
	switch value := value.(type) {
	case nil:
		return Scalar{}
	case Scalar:
		return value
	case string:
		return Scalar{Kind: Text, Text: []byte(value)}
	case []byte:
		return Scalar{Kind: Bytes, Text: value}
	case int:
		return Scalar{Kind: Int, Bits: uint64(value)}
	case float64:
		return Scalar{Kind: Float, Bits: math.Float64bits(value)}
	case bool:
		if value {
			return Scalar{Kind: Bool, Bits: 1}
		}
		return Scalar{Kind: Bool}
	case *Class:
		if value.isPandas("NA") {
			return Scalar{}
		}
		return other(value.String())
	case *Object:
		return other(value.typeName())
	case *big.Int:
		if value.IsInt64() {
			return Scalar{Kind: Int, Bits: uint64(value.Int64())}
		}
		if value.IsUint64() {
			return Scalar{Kind: Large, Bits: value.Uint64()}
		}
		return other("int, of more than 64 bits")
	case *List:
		return other("list")
	case *types.Tuple:
		return other("tuple")
	case *types.Dict, *types.OrderedDict:
		return other("dict")
	case *types.Set, *types.FrozenSet:
		return other("set")
	}
	return other("object")
}

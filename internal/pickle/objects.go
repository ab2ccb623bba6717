package pickle

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nlpodyssey/gopickle/types"

	"h5fuse/internal/dtype"
)

// Class is a name that a pickle refers to. Nothing is ever looked up under it.
type Class struct {
	Module, Name string
	machine      *machine
}

// Object records a call, and the state that its result was to be given.
type Object struct {
	*Class
	// Args and State are left out in a pickle that is not small, but for NumPy's arrays and types.
	Args  []any
	State any
}

func (c *Class) String() string { return c.Module + "." + c.Name }

// GoString keeps the arguments out of the library's messages.
func (c *Class) GoString() string { return "class" }

func (c *Class) isIn(module, name string) bool {
	top, _, _ := strings.Cut(c.Module, ".")
	return c.Name == name && top == module
}

func (c *Class) isNumPy(name string) bool  { return c.isIn("numpy", name) }
func (c *Class) isPandas(name string) bool { return c.isIn("pandas", name) }

// PyNew is for the stack machine.
func (c *Class) PyNew(args ...any) (any, error) { return c.Call(args...) }

// Call is for the stack machine. It gives a Scalar for the calls that stand for one.
func (c *Class) Call(args ...any) (any, error) {
	if scalar, isScalar := c.scalarOf(args); isScalar {
		return scalar, nil
	}
	if c.machine.isSmall {
		return &Object{Class: c, Args: args}, nil
	}
	if c.isNumPy("dtype") && len(args) > 0 {
		return &Object{Class: c, Args: []any{Plain(args[0])}}, nil
	}
	return &Object{Class: c}, nil
}

// Call is for a method, as of a class that getattr was to return. The result has that as its first argument.
func (o *Object) Call(args ...any) (any, error) {
	return o.Class.Call(slices.Concat([]any{o}, args)...)
}

// PySetState is for the stack machine. A column of NumPy's strings has a type for each, so those must stay small.
func (o *Object) PySetState(state any) error {
	if o.machine.isSmall || o.isNumPy("_reconstruct") {
		o.State = state
		o.machine.hasKeptState = true
		return nil
	}
	if parts, isTuple := state.(*types.Tuple); isTuple && o.isNumPy("dtype") && parts.Len() > 1 {
		byteOrder, _ := parts.Get(1).(string)
		o.State = &types.Tuple{nil, byteOrder}
	}
	return nil
}

// typeName says what keeps a time from being plain data.
func (o *Object) typeName() string {
	switch {
	case o.isIn("datetime", "datetime"):
		return "datetime with a time zone"
	case o.isPandas("_unpickle_timestamp"), o.isPandas("Timestamp"):
		return "Timestamp with a time zone or nanoseconds"
	}
	return o.String()
}

// Append and Set take the items of a class that is derived from list or dict.
func (o *Object) Append(any) {}

// Set is for the stack machine.
func (o *Object) Set(_, _ any) {}

func (c *Class) scalarOf(args []any) (Scalar, bool) {
	switch {
	case c.isPandas("_nat_unpickle"), c.isPandas("__nat_unpickle"):
		return Scalar{}, true
	case len(args) == 0:
		return Scalar{}, false
	case c.isIn("_codecs", "encode"): // how Python 3 writes bytes for Python 2, as Latin-1
		var latin1 []byte
		for _, character := range string(Plain(args[0]).Text) {
			latin1 = append(latin1, byte(character))
		}
		return Scalar{Kind: Bytes, Text: latin1}, len(args) == 2 && string(Plain(args[1]).Text) == "latin1"
	case c.isIn("datetime", "date"), c.isIn("datetime", "datetime"):
		scalar, isValid := dateOf(Plain(args[0]).Text)
		return scalar, isValid && len(args) == 1
	case c.isPandas("_unpickle_timestamp"), c.isPandas("Timestamp"):
		return timestampOf(args)
	case c.isNumPy("scalar") && len(args) == 2:
		return numPyScalar(args[0], Plain(args[1]).Text)
	}
	return Scalar{}, false
}

// dateOf takes the state of a date or a datetime.
func dateOf(state []byte) (Scalar, bool) {
	const dateBytes, timeBytes, secondsPerDay, foldBit = 4, 10, 24 * 60 * 60, 0x80
	if len(state) != dateBytes && len(state) != timeBytes {
		return Scalar{}, false
	}
	var b [timeBytes]int
	for i, value := range state {
		b[i] = int(value)
	}
	month, microseconds := time.Month(b[2]&^foldBit), b[7]<<16|b[8]<<8|b[9]
	t := time.Date(b[0]<<8|b[1], month, b[3], b[4], b[5], b[6], 1000*microseconds, time.UTC)
	isValid := t.Month() == month && t.Day() == b[3] && t.Minute() == b[5] && t.Second() == b[6]
	if len(state) == dateBytes {
		return Scalar{Kind: Date, Bits: uint64(t.Unix() / secondsPerDay)}, isValid
	}
	return Scalar{Kind: Time, Bits: uint64(t.UnixMicro())}, isValid
}

// nanosecondsByUnit has NumPy's numbers for units.
var nanosecondsByUnit = map[int64]int64{7: 1e9, 8: 1e6, 9: 1e3, 10: 1}

// timestampOf takes a count, a frequency, a zone and, from pandas 2 on, a unit.
func timestampOf(args []any) (Scalar, bool) {
	count, isInteger := Plain(args[0]).Integer()
	if !isInteger || len(args) < 3 || args[2] != nil {
		return Scalar{}, false
	}
	nanoseconds := int64(1)
	if len(args) > 3 {
		nanoseconds = nanosecondsByUnit[int64(Plain(args[3]).Bits)]
	}
	if nanoseconds <= 1 {
		return Scalar{Kind: Time, Bits: uint64(count / 1000)}, nanoseconds == 1 && count%1000 == 0
	}
	factor := nanoseconds / 1000
	return Scalar{Kind: Time, Bits: uint64(count * factor)}, count*factor/factor == count
}

func numPyScalar(elementType any, data []byte) (Scalar, bool) {
	t, isObject := elementType.(*Object)
	if !isObject || !t.isNumPy("dtype") || len(t.Args) == 0 {
		return Scalar{}, false
	}
	if state, _ := Items(t.State); len(state) < 2 || state[1] == any(">") {
		return Scalar{}, false
	}
	code := string(Plain(t.Args[0]).Text)
	if strings.HasPrefix(code, "U") {
		var text []rune
		for ; len(data) >= 4; data = data[4:] {
			text = append(text, rune(binary.LittleEndian.Uint32(data)))
		}
		return Scalar{Kind: Text, Text: []byte(strings.TrimRight(string(text), "\x00"))}, true
	}
	if !slices.Contains([]int{1, 2, 4, 8}, len(data)) {
		return Scalar{}, false
	}
	bits, unused := littleEndian(data), 64-8*len(data)
	switch class, _ := strings.CutSuffix(code, strconv.Itoa(len(data))); class {
	case "b":
		return Scalar{Kind: Bool, Bits: min(bits, 1)}, true
	case "i":
		return Scalar{Kind: Int, Bits: uint64(int64(bits<<unused) >> unused)}, true
	case "u":
		return Plain(new(big.Int).SetUint64(bits)), true
	case "f":
		if len(data) > 1 {
			value, _ := dtype.FloatOf(data)
			return Scalar{Kind: Float, Bits: math.Float64bits(value)}, true
		}
	}
	return Scalar{}, false
}

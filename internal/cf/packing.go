package cf

/*
#cgo CFLAGS: -O3
#include "unpack.h"
*/
import "C"

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/x448/float16"

	"h5fuse/internal/attribute"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
)

// PackingAttributes no longer hold once they have been applied.
var PackingAttributes = strings.Fields("scale_factor add_offset _Unsigned _FillValue missing_value valid_range valid_min valid_max")

// Packing turns stored numbers into physical values, as netCDF4-python does.
type Packing struct {
	kind          byte // NumPy's: 'i', 'u' or 'f'
	size          int
	scale, offset float64
	wide          bool // the values are float64, and not float32
	// These are stored numbers, as their bits.
	low, high uint64
	missing   []uint64
}

// defaultFills are what netCDF leaves in unwritten storage.
var defaultFills = map[string]string{
	"i1": "-127", "u1": "255", "i2": "-32767", "u2": "65535", "i4": "-2147483647", "u4": "4294967295",
	"i8": "-9223372036854775806", "u8": "18446744073709551614", "f4": "9.969209968386869e36", "f8": "9.969209968386869e36",
}

// HasPacking is true of the types that may have physical values.
func HasPacking(t *dtype.Type) bool { return defaultFills[t.Code()[1:]] != "" || t.Code()[1:] == "f2" }

// DependsOnFill reports whether PackingOf needs HDF5's fill value.
func DependsOnFill(a attribute.Set, t *dtype.Type) bool {
	return !a.Has("_FillValue") && (t.Size == 1 || !IsNetCDF(a))
}

// PackingOf takes a dataset's served type, and HDF5's fill value in that type or else nothing.
func PackingOf(a attribute.Set, t *dtype.Type, fill []byte) (*Packing, error) {
	code := t.Code()
	if !HasPacking(t) {
		return nil, fault.Absent("only integers and floats of up to 64 bits have physical values")
	} else if t.BigEndian {
		return nil, fault.Absent("big-endian numbers have no physical values while they are served as stored")
	}
	p := &Packing{kind: code[1], size: t.Size, scale: 1, offset: math.Copysign(0, -1), wide: t.Size > 4 || t.Size == 4 && code[1] != 'f'}
	for name, factor := range map[string]*float64{"scale_factor": &p.scale, "add_offset": &p.offset} {
		if numbers := a.Numbers(name); len(numbers) == 1 {
			*factor, p.wide = numbers[0].Float, p.wide || a.Types[name].Size > 4 || a.Types[name].Size == 4 && a.Types[name].Class != dtype.Float
		} else if a.Has(name) {
			return nil, fault.Absent("its %s is not one number", name)
		}
	}
	p.missing = slices.Concat(p.stored(a.Numbers("_FillValue")), p.stored(a.Numbers("missing_value")))
	low, high := p.stored(a.Numbers("valid_min")), p.stored(a.Numbers("valid_max"))
	if both := p.stored(a.Numbers("valid_range")); len(both) == 2 {
		low, high = both[:1:1], both[1:]
	}
	usual := DefaultFill(t)
	if p.kind == 'i' && strings.EqualFold(a.Text("_Unsigned"), "true") {
		p.kind = 'u'
	} else if usual != nil && !a.Has("_FillValue") && (slices.Equal(fill, usual) || p.size > 1 && IsNetCDF(a)) {
		p.missing = append(p.missing, binary.LittleEndian.Uint64(append(usual, make([]byte, 8)...)))
	}
	least, greatest := p.limits()
	p.low, p.high = append(low, least)[0], append(high, greatest)[0]
	return p, nil
}

// DefaultFill is netCDF's for a little-endian type, or nil.
func DefaultFill(t *dtype.Type) []byte {
	text, p := defaultFills[t.Code()[1:]], Packing{kind: t.Code()[1], size: t.Size}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || t.BigEndian {
		return nil
	}
	return binary.LittleEndian.AppendUint64(nil, p.stored([]attribute.Number{{Float: value, Text: text}})[0])[:p.size]
}

// stored is empty unless the stored type holds each of the numbers exactly.
func (p *Packing) stored(numbers []attribute.Number) (all []uint64) {
	for _, n := range numbers {
		var bits uint64
		var err error
		text, exact := n.Text, true
		if strings.ContainsAny(text, ".e") {
			text = strconv.FormatFloat(n.Float, 'f', -1, 64)
		}
		switch narrow := float32(n.Float); {
		case p.kind == 'u':
			bits, err = strconv.ParseUint(text, 10, 8*p.size)
		case p.kind == 'i':
			var value int64
			value, err = strconv.ParseInt(text, 10, 8*p.size)
			bits = uint64(value) & (math.MaxUint64 >> (64 - 8*p.size))
		case p.size == 8:
			bits = math.Float64bits(n.Float)
		default: // a float16 is widened first
			bits, exact = uint64(math.Float32bits(narrow)), float64(narrow) == n.Float || math.IsNaN(n.Float)
		}
		if err != nil || !exact {
			return nil
		}
		all = append(all, bits)
	}
	return all
}

func (p *Packing) limits() (least, greatest uint64) {
	switch top := uint64(1) << (8*p.size - 1); p.kind {
	case 'u':
		return 0, top | (top - 1)
	case 'i':
		return top, top - 1
	}
	both := p.stored([]attribute.Number{{Float: math.Inf(-1)}, {Float: math.Inf(1)}})
	return both[0], both[1]
}

// Type is that of the physical values.
func (p *Packing) Type() *dtype.Type {
	if p.wide {
		return &dtype.Type{Class: dtype.Float, Size: 8}
	}
	return &dtype.Type{Class: dtype.Float, Size: 4}
}

// String differs for packings that give different values.
func (p *Packing) String() string {
	return fmt.Sprint(p.kind, p.size, p.scale, p.offset, p.wide, p.low, p.high, p.missing)
}

// IsIdentity reports whether each number that is not masked stands for itself.
func (p *Packing) IsIdentity() bool { return p.scale == 1 && p.offset == 0 }

// HasSignOf is false if an attribute makes the numbers of a signed type unsigned.
func (p *Packing) HasSignOf(t *dtype.Type) bool { return p.kind == t.Code()[1] }

// Integer reads one stored number of an integer type. It returns false if that is masked, or exceeds an int64.
func (p *Packing) Integer(stored []byte) (int64, bool) {
	var word [8]byte
	copy(word[:], stored[:p.size])
	bits := binary.LittleEndian.Uint64(word[:])
	if slices.Contains(p.missing, bits) {
		return 0, false
	}
	if p.kind == 'u' {
		return int64(bits), bits >= p.low && bits <= p.high && bits <= math.MaxInt64
	}
	signed := func(bits uint64) int64 {
		unused := 64 - 8*p.size
		return int64(bits<<unused) >> unused
	}
	value := signed(bits)
	return value, value >= signed(p.low) && value <= signed(p.high)
}

// Then multiplies the values and adds to them, in float64.
func (p *Packing) Then(factor, addend float64) *Packing {
	next := *p
	next.scale, next.offset, next.wide = p.scale*factor, p.offset*factor+addend, true
	return &next
}

// WithoutNotATime also masks what xarray stores for a missing time.
func (p *Packing) WithoutNotATime() *Packing {
	if p.kind != 'i' || p.size != 8 {
		return p
	}
	next := *p
	next.missing = append(slices.Clip(p.missing), -NotATime)
	return &next
}

// Apply turns count stored numbers at the start of a buffer into physical values, in place.
func (p *Packing) Apply(buffer []byte, count int64) error {
	size := p.size
	if _ = buffer[:count*int64(p.Type().Size)]; p.kind == 'f' && size == 2 {
		for i := count - 1; i >= 0; i-- {
			binary.LittleEndian.PutUint32(buffer[4*i:], math.Float32bits(float16.Frombits(binary.LittleEndian.Uint16(buffer[2*i:])).Float32()))
		}
		size = 4
	}
	C.cf_unpack((*C.uint8_t)(unsafe.SliceData(buffer)), C.size_t(count), C.char(p.kind), C.int(size), C.bool(p.wide), C.double(p.scale), C.double(p.offset),
		C.uint64_t(p.low), C.uint64_t(p.high), (*C.uint64_t)(unsafe.SliceData(p.missing)), C.size_t(len(p.missing)))
	return nil
}

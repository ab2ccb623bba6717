package pickle

import (
	"encoding/binary"
)

// List is Python's. It takes five bytes for each item, beside the item's own.
type List struct {
	machine *machine
	kinds   []Kind
	ends    []uint32 // of each item in data
	data    []byte
	others  map[int64]any // in a small pickle, the items that are not plain
}

// Append is for the stack machine.
func (l *List) Append(value any) {
	m, scalar := l.machine, Plain(value)
	m.values++
	m.bytes += int64(len(scalar.Text))
	switch {
	case m.values > maxValues:
		m.err = pastLimit("%d values", maxValues)
	case m.bytes > MaxBytes:
		m.err = pastLimit("1 GiB of text")
	}
	if m.err != nil {
		return
	}
	if scalar.Kind == Other && m.isSmall {
		if l.others == nil {
			l.others = map[int64]any{}
		}
		l.others[l.Len()] = value
	}
	l.data = append(l.data, scalar.Text...)
	if scalar.Kind.hasBits() {
		l.data = binary.LittleEndian.AppendUint64(l.data, scalar.Bits)
	}
	l.kinds = append(l.kinds, scalar.Kind)
	l.ends = append(l.ends, uint32(len(l.data)))
}

// GoString keeps the items out of the library's messages.
func (l *List) GoString() string { return "list" }

// Len is the number of items.
func (l *List) Len() int64 { return int64(len(l.kinds)) }

// At returns an item. Its text must not be changed.
func (l *List) At(i int64) Scalar {
	var start uint32
	if i > 0 {
		start = l.ends[i-1]
	}
	kind, data := l.kinds[i], l.data[start:l.ends[i]]
	if kind.hasBits() {
		return Scalar{Kind: kind, Bits: binary.LittleEndian.Uint64(data)}
	}
	return Scalar{Kind: kind, Text: data}
}

func (l *List) item(i int64) any {
	if other, isKept := l.others[i]; isKept {
		return other
	}
	return l.At(i)
}

// Array is NumPy's array of objects.
type Array struct {
	Shape []int64
	// Items are in row-major order.
	Items *List
}

// AsArray returns false for any other value.
func AsArray(value any) (*Array, bool) {
	object, isObject := value.(*Object)
	if !isObject || !object.isNumPy("_reconstruct") {
		return nil, false
	}
	state, _ := Items(object.State) // the version, the shape, the type, the order in memory, and the items
	if len(state) != 5 {
		return nil, false
	}
	lengths, _ := Items(state[1])
	items, isList := state[4].(*List)
	if !isList {
		return nil, false
	}
	a, count := &Array{Items: items}, int64(1)
	for _, item := range lengths {
		length, isInteger := Plain(item).Integer()
		if !isInteger || length < 0 || length > maxValues || count > maxValues {
			return nil, false
		}
		a.Shape = append(a.Shape, length)
		count *= length
	}
	return a, count == items.Len()
}

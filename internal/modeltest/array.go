package modeltest

import (
	"errors"
	"slices"
)

// The reasons why a path has no bytes.
var (
	errAbsent     = errors.New("the path makes no sense")
	errFailed     = errors.New("the data is damaged, or does not fit")
	errUnreadable = errors.New("the path cannot be read, and any error will do")
)

// elementType is a number, or a packed compound.
type elementType struct {
	name    string // as a member of a compound
	code    string // NumPy's, for a number
	members []elementType
}

var (
	int16Type   = elementType{code: "<i2"}
	int32Type   = elementType{code: "<i4"}
	float32Type = elementType{code: "<f4"}
	float64Type = elementType{code: "<f8"}
	recordType  = elementType{members: []elementType{
		{name: "id", code: "<i4"},
		{name: "pos", members: []elementType{{name: "x", code: "<i2"}, {name: "y", code: "<i2"}}},
	}}
)

func (t elementType) isCompound() bool { return t.members != nil }

// columns are the numbers of one element, with names such as pos.x.
func (t elementType) columns() []elementType {
	if !t.isCompound() {
		return []elementType{t}
	}
	var columns []elementType
	for _, member := range t.members {
		for _, column := range member.columns() {
			if member.isCompound() {
				column.name = member.name + "." + column.name
			}
			columns = append(columns, column)
		}
	}
	return columns
}

// An element has a number for each column of its type.
type element struct {
	numbers []float64
	scale   float64 // the scale_factor of the dataset that stores it, or 0
}

type axis struct {
	length int
	added  bool // by None
}

// An array holds all its elements, in row-major order.
type array struct {
	elementType elementType
	axes        []axis
	elements    []element

	scale        float64 // the scale_factor of its first dataset, or 0
	mixedPacking bool    // its datasets differ in scale_factor, so only .cf is served
}

func (a array) shape() []int {
	shape := []int{}
	for _, axis := range a.axes {
		shape = append(shape, axis.length)
	}
	return shape
}

// concatenate joins arrays along their first axis. Scalars become one axis, and an array without rows fits any other.
func concatenate(members []array) (array, error) {
	hasNoRows := func(member array) bool { return len(member.axes) > 0 && member.axes[0].length == 0 }
	first := members[0]
	members = slices.DeleteFunc(slices.Clone(members), hasNoRows)
	if len(members) > 0 {
		first = members[0]
	}
	inner := min(1, len(first.axes))
	joined := array{elementType: first.elementType, scale: first.scale}
	rows := 0
	for _, member := range members {
		if len(member.axes) != len(first.axes) {
			return array{}, errFailed
		}
		if !slices.Equal(member.axes[inner:], first.axes[inner:]) {
			return array{}, errFailed
		}
		if member.scale != first.scale || member.elementType.descr() != first.elementType.descr() {
			joined.mixedPacking = true
		}
		if len(member.axes) == 0 {
			rows++
		} else {
			rows += member.axes[0].length
		}
		joined.elements = append(joined.elements, member.elements...)
	}
	joined.axes = append([]axis{{length: rows}}, first.axes[inner:]...)
	return joined, nil
}

// An operation makes one array of another. Its String is its text in a path.
type operation interface {
	String() string
	apply(array) (array, error)
}

// physical is .cf.
type physical struct{}

func (physical) String() string { return ".cf" }

func (physical) apply(a array) (array, error) {
	if a.elementType.isCompound() {
		return array{}, errAbsent
	}
	// Every scale_factor in the pool is a float64.
	values := array{elementType: float64Type, axes: a.axes}
	fitsFloat32 := a.elementType.code == int16Type.code || a.elementType.code == float32Type.code
	if fitsFloat32 && a.scale == 0 && !a.mixedPacking {
		values.elementType = float32Type
	}
	for _, stored := range a.elements {
		value := stored.numbers[0]
		if stored.scale != 0 {
			value *= stored.scale
		}
		values.elements = append(values.elements, element{numbers: []float64{value}})
	}
	return values, nil
}

// compoundMember is [name].
type compoundMember string

func (name compoundMember) String() string { return "[" + string(name) + "]" }

func (name compoundMember) apply(a array) (array, error) {
	start := 0
	for _, member := range a.elementType.members {
		end := start + len(member.columns())
		if member.name != string(name) {
			start = end
			continue
		}
		picked := array{elementType: member, axes: a.axes}
		for _, whole := range a.elements {
			picked.elements = append(picked.elements, element{numbers: whole.numbers[start:end]})
		}
		return picked, nil
	}
	return array{}, errAbsent
}

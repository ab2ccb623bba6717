package join

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/dtype"
	"h5fuse/internal/physical"
)

// checkTypes says why two arrays' elements cannot be given one type. Numbers of any types have physical values in common.
func checkTypes(types, wanted array.Types) error {
	if !types.Served.Flat() { // which is rendered in its own byte order
		return checkSame(types.Converted, wanted.Converted)
	}
	t, other := types.Served, wanted.Served
	if physical.IsNumeric(t) && physical.IsNumeric(other) && !t.Enum && !other.Enum {
		return nil
	}
	return checkWidens(t, other)
}

// checkWidens allows for strings of other widths, and for the members of compounds in another order.
func checkWidens(t, wanted *dtype.Type) error {
	if t.Class == dtype.String && wanted.Class == dtype.String {
		return nil
	}
	if t.Class != dtype.Compound || wanted.Class != dtype.Compound || !wanted.Flat() {
		return checkSame(t, wanted)
	}
	for _, member := range t.Members {
		if other, _ := wanted.At([]string{member.Name}); other == nil {
			return fmt.Errorf("it has a further member, %s", member.Name)
		}
	}
	for _, member := range wanted.Members {
		own, _ := t.At([]string{member.Name})
		if own == nil {
			return fmt.Errorf("it lacks the member %s", member.Name)
		}
		if err := checkWidens(own, member.Type); err != nil {
			return fmt.Errorf("member %s: %w", member.Name, err)
		}
	}
	return nil
}

func checkSame(t, wanted *dtype.Type) error {
	if t.Class != wanted.Class || t.NumPy() != wanted.NumPy() || t.Served().NumPy() != wanted.Served().NumPy() {
		return fmt.Errorf("its type is %s, and not %s", typeText(t), typeText(wanted))
	}
	if !haveSameLabels(t, wanted) {
		return errors.New("its enum has other labels")
	}
	return nil
}

func typeText(t *dtype.Type) string {
	if t.Class == dtype.VarString {
		return "a string of varying length"
	}
	if t.Served() != t {
		return "a sequence of " + t.Served().NumPy()
	}
	return t.NumPy()
}

// haveSameLabels takes types with the same members.
func haveSameLabels(t, wanted *dtype.Type) bool {
	element, _ := t.Served().Element()
	other, _ := wanted.Served().Element()
	if !maps.Equal(labelsOf(element), labelsOf(other)) {
		return false
	}
	return slices.EqualFunc(element.Members, other.Members, func(a, b dtype.Member) bool { return haveSameLabels(a.Type, b.Type) })
}

func labelsOf(t *dtype.Type) map[dtype.Label]bool {
	all := map[dtype.Label]bool{}
	for _, label := range t.Labels {
		all[label] = true
	}
	return all
}

// widen gives strings and compounds that have passed checkTypes one type, in place.
func widen(arrays []*array.Array) {
	common := arrays[0].ElementType()
	if !common.Flat() || common.Class != dtype.String && common.Class != dtype.Compound {
		return
	}
	for _, a := range arrays {
		common = commonType(common, a.ElementType())
	}
	for i, a := range arrays {
		if t := a.ElementType(); !hasLayoutOf(t, common) {
			arrays[i] = a.Convert(relayout{t, common})
		}
	}
}

// hasLayoutOf reports whether the bytes of one type's elements are those of the other's.
func hasLayoutOf(t, other *dtype.Type) bool {
	if t.Size != other.Size || t.SpacePadded != other.SpacePadded || t.Terminated != other.Terminated {
		return false
	}
	return slices.EqualFunc(t.Members, other.Members, func(a, b dtype.Member) bool {
		return a.Name == b.Name && a.Offset == b.Offset && hasLayoutOf(a.Type, b.Type)
	})
}

// commonType has the members of t in their order, and without padding unless the two are alike.
func commonType(t, other *dtype.Type) *dtype.Type {
	if hasLayoutOf(t, other) {
		return t
	}
	if t.Class == dtype.String {
		return &dtype.Type{Class: dtype.String, Size: max(t.Size, other.Size)}
	}
	common := &dtype.Type{Class: dtype.Compound}
	for _, member := range t.Members {
		own, _ := other.At([]string{member.Name})
		memberType := commonType(member.Type, own)
		common.Members = append(common.Members, dtype.Member{Name: member.Name, Offset: common.Size, Type: memberType})
		common.Size += memberType.Size
	}
	return common
}

// relayout is the mapping to a commonType.
type relayout struct{ from, to *dtype.Type }

func (r relayout) String() string    { return r.to.NumPy() }
func (r relayout) Type() *dtype.Type { return r.to }

func (r relayout) Apply(buffer []byte, count int64) error {
	from, to := int64(r.from.Size), int64(r.to.Size)
	element := make([]byte, from)
	convert := func(i int64) {
		copy(element, buffer[i*from:])
		result := buffer[i*to:][:to]
		clear(result)
		copyValue(result, r.to, element, r.from)
	}
	// The order keeps each result from overwriting an element that is still to be read.
	for i := range count {
		if to > from {
			convert(count - 1 - i)
		} else {
			convert(i)
		}
	}
	return nil
}

// copyValue writes into zeros.
func copyValue(dst []byte, to *dtype.Type, src []byte, from *dtype.Type) {
	switch {
	case hasLayoutOf(from, to):
		copy(dst, src[:from.Size])
	case to.Class == dtype.String:
		copy(dst, from.Text(src[:from.Size]))
	default:
		for _, member := range to.Members {
			own, offset := from.At([]string{member.Name})
			copyValue(dst[member.Offset:], member.Type, src[offset:], own)
		}
	}
}

// padStrings gives arrays of characters the longest of their last axes, in place.
func padStrings(arrays []*array.Array) {
	last := len(arrays[0].Shape()) - 1
	var longest int64
	for _, a := range arrays {
		longest = max(longest, a.Shape()[last])
	}
	for i, a := range arrays {
		arrays[i] = a.Pad(last, longest)
	}
}

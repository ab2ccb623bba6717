package dtype

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// Parts are the members of a compound, the two halves of a complex number, or nil.
func (t *Type) Parts() []Member {
	if t.Class == Complex {
		return []Member{{Name: "r", Type: t.Base}, {Name: "i", Offset: t.Base.Size, Type: t.Base}}
	}
	return t.Members
}

// FlatStep ends a path at a compound's FlatMembers. No member has an empty name.
const FlatStep = ""

// subsetMark starts each name in a SubsetStep. No name has it.
const subsetMark = "\x00"

// SubsetStep leads to a compound of some of a compound's members, in their places.
func SubsetStep(names []string) string { return subsetMark + strings.Join(names, subsetMark) }

// IsSubsetStep is true of what SubsetStep returns.
func IsSubsetStep(step string) bool { return strings.HasPrefix(step, subsetMark) }

// subset returns nil if a member is missing.
func (t *Type) subset(step string) *Type {
	subset := &Type{Class: Compound, Size: t.Size}
	for name := range strings.SplitSeq(step[len(subsetMark):], subsetMark) {
		i := slices.IndexFunc(t.Members, func(m Member) bool { return m.Name == name })
		if i < 0 {
			return nil
		}
		subset.Members = append(subset.Members, t.Members[i])
	}
	return subset
}

// FlatMembers is a compound of those members that are flat, without padding.
func (t *Type) FlatMembers() *Type {
	packed := &Type{Class: Compound}
	for _, member := range t.Members {
		if member.Type.Flat() {
			packed.Members, packed.Size = append(packed.Members, Member{member.Name, packed.Size, member.Type}), packed.Size+member.Type.Size
		}
	}
	return packed
}

// At returns the part that a path leads to and its offset, or nil. Each step is the name of one of
// Parts, the number of an element of an array, a FlatStep or a SubsetStep.
func (t *Type) At(path []string) (part *Type, offset int) {
	for _, step := range path {
		var within int
		t, within = t.atStep(step)
		if t == nil {
			return nil, 0
		}
		offset += within
	}
	return t, offset
}

func (t *Type) atStep(step string) (part *Type, offset int) {
	if t.Class == Compound && step == FlatStep {
		return t.FlatMembers(), 0
	}
	if t.Class == Compound && IsSubsetStep(step) {
		return t.subset(step), 0
	}
	for _, member := range t.Parts() {
		if member.Name == step {
			return member.Type, member.Offset
		}
	}
	if n, err := strconv.Atoi(step); t.Class == Array && err == nil && n >= 0 && n < t.Size/t.Base.Size {
		return t.Base, n * t.Base.Size
	}
	return nil, 0
}

// Leaf is a part of a type that has none itself.
type Leaf struct {
	Name   string // its steps between dots, with one for each axis of an array
	Path   []string
	Offset int
	Type   *Type
}

// EachLeaf passes on the leaves in order, and reports whether use wanted them all.
func (t *Type) EachLeaf(use func(Leaf) bool) bool { return Leaf{Type: t}.each(use) }

func (l Leaf) each(use func(Leaf) bool) bool {
	visit := func(name, step string, offset int, t *Type) bool {
		if l.Path != nil {
			name = l.Name + "." + name
		}
		return Leaf{name, append(slices.Clip(l.Path), step), l.Offset + offset, t}.each(use)
	}
	t := l.Type
	switch t.Class {
	case Compound, Complex:
		return !slices.ContainsFunc(t.Parts(), func(m Member) bool { return !visit(m.Name, m.Name, m.Offset, m.Type) })
	case Array:
		indexes := make([]string, len(t.Dims))
		for n := range t.Size / t.Base.Size {
			for axis, rest := len(t.Dims)-1, int64(n); axis >= 0; axis, rest = axis-1, rest/t.Dims[axis] {
				indexes[axis] = strconv.FormatInt(rest%t.Dims[axis], 10)
			}
			if !visit(strings.Join(indexes, "."), strconv.Itoa(n), n*t.Base.Size, t.Base) {
				return false
			}
		}
		return true
	}
	return use(l)
}

// Text is a fixed-length string without its padding.
func (t *Type) Text(element []byte) []byte {
	if t.Terminated {
		element, _, _ = bytes.Cut(element, []byte{0})
	} else if t.SpacePadded {
		return bytes.TrimRight(element, " \x00")
	}
	return bytes.TrimRight(element, "\x00")
}

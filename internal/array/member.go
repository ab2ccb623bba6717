package array

import (
	"context"
	"slices"
	"strings"

	"h5fuse/internal/dtype"
	"h5fuse/mapper"
)

// member is one part of each of an array's elements.
type member struct {
	wrapper
	path []string
}

// Member takes a path for dtype.Type.At, which must lead somewhere.
func (a *Array) Member(path []string) *Array {
	switch kind := a.kind.(type) {
	case selected:
		return kind.of.Member(path).selecting(kind.selection)
	case spliced:
		return kind.over([]*Array{kind.of.Member(path)})
	case member:
		if last := len(kind.path) - 1; dtype.IsSubsetStep(kind.path[last]) {
			return a.memberOfSubset(kind.of.at(kind.path[:last]), path)
		}
		return kind.of.Member(slices.Concat(kind.path, path))
	}
	k := a.key.With("member")
	for _, step := range path {
		k = k.With(step)
	}
	return &Array{env: a.env, key: k, shape: a.shape, types: a.types.at(path), kind: member{wrapper{a}, path}}
}

// MemberPath is nil unless the array is a member of a compound.
func (a *Array) MemberPath() []string {
	kind, _ := find[member](a)
	return kind.path
}

func (t Types) at(path []string) Types {
	served, _ := t.Served.At(path)
	converted, _ := t.Converted.At(path)
	return Types{served, converted}
}

func (m member) open(ctx context.Context, part mapper.Part) (*mapper.Dataset, error) {
	part.Member = slices.Concat(m.path, part.Member)
	return m.of.kind.open(ctx, part)
}

func (m member) fill(ctx context.Context) ([]byte, error) {
	whole, err := m.of.Fill(ctx)
	return partOfFill(whole, m.of.types.Served, m.path), err
}

// partOfFill is empty for zeros, as the whole may be.
func partOfFill(whole []byte, t *dtype.Type, path []string) []byte {
	part, offset := t.At(path)
	if offset+part.Size > len(whole) {
		return nil
	}
	return whole[offset:][:part.Size]
}

func (m member) name() string                { return strings.Join(m.path, ".") }
func (m member) over(inputs []*Array) *Array { return inputs[0].Member(m.path) }

package array

import (
	"context"
	"slices"

	"h5fuse/internal/attribute"
	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/mapper"
)

// Mapping turns each number of an array into another.
type Mapping interface {
	// String differs for mappings that give different results.
	String() string
	// Type is that of the results.
	Type() *dtype.Type
	// Apply maps count numbers at the start of a buffer, in place. The buffer has room for the results.
	Apply(buffer []byte, count int64)
}

// mapped is an array with a Mapping applied.
type mapped struct {
	wrapper
	mapping  Mapping
	consumed []string
}

// Map takes an array of numbers. Consumed are the attributes that no longer hold for the results.
func (a *Array) Map(mapping Mapping, consumed []string) *Array {
	if kind, ok := a.kind.(selected); ok {
		return kind.of.Map(mapping, consumed).selecting(kind.selection)
	}
	t := mapping.Type()
	k := a.key.With("mapped").With(mapping.String())
	return &Array{env: a.env, key: k, shape: a.shape, types: Types{t, t}, kind: mapped{wrapper{a}, mapping, consumed}}
}

// IsMapped reports whether the values are the results of a Mapping.
func (a *Array) IsMapped() bool {
	_, found := find[mapped](a)
	return found
}

func (m mapped) open(ctx context.Context, part mapper.Part) (*mapper.Dataset, error) {
	data, err := m.of.kind.open(ctx, part)
	if err != nil {
		return nil, err
	}
	return data.Recode(int64(m.of.types.Served.Size), int64(m.mapping.Type().Size), m.mapping.Apply), nil
}

func (m mapped) attributes(ctx context.Context, detail attribute.Detail) ([]hdf5.Attribute, error) {
	all, err := m.of.Attributes(ctx, detail)
	isConsumed := func(a hdf5.Attribute) bool { return slices.Contains(m.consumed, a.Name) }
	return slices.DeleteFunc(slices.Clone(all), isConsumed), err
}

func (m mapped) fill(ctx context.Context) ([]byte, error) {
	before, err := m.of.Fill(ctx)
	if err != nil {
		return nil, err
	}
	size := m.mapping.Type().Size
	buffer := make([]byte, max(size, m.of.types.Served.Size))
	copy(buffer, before)
	m.mapping.Apply(buffer, 1)
	return buffer[:size], nil
}

func (m mapped) over(inputs []*Array) *Array { return inputs[0].Map(m.mapping, m.consumed) }

package array

import (
	"context"
	"slices"

	"h5fuse/internal/attribute"
	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/mapper"
)

// Mapping turns each element of a flat array into another.
type Mapping interface {
	// String differs for mappings that give different results.
	String() string
	// Type is that of the results.
	Type() *dtype.Type
	// Apply maps count elements at the start of a buffer, in place. The buffer has room for the results.
	Apply(buffer []byte, count int64) error
}

// Restatement is how a Mapping changes an array's attributes.
type Restatement struct {
	// Consumed no longer hold for the results.
	Consumed []string
	// Added replace any others of their names.
	Added []hdf5.Attribute
}

// converted is an array in another type.
type converted struct {
	wrapper
	mapping Mapping
}

// mapped is an array whose elements have been turned into the values that they stand for.
type mapped struct {
	converted
	restatement Restatement
}

// Convert takes a mapping that keeps what each element means.
func (a *Array) Convert(mapping Mapping) *Array {
	if kind, ok := a.kind.(selected); ok {
		return kind.of.Convert(mapping).selecting(kind.selection)
	}
	return a.recoded("converted", mapping, converted{wrapper{a}, mapping})
}

// Map takes a mapping that gives the values which the stored numbers stand for.
func (a *Array) Map(mapping Mapping, restatement Restatement) *Array {
	if kind, ok := a.kind.(selected); ok {
		return kind.of.Map(mapping, restatement).selecting(kind.selection)
	}
	return a.recoded("mapped", mapping, mapped{converted{wrapper{a}, mapping}, restatement})
}

func (a *Array) recoded(how string, mapping Mapping, kind kind) *Array {
	t := mapping.Type()
	return &Array{env: a.env, key: a.key.With(how).With(mapping.String()), shape: a.shape, types: Types{t, t}, kind: kind}
}

// IsMapped reports whether the values are the results of Map.
func (a *Array) IsMapped() bool {
	_, found := find[mapped](a)
	return found
}

// Unmapped returns what Map was given, or else the array itself. It is for one of Parts.
func (a *Array) Unmapped() *Array {
	if kind, ok := a.kind.(mapped); ok {
		return kind.of
	}
	return a
}

func (c converted) open(ctx context.Context, part mapper.Part) (*mapper.Dataset, error) {
	data, err := c.of.kind.open(ctx, mapper.Part{Ranges: part.Ranges})
	if err != nil {
		return nil, err
	}
	t := c.mapping.Type()
	data = data.Recode(int64(c.of.types.Served.Size), int64(t.Size), c.mapping.Apply)
	return pickMember(data, t, part.Member), nil
}

func (c converted) fill(ctx context.Context) ([]byte, error) {
	before, err := c.of.Fill(ctx)
	if err != nil {
		return nil, err
	}
	size := c.mapping.Type().Size
	buffer := make([]byte, max(size, c.of.types.Served.Size))
	copy(buffer, before)
	if c.mapping.Apply(buffer, 1) != nil {
		return nil, nil // a fill value that has no result is only padding here, and a read of it tells why
	}
	return buffer[:size], nil
}

func (c converted) over(inputs []*Array) *Array { return inputs[0].Convert(c.mapping) }

func (m mapped) attributes(ctx context.Context, detail attribute.Detail) ([]hdf5.Attribute, error) {
	all, err := m.of.Attributes(ctx, detail)
	if err != nil {
		return nil, err
	}
	isOutdated := func(a hdf5.Attribute) bool {
		isReplaced := slices.ContainsFunc(m.restatement.Added, func(added hdf5.Attribute) bool { return added.Name == a.Name })
		return isReplaced || slices.Contains(m.restatement.Consumed, a.Name)
	}
	return append(slices.DeleteFunc(slices.Clone(all), isOutdated), m.restatement.Added...), nil
}

func (m mapped) over(inputs []*Array) *Array { return inputs[0].Map(m.mapping, m.restatement) }

package array

import (
	"context"
	"slices"

	"h5fuse/internal/attribute"
	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/key"
	"h5fuse/mapper"
)

// Recipe makes the elements of a flat array from those of others.
type Recipe interface {
	// String differs for recipes that give different results from the same inputs.
	String() string
	// Open takes a range of each axis, none of which is empty.
	Open(ctx context.Context, engine *mapper.Engine, inputs []*Array, ranges []mapper.Range) (*mapper.Dataset, error)
}

// Computation describes an array whose elements are stored in another form, such as a sparse matrix.
type Computation struct {
	Name  string
	Shape []int64
	Type  *dtype.Type
	// Axes are nil if nothing is known of them.
	Axes []Axis
	// Inputs are one at least.
	Inputs []*Array
	// KeepsAttributes gives the array those of its first input. Otherwise it has none.
	KeepsAttributes bool
	// Recipe may be nil for an array without elements.
	Recipe Recipe
}

type computed struct{ *Computation }

// Compute takes a shape whose size does not overflow.
func Compute(c Computation) *Array {
	k := key.Key{}.With("computed").With(c.Type.NumPy()).WithNumbers(c.Shape...)
	if c.Recipe != nil {
		k = k.With(c.Recipe.String())
	}
	for _, input := range c.Inputs {
		k = k.And(input.key)
	}
	return &Array{env: c.Inputs[0].env, key: k, shape: c.Shape, types: Types{c.Type, c.Type}, kind: computed{&c}}
}

func (c computed) open(ctx context.Context, part mapper.Part) (*mapper.Dataset, error) {
	engine := c.Inputs[0].env.engine
	if countOf(part.Ranges) == 0 {
		return engine.Repeat(nil, 0), nil
	}
	data, err := c.Recipe.Open(ctx, engine, c.Inputs, part.Ranges)
	if err != nil {
		return nil, err
	}
	return pickMember(data, c.Type, part.Member), nil
}

// pickMember takes flat elements of a type, and a path that may be nil.
func pickMember(data *mapper.Dataset, whole *dtype.Type, path []string) *mapper.Dataset {
	if path == nil {
		return data
	}
	member, offset := whole.At(path)
	return data.Pick(int64(whole.Size), int64(offset), int64(member.Size))
}

func (c computed) axes(context.Context) ([]Axis, error) {
	if c.Axes == nil {
		return UnnamedAxes(c.Shape), nil
	}
	return slices.Clone(c.Axes), nil
}

func (c computed) name() string                         { return c.Name }
func (c computed) fill(context.Context) ([]byte, error) { return nil, nil }
func (c computed) inputs() []*Array                     { return c.Inputs }
func (c computed) first() *Array                        { return c.Inputs[0] }

func (c computed) attributes(ctx context.Context, detail attribute.Detail) ([]hdf5.Attribute, error) {
	if c.KeepsAttributes {
		return c.Inputs[0].Attributes(ctx, detail)
	}
	return nil, nil
}

func (c computed) over(inputs []*Array) *Array {
	again := *c.Computation
	again.Inputs = inputs
	return Compute(again)
}

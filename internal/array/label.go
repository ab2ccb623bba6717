package array

import (
	"context"

	"h5fuse/internal/attribute"
	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/mapper"
)

var labelType = &dtype.Type{Class: dtype.VarString, Size: 16}

// label is one string that says something of its input, and has none of the input's values.
type label struct {
	wrapper
	text string
}

// Label returns an array of one string, which belongs to the same file as a.
func (a *Array) Label(text string) *Array {
	k := a.key.With("label").With(text)
	return &Array{env: a.env, key: k, shape: []int64{1}, types: Types{labelType, labelType}, kind: label{wrapper{a}, text}}
}

func (l label) open(_ context.Context, part mapper.Part) (*mapper.Dataset, error) {
	return l.of.env.engine.RepeatText(l.text, countOf(part.Ranges)), nil
}

func (l label) axes(context.Context) ([]Axis, error) { return UnnamedAxes([]int64{1}), nil }
func (l label) fill(context.Context) ([]byte, error) { return nil, nil }
func (l label) over(inputs []*Array) *Array          { return inputs[0].Label(l.text) }

func (l label) attributes(context.Context, attribute.Detail) ([]hdf5.Attribute, error) {
	return nil, nil
}

package array

import (
	"context"

	"h5fuse/mapper"
)

// withheld is a join whose members mean different things by their stored numbers. Its bytes would mislead.
type withheld struct {
	wrapper
	reason error
}

// Withhold returns an array that has a's shape, axes and attributes, but gives the reason in place of
// any bytes. So do all arrays that are made from it, until ReplaceParts gives its parts one meaning.
func (a *Array) Withhold(reason error) *Array {
	return &Array{env: a.env, key: a.key.With("withheld"), shape: a.shape, types: a.types, kind: withheld{wrapper{a}, reason}}
}

// Withheld is nil if the array's bytes are served.
func (a *Array) Withheld() error {
	kind, _ := find[withheld](a)
	return kind.reason
}

func (w withheld) open(context.Context, mapper.Part) (*mapper.Dataset, error) { return nil, w.reason }
func (w withheld) over(inputs []*Array) *Array                                { return inputs[0].Withhold(w.reason) }

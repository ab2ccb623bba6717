package tabulate

import (
	"context"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/matrix"
)

// MatrixOf returns nil unless a convention takes the group for a sparse matrix.
func (t Tabulator) MatrixOf(ctx context.Context, group catalog.Group) (*matrix.Sparse, error) {
	if derived, isDerived := group.(catalog.DerivedGroup); isDerived {
		group = derived.Source()
	}
	if joined, isJoined := group.(joinedGroup); isJoined {
		first, err := t.MatrixOf(ctx, joined.Members()[0])
		if first != nil {
			return nil, fault.Absent("sparse matrices cannot be joined; read that of each file")
		}
		return nil, err
	}
	inFile, err := catalog.AsHDF5Group(ctx, group)
	if inFile == nil {
		return nil, err
	}
	return t.Conventions.Matrix(ctx, inFile)
}

// Labelled gives a dataset, or a slice of one, any labels that a convention has for it.
func (t Tabulator) Labelled(ctx context.Context, a *array.Array) (*array.Array, error) {
	d := catalog.AsDataset(a.Unselected())
	if d == nil {
		return a, nil
	}
	axes, err := t.Conventions.Labels(ctx, d)
	if axes == nil {
		return a, err
	}
	return a.OfUnselected(func(whole *array.Array) (*array.Array, error) { return whole.WithAxes(axes), nil })
}

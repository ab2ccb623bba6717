// Package matlab reads the sparse matrices, the text and the empty arrays of MAT-files of version 7.3.
package matlab

import (
	"context"
	"fmt"
	"strconv"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/convention"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/matrix"
)

// Convention leaves all other arrays as they are stored, with their axes in the reverse of MATLAB's order.
var Convention = convention.Convention{Matrix: matrixOf, Decoded: decode}

var (
	logicalType = &dtype.Type{Class: dtype.Bool, Size: 1}
	doubleType  = &dtype.Type{Class: dtype.Float, Size: 8}
)

// matrixOf has MATLAB's own rows and columns. A matrix without entries has only its pointers.
func matrixOf(ctx context.Context, group *catalog.HDF5Group, attributes attribute.Set) (*matrix.Sparse, error) {
	rows := attributes.Numbers("MATLAB_sparse")
	if len(rows) != 1 {
		return nil, nil
	}
	stored := matrix.Stored{Name: group.Name(), ByColumns: true}
	var err error
	stored.Shape[0], err = strconv.ParseInt(rows[0].Text, 10, 64)
	if err != nil {
		return nil, fmt.Errorf("the sparse matrix %s is damaged: it has %s rows", group.Name(), rows[0].Text)
	}
	for name, part := range map[string]**array.Array{"jc": &stored.Pointers, "ir": &stored.Indexes, "data": &stored.Values} {
		*part, err = group.FindArray(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if stored.Pointers != nil {
		stored.Shape[1] = stored.Pointers.Count() - 1
	}
	switch {
	case attributes.Text("MATLAB_class") == "logical":
		stored.Type = logicalType
	case stored.Values == nil:
		stored.Type = doubleType
	default:
		stored.Type = complexOf(stored.Values.ElementType())
	}
	return matrix.New(stored)
}

// complexOf is nil for any other type than MATLAB's compound of two floats.
func complexOf(t *dtype.Type) *dtype.Type {
	re, reOffset := t.At([]string{"real"})
	im, imOffset := t.At([]string{"imag"})
	if re == nil || im == nil || re.Class != dtype.Float || im.Code() != re.Code() || reOffset != 0 || imOffset != re.Size {
		return nil
	}
	return &dtype.Type{Class: dtype.Complex, Size: 2 * re.Size, Base: re}
}

// decode knows that an empty array is stored as its shape, and text as numbers.
func decode(ctx context.Context, a *array.Array) (*array.Array, error) {
	if t := a.ElementType(); t.Class != dtype.Integer || t.Signed {
		return nil, nil
	}
	attributes, err := attribute.Load(ctx, a, attribute.Small)
	if err != nil {
		return nil, err
	}
	empty := attributes.Numbers("MATLAB_empty")
	isEmpty := len(empty) == 1 && empty[0].Float != 0
	if !isEmpty && attributes.Text("MATLAB_class") != "char" {
		return nil, nil
	}
	if a.Members() != nil {
		return nil, fault.Absent("MATLAB's text and empty arrays cannot be joined; read those of each file")
	}
	if isEmpty {
		return array.Compute(array.Computation{Name: a.Name(), Shape: []int64{0}, Type: doubleType, Inputs: []*array.Array{a}}), nil
	}
	return stringsOf(a)
}

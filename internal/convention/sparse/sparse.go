// Package sparse knows the parts that the compressed sparse matrices of AnnData, 10x and MATLAB have in common.
package sparse

import (
	"context"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/convention"
	"h5fuse/internal/convention/anndata"
)

// Convention keeps the pointers and indexes of matrices from being joined as plain numbers.
var Convention = convention.Convention{Legend: legendOf}

// companions are the datasets that have each of these beside them in a matrix.
var companions = map[string]string{"indptr": "indices", "indices": "indptr", "jc": "ir", "ir": "jc"}

func legendOf(ctx context.Context, d *catalog.Dataset, _ attribute.Set) (*convention.Legend, error) {
	companion, mayBe := companions[d.Name()]
	if !mayBe {
		return nil, nil
	}
	if found, err := d.Group().FindArray(ctx, companion); found == nil {
		return nil, err
	}
	if d.Name() == "indptr" || d.Name() == "jc" {
		return &convention.Legend{Of: "pointers into a sparse matrix", IsLocal: true}, nil
	}
	legend := &convention.Legend{Of: "indexes of a sparse matrix"}
	labels, err := labelsOfIndexes(ctx, d.Group())
	if err != nil {
		return nil, err
	}
	legend.IsLocal = labels == nil
	if labels != nil {
		legend.Arrays = []*array.Array{labels}
	}
	return legend, nil
}

// labelsOfIndexes are the genes or features that a matrix's indexes count, or nil if they count anything else.
func labelsOfIndexes(ctx context.Context, matrix *catalog.HDF5Group) (*array.Array, error) {
	for _, path := range []string{"features/id", "genes"} { // of 10x, since and before Cell Ranger 3
		if labels, err := matrix.FindArray(ctx, path); labels != nil || err != nil {
			return labels, err
		}
	}
	attributes, err := attribute.Load(ctx, matrix, attribute.Small)
	if err != nil {
		return nil, err
	}
	holder := matrix.Parent()
	if holder == nil || attributes.Text("encoding-type") != "csr_matrix" {
		return nil, nil
	}
	return anndata.ColumnNames(ctx, holder, matrix.Name())
}

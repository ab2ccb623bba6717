// Package tenx reads the feature-barcode matrices of 10x Genomics' Cell Ranger and Space Ranger.
package tenx

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/convention"
	"h5fuse/internal/dtype"
	"h5fuse/internal/matrix"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/table"
	"h5fuse/internal/tabulate"
)

// Convention knows a matrix by the names in its group, since it has no attribute of its own.
var Convention = convention.Convention{Matrix: matrixOf, Table: featuresOf}

// findAll returns nil unless a group has a dataset of each name.
func findAll(ctx context.Context, group *catalog.HDF5Group, paths ...string) ([]*array.Array, error) {
	var all []*array.Array
	for _, path := range paths {
		a, err := group.FindArray(ctx, path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if a == nil {
			return nil, nil
		}
		all = append(all, a)
	}
	return all, nil
}

func matrixOf(ctx context.Context, group *catalog.HDF5Group, _ attribute.Set) (*matrix.Sparse, error) {
	parts, err := findAll(ctx, group, "indptr", "barcodes", "shape", "indices", "data")
	if parts == nil {
		return nil, err
	}
	pointers, barcodes, shape, indexes, values := parts[0], parts[1], parts[2], parts[3], parts[4]
	stored := matrix.Stored{Name: group.Name(), ByColumns: true, Pointers: pointers, Indexes: indexes, Values: values}
	stored.Shape, err = readShape(ctx, shape)
	if err != nil {
		return nil, err
	}
	features, err := featureAxis(ctx, group, stored.Shape[0])
	if err != nil {
		return nil, err
	}
	stored.Axes = []array.Axis{features, matrix.LabelledAxis("barcode", stored.Shape[1], found(barcodes))}
	return matrix.New(stored)
}

func found(labels *array.Array) func(context.Context) (*array.Array, error) {
	return func(context.Context) (*array.Array, error) { return labels, nil }
}

func readShape(ctx context.Context, a *array.Array) (shape [2]int64, _ error) {
	t := a.ElementType()
	if a.Count() != 2 || t.Class != dtype.Integer || t.Size > 8 || t.BigEndian {
		return shape, fmt.Errorf("the sparse matrix is damaged: %s is not two integers", a.Path())
	}
	data, err := a.ReadAll(ctx)
	if err != nil {
		return shape, err
	}
	for i := range shape {
		var wide [8]byte
		copy(wide[:], data[i*t.Size:][:t.Size])
		shape[i] = int64(binary.LittleEndian.Uint64(wide[:]))
	}
	return shape, nil
}

// featureAxis is labelled by names, as in Scanpy. Those need not be unique, so it has the IDs for aliases.
func featureAxis(ctx context.Context, group *catalog.HDF5Group, length int64) (array.Axis, error) {
	for _, paths := range [][]string{{"features/name", "features/id"}, {"gene_names", "genes"}} { // since and before Cell Ranger 3
		labels, err := findAll(ctx, group, paths...)
		if err != nil {
			return array.Axis{}, err
		}
		if labels == nil {
			continue
		}
		axis := matrix.LabelledAxis("feature", length, found(labels[0]))
		if ids := labels[1]; len(ids.Shape()) == 1 && ids.Count() == length {
			axis.Aliases = ids
		}
		return axis, nil
	}
	return matrix.LabelledAxis("feature", length, found(nil)), nil
}

// firstFeatures are the columns of 10x's own features.tsv, in its order.
var firstFeatures = []string{"id", "name", "feature_type"}

// featuresOf has a column for each dataset that describes the features.
func featuresOf(ctx context.Context, group *catalog.HDF5Group, _ attribute.Set, rows pathexpr.Index) (*table.Table, error) {
	if group.Name() != "features" {
		return nil, nil
	}
	known, err := findAll(ctx, group, firstFeatures...)
	if known == nil {
		return nil, err
	}
	builder := tabulate.NewBuilder(rows)
	for i, a := range known {
		if err := addFeature(builder, a, firstFeatures[i]); err != nil {
			return nil, err
		}
	}
	err = catalog.EachEntry(ctx, group, func(entry catalog.Entry) error {
		a, err := group.FindArray(ctx, entry.Name)
		if err != nil {
			return fmt.Errorf("%s: %w", entry.Name, err)
		}
		if entry.Name == "_all_tag_keys" || slices.Contains(firstFeatures, entry.Name) { // the former only lists some of the others
			return nil
		}
		return addFeature(builder, a, entry.Name)
	})
	if err != nil {
		return nil, err
	}
	return builder.Table()
}

// addFeature takes a dataset or nil.
func addFeature(builder *tabulate.Builder, a *array.Array, name string) error {
	if a == nil || len(a.Shape()) != 1 {
		builder.LeaveOut(name, "it has no value for each feature")
		return nil
	}
	columns, err := builder.ColumnsOf(a, name)
	builder.Add(columns...)
	return err
}

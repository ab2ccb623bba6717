package anndata

import (
	"context"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/convention"
	"h5fuse/internal/fault"
)

// denseLegend keeps matrices from being joined unless their columns are the same genes.
func denseLegend(ctx context.Context, d *catalog.Dataset) (*convention.Legend, error) {
	holder := d.Group()
	isPairwise := holder.Name() == "obsp" || holder.Name() == "varp"
	var names *array.Array
	var err error
	if isPairwise {
		names, err = variableNames(ctx, holder.Parent())
	} else {
		names, err = ColumnNames(ctx, holder, d.Name())
	}
	if names == nil {
		return nil, err
	}
	if isPairwise {
		return &convention.Legend{Of: "values for pairs of rows", IsLocal: true}, nil
	}
	return &convention.Legend{Of: "a column for each row of var", Arrays: []*array.Array{names}}, nil
}

// ColumnNames are those of an AnnData object's X or of one of its layers. They are nil for any other matrix.
func ColumnNames(ctx context.Context, holder *catalog.HDF5Group, matrix string) (*array.Array, error) {
	if holder.Name() == "layers" {
		return variableNames(ctx, holder.Parent())
	}
	if matrix == "X" {
		return variableNames(ctx, holder)
	}
	return nil, nil
}

// variableNames is the index of an AnnData object's var, or nil.
func variableNames(ctx context.Context, object *catalog.HDF5Group) (*array.Array, error) {
	return indexOf(ctx, object, "var")
}

// indexOf returns that of one of an object's frames, or nil.
func indexOf(ctx context.Context, object *catalog.HDF5Group, name string) (*array.Array, error) {
	if object == nil {
		return nil, nil
	}
	frame, err := object.Find(ctx, name)
	if fault.IsAbsent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if old, isCompound := frame.(*array.Array); isCompound {
		return oldIndex(old), nil
	}
	attributes, err := attribute.Load(ctx, frame, attribute.Small)
	if err != nil || attributes.Text("_index") == "" {
		return nil, err
	}
	path := name + "/" + attributes.Text("_index")
	names, err := object.FindArray(ctx, path)
	if names != nil || err != nil {
		return names, err
	}
	return object.FindArray(ctx, path+"/values") // nullable strings
}

func oldIndex(frame *array.Array) *array.Array {
	path := []string{"index"}
	if index, _ := frame.Types().Served.At(path); index == nil {
		return nil
	}
	return frame.Member(path)
}

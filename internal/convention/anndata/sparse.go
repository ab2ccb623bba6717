package anndata

import (
	"context"
	"fmt"
	"strconv"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/matrix"
)

// matrixOf also knows the attributes of h5sparse, which AnnData used before 0.7.
func matrixOf(ctx context.Context, group *catalog.HDF5Group, attributes attribute.Set) (*matrix.Sparse, error) {
	encoding, shape := attributes.Text("encoding-type"), attributes.Numbers("shape")
	if old := attributes.Text("h5sparse_format"); old != "" {
		encoding, shape = old+"_matrix", attributes.Numbers("h5sparse_shape")
	}
	if encoding != "csr_matrix" && encoding != "csc_matrix" {
		return nil, nil
	}
	stored := matrix.Stored{Name: group.Name(), ByColumns: encoding == "csc_matrix"}
	if len(shape) != 2 {
		return nil, fmt.Errorf("the sparse matrix %s is damaged: it has no shape of two axes", group.Name())
	}
	var err error
	for i, length := range shape {
		stored.Shape[i], err = strconv.ParseInt(length.Text, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("the sparse matrix %s is damaged: its shape has %s", group.Name(), length.Text)
		}
	}
	for name, part := range map[string]**array.Array{"indptr": &stored.Pointers, "indices": &stored.Indexes, "data": &stored.Values} {
		*part, err = group.FindArray(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	stored.Axes = axesOf(group.Parent(), group.Name(), stored.Shape)
	return matrix.New(stored)
}

// denseLabels let a dense matrix be selected from as a sparse one is.
func denseLabels(ctx context.Context, d *catalog.Dataset) ([]array.Axis, error) {
	if len(d.Shape()) != 2 {
		return nil, nil
	}
	axes := axesOf(d.Group(), d.Name(), [2]int64(d.Shape()))
	if axes == nil {
		return nil, nil
	}
	if labels, err := axes[0].AllCoordinates(ctx); labels == nil {
		return nil, err // it only has the name of one of AnnData's
	}
	return axes, nil
}

// axesOf follow from where a matrix lies. They are nil for one whose rows and columns could be anything.
func axesOf(holder *catalog.HDF5Group, name string, shape [2]int64) []array.Axis {
	if holder == nil {
		return nil
	}
	object := holder.Parent()
	var frames [2]string // by their paths from the object
	switch {
	case holder.Name() == "layers":
		frames = [2]string{"obs", "var"}
	case holder.Name() == "obsp", holder.Name() == "varp":
		frames = [2]string{holder.Name()[:3], holder.Name()[:3]}
	case holder.Name() == "obsm", holder.Name() == "varm":
		frames[0] = holder.Name()[:3]
	case name == "X" && holder.Name() == "raw":
		frames = [2]string{"obs", "raw/var"}
	case name == "X":
		object, frames = holder, [2]string{"obs", "var"}
	case name == "raw.X":
		object, frames = holder, [2]string{"obs", "raw.var"}
	default:
		return nil
	}
	axes := array.UnnamedAxes(shape[:])
	for i, frame := range frames {
		if frame == "" {
			continue
		}
		find := func(ctx context.Context) (*array.Array, error) { return indexOf(ctx, object, frame) }
		axes[i] = matrix.LabelledAxis(frame[len(frame)-len("obs"):], shape[i], find)
	}
	return axes
}

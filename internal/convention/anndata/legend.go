package anndata

import (
	"context"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/convention"
)

// legendOf finds the categories of codes, in each of the three ways in which AnnData has stored them. It
// also knows dense matrices.
func legendOf(ctx context.Context, d *catalog.Dataset, attributes attribute.Set) (*convention.Legend, error) {
	if len(d.Shape()) == 2 {
		return denseLegend(ctx, d)
	}
	var paths []string
	switch {
	case attributes.Text("categories") != "":
		paths = []string{attributes.Text("categories")}
	case d.Name() == "codes":
		holder, err := attribute.Load(ctx, d.Group(), attribute.Small)
		if err != nil || holder.Text("encoding-type") != "categorical" {
			return nil, err
		}
		categories := d.Group().PathInFile() + "/categories"
		paths = []string{categories, categories + "/values"} // the second for nullable strings
	case isOldFrame(d):
		for _, member := range d.Types().Served.Members {
			paths = append(paths, oldCategoriesPath(member.Name))
		}
	}
	legend := &convention.Legend{Of: "codes of categories"}
	for _, path := range paths {
		node, err := d.InOwnFile(ctx, path)
		if err != nil {
			return nil, err
		}
		if categories, ok := node.(*array.Array); ok {
			legend.Arrays = append(legend.Arrays, categories)
		}
	}
	if legend.Arrays == nil {
		return nil, nil
	}
	return legend, nil
}

func isOldFrame(d *catalog.Dataset) bool {
	return d.Group().IsRoot() && (d.Name() == "obs" || d.Name() == "var")
}

func oldCategoriesPath(column string) string { return "uns/" + column + "_categories" }

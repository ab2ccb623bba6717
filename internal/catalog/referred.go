package catalog

import (
	"context"
	"strings"
)

// Referred returns the dataset that an attribute of this one names, or nil, and a path to it from this one's group.
// As in CF, the name is a path from the root or from the group, and a bare name may also lie in any group above.
func (d *Dataset) Referred(ctx context.Context, name string) (*Dataset, string, error) {
	if d.ref.File != d.group.place.File {
		return nil, "", nil // an external link has led here, and the name means something in another group
	}
	isBare, isAbsolute := !strings.Contains(name, "/"), strings.HasPrefix(name, "/")
	route := strings.TrimLeft(name, "/")
	for group := d.group; ; group = group.above {
		isTop := group.above == nil || group.above.place.File != group.place.File
		if !isAbsolute || group.PathInFile() == "/" {
			found, err := d.group.datasetAt(ctx, route)
			if found != nil || err != nil || !isBare {
				return found, route, err
			}
		}
		if isTop {
			return nil, "", nil
		}
		route = "../" + route
	}
}

// datasetAt returns nil if a path leads to none.
func (g *HDF5Group) datasetAt(ctx context.Context, path string) (*Dataset, error) {
	a, err := g.FindArray(ctx, path)
	if a == nil {
		return nil, err
	}
	return AsDataset(a), nil
}

// Package odim is the convention of ODIM_H5, in which European weather radars store their scans.
package odim

import (
	"context"
	"regexp"
	"strings"

	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/convention"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
)

// Convention finds the packing of a dataset in the groups named what.
var Convention = convention.Convention{Meaning: restatePacking}

var dataGroup = regexp.MustCompile(`^(?:dataset|data|quality)\d+$`)

// inCF has CF's word for each of ODIM's. A bin without an echo has no value either.
var inCF = map[string]string{"gain": "scale_factor", "offset": "add_offset", "nodata": "_FillValue", "undetect": "missing_value"}

// restatePacking takes each attribute from the nearest group that has it. A field of quality has only its own,
// since those above it describe the measurement.
func restatePacking(ctx context.Context, d *catalog.Dataset, meaning *convention.Meaning) error {
	if d.Name() != "data" || !dataGroup.MatchString(d.Group().Name()) {
		return nil
	}
	for group := d.Group(); group != nil; group = group.Parent() {
		what, err := whatOf(ctx, group)
		if err != nil {
			return err
		}
		for own, name := range inCF {
			if meaning.Has(name) || !what.Has(own) {
				continue
			}
			meaning.Copy(name, what, own)
			// ODIM's numbers are all float64, and mean the float32 that is nearest to them.
			if t := d.Types().Converted; t.Class == dtype.Float && (own == "nodata" || own == "undetect") {
				meaning.Types[name] = t
			}
		}
		if strings.HasPrefix(group.Name(), "quality") {
			break
		}
	}
	return nil
}

func whatOf(ctx context.Context, group *catalog.HDF5Group) (attribute.Set, error) {
	what, err := group.Find(ctx, "what")
	if fault.IsAbsent(err) {
		return attribute.Set{}, nil
	}
	if err != nil {
		return attribute.Set{}, err
	}
	return attribute.Load(ctx, what, attribute.Small)
}

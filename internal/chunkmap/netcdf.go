package chunkmap

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"h5fuse/internal/tree"
)

type attributes = map[string]json.RawMessage

// bookkeeping is the attributes in which HDF5 and netCDF record dimensions and versions.
var bookkeeping = strings.Fields("DIMENSION_LIST DIMENSION_LABELS REFERENCE_LIST _Netcdf4Coordinates _Netcdf4Dimid _NCProperties _nc3_strict")

func isScale(all attributes) bool { return string(all["CLASS"]) == `"DIMENSION_SCALE"` }

// onlyADimension recognises the dataset that netCDF writes for a dimension with no variable.
func onlyADimension(all attributes) bool {
	return isScale(all) && strings.HasPrefix(string(all["NAME"]), `"This is a netCDF dimension but not a netCDF variable`)
}

// shown leaves out bookkeeping, and unwraps the one-element lists that netCDF has for scalars.
func shown(all attributes) attributes {
	kept := attributes{}
	for name, value := range all {
		if slices.Contains(bookkeeping, name) || isScale(all) && (name == "CLASS" || name == "NAME") {
			continue
		}
		var list []json.RawMessage
		if json.Unmarshal(value, &list) == nil && len(list) == 1 && list[0][0] != '[' {
			value = list[0]
		}
		kept[name] = value
	}
	return kept
}

// nonFinite is how strict JSON spells the numbers that it lacks.
var nonFinite = []string{`"NaN"`, `"Infinity"`, `"-Infinity"`}

// numericByConvention is the attributes that CF defines as numbers.
var numericByConvention = strings.Fields("_FillValue missing_value valid_min valid_max valid_range actual_range scale_factor add_offset")

// withBareNonFinite spells NaN and the infinities as zarr-python does, where they cannot be text.
func withBareNonFinite(name string, value json.RawMessage) string {
	text := string(value)
	bare := text
	for _, number := range nonFinite {
		text, bare = strings.ReplaceAll(text, number, ""), strings.ReplaceAll(bare, number, strings.Trim(number, `"`))
	}
	if !strings.Contains(text, `"`) && (strings.ContainsAny(text, "0123456789") || slices.Contains(numericByConvention, name)) {
		return bare
	}
	return string(value)
}

// dimensions names the axes of one group's arrays as xarray needs: every axis has a name, and every
// name one length.
type dimensions struct {
	lengths map[string]int64
	byID    map[int64]string // netCDF's numbers for them, which hold below the group too
	unnamed []int64          // the length of each made-up name
}

func newDimensions(above *dimensions, entries []tree.Entry) *dimensions {
	d := &dimensions{lengths: map[string]int64{}, byID: map[int64]string{}}
	if above != nil {
		maps.Copy(d.byID, above.byID)
	}
	for _, entry := range entries {
		dataset, ok := entry.Node.(*tree.Dataset)
		if !ok {
			continue
		}
		xattrs, _ := dataset.Xattrs() // an error is reported when the dataset's turn comes
		if !slices.ContainsFunc(xattrs, func(x tree.Xattr) bool { return x.Name == "user.CLASS" }) {
			continue
		}
		document, err := dataset.Document()
		if err != nil || !isScale(document.Attributes) {
			continue
		}
		var id int64
		if json.Unmarshal(document.Attributes["_Netcdf4Dimid"], &id) == nil {
			d.byID[id] = entry.Name
		}
		if shape := dataset.Shape(); len(shape) > 0 && !onlyADimension(document.Attributes) {
			d.lengths[entry.Name] = shape[0] // or else a shorter variable could take the name from its coordinate
		}
	}
	return d
}

func (d *dimensions) name(shape []int64, document *tree.Document) []string {
	var ids []int64 // only these name the later axes of a coordinate variable
	_ = json.Unmarshal(document.Attributes["_Netcdf4Coordinates"], &ids)
	names := []string{}
	for axis, length := range shape {
		var name string
		if axis < len(document.DimensionNames) {
			name = *cmp.Or(document.DimensionNames[axis], &name)
		}
		if name == "" && axis < len(ids) {
			name = d.byID[ids[axis]]
		}
		if name == "" {
			name = d.madeUp(length, names)
		} else if known, seen := d.lengths[name]; seen && known != length {
			name = fmt.Sprintf("%s_%d", name, length) // a variable may be shorter than its unlimited dimension
		}
		d.lengths[name], names = length, append(names, name)
	}
	return names
}

// madeUp follows netCDF, which shares such a name between arrays but not between axes of one.
func (d *dimensions) madeUp(length int64, taken []string) string {
	for i := 0; ; i++ {
		if i == len(d.unnamed) {
			d.unnamed = append(d.unnamed, length)
		}
		if d.unnamed[i] != length {
			continue
		}
		if name := fmt.Sprintf("phony_dim_%d", i); !slices.Contains(taken, name) {
			return name
		}
	}
}

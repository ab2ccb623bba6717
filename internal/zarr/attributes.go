package zarr

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"h5fuse/internal/attribute"
	"h5fuse/internal/cf"
	"h5fuse/internal/dtype"
)

// Attributes are JSON that may have a bare NaN or Infinity, as Zarr expects.
type Attributes map[string]json.RawMessage

// Encode does without encoding/json, which refuses those.
func (a Attributes) Encode() []byte {
	var members []string
	for _, name := range slices.Sorted(maps.Keys(a)) {
		members = append(members, fmt.Sprintf("%s:%s", Quoted(name), a[name]))
	}
	return []byte("{" + strings.Join(members, ",") + "}")
}

// Quoted is a string as JSON.
func Quoted(s string) []byte {
	encoded, _ := json.Marshal(s) // a string always encodes
	return encoded
}

// bookkeeping is the attributes in which HDF5 and netCDF record dimensions and versions.
var bookkeeping = strings.Fields("DIMENSION_LIST DIMENSION_LABELS REFERENCE_LIST _Netcdf4Coordinates _Netcdf4Dimid _NCProperties _nc3_strict")

// Shown returns attributes as netCDF gives them: without bookkeeping, and with scalars for lists of one. AnnData's
// objects keep their lists, since its reader would take the name of a frame's only column for a list of letters.
func Shown(all attribute.Set) Attributes {
	keepsLists := all.Has("encoding-type") || all.Has("column-order")
	kept := Attributes{}
	for name, value := range all.Values {
		t := all.Types[name]
		if t == nil || slices.Contains(bookkeeping, name) || cf.IsScale(all) && (name == "CLASS" || name == "NAME") {
			continue
		}
		var list []json.RawMessage
		if !keepsLists && json.Unmarshal(value, &list) == nil && len(list) == 1 && list[0][0] != '[' {
			value = list[0]
		}
		switch element, _ := t.Element(); {
		case string(value) == "null" && (t.Class == dtype.String || t.Class == dtype.VarString):
			value = []byte(`""`)
		case string(value) == "null" && t.Class != dtype.Reference:
			value = []byte("[]")
		case element.Class == dtype.Float:
			value = ListItem.ReplaceAllFunc(value, func(item []byte) []byte { return exactFloat(item, element.Size) })
		}
		kept[name] = value
	}
	return kept
}

// ListItem matches each number of an attribute.
var ListItem = regexp.MustCompile(`[^\[\],]+`)

// exactFloat respells a float for a reader that takes every one for a float64. As such, the digits
// that are enough for a float32 missing_value equal none of the data.
func exactFloat(item []byte, size int) []byte {
	value, err := ParseFloat(item, size)
	if err != nil || size > 4 || math.IsNaN(value) || math.IsInf(value, 0) {
		return []byte(strings.Trim(string(item), `"`))
	}
	text, _ := json.Marshal(value) // a finite number always encodes
	if !slices.ContainsFunc(text, func(c byte) bool { return c == '.' || c == 'e' }) {
		text = append(text, ".0"...)
	}
	return text
}

// ParseFloat reads a float of size bytes as the .json view spells it.
func ParseFloat(text []byte, size int) (float64, error) {
	return strconv.ParseFloat(strings.Trim(string(text), `"`), min(64, max(32, 8*size)))
}

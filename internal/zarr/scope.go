package zarr

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"h5fuse/internal/attribute"
	"h5fuse/internal/cf"
)

// nonCoordinate is what netCDF puts before a variable that has the name of a dimension without being
// its coordinate. The dimension's own dataset has that name.
const nonCoordinate = "_nc4_non_coord_"

// Member is anything that has a name in a group. Only a dataset needs the other fields.
type Member struct {
	Name       string
	Shape      []int64
	Attributes attribute.Set
}

// Naming has those of a dataset's attributes that a Scope goes by.
func Naming(all attribute.Set) attribute.Set {
	var kept attribute.Set
	for _, name := range []string{"CLASS", "NAME", "_Netcdf4Dimid", "_Netcdf4Coordinates"} {
		if !all.Has(name) {
			continue
		}
		if kept.Values == nil {
			kept.Values = map[string]json.RawMessage{}
		}
		kept.Values[name] = all.Values[name]
	}
	return kept
}

// MayBeRenamed is true of a name that ArrayName may change.
func MayBeRenamed(stored string) bool { return strings.HasPrefix(stored, nonCoordinate) }

// Scope names one group's arrays as netCDF shows them, and their axes as xarray needs: every axis has a
// name, and every name one length.
type Scope struct {
	taken       map[string]bool // of the names that ArrayName would give, those that another member has
	lengths     map[string]int64
	byID        map[int64]string   // netCDF's numbers for dimensions, which hold below the group too
	madeUpFor   map[int64][]string // by length
	madeUpCount int
}

// NewScope takes that of the group above, or nil.
func NewScope(above *Scope, members iter.Seq[Member]) *Scope {
	s := &Scope{taken: map[string]bool{}, lengths: map[string]int64{}, byID: map[int64]string{}, madeUpFor: map[int64][]string{}}
	if above != nil {
		maps.Copy(s.byID, above.byID)
	}
	for m := range members {
		if name, prefixed := strings.CutPrefix(m.Name, nonCoordinate); prefixed {
			s.taken[name] = false
		}
	}
	for m := range members {
		isBare := cf.IsBareDimension(m.Attributes)
		if _, wanted := s.taken[m.Name]; wanted {
			s.taken[m.Name] = !isBare
		}
		if !cf.IsScale(m.Attributes) {
			continue
		}
		var id int64
		if json.Unmarshal(m.Attributes.Values["_Netcdf4Dimid"], &id) == nil {
			s.byID[id] = m.Name
		}
		if len(m.Shape) > 0 && !isBare {
			s.lengths[m.Name] = m.Shape[0] // or else a shorter variable could take the name from its coordinate
		}
	}
	return s
}

// ArrayName drops the prefix that netCDF gives to some variables, unless another member needs the name.
func (s *Scope) ArrayName(stored string) string {
	name, prefixed := strings.CutPrefix(stored, nonCoordinate)
	if !prefixed || name == "" || s.taken[name] {
		return stored
	}
	return name
}

// Dimensions takes the names that an array's axes have in HDF5, which may be empty or too few, and returns
// the value of _ARRAY_DIMENSIONS.
func (s *Scope) Dimensions(shape []int64, known []string, a attribute.Set) json.RawMessage {
	var ids []int64 // only these name the later axes of a coordinate variable
	_ = json.Unmarshal(a.Values["_Netcdf4Coordinates"], &ids)
	names := []string{}
	for axis, length := range shape {
		var name string
		if axis < len(known) {
			name = known[axis]
		}
		if name == "" && axis < len(ids) {
			name = s.byID[ids[axis]]
		}
		if name == "" {
			name = s.madeUp(length, names)
		}
		if other, seen := s.lengths[name]; seen && other != length {
			name = fmt.Sprintf("%s_%d", name, length) // a variable may be shorter than its unlimited dimension
		}
		s.lengths[name] = length
		names = append(names, name)
	}
	encoded, _ := json.Marshal(names) // strings always encode
	return encoded
}

// madeUp follows netCDF, which shares such a name between arrays but not between axes of one.
func (s *Scope) madeUp(length int64, taken []string) string {
	for _, name := range s.madeUpFor[length] {
		if !slices.Contains(taken, name) {
			return name
		}
	}
	name := fmt.Sprintf("phony_dim_%d", s.madeUpCount)
	s.madeUpCount++
	s.madeUpFor[length] = append(s.madeUpFor[length], name)
	if slices.Contains(taken, name) { // the file has a dimension of that name
		return s.madeUp(length, taken)
	}
	return name
}

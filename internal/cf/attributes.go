// Package cf is the arithmetic of netCDF's and CF's conventions: packing, missing values and time.
package cf

import (
	"slices"
	"strings"

	"h5fuse/internal/attribute"
)

// NetCDFMarks are the attributes by which netCDF's own variables are known.
var NetCDFMarks = []string{"_Netcdf4Dimid", "_Netcdf4Coordinates"}

// IsScale is true of a dataset that stands for a dimension.
func IsScale(a attribute.Set) bool { return a.Text("CLASS") == "DIMENSION_SCALE" }

// IsBareDimension is true of what netCDF writes for a dimension that has no values.
func IsBareDimension(a attribute.Set) bool {
	return IsScale(a) && strings.HasPrefix(a.Text("NAME"), "This is a netCDF dimension but not a netCDF variable")
}

// IsNetCDF is true of a variable or a dimension that netCDF has written.
func IsNetCDF(a attribute.Set) bool {
	return slices.ContainsFunc(NetCDFMarks, a.Has) || IsBareDimension(a)
}

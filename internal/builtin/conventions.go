package builtin

import (
	"h5fuse/internal/convention"
	"h5fuse/internal/convention/anndata"
	"h5fuse/internal/convention/netcdf"
	"h5fuse/internal/convention/pandas"
	"h5fuse/internal/convention/scales"
)

// conventions are asked in this order.
var conventions = convention.Set{
	scales.Convention,
	netcdf.Convention,
	anndata.Convention,
	pandas.Convention,
}

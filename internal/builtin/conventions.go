package builtin

import (
	"h5fuse/internal/convention"
	"h5fuse/internal/convention/anndata"
	"h5fuse/internal/convention/gadget"
	"h5fuse/internal/convention/matlab"
	"h5fuse/internal/convention/netcdf"
	"h5fuse/internal/convention/odim"
	"h5fuse/internal/convention/packings"
	"h5fuse/internal/convention/pandas"
	"h5fuse/internal/convention/scales"
	"h5fuse/internal/convention/sparse"
	"h5fuse/internal/convention/tenx"
)

// conventions are asked in this order.
var conventions = convention.Set{
	scales.Convention,
	netcdf.Convention,
	odim.Convention,
	packings.Convention,
	anndata.Convention,
	pandas.Convention,
	tenx.Convention,
	matlab.Convention,
	sparse.Convention,
	gadget.Convention,
}

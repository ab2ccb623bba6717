package integration

import (
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var installGDAL = sync.OnceValues(func() (string, error) {
	prefix, err := exec.Command("../scripts/conda-env", "gdal", "libgdal-core", "libgdal-netcdf").Output()
	return strings.TrimSpace(string(prefix)) + "/bin/", err
})

// gdalTools is the directory of GDAL's programs, with a slash at its end.
func gdalTools(t *testing.T) string {
	t.Helper()
	tools, err := installGDAL()
	must(t, err)
	return tools
}

func TestGeoTIFFsAreWhatGDALReadsFromTheNetCDFFile(t *testing.T) {
	t.Parallel()
	wantPhrases(t, newSandbox(t).runChecker("check_maps.py", gdalTools(t)), "transposed\nseam\ngaussian\n", "feet\nwithout_code\nrotated_pole\nnad27\nmars\n")
}

func TestMapsHaveNorthAtTheTopAndOtherPicturesStayAsStored(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.writeSeries(s.mkdir(), `
values = np.arange(12.0).reshape(2, 2, 3)
north, east = dict(units="degrees_north"), dict(units="degrees_east")
xr.Dataset({
    "rising": (("time", "lat", "lon"), values), "turned": (("time", "lon", "lat"), values.transpose(0, 2, 1)),
    "curved": (("time", "j", "i"), values), "photo": (("time", "y", "x"), values), "section": (("y", "lat", "x"), values),
}, {
    "lat": ("lat", [10, 20], north), "lon": ("lon", [350, 0, 10], east), "y": [0, 1], "x": [0, 1, 2],
    "nav_lat": (("j", "i"), [[1, 2, 1], [5, 6, 5]], north), "nav_lon": (("j", "i"), [[179, -179, -177], [178, -178, -176]], east),
}).to_netcdf("f.nc")
for zone in 32, 33:
    tile = xr.Dataset({"v": (("y", "x"), values[0], {"grid_mapping": "crs"}), "crs": ((), 0, {"epsg_code": f"EPSG:326{zone}"})}, {"y": [20.0, 10], "x": [0.0, 10, 20]})
    tile.to_netcdf(f"tile{zone}.nc")
`)
	s.mount(dir).compare(dir+"/f.nc", `
import tifffile
from PIL import Image
stored = f["rising"][()]
for name in "rising", "turned", "curved":
    same(name, tifffile.imread(f"f.nc/{name}.cf.tif"), stored[:, ::-1])
    same(name, np.asarray(Image.open(f"f.nc/{name}.cf[1].png")), np.uint8([[153, 204, 255], [0, 51, 102]]))
for name in "rising.tif", "photo.cf.tif", "section.cf.tif":
    same(name, tifffile.imread("f.nc/" + name), stored)

def tiepoint(path):
    tag = tifffile.TiffFile(path).pages[-1].tags.get(33922)
    return tag and tag.value[3:5]
places = [tiepoint(path) for path in ("f.nc/turned.cf.tif", "f.nc/curved.cf.tif", "tile*.nc/v.stack.cf[1].tif", "tile*.nc/v.stack.cf.tif")]
assert places == [(-15, 25), None, (-5, 25), None], places
`)
}

func TestARegionAcrossTheSeamIsRightAsCSVAndAsAMap(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.writeSeries(s.dir, `
os.mkdir("cmip")
lat, lon = np.arange(-85.0, 90, 10), np.arange(0.0, 360, 10)
for year in 2049, 2050:
    time = xr.date_range(f"{year}-01-01", periods=12, freq="MS", calendar="360_day", use_cftime=True)
    tas = year * 1e6 + np.arange(1, 13)[:, None, None] * 1e4 + (lat[:, None] + 85) * 10 + lon / 10
    axes = {"time": time, "lat": ("lat", lat, {"units": "degrees_north"}), "lon": ("lon", lon, {"units": "degrees_east"})}
    xr.Dataset({"tas": (("time", "lat", "lon"), tas)}, axes).to_netcdf(f"cmip/tas_{year}.nc")
`)
	commands := `
mkdir maps && h5fuse mount cmip maps
gdalinfo 'maps/tas_*.nc/tas.cf[time=2050-07,lat=35..60,lon=-10..30].tif'
gdallocationinfo -valonly -wgs84 'maps/tas_*.nc/tas.cf[time=2050-07,lon=-180..180].tif' -3.7 40.4
head -n 3 'maps/tas_*.nc/tas.cf[time=2050-07,lat=35..60,lon=-10..30].csv'`
	got := s.exec("sh", "-ec", "PATH=$0:$1:$PATH\n"+commands, filepath.Dir(s.binary), gdalTools(t))
	s.unmount(filepath.Join(s.dir, "maps"))
	wantPhrases(t, got.stdout+got.stderr, "Size is 5, 3", "Origin = (-15.000000000000000,60.000000000000000)", "\n2050071300\n",
		"lat,lon,tas,time\n35.0,-10.0,2050071235.0,2050-07-01T00:00:00\n35.0,0.0,2050071200.0,2050-07-01T00:00:00\n")
}

"""Usage: check_maps.py H5FUSE DIRECTORY GDAL_TOOLS

Compares .cf.tif with what GDAL's own netCDF driver makes of the same variable: its pixels, its geotransform
and its reference system.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import netCDF4
import numpy as np

H5FUSE, DIRECTORY, TOOLS = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
os.environ.update(PROJ_DATA=f"{TOOLS}/../share/proj", GDAL_DATA=f"{TOOLS}/../share/gdal", GDAL_DRIVER_PATH=f"{TOOLS}/../lib/gdalplugins")


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def write(name, north, east, mapping=None, transposed=False):
    """Takes the values and the attributes of each coordinate."""
    source = DIRECTORY / f"{name}.nc"
    with netCDF4.Dataset(source, "w") as f:
        f.Conventions = "CF-1.8"
        for axis, (values, attributes) in {"y": north, "x": east}.items():
            f.createDimension(axis, len(values))
            f.createVariable(axis, values.dtype, (axis,))[:] = values
            f[axis].setncatts(attributes)
        stored = np.arange(len(north[0]) * len(east[0])).reshape(len(north[0]), -1) % 30011
        stored[1, 2] = -1
        v = f.createVariable("v", "i2", ("x", "y") if transposed else ("y", "x"), fill_value=-1, zlib=True)
        v[:] = stored.T if transposed else stored
        v.setncatts({"scale_factor": 0.25, "add_offset": 200.0})
        if mapping:
            f.createVariable("crs", "i4").setncatts(mapping)
            v.grid_mapping = "crs"
    return source


def read(dataset):
    """Returns GDAL's description, and the physical values."""
    info = json.loads(run(TOOLS / "gdalinfo", "-json", dataset))
    raw = DIRECTORY / "pixels.raw"  # whose header cannot hold every reference system, and is not read
    run(TOOLS / "gdal_translate", "-q", "-unscale", "-ot", "Float64", "-of", "ENVI", "-a_srs", "EPSG:4326", dataset, raw)
    pixels = np.fromfile(raw).reshape(info["size"][::-1])
    return info, np.where(pixels == -1, np.nan, pixels)


def served(source, index=""):
    image = source.with_suffix(".tif")
    image.write_bytes(run(H5FUSE, "cat", source, f"v.cf{index}.tif"))
    return read(image)


def compare(source, code, reference=None, index=""):
    want, wanted_pixels = read(f'NETCDF:"{reference or source}":v')
    got, pixels = served(source, index)
    np.testing.assert_array_equal(pixels, wanted_pixels, err_msg=source.name)
    np.testing.assert_allclose(got["geoTransform"], want["geoTransform"], rtol=1e-6, atol=1e-5, err_msg=source.name)
    assert got["stac"]["proj:epsg"] == code, (source.name, got["stac"])
    print(source.stem)


def compare_unplaced(source):
    got, pixels = served(source)
    np.testing.assert_array_equal(pixels, read(f'NETCDF:"{source}":v')[1], err_msg=source.name)
    assert "geoTransform" not in got and "coordinateSystem" not in got, (source.name, got)
    print(source.stem)


def lat(values):
    return values, {"units": "degrees_north", "standard_name": "latitude"}


def lon(values):
    return values, {"units": "degrees_east", "standard_name": "longitude"}


def projected(axis, values, units="m"):
    return values, {"units": units, "standard_name": f"projection_{axis}_coordinate"}


def wkt(code, form="wkt1"):
    return run(TOOLS / "gdalsrsinfo", "--single-line", "-o", form, f"EPSG:{code}").decode().strip()


def check_degrees():
    rising, globe, centred = np.arange(-88.75, 90, 2.5), np.arange(0.0, 360, 2), np.arange(-179.0, 180, 2)
    plain = write("rising", lat(rising), lon(centred))
    compare(plain, 4326)
    compare(write("falling", lat(rising[::-1]), lon(centred)), 4326)
    compare(write("to_360", lat(rising), lon(globe)), 4326)
    compare(write("past_180", lat(rising), lon(np.arange(230.0, 300))), 4326)
    compare(write("float32", lat(np.arange(35, 60, 0.1).astype("f4")), lon(np.arange(-10, 30, 0.1).astype("f4"))), 4326)
    compare(write("etrs89", lat(rising), lon(centred), {"crs_wkt": wkt(4258, "wkt2")}), 4258)
    compare(write("transposed", lat(rising), lon(centred), transposed=True), 4326, plain)

    # The same cells as a region of their own, cut across the seam.
    whole, region = write("seam", lat(rising), lon(globe)), write("region", lat(rising), lon(np.arange(-10.0, 31, 2)))
    with netCDF4.Dataset(whole) as f, netCDF4.Dataset(region, "a") as part:
        part["v"][:] = f["v"][:][:, np.arange(-5, 16)]
    compare(whole, 4326, region, "[lon=-10..30]")

    gaussian = np.degrees(np.arcsin(np.polynomial.legendre.leggauss(64)[0]))
    compare_unplaced(write("gaussian", lat(gaussian), lon(centred)))
    compare_unplaced(write("stretched", lat(rising), lon(np.geomspace(1, 100, 20))))


def check_projections():
    north, east = np.arange(5_200_050.0, 5_205_000, 100), np.arange(400_050.0, 407_000, 100)
    y, x = projected("y", north), projected("x", east)
    utm = write("utm", y, x, {"crs_wkt": wkt(32632, "wkt2")})
    compare(utm, 32632)
    compare(write("spatial_ref", projected("y", north[::-1]), x, {"spatial_ref": wkt(3035)}), 3035)
    compare(write("kilometres", projected("y", north / 1000, "km"), projected("x", east / 1000, "km"), {"epsg_code": "EPSG:32632"}), 32632, utm)
    feet = "US_survey_foot"
    compare(write("feet", projected("y", north, feet), projected("x", east, feet), {"crs_wkt": wkt(2263)}), 2263)

    without_code = wkt(32632).rsplit(",AUTHORITY", 1)[0] + "]"
    compare_unplaced(write("without_code", y, x, {"crs_wkt": without_code}))
    pole = {"grid_mapping_name": "rotated_latitude_longitude", "grid_north_pole_latitude": 39.25, "grid_north_pole_longitude": -162.0}
    rotated = [(np.arange(-5.0, 5), {"units": "degrees", "standard_name": f"grid_{name}"}) for name in ("latitude", "longitude")]
    compare_unplaced(write("rotated_pole", *rotated, pole))


def check_codes_without_units():
    """A code alone says nothing of its unit, so the same place must come out whichever the axes have."""
    north, east, foot = np.arange(60_000.0, 61_000, 100), np.arange(300_000.0, 301_000, 100), 1200 / 3937
    for code in 2263, 32118:  # Long Island, in feet and in metres
        corners = []
        for units, size in ("m", 1), ("US_survey_foot", foot), ("ft", 0.3048):
            y, x = projected("y", north / size, units), projected("x", east / size, units)
            corners.append(served(write("units", y, x, {"epsg_code": f"EPSG:{code}"}))[0]["wgs84Extent"]["coordinates"][0])
        np.testing.assert_allclose(corners, [corners[0]] * 3, atol=1e-6)
        np.testing.assert_allclose(corners[0][0], [-74.0, 40.716], atol=0.002)

    degrees = lat(np.arange(10.0, 20)), lon(np.arange(10.0, 20))
    compare(write("nad27", *degrees, {"epsg_code": "EPSG:4267"}), 4267)
    compare_unplaced(write("mars", *degrees, {"crs_wkt": 'GEOGCS["Mars",DATUM["Mars",SPHEROID["Mars",3396190,169.9]],PRIMEM["Reference",0],UNIT["degree",0.0174532925199433]]'}))


check_degrees()
check_projections()
check_codes_without_units()

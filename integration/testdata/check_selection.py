"""Usage: check_selection.py H5FUSE DIRECTORY SEEDS

Selects at random from random grids, whole and split into files. The values must be those of xarray's sel, with
longitudes taken modulo 360, and the table of each selection must be xarray's frame.
"""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

H5FUSE, DIRECTORY, SEEDS = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
SELECTIONS = 6
STATIONS = ["Bern", "Zürich", "St. Gallen, CH", "O'Hare", "a]b"]


def cat(source, path):
    return subprocess.run([H5FUSE, "cat", source, path], check=True, stdout=subprocess.PIPE).stdout


def choose(rng, options):
    return options[rng.integers(len(options))]


def random_grid(rng):
    code = choose(rng, ["f4", "f8"])
    lon = choose(rng, [np.arange(0, 360, 7.5), np.arange(-180, 180, 12), np.arange(352.5, 0, -15), np.arange(300, 420, 5) % 360])
    lat = np.linspace(-60, 60, 9)[:: choose(rng, [1, -1])]
    coordinates = {
        "time": pd.date_range("2020-11-25", periods=24, freq=choose(rng, ["6h", "D", "5D", "MS"])),
        "station": STATIONS,
        "latitude": ("latitude", lat.astype(code), {"units": "degrees_north"}),
        "longitude": ("longitude", lon.astype(code), {"units": "degrees_east"}),
        "height": ("station", rng.integers(0, 3000, len(STATIONS))),
        "area": (("longitude", "latitude"), rng.random((len(lon), len(lat)))),
        "level": 850.0,
    }
    axes = list(rng.permutation(["time", "station", "latitude", "longitude"]))
    shape = [len(coordinates[axis]) if axis in ("time", "station") else len(coordinates[axis][1]) for axis in axes]
    return xr.Dataset({"v": (axes, rng.integers(0, 30000, shape).astype("f4"))}, coordinates)


def select_time(rng, v):
    first, last = (f"{time:{choose(rng, ['%Y', '%Y-%m', '%Y%m%d', '%Y-%m-%d', '%Y-%m-%dT%H'])}}" for time in pd.to_datetime(np.sort(rng.choice(v.time, 2))))
    if rng.random() < 0.5:
        return f"time={first}..{last}", v.sel(time=slice(first, last))
    period = v.sel(time=slice(first, first))
    return f"time={first}", period.squeeze("time") if period.sizes["time"] == 1 else period


def select_station(rng, v):
    station = choose(rng, STATIONS)
    return f'station="{station}"', v.sel(station=station)


def select_latitude(rng, v):
    south, north = np.round(rng.uniform(-65, 0), 1), np.round(rng.uniform(0, 65), 1)
    if rng.random() < 0.5:
        return f"lat={south}", v.sel(latitude=south, method="nearest")
    return f"lat={south}..{north}", v.isel(latitude=(v.latitude >= south) & (v.latitude <= north))


def select_longitude(rng, v):
    west = float(choose(rng, v.longitude.values)) + 360 * int(rng.integers(-1, 2)) - choose(rng, [0, 1.25])
    east_of_west = (v.longitude.values - west) % 360
    if rng.random() < 0.3:
        return f"lon={west}", v.isel(longitude=east_of_west.argmin())
    width = choose(rng, [2, 30, 180, 359])
    order = [i for i in east_of_west.argsort() if east_of_west[i] <= width]
    east = west + width - choose(rng, [0, 360])
    return f"lon={west}..{east}", v.isel(longitude=order).assign_coords(longitude=west + east_of_west[order])


def check_selection(rng, source, path, v):
    terms = []
    for select in rng.permutation([select_time, select_station, select_latitude, select_longitude])[: rng.integers(2, 5)]:
        term, v = select(rng, v)
        terms.append(term)
    path += choose(rng, [".cf[{}]", "[{}].cf"]).format(choose(rng, [",", "]["]).join(terms))
    np.testing.assert_array_equal(np.load(io.BytesIO(cat(source, f"{path}.npy"))), v.values, err_msg=path, strict=True)

    want = v.expand_dims("row").to_dataframe().reset_index().drop(columns="row")
    got = pd.read_parquet(io.BytesIO(cat(source, f"{path}.parquet")))
    assert list(got)[: v.ndim + 1] == [*v.dims, "v"] and set(got) == set(want), (path, list(got))
    for name in want:
        values = got[name].dt.tz_localize(None) if name == "time" else got[name]
        assert values.tolist() == want[name].tolist(), (path, name, values, want[name])


def main():
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        grid, directory = random_grid(rng), DIRECTORY / str(seed)
        directory.mkdir()
        encoding = {"station": {"dtype": "S1"} if seed % 2 else {}}
        grid.to_netcdf(directory / "whole.nc", encoding=encoding)
        for i, times in enumerate([slice(0, 7), slice(7, 8), slice(8, None)]):
            grid.isel(time=times).to_netcdf(directory / f"part{i}.nc", encoding=encoding)
        for _ in range(SELECTIONS):
            check_selection(rng, directory, choose(rng, ["whole.nc/v", "part*.nc/v"]), grid.v)
    print(SEEDS, "grids passed")


main()

"""Usage: check_joins.py H5FUSE DIRECTORY SEEDS

Writes random series of netCDF files, with one thing varied in one member. Each variable of the join must have
xarray's values, or give an error that names that member. Some variations must never give an error.
"""

import dataclasses
import io
import subprocess
import sys
import warnings
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import xarray as xr

H5FUSE, DIRECTORY, SEEDS = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
UNITS = {"days": 24, "hours": 1, "minutes": 1 / 60}


@dataclasses.dataclass
class Member:
    """What one file holds. Its hours count from the start of 2021."""

    hours: list
    lat: list
    stations: list
    unit: str = "hours"
    epoch: int = 0
    time_type: str = "i4"
    lat_type: str = "f4"
    lat_units: str = "degrees_north"
    value_type: str = "i2"
    scale: float = 0.5
    value_units: str = "K"
    axes: tuple = ("time", "lat", "station")
    mask: int = 1
    height: float = 2
    width: int = 4
    short_by: int = 0
    events: int = 2
    has_group: bool = True
    has_rain: bool = True
    compressed: bool = False
    unlimited: bool = True


def write(path, m, rng):
    with netCDF4.Dataset(path, "w") as f:
        f.createDimension("time", None if m.unlimited else len(m.hours))
        f.createDimension("lat", len(m.lat))
        f.createDimension("station", len(m.stations))
        time = f.createVariable("time", m.time_type, ("time",))
        time.units = f"{m.unit} since {pd.Timestamp(2021, 1, 1) + pd.Timedelta(hours=m.epoch)}"
        counts = (np.array(m.hours) - m.epoch) / UNITS[m.unit]
        time[:] = counts if m.time_type == "f8" else counts.round()
        f.createVariable("lat", m.lat_type, ("lat",), zlib=m.compressed)[:] = m.lat
        f["lat"].units = m.lat_units
        f.createVariable("station", str, ("station",))[:] = np.array(m.stations, object)

        shape = [len(f.dimensions[axis]) for axis in m.axes]
        t = f.createVariable("t", m.value_type, m.axes, fill_value=-99, zlib=m.compressed)
        t[:] = rng.integers(-99, -80, shape)
        t.setncatts({"scale_factor": m.scale, "units": m.value_units})
        f.createVariable("flux", "f4", ("station", "time"))[:] = rng.integers(0, 9, (len(m.stations), len(m.hours)))
        f.createVariable("mask", "i1", ("lat", "station"), zlib=m.compressed)[:] = m.mask
        f.createVariable("height", "f4")[...] = m.height
        notes = f.createVariable("note", str, ("time",))
        for i in range(len(m.hours)):
            notes[i] = "n" * m.width + str(m.hours[i])
        if m.has_rain:
            rows = max(0, len(m.hours) - m.short_by) if m.unlimited else len(m.hours)
            f.createVariable("rain", "f4", ("time",), fill_value=-1)[:rows] = rng.integers(0, 9, rows)
        if m.has_group:
            group = f.createGroup("lightning")
            group.createDimension("event", None)
            group.createVariable("energy", "i4", ("event",))[:] = rng.integers(0, 999, m.events)


# Each changes one member. The harmless ones must leave every variable joinable.
HARMLESS = {
    "nothing": lambda m: {},
    "more records": lambda m: {"hours": [*m.hours, m.hours[-1] + 1]},
    "no records": lambda m: {"hours": [], "events": 0} if m.unlimited else {},
    "own epoch": lambda m: {"epoch": m.hours[0]},
    "minutes": lambda m: {"unit": "minutes"},
    "float days": lambda m: {"unit": "days", "time_type": "f8"},
    "packing": lambda m: {"scale": 0.25},
    "type": lambda m: {"value_type": "i4"},
    "type of coordinates": lambda m: {"lat_type": "f8"},
    "compression": lambda m: {"compressed": not m.compressed},
    "static values": lambda m: {"mask": 0},
    "scalar": lambda m: {"height": 10},
    "longer strings": lambda m: {"width": 9},
    "short variable": lambda m: {"short_by": 1},
    "events": lambda m: {"events": 5},
    "no events": lambda m: {"events": 0},
}
HARMFUL = {
    "inner coordinate": lambda m: {"lat": [m.lat[0], m.lat[1] + 1, *m.lat[2:]]},
    "flipped": lambda m: {"lat": m.lat[::-1]},
    "fewer coordinates": lambda m: {"lat": m.lat[1:]},
    "order of labels": lambda m: {"stations": m.stations[::-1]},
    "units of coordinates": lambda m: {"lat_units": "radians"},
    "units": lambda m: {"value_units": "degC"},
    "transposed": lambda m: {"axes": ("time", "station", "lat")},
    "time last": lambda m: {"axes": ("lat", "station", "time")},
    "missing variable": lambda m: {"has_rain": False},
    "missing group": lambda m: {"has_group": False},
}
# The variables whose error is required, though xarray would go on. It aligns by name, and ignores units.
MUST_FAIL = {"units": {"t"}, "units of coordinates": {"t", "mask", "lat"}}


def cat(directory, path):
    return subprocess.run([H5FUSE, "cat", directory, path], capture_output=True, check=False)


def reference(paths, name):
    """Returns xarray's variable, or None if it refuses."""
    group, _, name = name.rpartition("/")

    def keep(data):
        return data[[name] if group else [name, "time"]]

    options = {"group": group, "concat_dim": "event"} if group else {"concat_dim": "time"}
    try:
        with xr.open_mfdataset(
            paths, combine="nested", join="exact", data_vars="different", coords="different", compat="equals", preprocess=keep, **options
        ) as data:
            return data[name].load()
    except (ValueError, KeyError, OSError):
        return None


def problem_with(directory, name, want):
    """Compares a variable that h5fuse has served with xarray's. Returns None if it refuses, and "" if they agree."""
    is_text = name in ("note", "station")
    done = cat(directory, f"*.nc/{name}.csv" if is_text else f"*.nc/{name}.cf.csv" if name == "time" else f"*.nc/{name}.cf.npy")
    if done.returncode:
        return None, done.stderr.decode()
    if want is None:
        return "it is served, and xarray refuses", ""
    if is_text:
        got = pd.read_csv(io.BytesIO(done.stdout))[name].to_numpy(object)
    elif name == "time":
        got = pd.read_csv(io.BytesIO(done.stdout), parse_dates=["time"]).time.to_numpy("M8[s]")
        want = want.dt.round("s").astype("M8[s]")
    else:
        got = np.load(io.BytesIO(done.stdout))
    same = got.shape == want.shape and pd.Series(got.ravel()).equals(pd.Series(want.values.ravel().astype(got.dtype)))
    return ("" if same else f"got {got.tolist()}, want {want.values.tolist()}"), ""


def check(seed):
    rng = np.random.default_rng(seed)
    variations = HARMLESS | HARMFUL
    variation = list(variations)[seed % len(variations)]
    count, unlimited = rng.integers(2, 5), bool(rng.integers(0, 4))
    members = [
        Member([24 * i + 3 * k for k in range(rng.integers(1, 4))], [10, 20, 30], ["Bern", "Chur", "Sion"], unlimited=unlimited) for i in range(count)
    ]
    odd = rng.integers(0, count)
    members[odd] = dataclasses.replace(members[odd], **variations[variation](members[odd]))
    directory = DIRECTORY / str(seed)
    directory.mkdir()
    paths = [directory / f"part{number}.nc" for number in rng.permutation(count)]  # whose names say nothing of their order
    for path, member in zip(paths, members, strict=True):
        write(path, member, rng)

    problems = []
    for name in ("t", "flux", "rain", "mask", "height", "note", "time", "lat", "station", "lightning/energy"):
        problem, error = problem_with(directory, name, reference(paths, name))
        if problem is None and variation in HARMLESS:
            problem = f"it is refused: {error}"
        elif problem is None:
            problem = "" if paths[odd].name in error else f"the error does not name {paths[odd].name}: {error}"
        elif name in MUST_FAIL.get(variation, ()):
            problem = "it is served"
        if problem:
            problems.append(f"seed {seed}, {variation} in {paths[odd].name}, {name}: {problem}")
    return problems


warnings.simplefilter("ignore")
found = [problem for seed in range(SEEDS) for problem in check(seed)]
print("\n".join(found) or f"{SEEDS} series passed")
sys.exit(bool(found))

"""Selecting by date on an axis of ten million times, beside xarray's sel."""

import io
from pathlib import Path
from statistics import median

import netCDF4
import numpy as np
import xarray as xr

from . import table
from .files import DIRECTORY
from .memory import OVERHEAD_MIB, verdict
from .mounting import mounted
from .reading import seconds
from .settings import Settings

TIMES = 10_000_000
CACHE_MIB = 32
BOUND_MIB = CACHE_MIB + OVERHEAD_MIB
# h5fuse's term, and the same for xarray.
SELECTIONS: dict[str, str | slice] = {
    "2000-03-01T12:00:07": "2000-03-01T12:00:07",
    "2000-04-20T06": "2000-04-20T06",
    "2000-01-02..2000-01-03": slice("2000-01-02", "2000-01-03"),
}


def series(code: str, unit: str, step: float) -> Path:
    """A record for each second, with compressed times."""
    path = DIRECTORY / f"times-{code}.nc"
    if path.exists():
        return path
    DIRECTORY.mkdir(parents=True, exist_ok=True)
    part = path.with_suffix(".part")
    with netCDF4.Dataset(part, "w") as file:
        file.createDimension("time", TIMES)
        file.createVariable("time", code, ("time",), zlib=True, complevel=1, chunksizes=(1 << 17,))[:] = np.arange(TIMES) * step
        file["time"].units = f"{unit} since 2000-01-01"
        file.createVariable("x", "i4", ("time",), zlib=True, complevel=1, chunksizes=(1 << 17,))[:] = np.arange(TIMES)
    return part.rename(path)


def by_xarray(path: Path, wanted: str | slice) -> np.ndarray:
    with xr.open_dataset(path) as data:
        return data.x.sel(time=wanted).values


def measure(settings: Settings, path: Path, term: str) -> tuple[float, float, float]:
    """Returns xarray's seconds, the mount's, and its peak. The first selection on an axis reads all of it."""
    found: list[np.ndarray] = []
    theirs = seconds(lambda: found.append(by_xarray(path, SELECTIONS[term])))
    with mounted(settings.binary, path, cache_mib=CACHE_MIB) as mount:
        ours = seconds(lambda: found.append(np.load(io.BytesIO((mount.path / f"x[time={term}].npy").read_bytes()))))
        peak = mount.peak_mib()
    np.testing.assert_array_equal(found[1].ravel(), found[0].ravel())
    return theirs, ours, peak


def run(settings: Settings) -> None:
    note = f"The first selection through a fresh mount, with `--cache {CACHE_MIB}MiB`. Medians of {settings.runs}."
    table.heading("Ten million times", note, "Times", "Selection", "xarray (s)", "Mount (s)", "Peak (MiB)")
    for code, unit, step in ("i8", "seconds", 1), ("f8", "milliseconds", 1000.0):
        path = series(code, unit, step)
        for term in SELECTIONS:
            theirs, ours, peak = map(median, zip(*(measure(settings, path, term) for _ in range(settings.runs)), strict=True))
            table.row(np.dtype(code).name, f"`time={term}`", f"{theirs:.2f}", f"{ours:.2f}", verdict(peak, BOUND_MIB))

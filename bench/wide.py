"""Groups of very many datasets, as one table and as one Zarr store."""

import functools
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np

from . import table
from .files import DIRECTORY
from .memory import OVERHEAD_MIB, verdict
from .mounting import mounted
from .reading import seconds
from .settings import Settings
from .turns import warm_memory

CELLS = 16_000_000


def write_columns(columns: int, group: h5py.Group) -> None:
    for i in range(columns):
        group.create_dataset(f"c{i}", data=np.arange(CELLS // columns, dtype="f4"), chunks=(1000,), compression=1)


def write_small(count: int, group: h5py.Group) -> None:
    for i in range(count):
        group[f"d{i}"] = np.arange(4)


def source(write: Callable[[int, h5py.Group], None], count: int) -> Path:
    path = DIRECTORY / f"{write.__name__}-{count}.h5"
    if path.exists():
        return path
    DIRECTORY.mkdir(parents=True, exist_ok=True)
    part = path.with_suffix(".part")
    with h5py.File(part, "w", libver="latest") as file:
        write(count, file.create_group("g"))
    return part.rename(path)


def run(settings: Settings) -> None:
    table.heading("Wide groups", "One read through a fresh mount.", "Read", "`--cache` (MiB)", "Time (s)", "Processor (s)", "Peak (MiB)")
    loads = [(f"{CELLS:,} cells in {count:,} columns, as `.csv`", source(write_columns, count), "g.csv", 256) for count in (100, 2000, 4000)]
    for count in 50_000, 100_000:
        loads.append((f"`.zmetadata` of {count:,} datasets", source(write_small, count), "g.zarr/.zmetadata", 32))
    loads.append(("One Zarr chunk among 100,000 datasets", source(write_small, 100_000), "g.zarr/d777/0", 32))
    for title, path, name, cache_mib in loads:
        warm_memory()
        with mounted(settings.binary, path, cache_mib=cache_mib) as mount:
            elapsed = seconds(functools.partial(Path.read_bytes, mount.path / name))
            table.row(title, str(cache_mib), f"{elapsed:.2f}", f"{sum(mount.processor_seconds()):.2f}", verdict(mount.peak_mib(), cache_mib + OVERHEAD_MIB))

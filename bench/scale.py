"""Files with very many chunks, bytes or datasets."""

import errno
import os
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np

from . import table
from .files import SPARSE_POINTS, SPARSE_SIDE, source
from .mounting import mounted
from .settings import Settings

SPARSE_OFFSETS = [8 * (y * SPARSE_SIDE + x) for y, x in SPARSE_POINTS]

type Task = Callable[[Path], object]


def read_value(offset: int, value: np.generic) -> Task:
    def read(mount: Path) -> None:
        with open(mount / "data", "rb", buffering=0) as file:
            if os.pread(file.fileno(), value.nbytes, offset) != value.tobytes():
                raise RuntimeError(f"wrong bytes at {offset}")

    return read


def walk_extents(mount: Path) -> None:
    extents, end = [], 0
    with open(mount / "data", "rb", buffering=0) as file:
        try:
            while True:
                start = file.seek(end, os.SEEK_DATA)
                end = file.seek(start, os.SEEK_HOLE)
                extents.append(range(start, end))
        except OSError as error:
            if error.errno != errno.ENXIO:
                raise
    if not all(any(offset in extent for extent in extents) for offset in SPARSE_OFFSETS):
        raise RuntimeError("SEEK_DATA skipped data")
    if sum(map(len, extents)) > end // 100:
        raise RuntimeError("SEEK_HOLE left over 1% of the sparse dataset as data")


def list_datasets(count: int) -> Task:
    def walk(mount: Path) -> None:
        found = sum(entry.stat().st_size > 0 for group in mount.iterdir() for entry in os.scandir(group))
        if found != count:
            raise RuntimeError(f"listed {found} datasets of {count}")

    return walk


CASES: list[tuple[str, str, Task]] = [
    ("Mount a 7 kB file", "sparse", os.stat),
    ("Mount a 1.4 GB file", "shuffle-x10", os.stat),
    ("Mount a file of 200,000 datasets", "datasets-200000-by-200000", os.stat),
    ("First bytes, middle of a million chunks", "million", read_value(4 * 8_000_001, np.int32(8_000_001))),
    ("First bytes, end of a million chunks", "million", read_value(4 * 15_999_999, np.int32(15_999_999))),
    ("First bytes, middle of a sparse 8 TiB", "sparse", read_value(SPARSE_OFFSETS[1], np.float64(1))),
    ("First bytes, end of a sparse 8 TiB", "sparse", read_value(SPARSE_OFFSETS[2], np.float64(1))),
    ("`SEEK_DATA` and `SEEK_HOLE` through a sparse 8 TiB", "sparse", walk_extents),
    *(
        (f"List and `stat` {count:,} datasets, {layout}", f"datasets-{count}-by-{per_group or count}", list_datasets(count))
        for layout, per_group in [("one group", None), ("1,000 to a group", 1000)]
        for count in (20_000, 200_000)
    ),
]


def run(settings: Settings) -> None:
    table.heading("Scale", f"Times from the start of `h5fuse mount`. Medians of {settings.runs}.", "Task", "Time (s)", "Peak (MiB)")
    for title, name, task in CASES:
        path, results = source(name), []
        for _ in range(settings.runs):
            with mounted(settings.binary, path) as mount:
                task(mount.path)
                results.append((time.perf_counter() - mount.started, mount.peak_mib()))
        elapsed, peak = map(median, zip(*results))
        table.row(title, f"{elapsed:.3f}", f"{peak:.0f}")

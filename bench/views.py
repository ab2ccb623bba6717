"""Peak memory of views: of long values, wide rows and many categories, and with many readers at once."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from . import table
from .files import DIRECTORY
from .memory import OVERHEAD_MIB, verdict
from .mounting import mounted
from .settings import MIB, Settings

CACHE_MIB = 32
LIFETIME_SECONDS = 600
READERS = 32
STRING = h5py.string_dtype()


def write_notes(file: h5py.File) -> None:
    file.create_dataset("x", data=["n" * 1000] * 65536, dtype=STRING)


def write_long_string(mib: int, **options: object) -> Callable[[h5py.File], None]:
    def write(file: h5py.File) -> None:
        file.create_dataset("x", data=["short", 'a "quote", ' * (mib * MIB // 11)], dtype=STRING, **options)

    return write


def write_vast_string(file: h5py.File) -> None:
    file.create_dataset("x", (1,), "S1500000000", chunks=(1,))


def write_vast_compound(file: h5py.File) -> None:
    file.create_dataset("x", (2,), np.dtype({"names": ["a", "b"], "formats": ["i4", "S200000000"], "itemsize": 400_000_000}))


def write_wide_compound(file: h5py.File) -> None:
    file["x"] = np.zeros(50, [("v", "f4", (16000,))])


def write_series(file: h5py.File) -> None:
    file["t"] = np.arange(1e6)
    file["t"].make_scale("t")
    file.create_dataset("x", (10**6,), "f4", chunks=(1 << 14,)).dims[0].attach_scale(file["t"])


def write_categories(file: h5py.File) -> None:
    rows, labels = 200_000, 100_000
    frame = file.create_group("x")
    frame.attrs.update({"encoding-type": "dataframe", "_index": "id", "column-order": ["a", "b"]})
    frame["id"] = np.arange(rows)
    for name in "a", "b":
        column = frame.create_group(name)
        column.attrs["encoding-type"] = "categorical"
        column.create_dataset("categories", data=[f"{i:040}" for i in range(labels)], dtype=STRING)
        column["codes"] = np.random.default_rng(0).integers(0, labels, rows, dtype="i4")


def write_frames(file: h5py.File) -> None:
    file.create_dataset("x", (128, 1024, 1024), "f4", fillvalue=1)


def slices(suffix: str) -> list[str]:
    return [f"x[{i}:].{suffix}" for i in range(READERS)]


@dataclass(frozen=True)
class Case:
    title: str
    write: Callable[[h5py.File], None]
    names: list[str]  # each gets a reader, and all read at once


CASES = [
    Case("65,536 strings of 1,000 bytes, as a Zarr chunk", write_notes, [".zarr/x/0"]),
    Case("A string of 100 MiB, as `.txt`, `.csv`, `.parquet` and Zarr", write_long_string(100), ["x.txt", "x[1:].csv", "x.parquet", ".zarr/x/0"]),
    Case("A string of 15 MiB, as `.npy`", write_long_string(15), ["x.npy"] * 8),
    Case("A string of 15 MiB on the helper path, as `.csv`", write_long_string(15, fillvalue="none"), ["x.csv"]),
    Case("An unwritten string of 1.5 GB, as `.txt` and Zarr", write_vast_string, ["x.txt", ".zarr/x/0"]),
    Case("Compounds of 400 MB, as `.csv`, `.parquet` and Zarr", write_vast_compound, ["x.csv", "x.parquet", ".zarr/x/0"]),
    Case("16,000 columns, as `.csv` and `.parquet`", write_wide_compound, ["x.csv", "x.parquet"] * (READERS // 2)),
    Case("Slices of 16,000 columns, as `.csv` and `.parquet`", write_wide_compound, [f"x[{i}:{i + 2}].{suffix}" for i in range(READERS // 2) for suffix in ("csv", "parquet")]),
    Case("Slices with a million coordinates, as `.csv`", write_series, slices("csv")),
    Case("Slices with 200,000 categories, as `.csv`", write_categories, slices("csv")),
    Case("Slices with 200,000 categories, as `.parquet`", write_categories, slices("parquet")),
    Case("Frames of a million pixels, as `.png`", write_frames, [f"x[{i}].png" for i in range(128)]),
]


def read_at_once(directory: Path, names: list[str]) -> None:
    readers = [subprocess.Popen(["cat", directory / name], stdout=subprocess.DEVNULL) for name in names]
    statuses = [reader.wait() for reader in readers]
    if any(statuses):
        raise RuntimeError(f"a reader of {names[0]} or its neighbours failed")


def measure(binary: str, case: Case) -> tuple[float, float]:
    """Returns the seconds, and the peak in MiB."""
    with tempfile.TemporaryDirectory(dir=DIRECTORY) as work:
        path = Path(work, "source.h5")
        with h5py.File(path, "w") as file:
            case.write(file)
        with mounted(binary, path, cache_mib=CACHE_MIB, lifetime=LIFETIME_SECONDS) as mount:
            with mount.watching_peak() as peaks:
                read_at_once(mount.path, case.names)
            return time.perf_counter() - mount.started, max(peaks)


def run(settings: Settings) -> None:
    budget = CACHE_MIB + OVERHEAD_MIB
    note = f"One run, `--cache {CACHE_MIB}MiB`, so the budget is {budget} MiB. All readers start at once, and read to the end."
    table.heading("Memory of views", note, "Load", "Readers", "Time (s)", "Peak (MiB)")
    DIRECTORY.mkdir(parents=True, exist_ok=True)
    for case in CASES:
        elapsed, peak = measure(settings.binary, case)
        table.row(case.title, str(len(case.names)), f"{elapsed:.1f}", verdict(peak, budget))

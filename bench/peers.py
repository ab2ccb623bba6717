"""`h5fuse cat` beside TensorStore, the fastest peer, and beside decoding alone. Also h5fuse beside itself, to show the noise."""

import dataclasses
import functools
import shutil
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
import tensorstore

from . import table
from .comparison import Comparison, compare, describe_method
from .files import DIRECTORY, source
from .limits import decoding_seconds
from .reading import seconds
from .settings import CORES, MIB, Settings
from .speed import time_h5fuse
from .workloads import WORKLOADS, Workload

# Zarr has no shuffle of its own that TensorStore reads, so Blosc supplies it, with the same codec and level.
COMPRESSORS = {
    "shuffle": {"id": "blosc", "cname": "zlib", "clevel": 4, "shuffle": 1},
    "gzip": {"id": "zlib", "level": 4},
    "zstd": {"id": "blosc", "cname": "zstd", "clevel": 3, "shuffle": 1},
}
READ_BYTES = 64 * MIB


def spec(path: Path) -> dict[str, object]:
    return {"driver": "zarr", "kvstore": {"driver": "file", "path": str(path)}}


def zarr_copy(name: str) -> Path:
    """The same array in the same chunks."""
    path = DIRECTORY / f"{name}.zarr"
    if path.exists():
        return path
    part = path.with_suffix(".zarr.part")
    shutil.rmtree(part, ignore_errors=True)
    with h5py.File(source(name)) as file:
        data = file["data"]
        metadata = {"shape": data.shape, "chunks": data.chunks, "dtype": data.dtype.str, "compressor": COMPRESSORS[name]}
        tensorstore.open(spec(part) | {"metadata": metadata}, create=True).result().write(data[()]).result()
    return part.rename(path)


def tensorstore_whole(path: Path) -> None:
    """Into one reused buffer, as h5py is timed."""
    store = tensorstore.open(spec(path)).result()
    rows = READ_BYTES * store.shape[0] // (store.size * store.dtype.numpy_dtype.itemsize)
    buffer = tensorstore.array(np.empty((rows, *store.shape[1:]), store.dtype.numpy_dtype), copy=False, write=True)
    for start in range(0, store.shape[0], rows):
        buffer.write(store[start : start + rows].translate_to[0]).result()


def timer(settings: Settings, load: Workload) -> Callable[[], float]:
    return lambda: time_h5fuse(settings.binary, load)[0]


def cat_timer(settings: Settings, name: str) -> Callable[[], float]:
    return timer(settings, dataclasses.replace(WORKLOADS["no-mount"], file=name))


def print_row(name: str, comparison: Comparison) -> None:
    times = (f"{elapsed:.3f}" for elapsed in comparison.median_times())
    table.row(f"`{name}`", *times, f"{comparison.ratio():.2f}×", comparison.describe_interval())


def run_tensorstore(settings: Settings) -> None:
    table.heading("Beside TensorStore", describe_method(settings), "Data", "TensorStore (s)", "`h5fuse cat` (s)", "Ratio", "Interval")
    for name in COMPRESSORS:
        store = zarr_copy(name)
        tensorstore_whole(store)  # which brings it into the page cache
        by_peer = functools.partial(seconds, tensorstore_whole, store)
        print_row(name, compare(settings, by_peer, cat_timer(settings, name)))


def run_codec(settings: Settings) -> None:
    note = f"{describe_method(settings)} Decoding alone: one core's time / {CORES}."
    table.heading("Beside decoding alone", note, "Data", "`h5fuse cat` (s)", "Decoding alone (s)", "Ratio", "Interval")
    for name in COMPRESSORS:
        by_codec = functools.partial(decoding_seconds, name, needed=None, passes=1)
        print_row(name, compare(settings, cat_timer(settings, name), by_codec))


def run_noise(settings: Settings) -> None:
    table.heading("Noise", f"One binary timed against itself. {describe_method(settings)}", "Workload", "Ratio", "Interval", "Turns")
    for name in "shuffle", "zstd", "eiger", "direct", "no-mount-zstd":
        by_h5fuse = timer(settings, WORKLOADS[name])
        comparison = compare(settings, by_h5fuse, by_h5fuse)
        table.row(f"`{name}`", f"{comparison.ratio():.2f}", comparison.describe_interval(), str(len(comparison.turns)))

"""`h5fuse cat` beside TensorStore, the fastest peer, and h5fuse beside itself, to show the noise."""

import dataclasses
import functools
import shutil
from pathlib import Path
from statistics import median

import h5py
import numpy as np
import tensorstore

from . import table
from .files import DIRECTORY, source
from .reading import seconds
from .settings import MIB, Settings
from .speed import time_h5fuse
from .turns import in_turns
from .workloads import WORKLOADS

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


def run_tensorstore(settings: Settings) -> None:
    table.heading("Beside TensorStore", settings.describe_turns(), "Data", "TensorStore (s)", "`h5fuse cat` (s)", "Ratio")
    for name in COMPRESSORS:
        store = zarr_copy(name)
        tensorstore_whole(store)  # which brings it into the page cache
        load = dataclasses.replace(WORKLOADS["no-mount"], file=name)
        by_peer = functools.partial(seconds, tensorstore_whole, store)
        by_h5fuse = functools.partial(time_h5fuse, settings.binary, load)
        pairs = in_turns(settings.runs, by_peer, by_h5fuse, settings.least_seconds)
        theirs, ours = [peer for peer, _ in pairs], [own for _, (own, _) in pairs]
        table.row(f"`{name}`", f"{median(theirs):.3f}", f"{median(ours):.3f}", f"{median(np.divide(theirs, ours)):.2f}×")


def run_noise(settings: Settings) -> None:
    table.heading("Noise", f"One binary timed against itself. {settings.describe_turns()}", "Workload", "Ratio")
    for name in "shuffle", "zstd", "eiger", "direct", "no-mount-zstd":
        turn = functools.partial(time_h5fuse, settings.binary, WORKLOADS[name])
        pairs = in_turns(settings.runs, turn, turn, settings.least_seconds)
        table.row(f"`{name}`", f"{median(first / second for (first, _), (second, _) in pairs):.2f}")

"""Pairs of readers: one through h5py, and one that gets the same data from a mount."""

import os
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import zarr

from .reading import list_all, scan, shell
from .settings import CACHE_MIB, CORES, MIB


def h5py_whole(file: h5py.File) -> None:
    """Whole rows of chunks, 16 MiB or more at a time, into one reused buffer."""
    ds = file["data"]
    rows = max(16 * MIB * len(ds) // ds.nbytes, (ds.chunks or (1,))[0])
    out = np.empty((rows, *ds.shape[1:]), ds.dtype)
    for start in range(0, len(ds), rows):
        ds.read_direct(out, np.s_[start : start + rows])


def h5py_threads(file: h5py.File) -> None:
    """What users write to go faster: direct chunk reads, inflated on a thread pool."""
    ds = file["data"]

    def decode(where: tuple[slice, ...]) -> None:
        raw = zlib.decompress(ds.id.read_direct_chunk(tuple(s.start for s in where))[1], bufsize=MIB)
        planes = np.frombuffer(raw, "u1").reshape(4, -1)
        np.stack(list(planes), axis=1)

    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(decode, ds.iter_chunks()))


def h5py_repeat(file: h5py.File) -> None:
    for _ in range(8):
        file["data"][:24]


def spots() -> list[tuple[int, int]]:
    rng = np.random.default_rng(3)
    return [(int(rng.integers(128)), 16 * int(rng.integers(64))) for _ in range(150)]


def h5py_random(file: h5py.File) -> None:
    ds = file["data"]
    for frame, row in spots():
        ds[frame, row : row + 16]


def h5py_list(file: h5py.File) -> None:
    file.visititems(lambda _, obj: getattr(obj, "nbytes", None) and None)


def h5py_every(file: h5py.File) -> None:
    file.visititems(lambda _, obj: obj[()].size and None if isinstance(obj, h5py.Dataset) else None)


def h5py_attributes(file: h5py.File) -> None:
    file.visititems(lambda _, obj: {}.update(obj.attrs))


def some_samples() -> np.ndarray:
    return np.random.default_rng(4).permutation(4096)[:400]


def h5py_samples(file: h5py.File) -> None:
    ds = file["data"]
    for i in some_samples():
        ds[i]


def zarr_whole(references: Path) -> None:
    """zarr-python over a kerchunk map, 64 MiB at a time, which it decodes on its own threads."""
    array = zarr.open_array("reference://", path="data", mode="r", zarr_format=2, storage_options={"fo": str(references), "asynchronous": True})
    rows = 64 * MIB * array.shape[0] // array.nbytes
    for start in range(0, array.shape[0], rows):
        array[start : start + rows]


def mount_samples(mount: Path) -> None:
    data = np.load(mount / "data.npy", mmap_mode="r")
    for i in some_samples():
        data[i].copy()


def mount_attributes(mount: Path) -> None:
    for path in mount.glob("*/*"):
        for name in os.listxattr(path):
            os.getxattr(path, name)


def mount_random(mount: Path) -> None:
    with open(mount / "data", "rb", buffering=0) as file:
        for frame, row in spots():
            os.pread(file.fileno(), 16 * 4096, (frame * 1024 + row) * 4096)


def mount_mmap(mount: Path) -> None:
    np.memmap(mount / "data", "u1", "r")[::4096].sum()


def chunks_at_spots() -> list[int]:
    """A spot spans the two chunks of its half of a frame."""
    return sorted({4 * frame + 2 * (row // 512) + column for frame, row in spots() for column in (0, 1)})


@dataclass(frozen=True)
class Workload:
    file: str
    peer: Callable[[h5py.File], object] | None  # None is zarr_whole
    read: Callable[[Path], object] | None  # None is `h5fuse cat`
    unwritten: str | None = "unwritten-512"  # a file of the same size that costs nothing to decode
    needed: list[int] | None = None  # the chunks that are read, in row-major order; None is all
    flags: tuple[str, ...] = ()
    cold: bool = False  # the source starts outside the page cache
    cache_mib: int = CACHE_MIB


reread = shell("for i in 1 2 3 4 5 6 7 8; do dd if=data of=/dev/null bs=1M count=96 status=none; done")
DIRECT = ("--direct-io",)

WORKLOADS = {
    "shuffle": Workload("shuffle", h5py_whole, scan),
    "vs-threads": Workload("shuffle", h5py_threads, scan),
    "vs-zarr": Workload("shuffle", None, scan),
    "gzip": Workload("gzip", h5py_whole, scan),
    "zstd": Workload("zstd", h5py_whole, scan),
    "eiger": Workload("eiger", h5py_whole, scan),
    "tiny": Workload("tiny", h5py_whole, scan, unwritten="unwritten-192"),
    "series": Workload("series", h5py_whole, scan),
    "series-fits": Workload("series", h5py_whole, scan, cache_mib=1024),
    "contiguous": Workload("contiguous", h5py_whole, scan, needed=[]),
    "cat": Workload("shuffle", h5py_whole, shell("cat data")),
    "dd-4k": Workload("shuffle", h5py_whole, shell("dd if=data of=/dev/null bs=4k status=none")),
    "mmap": Workload("shuffle", h5py_whole, mount_mmap),
    "random": Workload("shuffle", h5py_random, mount_random, needed=chunks_at_spots()),
    "reread": Workload("shuffle", h5py_repeat, reread, needed=list(range(96))),
    "list": Workload("tree", h5py_list, list_all, unwritten=None, needed=[]),
    "small-files": Workload("tree", h5py_every, shell("find . -type f -exec cat {} +"), unwritten=None, needed=[]),
    "direct": Workload("shuffle", h5py_whole, scan, flags=DIRECT),
    "direct-32k": Workload("shuffle", h5py_whole, shell("dd if=data of=/dev/null bs=32k status=none"), flags=DIRECT),
    "direct-4k": Workload("shuffle", h5py_whole, shell("dd if=data of=/dev/null bs=4k status=none"), flags=DIRECT),
    "direct-eiger": Workload("eiger", h5py_whole, scan, flags=DIRECT),
    "direct-plain": Workload("contiguous", h5py_whole, scan, needed=[], flags=DIRECT),
    "cold": Workload("shuffle", h5py_whole, scan, cold=True),
    "no-mount": Workload("shuffle", h5py_whole, None, unwritten=None),
    "no-mount-zstd": Workload("zstd", h5py_whole, None, unwritten=None),
    "samples": Workload("samples", h5py_samples, mount_samples, unwritten=None),
    "strings": Workload("strings", lambda file: file["data"][()], scan, unwritten=None, needed=[]),
    "attributes": Workload("attributes", h5py_attributes, mount_attributes, unwritten=None, needed=[]),
    "one-chunk": Workload("one-chunk", h5py_whole, scan, unwritten=None),
    "column": Workload("contiguous", lambda file: file["data"][:, :, 7], shell("cat 'data[:,:,7]'"), unwritten=None, needed=[]),
}

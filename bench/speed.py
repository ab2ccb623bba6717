"""Each workload beside h5py, turn about."""

import functools
import hashlib
import subprocess
import tempfile
from pathlib import Path

import h5py

from . import chart, table
from .comparison import Comparison, compare, describe_method
from .files import evict, source
from .limits import codec_seconds, fuse_seconds
from .mounting import mounted
from .reading import seconds
from .settings import CACHE_MIB, CORES, Settings
from .workloads import WORKLOADS, Workload, zarr_whole


@functools.cache
def check_bytes(binary: str, name: str) -> None:
    path = source(name)
    with h5py.File(path) as file, mounted(binary, path) as mount:
        dataset = "data" if "data" in file else "g0/d499"
        values = file[dataset][()]
        want = b"\n".join([*values, b""]) if values.dtype == object else values
        with open(mount.path / dataset, "rb") as flat:
            if hashlib.file_digest(flat, "sha256").digest() != hashlib.sha256(want).digest():
                raise RuntimeError(f"the mount and h5py disagree on /{dataset} of {path}")


def prepared(load: Workload) -> Path:
    path = source(load.file)
    if load.cold:
        evict(path)
    return path


def time_peer(binary: str, load: Workload) -> float:
    path = prepared(load)
    if load.peer:
        with h5py.File(path) as file:
            return seconds(load.peer, file)
    with tempfile.NamedTemporaryFile(suffix=".json") as references:
        subprocess.run([binary, "map", "--format", "kerchunk", path], stdout=references, check=True)
        return seconds(zarr_whole, Path(references.name))


def time_h5fuse(binary: str, load: Workload) -> tuple[float, float]:
    """Also returns a mount's peak memory."""
    path = prepared(load)
    if not load.read:
        return seconds(lambda: subprocess.run([binary, "cat", path, "data"], stdout=subprocess.DEVNULL, check=True)), 0
    with mounted(binary, path, *load.flags, cache_mib=load.cache_mib) as mount:
        return seconds(load.read, mount.path), mount.peak_mib()


def beside_peer(settings: Settings, load: Workload) -> tuple[Comparison, float]:
    """Also returns the highest peak of memory."""
    peaks = []

    def by_h5fuse() -> float:
        elapsed, peak = time_h5fuse(settings.binary, load)
        peaks.append(peak)
        return elapsed

    comparison = compare(settings, functools.partial(time_peer, settings.binary, load), by_h5fuse)
    return comparison, max(peaks)


def run(settings: Settings) -> None:
    note = (
        f"{describe_method(settings)} `--cache {CACHE_MIB}MiB`. Codec limit: one core's decoding time / {CORES}. "
        "FUSE limit: the same reader on unwritten storage. Ceiling: the ratio at the slower limit."
    )
    table.heading("Speed", note, "Workload", "Peer (s)", "h5fuse (s)", "Ratio", "Interval", "Codec limit (s)", "FUSE limit (s)", "Ceiling", "Peak (MiB)")
    ratios = {}
    for name in settings.workloads:
        load = WORKLOADS[name]
        check_bytes(settings.binary, load.file)
        comparison, peak = beside_peer(settings, load)
        theirs, ours = comparison.median_times()
        ratios[name] = comparison.ratio()
        limits = [codec_seconds(load), fuse_seconds(settings, load)]
        ceiling = f"{theirs / max(filter(None, limits)):.1f}×" if any(limits) else "–"
        shown = (f"{limit:.3f}" if limit else "–" for limit in limits)
        table.row(f"`{name}`", f"{theirs:.3f}", f"{ours:.3f}", f"{ratios[name]:.2f}×", comparison.describe_interval(), *shown, ceiling, f"{peak:.0f}" if load.read else "–")
    if settings.chart:
        chart.draw(ratios, settings.chart)

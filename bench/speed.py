"""Each workload beside h5py, turn about."""

import functools
import hashlib
from statistics import median

import h5py

from . import chart, table
from .files import source
from .limits import codec_seconds, fuse_seconds
from .mounting import mounted
from .reading import seconds
from .settings import CACHE_MIB, CORES, Settings
from .workloads import WORKLOADS


@functools.cache
def check_bytes(binary: str, name: str) -> None:
    path = source(name)
    with h5py.File(path) as file, mounted(binary, path) as mount:
        dataset = "data" if "data" in file else "g19/d19999"
        with open(mount.path / dataset, "rb") as flat:
            if hashlib.file_digest(flat, "sha256").digest() != hashlib.sha256(file[dataset][()]).digest():
                raise RuntimeError(f"the mount and h5py disagree on /{dataset} of {path}")


def run(settings: Settings) -> None:
    note = (
        f"Medians of {settings.runs}, `--cache {CACHE_MIB}MiB`. Codec limit: one core's decoding time / {CORES}. "
        "FUSE limit: the same reader on unwritten storage. Ceiling: the ratio at the slower limit."
    )
    table.heading("Speed", note, "Workload", "h5py (s)", "Mount (s)", "Ratio", "Codec limit (s)", "FUSE limit (s)", "Ceiling", "Peak (MiB)")
    ratios = {}
    for name in settings.workloads:
        load = WORKLOADS[name]
        check_bytes(settings.binary, load.file)
        path, theirs, ours, peak = source(load.file), [], [], 0.0
        for _ in range(settings.runs):
            with h5py.File(path) as file:
                theirs.append(seconds(load.peer, file))
            with mounted(settings.binary, path) as mount:
                ours.append(seconds(load.read, mount.path))
                peak = max(peak, mount.peak_mib())
        ratios[name] = median(peer / own for peer, own in zip(theirs, ours))
        limits = [codec_seconds(load), fuse_seconds(settings, load)]
        ceiling = f"{median(theirs) / max(filter(None, limits)):.1f}×" if any(limits) else "–"
        shown = (f"{limit:.3f}" if limit else "–" for limit in limits)
        table.row(f"`{name}`", f"{median(theirs):.3f}", f"{median(ours):.3f}", f"{ratios[name]:.2f}×", *shown, ceiling, f"{peak:.0f}")
    if settings.chart:
        chart.draw(ratios, settings.chart)

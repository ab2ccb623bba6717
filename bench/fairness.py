"""What read-ahead costs the readers that it does not help."""

import itertools
import os
import random
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np

from . import table
from .files import chunk_count, source
from .mounting import mounted
from .reading import seconds
from .settings import MIB, Settings

PROBES = 150
LOADED_FRAMES = 200  # a small share of the frames, so that a chunk decoded in vain is seldom needed later


def probe_latencies(path: Path) -> list[float]:
    """Reads 64 KiB from distinct chunks in the last fifth of the file, which the scan leaves alone."""
    size_mib = path.stat().st_size // MIB
    spots = random.Random(4).sample(range(size_mib * 4 // 5, size_mib, 2), PROBES)
    with open(path, "rb", buffering=0) as file:
        return [seconds(os.pread, file.fileno(), 64 << 10, spot * MIB) for spot in spots]


def probe_beside_scan(path: Path) -> list[float]:
    count = path.stat().st_size // MIB * 3 // 4
    with subprocess.Popen(["dd", f"if={path}", "of=/dev/null", "bs=1M", f"count={count}", "status=none"]) as scan:
        try:
            time.sleep(0.2)  # for the scan's window to reach its full size
            latencies = probe_latencies(path)
            if scan.poll() is not None:
                raise RuntimeError("the scan ended before the random reader did")
            return latencies
        finally:
            scan.terminate()


def beside_a_scan(settings: Settings) -> None:
    note = f"Latency of {PROBES * settings.runs} random reads of 64 KiB from `shuffle` at ten times the size."
    table.heading("A random reader beside a scan", note, "Reader", "Median (ms)", "99th percentile (ms)", "Worst (ms)")
    path = source("shuffle-x10")
    for title, probe in [("Alone", probe_latencies), ("Beside `dd`", probe_beside_scan)]:
        latencies = []
        for _ in range(settings.runs):
            with mounted(settings.binary, path) as mount:
                latencies += probe(mount.path / "data")
        table.row(title, *(f"{1000 * value:.1f}" for value in np.percentile(latencies, [50, 99, 100])))


def load_frames(path: Path, frames: list[int], frame_bytes: int, advice: int) -> None:
    buffer = bytearray(frame_bytes)
    with open(path, "rb", buffering=0) as file:
        os.posix_fadvise(file.fileno(), 0, 0, advice)
        for frame in frames:
            os.preadv(file.fileno(), [buffer], frame * frame_bytes)


def shuffled_loader(settings: Settings) -> None:
    note = f"{LOADED_FRAMES} whole frames in random order, from files of ten times the size. One run."
    table.heading("A shuffled data loader", note, "Data", "`posix_fadvise`", "Time (s)", "Chunks needed", "Decoded", "Decoded per needed")
    for name, advice in itertools.product(("shuffle", "eiger"), ("NORMAL", "RANDOM")):
        path = source(f"{name}-x10")
        with h5py.File(path) as file:
            count, size = len(file["data"]), file["data"].nbytes
        frames = random.Random(5).sample(range(count), LOADED_FRAMES)
        needed = LOADED_FRAMES * chunk_count(path) // count
        with mounted(settings.binary, path) as mount:
            elapsed = seconds(load_frames, mount.path / "data", frames, size // count, getattr(os, f"POSIX_FADV_{advice}"))
            decoded = mount.chunks_decoded()
        table.row(f"`{name}`", advice.lower(), f"{elapsed:.2f}", str(needed), str(decoded), f"{decoded / needed:.2f}")


def run(settings: Settings) -> None:
    beside_a_scan(settings)
    shuffled_loader(settings)

"""`h5fuse serve` beside a mount, and reading a stack as a file for each frame."""

import contextlib
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py

from . import table
from .comparison import Comparison
from .files import DIRECTORY, source
from .memory import BUDGET_MIB, verdict
from .mounting import mounted, peak_mib
from .reading import list_all, scan, seconds, shell
from .settings import CACHE_MIB, Settings
from .turns import in_turns

CLIENTS = 300  # more than the server takes at once
MANY_FRAMES = 1_000_000


@contextlib.contextmanager
def served(binary: str, path: Path) -> Iterator[tuple[str, int]]:
    """The URL, and the ID of the process."""
    with subprocess.Popen([binary, "serve", "--cache", f"{CACHE_MIB}MiB", path], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip(), server.pid
        finally:
            server.terminate()


def curl(url: str, *flags: str) -> None:
    subprocess.run(["curl", "--fail", "--silent", "--show-error", "--globoff", "--noproxy", "*", *flags, url], stdout=subprocess.DEVNULL, check=True)


def print_share(name: str, comparison: Comparison) -> None:
    times = (f"{elapsed:.3f}" for elapsed in comparison.median_times())
    table.row(f"`{name}`", *times, f"{comparison.ratio():.0%}")


def compare_scans(settings: Settings, name: str) -> None:
    path = source(name)

    def by_mount() -> float:
        with mounted(settings.binary, path, "--direct-io") as mount:
            return seconds(scan, mount.path)

    def by_curl() -> float:
        with served(settings.binary, path) as (url, _):
            return seconds(curl, url + "data")

    turns = in_turns(settings.runs, by_mount, by_curl)
    print_share(name, Comparison(turns))


def compare_frames(settings: Settings, name: str) -> None:
    path = source(name)

    def timed(command: str) -> float:
        with mounted(settings.binary, path) as mount:
            return seconds(shell(command), mount.path)

    turns = in_turns(settings.runs, lambda: timed("cat data"), lambda: timed("cat data.frames/tif/*"))
    print_share(name, Comparison(turns))


def many_frames() -> Path:
    path = DIRECTORY / "many-frames.h5"
    with h5py.File(path, "w") as file:
        file.create_dataset("data", (MANY_FRAMES, 64, 64), "u2", chunks=(1, 64, 64))
    return path


def measure_memory(settings: Settings) -> None:
    for view in "", ".png":
        with served(settings.binary, source("shuffle")) as (url, pid), ThreadPoolExecutor(CLIENTS) as pool:
            urls = [f"{url}data[{i % 128}]{view}" for i in range(CLIENTS)]
            elapsed = seconds(lambda urls: list(pool.map(lambda frame: curl(frame, "--limit-rate", "1M"), urls)), urls)
            table.row(f"{CLIENTS} slow clients, a frame each{view and f' as `{view}`'}", f"{elapsed:.1f}", verdict(peak_mib(pid), BUDGET_MIB))
    path = many_frames()
    with served(settings.binary, path) as (url, pid):
        elapsed = seconds(curl, url + "data.frames/tif/", "--request", "PROPFIND", "--header", "Depth: 1")
        table.row("A million frames, listed over WebDAV", f"{elapsed:.1f}", verdict(peak_mib(pid), BUDGET_MIB))
    with mounted(settings.binary, path) as mount:
        elapsed = seconds(list_all, mount.path / "data.frames/tif")
        table.row("A million frames, listed with `stat` on a mount", f"{elapsed:.1f}", verdict(mount.peak_mib(), BUDGET_MIB))


def run(settings: Settings) -> None:
    medians = f"Medians of {settings.runs}."
    table.heading("Over HTTP", medians, "Data", "`--direct-io` mount (s)", "`curl` (s)", "Share of the mount's speed")
    for name in "shuffle", "gzip", "zstd", "eiger":
        compare_scans(settings, name)
    table.heading("A file for each frame", medians, "Data", "One file (s)", "`.frames/tif` (s)", "Share of one file's speed")
    for name in "shuffle", "eiger", "series":
        compare_frames(settings, name)
    table.heading("Many clients and many frames", f"The budget is {BUDGET_MIB} MiB.", "Load", "Time (s)", "Peak (MiB)")
    measure_memory(settings)

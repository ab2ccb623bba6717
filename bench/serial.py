"""The parts of a scan that more cores would not speed up, from a profile of the daemon."""

import os
import re
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

from . import table
from .files import source
from .mounting import mounted
from .reading import scan
from .settings import Settings

FILES = ["shuffle", "eiger", "tiny"]
HELPERS = 4
ESTIMATED_CORES = (16, 64)
# Functions that take a lock which all loads share. All of their time counts, as if it were one lock.
LOCKED = r"cache\.\(\*Cache\)\.(Obtain|touch|Borrow|Return)|Gate\)\.(enterOwn|leaveOwn|hasFreeSlot)|workers\)\.(take|put)|ReadAhead\)\.(observe|nextStep)|claimStep"
REPLIES = r"device\)\.send"


def seconds_in(profile: Path, *patterns: str) -> list[float]:
    """The processor time of the stacks that match each pattern."""
    traces = subprocess.check_output(["go", "tool", "pprof", "-traces", "-unit=ms", profile], text=True).split("-----------+")
    timed = [(float(found[1]) / 1000, trace) for trace in traces if (found := re.search(r"^ *([\d.]+)ms ", trace, re.MULTILINE))]
    return [sum(time for time, trace in timed if re.search(pattern, trace)) for pattern in patterns]


def run(settings: Settings) -> None:
    note = "Processor seconds for a scan of ten times the usual size, with `--direct-io`. The last columns are estimates, in GB/s."
    estimates = [f"{cores} cores" for cores in ESTIMATED_CORES]
    table.heading("Serial share", note, "Data", "All", "Locks", "Locating", "Replies", *estimates, "One reader")
    with tempfile.TemporaryDirectory() as work, mock.patch.dict(os.environ, H5FUSE_PROFILE=work):
        binary = f"{work}/h5fuse"
        subprocess.run(["go", "build", "-tags", "profile", "-o", binary, "../cmd/h5fuse"], cwd=Path(__file__).parent, check=True)
        for name in FILES:
            with mounted(binary, source(f"{name}-x10"), "--direct-io") as mount:
                scan(mount.path)
                locating, gigabytes = mount.processor_seconds()[1], (mount.path / "data").stat().st_size / 1e9
            daemon, locks, replies = seconds_in(Path(work, "cpu.pprof"), "", LOCKED, REPLIES)
            total = daemon + locating
            speeds = [gigabytes / max(total / cores, locks, locating / HELPERS) for cores in ESTIMATED_CORES]
            table.row(f"`{name}`", *(f"{time:.2f}" for time in (total, locks, locating, replies)), *(f"{speed:.0f}" for speed in (*speeds, gigabytes / replies)))

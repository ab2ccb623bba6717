"""Measures h5fuse and prints Markdown tables.

    make bench BENCH='speed --seconds 10 --workload zstd'
    make bench BENCH='budget waits --fraction 0.1'

Data files are written on first use, under $XDG_CACHE_HOME/h5fuse-speed (about 8 GB).
Sources are in the page cache, but for `cold`; each measurement has a fresh mount.
"""

import argparse
import os
import subprocess
from pathlib import Path

import h5py

from . import budget, conventions, fairness, joins, live, memory, peers, remote, rows, scale, selection, serial, serving, speed, tables, training, views, waits, wide
from .settings import CORES, Settings
from .workloads import WORKLOADS

SECTIONS = {
    "speed": speed.run,
    "noise": peers.run_noise,
    "tensorstore": peers.run_tensorstore,
    "codec": peers.run_codec,
    "training": training.run,
    "rows": rows.run,
    "scale": scale.run,
    "serial": serial.run,
    "memory": memory.run,
    "budget": budget.run,
    "views": views.run,
    "waits": waits.run,
    "fairness": fairness.run,
    "live": live.run,
    "tables": tables.run,
    "conventions": conventions.run,
    "wide": wide.run,
    "joins": joins.run,
    "selection": selection.run,
    "remote": remote.run,
    "serving": serving.run,
    "archives": remote.run_archives,
}


def describe_machine(binary: str) -> None:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), os.uname().machine)
    gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    version = subprocess.check_output([binary, "--version"], text=True).strip()
    print(f"{cpu}, {CORES} cores, {gib:.0f} GiB, Linux {os.uname().release}")
    print(f"{version}; h5py {h5py.__version__} (libhdf5 {h5py.version.hdf5_version})")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("h5fuse", type=os.path.abspath)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"default: all of {', '.join(SECTIONS)}")
    parser.add_argument("--runs", type=int, default=5, help="runs behind each median (default: 5)")
    parser.add_argument("--seconds", type=float, default=90, help="how long a row of `speed`, `noise`, `tensorstore` or `codec` may add runs to settle its ratio (default: 90)")
    parser.add_argument("--workload", action="append", choices=WORKLOADS, help="limit `speed` to this one, and draw no chart; repeatable")
    parser.add_argument("--chart", type=Path, default="docs/performance.svg", help="default: %(default)s")
    parser.add_argument("--fraction", type=float, default=1, help="shrink the loads of `budget`, `waits` and `live` to this share (default: 1)")
    args = parser.parse_intermixed_args()
    if unknown := [name for name in args.sections if name not in SECTIONS]:
        parser.error(f"no such section: {', '.join(unknown)}")
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    if not args.fraction > 0:
        parser.error("--fraction must be above 0")
    settings = Settings(args.h5fuse, args.runs, args.seconds, args.workload or list(WORKLOADS), None if args.workload else args.chart, args.fraction)
    describe_machine(settings.binary)
    for name in args.sections or SECTIONS:
        SECTIONS[name](settings)


main()

"""Mounts a source for the length of a `with` block."""

import contextlib
import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .settings import CACHE_MIB

LIFETIME_SECONDS = 120  # the daemon is then killed, which fails any read that hangs


def peak_mib(pid: int) -> float:
    """Sums the peak resident sizes of the daemon and its live helpers, so shared pages count more than once."""
    kib, pids = 0, [pid]
    while pids:
        proc = Path(f"/proc/{pids.pop()}")
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            kib += sum(int(line.split()[1]) for line in (proc / "status").read_text().splitlines() if line.startswith("VmHWM"))
            for children in proc.glob("task/*/children"):
                pids += map(int, children.read_text().split())
    return kib / 1024


@dataclass(frozen=True)
class Mount:
    binary: str
    path: Path
    pid: int
    started: float  # time.perf_counter() just before the command ran

    def status(self) -> dict[str, int]:
        return json.loads(subprocess.check_output([self.binary, "status", "--json", self.path]))

    def chunks_decoded(self) -> int:
        return self.status()["chunks_decoded"]

    def processor_seconds(self) -> tuple[float, float]:
        """Those of the daemon, and of its live helpers."""
        helpers = [pid for children in Path(f"/proc/{self.pid}").glob("task/*/children") for pid in children.read_text().split()]
        fields = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in (self.pid, *helpers)]
        own, *others = [(int(field[11]) + int(field[12])) / os.sysconf("SC_CLK_TCK") for field in fields]
        return own, sum(others)

    def peak_mib(self) -> float:
        return peak_mib(self.pid)

    @contextlib.contextmanager
    def watching_peak(self) -> Iterator[list[float]]:
        """Samples peak_mib throughout the block, since a helper that ends takes its peak with it."""
        peaks, over = [], threading.Event()

        def watch() -> None:
            while not over.wait(0.1):
                peaks.append(self.peak_mib())

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            yield peaks
            peaks.append(self.peak_mib())
        finally:
            over.set()
            watcher.join()


@contextlib.contextmanager
def mounted(binary: str, source: str | Path, *flags: str, cache_mib: int = CACHE_MIB, lifetime: float = LIFETIME_SECONDS) -> Iterator[Mount]:
    path = Path(tempfile.mkdtemp(prefix="h5fuse-bench-"))
    command = [binary, "mount", "--foreground", "--cache", f"{cache_mib}MiB", *flags, source, path]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        started = time.perf_counter()
        daemon = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        watchdog = threading.Timer(lifetime, daemon.kill)
        watchdog.start()
        try:
            while not path.is_mount():
                if daemon.poll() is not None:
                    raise RuntimeError(f"h5fuse exited with status {daemon.returncode}")
                time.sleep(0.001)
            yield Mount(binary, path, daemon.pid, started)
        except Exception as error:
            log.seek(0)
            error.add_note(f"h5fuse logged: {log.read()[-1000:]!r}")
            raise
        finally:
            subprocess.run(["fusermount3", "-uz", path], stderr=subprocess.DEVNULL, check=False)
            daemon.terminate()
            daemon.wait()
            watchdog.cancel()
            os.rmdir(path)

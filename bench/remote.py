"""A source behind nginx, with a delay on every request."""

import contextlib
import hashlib
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import fsspec
import h5py
import numpy as np

from . import joins, table
from .files import DIRECTORY, source
from .mounting import mounted
from .reading import scan, seconds, shell
from .settings import MIB, Settings
from .workloads import h5py_whole

DELAY = "30ms"
FRAME_MIB = {"shuffle": 4, "eiger": 2, "contiguous": 4}

NGINX = """daemon off; master_process off; pid pid; error_log stderr; events {{}}
http {{
  log_format sent $body_bytes_sent; access_log sent sent; sendfile on;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  server {{ listen 127.0.0.1:{port}; root "{root}"; }}
}}"""


@contextlib.contextmanager
def running(*command: str | Path) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def unused_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        return unused.getsockname()[1]


@contextlib.contextmanager
def served(work: Path, failing: float) -> Iterator[str]:
    """Yields the URL of the data directory. nginx logs the size of each reply to work/sent."""
    port = unused_port()
    (work / "conf").write_text(NGINX.format(port=port, root=DIRECTORY))
    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    with (
        running(nginx, "-e", "stderr", "-p", work, "-c", "conf") as server,
        running(work / "proxy", f"-to={port}", f"-delay={DELAY}", f"-failing={failing}") as proxy,
    ):
        while not (work / "pid").exists():
            if server.poll() is not None:
                raise RuntimeError("nginx did not start")
            time.sleep(0.01)
        yield f"http://127.0.0.1:{int(proxy.stdout.readline())}"


def through_mount(settings: Settings, location: str | Path) -> float:
    with mounted(settings.binary, location) as mount:
        return seconds(scan, mount.path)


def through_fsspec(url: str) -> float:
    with fsspec.open(url, "rb") as remote, h5py.File(remote) as file:
        return seconds(h5py_whole, file)


def download(url: str, size: int) -> None:
    """Fetches a file in ranges, as a scan does, and throws it away: the cost of the servers and the loopback alone."""
    step, connections, parts = 4 * MIB, 16, urlsplit(url)

    def fetch_share(first: int) -> None:
        buffer = bytearray(step)
        with contextlib.closing(HTTPConnection(parts.netloc)) as connection:
            for start in range(first * step, size, connections * step):
                connection.request("GET", parts.path, headers={"Range": f"bytes={start}-{start + step - 1}"})
                if connection.getresponse().readinto(buffer) != min(step, size - start):
                    raise RuntimeError("a range came short")

    with ThreadPoolExecutor(connections) as pool:
        list(pool.map(fetch_share, range(connections)))


def frame_cost(settings: Settings, url: str, frame_mib: int, log: Path) -> float:
    """The MiB sent for mounting, reading a frame in the middle, and whatever was read ahead of it."""
    os.truncate(log, 0)
    with mounted(settings.binary, url) as mount:
        shell(f"dd if=data of=/dev/null bs={frame_mib}M skip=70 count=1 status=none")(mount.path)
        time.sleep(0.3)
    return sum(map(int, log.read_text().split())) / MIB


def digest(settings: Settings, location: str | Path) -> bytes:
    with mounted(settings.binary, location) as mount, open(mount.path / "data", "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def listing(settings: Settings, work: Path) -> None:
    def by_h5py(url: str) -> None:
        with fsspec.open(url, "rb") as remote, h5py.File(remote) as file:
            found = []
            file.visititems(lambda name, item: found.append((name, getattr(item, "shape", None), getattr(item, "dtype", None))))

    def by_h5fuse(url: str) -> None:
        subprocess.run([settings.binary, "ls", url], stdout=subprocess.DEVNULL, check=True)

    for name, title in ("listed-small", "of 1 KiB"), ("listed-large", "of 100 KiB"):
        path = source(name)
        with served(work, 0) as base:
            compare(f"Listing 2,000 datasets {title}", [(seconds(by_h5py, f"{base}/{path.name}"), seconds(by_h5fuse, f"{base}/{path.name}")) for _ in range(settings.runs)])


@contextlib.contextmanager
def bucket(work: Path) -> Iterator[str]:
    """Yields the endpoint of an S3 server, which has each directory of the data as a bucket."""
    rclone = subprocess.check_output(["scripts/conda-env", "s3", "rclone"], text=True).strip() + "/bin/rclone"
    port = unused_port()
    with (
        running(rclone, "serve", "s3", DIRECTORY, "--addr", f"127.0.0.1:{port}", "--config", os.devnull, "--read-only", "--etag-hash", "", "--log-level", "ERROR") as server,
        running(work / "proxy", f"-to={port}", f"-delay={DELAY}") as proxy,
    ):
        while server.poll() is None:
            with contextlib.suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{int(proxy.stdout.readline())}"


def series(settings: Settings, work: Path) -> None:
    """fsspec reads the same objects by their URLs, and so is spared the listing."""
    days, pairs = joins.days(200), []
    with bucket(work) as endpoint:
        for _ in range(settings.runs):
            found, urls = [], [f"{endpoint}/{days.name}/{day.name}" for day in sorted(days.iterdir())]
            theirs = seconds(lambda: found.append(joins.by_xarray([fsspec.open(url).open() for url in urls], engine="h5netcdf")))
            with mounted(settings.binary, f"s3://{days.name}/", "--no-sign-request", "--endpoint-url", endpoint) as mount:
                pairs.append((theirs, seconds(lambda: found.append(joins.by_mount(mount.path)))))
            np.testing.assert_array_equal(*found)
    compare("A point's series through 200 objects", pairs)


def compare(task: str, pairs: list[tuple[float, float]]) -> None:
    theirs, ours = map(median, zip(*pairs))
    table.row(task, f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}×")


def run_archives(settings: Settings) -> None:
    table.heading("Archives", f"{DELAY} added to each request. Medians of {settings.runs}.", "Task", "h5py or xarray over fsspec (s)", "h5fuse (s)", "Ratio")
    with proxy_built() as work:
        listing(settings, work)
        series(settings, work)


@contextlib.contextmanager
def proxy_built() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run(["go", "build", "-o", f"{directory}/proxy", "./bench/proxy"], check=True)
        yield Path(directory)


def run(settings: Settings) -> None:
    note = f"nginx on loopback with {DELAY} added to each request. Medians of {settings.runs}; fsspec, with its defaults, runs once."
    columns = "Local (s)", "Remote (s)", "Share of local speed", "Bare download (s)", "h5py over fsspec (s)", "Ratio", "One frame (MiB)", "A tenth failing (s)"
    table.heading("Remote sources", note, "Data", *columns)
    with proxy_built() as work:
        for name, frame_mib in FRAME_MIB.items():
            path = source(name)
            with served(work, 0) as base:
                url = f"{base}/{path.name}"
                rounds = [(through_mount(settings, path), through_mount(settings, url), seconds(download, url, path.stat().st_size)) for _ in range(settings.runs)]
                peer, cost = through_fsspec(url), frame_cost(settings, url, frame_mib, work / "sent")
            with served(work, 0.1) as base:
                failing = through_mount(settings, f"{base}/{path.name}")
                with h5py.File(path) as file:
                    if digest(settings, f"{base}/{path.name}") != hashlib.sha256(file["data"][()]).digest():
                        raise RuntimeError("wrong bytes from a failing server")
            local, remote, bare = map(median, zip(*rounds))
            share = median(near / far for near, far, _ in rounds)
            table.row(f"`{name}`", f"{local:.2f}", f"{remote:.2f}", f"{share:.0%}", f"{bare:.2f}", f"{peer:.2f}", f"{peer / remote:.1f}×", f"{cost:.1f}", f"{failing:.2f}")

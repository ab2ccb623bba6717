"""Times that a workload cannot beat, measured apart from it. None means that one does not apply."""

import functools
import json
import subprocess
from pathlib import Path

import h5py

from .files import source
from .mounting import mounted
from .reading import seconds
from .settings import CORES, Settings
from .turns import warm_memory
from .workloads import Workload


def codec_seconds(load: Workload) -> float | None:
    if load.needed == []:
        return None
    return best_decoding_seconds(load.file, load.needed and tuple(load.needed))


@functools.cache
def best_decoding_seconds(name: str, needed: tuple[int, ...] | None) -> float:
    """A disturbed pass gets two chances to be bettered, since a limit is the best time."""
    return decoding_seconds(name, needed, passes=3)


def decoding_seconds(name: str, needed: tuple[int, ...] | None, passes: int) -> float:
    """One core's time in the decode package for the needed chunks, or for all, divided by the cores."""
    path, chunks = source(name), []
    with h5py.File(path) as file:
        data = file["data"]
        data.id.chunk_iter(chunks.append)
        chunks.sort(key=lambda chunk: chunk.chunk_offset)
        plist = data.id.get_create_plist()
        filters = [plist.get_filter(i) for i in range(plist.get_nfilters())]
        job = {
            "Path": str(path),
            "Passes": passes,
            "ChunkBytes": data.nbytes // len(chunks),
            "Filters": [{"ID": number, "Params": params} for number, _, params, _ in filters],
            "Chunks": [{"Offset": chunks[i].byte_offset, "Size": chunks[i].size} for i in needed or range(len(chunks))],
        }
    one_core = subprocess.check_output(["go", "run", "./codec"], cwd=Path(__file__).parent, input=json.dumps(job), text=True)
    return float(one_core) / CORES


def fuse_seconds(settings: Settings, load: Workload) -> float | None:
    """The best time of the same reader on unwritten storage, which the daemon answers from memory."""
    if load.unwritten is None:
        return None
    times = []
    for _ in range(settings.runs):
        warm_memory()
        with mounted(settings.binary, source(load.unwritten), *load.flags) as mount:
            times.append(seconds(load.read, mount.path))
    return min(times)

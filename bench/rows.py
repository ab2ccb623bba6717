"""Sequential reads of datasets whose one row of chunks exceeds the cache."""

from statistics import median

from . import table
from .files import chunk_count, source
from .mounting import mounted
from .reading import scan, seconds
from .settings import Settings

CACHE_MIB = 32
CASES = [(128, ()), (128, ("--spill", "0")), (1280, ())]  # the row in MiB, and flags


def run(settings: Settings) -> None:
    note = f"Chunks of 128 × 32 × 32 float32, shuffle and gzip, `--cache {CACHE_MIB}MiB`. Medians of {settings.runs}."
    table.heading("Rows of chunks larger than the cache", note, "Row", "Spill", "Time (s)", "MiB/s", "Decodes per chunk", "Peak (MiB)")
    for row_mib, flags in CASES:
        path, results = source(f"row-{row_mib}"), []
        for _ in range(settings.runs):
            with mounted(settings.binary, path, *flags, cache_mib=CACHE_MIB) as mount:
                results.append((seconds(scan, mount.path), mount.chunks_decoded(), mount.peak_mib()))
        elapsed, decoded, peak = map(median, zip(*results))
        case = f"{row_mib} MiB, {row_mib // CACHE_MIB}× the cache", f"`{' '.join(flags)}`" if flags else "default"
        table.row(*case, f"{elapsed:.2f}", f"{row_mib / elapsed:.0f}", f"{decoded / chunk_count(path):.2f}", f"{peak:.0f}")

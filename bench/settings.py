"""What every section is told about the run."""

import os
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20
CORES = len(os.sched_getaffinity(0))
CACHE_MIB = 128


@dataclass(frozen=True)
class Settings:
    binary: str
    runs: int
    most_seconds: float
    workloads: list[str]
    chart: Path | None
    fraction: float

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.fraction))

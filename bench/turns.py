"""Times two things side by side on a machine whose speed drifts."""

import time
from collections.abc import Callable

import numpy as np

WARMED_BYTES = 3 << 30


def warm_memory() -> None:
    """A virtual machine hands free memory back to its host, and the first touch then costs more than decoding does."""
    np.ones(WARMED_BYTES, "u1")


def in_turns[First, Second](runs: int, first: Callable[[], First], second: Callable[[], Second], least_seconds: float = 0) -> list[tuple[First, Second]]:
    """Each goes first in every other run, and each starts with warm memory.

    Runs are added until least_seconds have passed, since one slow spell can cover most of a few short runs.
    """

    def warmly[Result](work: Callable[[], Result]) -> Result:
        warm_memory()
        return work()

    pairs: list[tuple[First, Second]] = []
    earliest_end = time.monotonic() + least_seconds
    while len(pairs) < runs or time.monotonic() < earliest_end:
        if len(pairs) % 2 == 0:
            pairs.append((warmly(first), warmly(second)))
        else:
            later = warmly(second)
            pairs.append((warmly(first), later))
    return pairs

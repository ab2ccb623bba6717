"""Times two things side by side on a machine whose speed drifts."""

from collections.abc import Callable

import numpy as np

WARMED_BYTES = 3 << 30


def warm_memory() -> None:
    """A virtual machine hands free memory back to its host, and the first touch then costs more than decoding does."""
    np.ones(WARMED_BYTES, "u1")


def in_turns[First, Second](runs: int, first: Callable[[], First], second: Callable[[], Second]) -> list[tuple[First, Second]]:
    """Each goes first in every other run, and each starts with warm memory."""

    def warmly[Result](work: Callable[[], Result]) -> Result:
        warm_memory()
        return work()

    pairs = []
    for run in range(runs):
        if run % 2 == 0:
            pairs.append((warmly(first), warmly(second)))
        else:
            later = warmly(second)
            pairs.append((warmly(first), later))
    return pairs

"""Times two things side by side on a machine whose speed drifts."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

WARMED_BYTES = 3 << 30


def warm_memory() -> None:
    """A virtual machine hands free memory back to its host, and the first touch then costs more than decoding does."""
    np.ones(WARMED_BYTES, "u1")


def warmly[Result](work: Callable[[], Result]) -> Result:
    warm_memory()
    return work()


def endless_turns[First, Second](first: Callable[[], First], second: Callable[[], Second]) -> Iterator[tuple[First, Second]]:
    """Each goes first in every other turn, and each starts with warm memory."""
    while True:
        yield warmly(first), warmly(second)
        earlier = warmly(second)
        yield warmly(first), earlier


def in_turns[First, Second](runs: int, first: Callable[[], First], second: Callable[[], Second]) -> list[tuple[First, Second]]:
    return list(itertools.islice(endless_turns(first, second), runs))

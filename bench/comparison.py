"""The ratio of two times, with as many turns as the machine's noise calls for."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from .settings import Settings
from .turns import endless_turns

CONFIDENCE = 0.9
SETTLED_WITHIN = 0.05


@dataclass(frozen=True)
class Comparison:
    turns: list[tuple[float, float]]

    def median_times(self) -> tuple[float, float]:
        firsts, seconds = zip(*self.turns, strict=True)
        return median(firsts), median(seconds)

    def ratios(self) -> list[float]:
        return sorted(first / second for first, second in self.turns)

    def ratio(self) -> float:
        return median(self.ratios())

    def interval(self) -> tuple[float, float]:
        """The sign test's confidence interval for the ratio, which assumes nothing of the shape of the noise.

        Fewer than five turns are too few for it, and give their whole range.
        """
        ratios = self.ratios()
        dropped = 0
        while chance_of_missing(len(ratios), dropped + 1) <= 1 - CONFIDENCE:
            dropped += 1
        return ratios[dropped], ratios[-1 - dropped]

    def is_settled(self) -> bool:
        return all(abs(end / self.ratio() - 1) <= SETTLED_WITHIN for end in self.interval())

    def describe_interval(self) -> str:
        low, high = self.interval()
        return f"{low:.2f}–{high:.2f}"


def chance_of_missing(count: int, dropped: int) -> float:
    """The chance that the true median lies outside a sorted sample, once so many are dropped from each end."""
    ways = sum(math.comb(count, below) for below in range(dropped + 1))
    return 2 * ways / (1 << count)


def compare(settings: Settings, first: Callable[[], float], second: Callable[[], float]) -> Comparison:
    """Adds turns until the ratio is settled or the time is up."""
    deadline = time.monotonic() + settings.most_seconds
    turns = endless_turns(first, second)
    comparison = Comparison([next(turns) for _ in range(settings.runs)])
    while not comparison.is_settled() and time.monotonic() < deadline:
        comparison.turns.append(next(turns))
    return comparison


def describe_method(settings: Settings) -> str:
    return (
        f"Medians of at least {settings.runs} turns. More are added for up to {settings.most_seconds:g} s, "
        f"until the ratio's {CONFIDENCE:.0%} interval is within {SETTLED_WITHIN:.0%} of it."
    )

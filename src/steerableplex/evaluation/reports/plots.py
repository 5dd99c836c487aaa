"""The geometry of the report's plots."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from steerableplex.evaluation.reports import figures
from steerableplex.evaluation.result import Distribution, Result

_STEPS_MS = (25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 50_000, 250_000)
_MOST_BINS = 40
_BINS_A_TICK = 10


@dataclass(frozen=True, slots=True)
class Bin:
    from_ms: float
    to_ms: float
    count: int


@dataclass(frozen=True, slots=True)
class Histogram:
    title: str
    of: Distribution
    bins: list[Bin]
    ticks_ms: list[float]

    @property
    def tallest(self) -> int:
        return max(bar.count for bar in self.bins)


def histograms(calls: Sequence[Result]) -> list[Histogram]:
    """Of the times that were measured."""
    pooled = {title: figures.pooled_time(calls, name) for name, title in figures.TIMES.items()}
    return [_histogram(title, times) for title, times in pooled.items() if times.count]


def _histogram(title: str, of: Distribution) -> Histogram:
    """It starts at zero, and its bins are round numbers."""
    longest = max(of.max or 0.0, 1.0)
    step = next((step for step in _STEPS_MS if longest < step * _MOST_BINS), _STEPS_MS[-1])
    count = _BINS_A_TICK * max(2, math.ceil((longest + 1) / step / _BINS_A_TICK))
    edges = [float(step * index) for index in range(count + 1)]
    counts, _ = np.histogram(np.clip(of.values, 0, None), edges)
    bins = [Bin(edges[index], edges[index + 1], int(n)) for index, n in enumerate(counts)]
    return Histogram(title, of, bins, edges[::_BINS_A_TICK])

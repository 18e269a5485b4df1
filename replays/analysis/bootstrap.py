"""95% intervals over tasks, since the sessions of one task are not independent of each other.

Each resample gives the tasks random weights (the Bayesian bootstrap). A few tasks cannot show all that can happen, so
each end of an interval also gives weight to an unseen task with the worst value there is, or with the best.
"""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from math import sqrt
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from replays.analysis.results import Estimate

RESAMPLES = 10_000
DIGITS = 10  # Beyond these, sums differ between processors.
TAIL = 0.025
# The unseen task's weight. With 1, pass or fail tasks would get Clopper and Pearson's interval, which is wider than it
# need be. benchmarks/intervals.py shows that these still cover.
UNSEEN, UNSEEN_IN_A_DIFFERENCE = 0.8, 0.6
MOST_NEEDED = 10_000

Weights = NDArray[np.float64]


class Bootstrap:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._draws: dict[tuple[int, float], tuple[Weights, Weights]] = {}

    def mean(self, values: Sequence[float], best: float = 1.0) -> Estimate:
        """Of values from 0 to `best`."""
        return self.ratio(values, [1.0] * len(values), best)

    def ratio(self, above: Sequence[float], below: Sequence[float], best: float = 1.0) -> Estimate:
        """Of two means over the same tasks."""
        return self._estimate(above, below, (0.0, best), UNSEEN)

    def difference(self, gaps: Sequence[float]) -> Estimate:
        widest = max([1.0, *map(abs, gaps)])
        return self._estimate(gaps, [1.0] * len(gaps), (-widest, widest), UNSEEN_IN_A_DIFFERENCE)

    def _estimate(
        self, above: Sequence[float], below: Sequence[float], bounds: tuple[float, float], weight: float
    ) -> Estimate:
        if not any(below):
            return Estimate(None)
        value = fmean(above) / fmean(below)
        if np.count_nonzero(below) < 2:
            return Estimate(value)
        seen, unseen = self._weights(len(above), weight)
        tasks = np.array(sorted(zip(above, below, strict=True)))  # So that the same results give the same interval.
        tops, bottoms = (np.einsum("rt,t->r", seen, part.copy()) for part in tasks.T)
        unseen = unseen * fmean(filter(None, below))
        rank = int(TAIL * RESAMPLES)
        low, high = (
            round(float(np.partition((tops + unseen * bound) / (bottoms + unseen), at)[at]), DIGITS) + 0.0
            for bound, at in zip(bounds, (rank, -rank - 1), strict=True)
        )
        return Estimate(value, low, high)

    def _weights(self, tasks: int, weight: float) -> tuple[Weights, Weights]:
        """Only NumPy's old generator keeps its stream between releases."""
        if (tasks, weight) not in self._draws:
            random = np.random.RandomState(self._seed)
            unseen = random.standard_gamma(weight, RESAMPLES)
            self._draws[tasks, weight] = random.standard_exponential((RESAMPLES, tasks)), unseen
        return self._draws[tasks, weight]


def best_quality(qualities: Sequence[float], cap: float) -> float:
    """The highest Q to allow for in an unseen task. The cap would do, but it lies far above any real plan."""
    spread = float(np.std(qualities, ddof=1)) / sqrt(len(qualities)) if len(qualities) > 1 else 0.0
    return min(cap, max(1.0, *qualities, fmean(qualities) + 8 * spread)) if qualities else 1.0


def more_tasks(tasks: int, gap: float, variance: float) -> int | None:
    """How many more would take 0 out of a difference's interval, if its gap and variance stayed as they are."""
    more = bisect_left(range(MOST_NEEDED), True, lo=1, key=lambda more: _separates(tasks + more, gap, variance))
    return more if more < MOST_NEEDED else None


def more_repeats(tasks: int, repeats: int, gap: float, variance: float, noise: float) -> int | None:
    """Likewise, of each task. They shrink only the `noise`: the part of the variance that lies between repeats."""

    def separates(more: int) -> bool:
        return _separates(tasks, gap, variance - min(noise, variance) * more / (repeats + more))

    more = bisect_left(range(MOST_NEEDED), True, lo=1, key=separates)
    return more if more < MOST_NEEDED else None


def _separates(tasks: int, gap: float, variance: float) -> bool:
    """Whether the weighted sum of the gaps, taken as normal, would outweigh an unseen task at the worst."""
    normal, unseen = _projection()
    sums = tasks * abs(gap) + sqrt(tasks * (variance + gap**2)) * normal
    return bool(np.count_nonzero(sums <= unseen) < TAIL * RESAMPLES)


@cache
def _projection() -> tuple[Weights, Weights]:
    random = np.random.RandomState(0)
    return random.standard_normal(RESAMPLES), random.standard_gamma(UNSEEN_IN_A_DIFFERENCE, RESAMPLES)

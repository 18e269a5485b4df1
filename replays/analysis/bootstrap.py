"""Percentile intervals, from resampling tasks: sessions of one task are not independent of each other."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from replays.analysis.results import Estimate

RESAMPLES = 10_000
DIGITS = 10  # Beyond these, sums differ between processors.


class Bootstrap:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._draws: dict[int, NDArray[np.float64]] = {}

    def mean(self, values: Sequence[float]) -> Estimate:
        return self.ratio(values, [1.0] * len(values))

    def ratio(self, above: Sequence[float], below: Sequence[float]) -> Estimate:
        """Of two means over the same tasks. A resample in which it is undefined is left out."""
        if not any(below):
            return Estimate(None)
        value = fmean(above) / fmean(below)
        if np.count_nonzero(below) < 2:
            return Estimate(value)
        tops, bottoms = (np.einsum("rt,t->r", self._counts(len(above)), np.array(part)) for part in (above, below))
        low, high = np.quantile(tops[bottoms > 0] / bottoms[bottoms > 0], [0.025, 0.975])
        return Estimate(value, round(float(low), DIGITS) + 0.0, round(float(high), DIGITS) + 0.0)

    def _counts(self, tasks: int) -> NDArray[np.float64]:
        """How often each resample draws each task. Only NumPy's old generator keeps its stream between releases."""
        if tasks not in self._draws:
            counts = np.random.RandomState(self._seed).multinomial(tasks, [1 / tasks] * tasks, RESAMPLES)
            self._draws[tasks] = counts.astype(np.float64)
        return self._draws[tasks]

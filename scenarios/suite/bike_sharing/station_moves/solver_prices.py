"""Prices on what the stations share, which move pass by pass until the stations want about as much as there is."""

import numpy as np

from scenarios.suite.bike_sharing.station_moves.solver_round import HASTY, Floats

PASSES, HASTY_PASSES = 3, 5  # For each unit of effort, and in all.


def cooling(heat: float, effort: int) -> list[float]:
    """The heat for each pass. It starts three times as high, and has fallen to `heat` by half way."""
    shares = np.linspace(0, 1, PASSES * effort if effort > HASTY else HASTY_PASSES).tolist()
    return [heat * 3 ** max(0, 1 - 2 * share) for share in shares]


class Prices:
    """Each rises while its limit is passed and falls while it is not, by a step that shrinks whenever it turns."""

    def __init__(self, shape: int | tuple[int, ...], step: float) -> None:
        self.now: Floats = np.zeros(shape)
        self._way: Floats = np.zeros(shape)
        self._steps: Floats = np.full(shape, float(step))
        self._longest = 4 * step

    def follow(self, excess: Floats) -> None:
        way = np.sign(excess) * ((excess > 0) | (self.now > 0))
        growth = np.where(way * self._way < 0, 0.6, np.where(way * self._way > 0, 1.2, 1))
        self._steps = (self._steps * growth).clip(self._longest / 200, self._longest)
        self.now, self._way = (self.now + way * self._steps).clip(0), way


class Pace:
    """Steps, in units of heat, for a price at which demand must match supply. They too shrink where they turn."""

    def __init__(self, first: float, most: float) -> None:
        self._size, self._most, self._last = np.array(first), most, np.array(0.0)

    def step(self, wanted: Floats, there: Floats) -> Floats:
        gap = np.log((wanted + 1e-9) / (there + 1e-9)).clip(-3, 3)
        self._size = (self._size * np.where(gap * self._last < 0, 0.6, 1.15)).clip(0.05, self._most)
        self._last = gap
        step: Floats = self._size * gap
        return step

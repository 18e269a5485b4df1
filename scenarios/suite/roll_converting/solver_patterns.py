"""The most valuable way to cut each reel, by dynamic programming over its width."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from scenarios.suite.roll_converting.solver_shop import Lane, Limits, Reel, Run, Shop

STEP = 5  # Every measure in a case is a multiple of this many millimetres, so the search is exact.
Values = dict[str, float]


def best_runs(shop: Shop, values: Values, left: Limits, exact: bool) -> Iterator[Run]:
    """The best pattern for each reel and each length of run, if a roll is worth what `values` says.

    Around flaws, a search that is `exact` misses no pattern, but may cut more of an order than is wanted.
    """
    alike: dict[tuple[int, tuple[str, ...]], list[Reel]] = {}
    for reel in shop.reels.values():
        if shop.supply(reel.name, left):
            names = tuple(name for name in reel.takes if values[name] > 0 and left[name][1] > 0)
            alike.setdefault((reel.across, names), []).append(reel)
    for (_, names), reels in alike.items():
        if names and shop.flaws:
            yield from (_around_flaws(shop, reel, names, values, None if exact else left) for reel in reels)
        elif names:
            for length in range(1, shop.longest + 1):
                if able := [reel for reel in reels if shop.supply(reel.name, left) >= length]:
                    copies = {name: int(min(left[name][1] / length, reels[0].across)) for name in names}
                    yield from _packed(shop, able, copies, values, length)


def _packed(shop: Shop, reels: list[Reel], copies: dict[str, int], values: Values, length: int) -> Iterator[Run]:
    """A bounded knapsack. One table, of the best value by rolls and width, serves reels of every width."""
    room = max(reel.end - reel.start for reel in reels)
    best, stages = np.zeros((reels[0].across + 1, room // STEP + 1)), []
    for name, most in copies.items():
        cells = shop.widths[name] // STEP
        for _ in range(min(most, room // shop.widths[name])):
            taken, kept = best[:-1, :-cells] + values[name], best[1:, cells:]
            stages.append((name, cells, taken > kept))
            np.maximum(kept, taken, out=kept)
    for reel in reels:
        rolls, free, cuts = reel.across, (reel.end - reel.start) // STEP, []
        for name, cells, gains in reversed(stages):
            if rolls and free >= cells and gains[rolls - 1, free - cells]:
                rolls, free = rolls - 1, free - cells
                cuts.append((name, reel.start + free * STEP))
        yield Run(reel.name, length, tuple(cuts))


def _around_flaws(shop: Shop, reel: Reel, names: tuple[str, ...], values: Values, left: Limits | None) -> Run:
    """Where an order gets a roll too many, bar it from there on, and search again."""
    cells = np.array([shop.widths[name] // STEP for name in names])
    gains = np.array([_barred(reel.start, reel.end, shop.widths[name], reel.takes[name]) for name in names])
    gains += np.array([values[name] for name in names])[:, None]
    while True:
        rolls = _placed(cells, gains, reel.across)
        ends = {pick: [end for other, end in rolls if other == pick] for pick, _ in rolls}
        over = {pick: left[names[pick]][1] for pick in ends if left and len(ends[pick]) > left[names[pick]][1]}
        if not over:
            return Run(reel.name, 1, tuple((names[pick], int(end - cells[pick]) * STEP) for pick, end in rolls))
        for pick, most in over.items():
            gains[pick, ends[pick][int(most) - 1] + 1 :] = -np.inf


def _placed(cells: np.ndarray, gains: np.ndarray, across: int) -> list[tuple[int, int]]:
    """The best rolls from left to right, each as its row of `gains` and the cell where it ends."""
    edge = gains.shape[1] - 1
    begins = np.maximum(np.arange(edge + 1) - cells[:, None], 0)
    best, rolls = [np.zeros(edge + 1)], []
    for _ in range(across):
        best.append(np.maximum.accumulate((best[-1][begins] + gains).max(axis=0, initial=0)))
    while len(best) > 1 and (layer := best.pop())[edge] > 0:
        edge = int(layer[: edge + 1].argmax())
        pick = int((best[-1][begins[:, edge]] + gains[:, edge]).argmax())
        rolls.append((pick, edge))
        edge -= int(cells[pick])
    return rolls[::-1]


@cache
def _barred(start: int, end: int, width: int, lanes: tuple[Lane, ...]) -> np.ndarray:
    """For each place where a roll of this width might end: 0 if it may, and minus infinity if not."""
    ends = np.arange(0, end + 1, STEP)
    clear = ends - width >= start
    for low, high in lanes:
        clear &= (ends <= low) | (ends - width >= high)
    return np.where(clear, 0, -np.inf)

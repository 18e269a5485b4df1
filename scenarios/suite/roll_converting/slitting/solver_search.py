"""Column generation with diving, first on the whole problem and then on a few runs at a time."""

from math import inf
from random import Random
from typing import NamedTuple

import highspy
import numpy as np

from scenarios.suite.inside.search import Floats
from scenarios.suite.roll_converting.slitting.solver_model import OVERDRAWN, Model, Rest, Run
from scenarios.suite.roll_converting.slitting.solver_pricing import offers

FIRST_ROUNDS, LATER_ROUNDS, SPARE_MASTERS, KEPT_COLUMNS = 40, 3, 3, 5
LATER_BREADTH = 3
NEGLIGIBLE = 0.02  # As a share of the cost of a setting.


class Relaxed(NamedTuple):
    cost: float
    shares: dict[Run, float]
    promising: list[Run]


def relaxed(model: Model, rest: Rest, known: list[Run], rounds: int) -> Relaxed:
    """The linear relaxation of what is left, after at most so many rounds of pricing."""
    least = np.concatenate([rest.need, model.rounded(rest.useful, rest)])
    highs, rows = highspy.Highs(), len(least)
    for option, value in {"output_flag": False, "threads": 1, "presolve": "off", "simplex_strategy": 4}.items():
        highs.setOptionValue(option, value)
    highs.addRows(
        rows, least, np.full(rows, inf), 0, np.zeros(rows, dtype=np.int32), np.zeros(0, dtype=np.int32), np.zeros(0)
    )

    def add(costs: Floats, columns: Floats) -> None:
        column, row = np.nonzero(columns)
        starts, count = np.searchsorted(column, np.arange(len(costs))).astype(np.int32), len(costs)
        highs.addCols(
            count,
            costs,
            np.zeros(count),
            np.full(count, inf),
            len(row),
            starts,
            row.astype(np.int32),
            columns[column, row],
        )

    add(np.concatenate([model.short_price, model.short_price[: len(model.cuts)]]), np.eye(rows))
    runs, new = list[Run](), [run for run in dict.fromkeys(known) if model.admits(rest, run)]
    for left in reversed(range(rounds + 1)):
        if new:
            columns = model.per_reel[[run.stock for run in new]] * [[run.reels] for run in new]
            made = np.array([model.made(run) for run in new])
            columns[:, : len(model.cuts)] += np.minimum(made, rest.useful)
            add(np.array([model.price(run) for run in new]), np.hstack([columns, model.rounded(made, rest)]))
            runs += new
        highs.run()
        found = highs.getSolution()
        if not left or not (new := offers(model, rest, np.clip(found.row_dual, 0, OVERDRAWN))):
            break
    shares = {run: share for run, share in zip(runs, found.col_value[rows:], strict=True) if share > 1e-6}
    cheapest = np.argsort(found.col_dual[rows:], kind="stable")[: KEPT_COLUMNS * len(shares)]
    return Relaxed(highs.getObjectiveValue(), shares, [*shares, *(runs[index] for index in cheapest)])


def completed(
    model: Model, runs: list[Run], known: list[Run], dice: Random, breadth: int, beat: float = inf
) -> list[Run] | None:
    """Fixes a run at a time, secondary ones first, and gives up when it must cost more than `beat`.

    Of the `breadth` runs that the relaxation likes best, it takes the one that leaves the cheapest relaxation.
    """
    closed = not model.secondary.any()
    shut = _shut_masters(model, runs, known, dice) if model.shop.flawed and beat < inf else []

    def after(fixed: list[Run], rounds: int) -> tuple[Relaxed, list[Run]]:
        rest = model.rest(fixed, closed)
        rest.reels[shut] = 0
        found = relaxed(model, rest, known, rounds)
        return found._replace(cost=found.cost + sum(map(model.price, fixed))), fixed

    (cost, shares, known), runs = after(runs, FIRST_ROUNDS)
    while shares and cost < beat + 1e-6:
        ready = [run for run in shares if closed or model.secondary[run.stock]]
        ready.sort(key=lambda run: -shares[run] * dice.uniform(0.7, 1))
        closed, options = closed or not ready, []
        for fixed in [[*runs, run] for run in ready[:breadth]] or [runs]:
            options.append(after(fixed, LATER_ROUNDS))
            if options[-1][0].cost < cost + model.setting * NEGLIGIBLE:
                break
        (cost, shares, known), runs = min(options, key=lambda option: option[0].cost)
    return runs if cost < beat + 1e-6 else None


def improved(model: Model, runs: list[Run], tries: int, dice: Random) -> list[Run]:
    cost = model.cost(runs)
    for _ in range(tries):
        taken = _related(model, runs, dice)
        kept = [run for index, run in enumerate(runs) if index not in taken]
        found = completed(model, kept, [runs[index] for index in taken], dice, LATER_BREADTH, cost)
        if found and model.cost(found) <= cost:
            runs, cost = found, model.cost(found)
    return runs


def _related(model: Model, runs: list[Run], dice: Random) -> list[int]:
    """A few runs to plan afresh: some dear for what they cut, and some that share a cut with those."""

    def dearness(index: int) -> float:
        run = runs[index]
        across = sum(model.widths[cut] for cut in run.cuts)
        return model.usable[run.stock] / across + 0.3 / run.reels

    left, taken = list(range(len(runs))), list[int]()
    for _ in range(min(len(runs), dice.randint(5, 14))):
        cuts = {cut for index in taken for cut in runs[index].cuts}
        near = [index for index in left if cuts.intersection(runs[index].cuts)]
        taken.append(max(dice.choices(near if near and dice.random() < 0.6 else left, k=2), key=dearness))
        left.remove(taken[-1])
    return taken


def _shut_masters(model: Model, kept: list[Run], taken: list[Run], dice: Random) -> list[int]:
    """Pricing every unopened master would take most of the time, so all but a few are left out."""
    opened = {run.stock for run in kept + taken}
    unopened = [stock for stock in range(len(model.stocks)) if stock not in opened]
    return dice.sample(unopened, max(0, len(unopened) - SPARE_MASTERS))

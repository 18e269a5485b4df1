"""Finds runs that are worth more than they cost, at given prices for the rows."""

from collections.abc import Iterator

import numpy as np

from scenarios.suite.inside.search import Floats, Ints
from scenarios.suite.roll_converting.slitting.solver_model import Model, Rest, Run
from verifiers.rules.slitting_data import STEP_MM

LEAST_GAIN = 1e-3


def offers(model: Model, rest: Rest, duals: Floats, most: int = 12) -> list[Run]:
    """For each stock and length of run the best setting, up to `most` for each family of like stocks.

    The model's rows have their duals first, and the rounded rows after them.
    """
    duals, rounded = np.split(duals, [len(rest.need)])
    per_reel, stocks = np.array(model.prices) - model.per_reel @ duals, np.flatnonzero(rest.reels > 0).tolist()
    values = duals[: len(model.cuts)] * (rest.useful > 0) * (rest.room > 0)
    if model.shop.flawed:
        costs = per_reel + model.setting + LEAST_GAIN
        best = {stock: _best_layout(model, rest, values, stock, costs[stock]) for stock in stocks}
        return [Run(stock, 1, cuts) for stock, (worth, cuts) in best.items() if cuts and worth > costs[stock]]
    made = np.arange(model.longest * max(model.knives) + 1.0)[:, None]
    worths = values * np.minimum(made, rest.useful) + rounded * model.rounded(made, rest)
    families: dict[object, list[int]] = {}
    for stock in stocks:
        families.setdefault((model.allowed[stock], model.knives[stock]), []).append(stock)
    return [run for family in families.values() for run in _knapsacks(model, rest, worths, per_reel, family, most)]


def _knapsacks(
    model: Model, rest: Rest, worths: Floats, per_reel: Floats, family: list[int], most: int
) -> Iterator[Run]:
    """Exact. `worths` is by rolls made and cut. A table for each cut has the best by run length, knives and width."""
    knives, usable = model.knives[family[0]], max(model.usable[stock] for stock in family)
    wanted = np.flatnonzero((worths[1] > 1e-9) & np.array(model.allowed[family[0]])).tolist()
    if not wanted:
        return
    lengths = np.arange(1, 1 + int(min(model.longest, rest.useful[wanted].max(), rest.room[wanted].max())))
    tables = [np.zeros((len(lengths), knives + 1, usable + 1))]
    for cut in wanted:
        width, useful, room, table = model.widths[cut], int(rest.useful[cut]), int(rest.room[cut]), tables[-1].copy()
        for count in range(1, 1 + min(knives, usable // width, useful, room)):
            short = min(room // count, (useful - 1) // (count - 1) if count > 1 else room)
            part, gains = table[:short, count:, count * width :], worths[count * lengths[:short], cut]
            np.maximum(part, tables[-1][:short, :-count, : -count * width] + gains[:, None, None], out=part)
        tables.append(table)
    best, reach = _best_widths(model, tables[-1][:, knives], family)
    gain = best - model.setting - np.outer(lengths, per_reel[family])
    gain[(lengths[:, None] > rest.reels[family]) | (best <= 0)] = 0
    gain[gain <= LEAST_GAIN] = 0
    for choice in np.argsort(-gain / lengths[:, None], axis=None, kind="stable")[: min(most, int((gain > 0).sum()))]:
        length, member = divmod(int(choice), len(family))
        across, left, cuts = knives, reach[length, member], list[int]()
        for index, cut in reversed(list(enumerate(wanted))):
            before, goal, count = tables[index], tables[index + 1][length, across, left], 0
            while before[length, across, left] + worths[count * (length + 1), cut] != goal:
                across, left, count = across - 1, left - model.widths[cut], count + 1
            cuts += [cut] * count
        yield Run(family[member], length + 1, tuple(cuts))


def _best_widths(model: Model, table: Floats, family: list[int]) -> tuple[Floats, Ints]:
    """By run length and stock: the worth, less any charge for thin trim, and the width within which it is had."""
    term, lengths = model.shop.terms.get, np.arange(1, 1 + len(table))[:, None]
    usable, charged = np.array(model.usable)[family], ~model.secondary[family]
    full = np.minimum(usable, model.rail // lengths)
    roomy = np.minimum(full, usable - charged * term("thin_mm", 0) // STEP_MM)
    tight = np.take_along_axis(table, full, 1) - lengths * charged * term("thin_cost", 0)
    loose = np.take_along_axis(table, roomy, 1)
    return np.maximum(tight, loose), np.where(tight > loose, full, roomy)


def _best_layout(model: Model, rest: Rest, values: Floats, stock: int, cost: float) -> tuple[float, tuple[int, ...]]:
    """If the best layout needs rewinding, one without narrow rolls, or without wide ones, may be better."""
    worth, cuts = _around_flaws(model, rest, values, stock)
    if worth <= cost or not (fee := model.shop.surcharge(model.stocks[stock], 1, (model.cuts[cut] for cut in cuts))):
        return worth, cuts
    widths, terms = np.array(model.widths) * STEP_MM, model.shop.terms
    alike = widths >= terms["soft_mm"], widths <= terms["taut_mm"]
    return max((worth - fee, cuts), *(_around_flaws(model, rest, values * some, stock) for some in alike))


def _around_flaws(model: Model, rest: Rest, values: Floats, stock: int) -> tuple[float, tuple[int, ...]]:
    """Adds a roll at a time, and keeps the layouts that none beats in both reach and worth.

    It is exact while every order has room for as many rolls as there are knives, as they have at the outset.
    """
    wanted = np.flatnonzero(values > 1e-9)
    reach, worth, layouts = np.zeros(1, dtype=np.int64), np.zeros(1), np.zeros((1, 0), dtype=np.int64)
    room, best = rest.room[wanted][None], (0.0, tuple[int, ...]())
    ends, values = model.ends(stock)[:, wanted], values[wanted]
    for _ in range(model.knives[stock]):
        reached = ends[reach]
        parent, cut = np.nonzero((reached <= model.usable[stock]) & (room > 0))
        if not len(cut):
            break
        reach, worth = reached[parent, cut], worth[parent] + values[cut]
        top = np.zeros(len(ends) + 1)
        np.maximum.at(top, reach + 1, worth)
        kept = np.flatnonzero((worth == top[reach + 1]) & (worth > np.maximum.accumulate(top)[reach]))
        kept = kept[np.unique(reach[kept], return_index=True)[1]]
        reach, worth, parent, cut = reach[kept], worth[kept], parent[kept], cut[kept]
        layouts, room = np.column_stack([layouts[parent], wanted[cut]]), room[parent]
        room[np.arange(len(cut)), cut] -= 1
        best = max(best, (float(worth[-1]), tuple(layouts[-1].tolist())))
    return best

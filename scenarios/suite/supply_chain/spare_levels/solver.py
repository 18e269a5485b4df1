"""Column generation prices the shared limits. A MIP then picks the cycles, and another the levels near the cheapest."""

from math import inf
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scenarios.suite.inside.mip import Model, each
from verifiers.rules.kit import Plan, Terms
from verifiers.rules.spare_levels_data import CYCLES, HIGHEST_LEVEL, YEAR, Array, Store

BREACH = 1e7  # For each per cent by which a limit is passed.
LIMIT = 100 - 1e-4  # Limits are in per cent of themselves.
NUDGE, MANY_PARTS = 0.12, 1000
ROUNDS, CLOSE_ENOUGH = 120, 1e-4


class Column(NamedTuple):
    """One way to set a supplier or a part, with its cost and its use of each limit."""

    owner: int
    choice: int
    cost: float
    uses: Array


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    options = Options(Store(case, terms))
    cycles = options.chosen(options.priced(options.allowed)[0], 50 * effort)
    return options.plan(cycles, 20 * effort)


def greedy(case: Path, terms: Terms) -> Plan:
    """Monthly orders, or fortnightly for batteries, and every part meets its family's target by itself."""
    options = Options(store := Store(case, terms))
    fortnightly = set(store.supplier[store.family == "batteries"])
    cycles = np.array([CYCLES.index(2 if name in fortnightly else 4) for name in store.suppliers])
    at = cycles[options.supplier], np.arange(len(store.parts))
    short = options.unsupplied[at] > (store.mean * (1 - terms["fill_pct"] / 100))[:, None] + 1e-9
    return options.named(cycles, (short | np.isinf(options.costs[at])).sum(axis=1))


def floor(case: Path, terms: Terms) -> Plan:
    store = Store(case, terms)
    return {"cycles": dict.fromkeys(store.suppliers, CYCLES[-1]), "levels": dict.fromkeys(store.parts, 0)}


def bound(case: Path, terms: Terms) -> float:
    options = Options(Store(case, terms))
    return options.priced(options.allowed)[2]


class Options:
    """Arrays are by cycle, part and level. The limits are each family's shortfall, then racking, then goods-in."""

    def __init__(self, store: Store) -> None:
        self.store, term = store, store.terms.get
        self.unsupplied, stock, lines = map(np.array, zip(*map(store.audit, CYCLES), strict=True))
        self.costs = stock * store.holding[:, None] + (lines * YEAR * term("line_pounds", 0))[:, :, None]
        tolerated = np.where(store.vital, store.mean * (1 - term("vital_pct", 0) / 100) + 1e-9, inf)
        self.costs[:, :, :-1][self.unsupplied[:, :, :-1] > tolerated[:, None]] = inf
        self.costs[:, :, -1] += BREACH * (self.unsupplied[:, :, -1] > tolerated)
        self.family = np.unique(store.family, return_inverse=True)[1]
        self.supplier = np.array([list(store.suppliers).index(name) for name in store.supplier])
        allowance = np.bincount(self.family, store.mean) * (1 - store.terms["fill_pct"] / 100)
        self.shortfall = 100 * self.unsupplied / allowance[self.family, None]
        self.space = 100 * np.outer(store.litres, np.arange(HIGHEST_LEVEL + 1)) / store.racking
        self.lines, self.limits = 100 * lines / store.most_lines, len(allowance) + 2
        self.fixed = np.array([[store.cycle_cost(name, cycle) for cycle in CYCLES] for name in store.suppliers])
        banned = [[store.too_often(one, n) or store.too_seldom(one, n) for n in CYCLES] for one in store.suppliers]
        self.allowed = ~np.array(banned)

    def priced(self, allowed: Array) -> tuple[list[Column], Array, float]:
        """Columns for the suppliers, the best prices for the limits, and the Lagrangian bound that they give."""
        columns: dict[tuple[int, int, float], Column] = {}
        best = prices = np.full(self.limits, self.store.holding.sum() / 100)
        lower = -inf
        for _ in range(ROUNDS):
            offers = self._offers(prices)
            values = np.array([one.cost + one.uses @ prices for one in offers]).reshape(allowed.shape)
            values[~allowed] = inf
            if (value := values.min(axis=1).sum() - 100 * prices.sum()) > lower:
                lower, best = value, prices
            near = values <= 1.03 * values.min(axis=1, keepdims=True)
            known = len(columns)
            columns |= {one[:3]: one for one, keep in zip(offers, near.ravel(), strict=True) if keep}
            relaxed = self._master(list(columns.values())).relax()
            if relaxed.cost - lower < CLOSE_ENOUGH * lower:
                break
            prices = np.maximum(0, -np.array(relaxed.duals[: self.limits]))
            if (
                len(columns) > known
            ):  # The master's own prices swing wildly, so go only part of the way while that pays.
                prices = (best + np.minimum(prices, 5 * best + 10)) / 2
        return list(columns.values()), best, float(lower)

    def chosen(self, columns: list[Column], nodes: int) -> Array:
        """Each supplier's cycle. It may mix columns that have that cycle, as its parts' levels are still free."""
        model, groups = self._master(columns, whole=False), dict[tuple[int, int], list[int]]()
        for number, column in enumerate(columns):
            groups.setdefault(column[:2], []).append(number)
        picks = {key: model.variable() for key in groups}
        for key, members in groups.items():
            model.limit(each(members), [(picks[key], -1)], least=0, most=0)
        values = model.solve(nodes, CLOSE_ENOUGH).values
        return np.array([cycle for (_, cycle), pick in sorted(picks.items()) if values[pick] > 0.5])

    def plan(self, cycles: Array, nodes: int) -> Plan:
        """The MIP picks among the levels that are best at nearby prices, and in a small store their neighbours too."""
        prices = self.priced(np.arange(len(CYCLES)) == cycles[:, None])[1]
        cycle, parts = cycles[self.supplier], np.arange(len(self.supplier))
        wanted = np.zeros(self.space.shape, dtype=bool)
        for fill, space in (1, 1), (1 + NUDGE, 1), (1 - NUDGE, 1), (1, 1 + NUDGE), (1, 1 - NUDGE):
            nudged = prices * [*[fill] * (self.limits - 2), space, 1]
            wanted[parts, self._values(nudged)[cycle, parts].argmin(axis=1)] = True
        if len(parts) < MANY_PARTS:
            wanted[:, 1:] |= wanted[:, :-1].copy()
            wanted[:, :-1] |= wanted[:, 1:].copy()
        part, level = np.nonzero(wanted & np.isfinite(self.costs[cycle, parts]))
        uses, costs = self._uses(cycle[part], part, level), self.costs[cycle[part], part, level]
        columns = [Column(*one) for one in zip(part.tolist(), level.tolist(), costs.tolist(), uses, strict=True)]
        found = self._master(columns).solve(nodes, 0.005 if len(parts) < MANY_PARTS else 3 * CLOSE_ENOUGH).values
        return self.named(cycles, level[np.array(found[: len(columns)]) > 0.5])

    def named(self, cycles: Array, levels: Array) -> Plan:
        return {
            "cycles": {name: CYCLES[cycle] for name, cycle in zip(self.store.suppliers, cycles, strict=True)},
            "levels": dict(zip(self.store.parts, levels.tolist(), strict=True)),
        }

    def _values(self, prices: Array) -> Array:
        return np.asarray(self.costs + self.shortfall * prices[self.family, None] + self.space * prices[-2])

    def _uses(self, cycle: Array, part: Array, level: Array) -> Array:
        uses = np.zeros((len(part), self.limits))
        uses[np.arange(len(part)), self.family[part]] = self.shortfall[cycle, part, level]
        uses[:, -2], uses[:, -1] = self.space[part, level], self.lines[cycle, part]
        return uses

    def _offers(self, prices: Array) -> list[Column]:
        """The best levels at these prices, for each supplier and cycle."""
        levels = self._values(prices).argmin(axis=2)
        (cycle, part), level = np.indices(levels.shape).reshape(2, -1), levels.ravel()
        costs, uses = self.fixed.copy(), np.zeros((*self.fixed.shape, self.limits))
        np.add.at(costs, (self.supplier[part], cycle), self.costs[cycle, part, level])
        np.add.at(uses, (self.supplier[part], cycle), self._uses(cycle, part, level))
        return [Column(at[0], at[1], costs.item(at), uses[at]) for at in np.ndindex(costs.shape)]

    def _master(self, columns: list[Column], whole: bool = True) -> Model:
        model, owned = Model(), dict[int, list[int]]()
        for column in columns:
            owned.setdefault(column.owner, []).append(model.variable(column.cost, whole=whole))
        for uses in np.array([column.uses for column in columns]).T.tolist():
            model.limit(enumerate(uses), [(model.amount(BREACH), -1)], most=LIMIT)
        for members in owned.values():
            model.limit(each(members), least=1, most=1)
        return model

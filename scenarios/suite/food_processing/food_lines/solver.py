"""Puts a week into arrays for the search, and its result into a plan."""

from collections.abc import Callable
from itertools import product as pairs
from math import inf
from pathlib import Path

import numpy as np

from scenarios.suite.food_processing.food_lines import solver_costing as costing
from scenarios.suite.food_processing.food_lines import solver_search as search
from scenarios.suite.inside.mip import Model, each
from scenarios.suite.inside.search import Ints, seeded, steps
from verifiers.rules.food_lines_data import (
    DAY,
    Order,
    Week,
    batch_limit,
    changeover,
    nightly_stop,
    soil,
    suits,
    swab_fee,
    taints,
)
from verifiers.rules.kit import Plan, Terms

STEPS_PER_SECOND = 1_400_000
HOT, WARM, COLD, HOPE = 160.0, 25.0, 14.0, 60.0  # In pounds.
NEVER_SHORT = 50_000.0


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    def searched(factory: Factory) -> tuple[Ints, Ints]:
        schedule = steps(STEPS_PER_SECOND, effort, least=15_000), WARM if start and effort < 10 else HOT, COLD
        return search.improved(factory.arrays, *factory.state(start or floor(case, terms)), schedule, HOPE)

    seeded(seed)
    return _serving(Week(case, terms), searched)


def greedy(case: Path, terms: Terms) -> Plan:
    """Each order goes where it adds least: those that cannot be shorted first, and then by dispatch."""
    return _serving(Week(case, terms), lambda factory: factory.state(floor(case, terms)))


def floor(case: Path, terms: Terms) -> Plan:
    return {"runs": []}


def bound(case: Path, terms: Terms) -> float:
    """Orders are shared out pro rata. A line pays a rinse for each new product, and the washes for its soil."""
    week, model = Factory(Week(case, terms)).arrays, Model()
    kinds, made = len(week.changes), list[tuple[int, float]]()
    ways = [[model.amount(short)] for short in week.orders[0, :, costing.SHORT]]
    rinse, wash = terms.get("rinse_min", 0), terms.get("wash_min", 0)
    for row, orders in enumerate(week.orders[:-1]):
        fit = np.flatnonzero(orders[:, costing.QUANTITY] <= orders[:, costing.ROOM])
        on_line, table = row < len(week.run_costs), orders[fit].T
        full = table[costing.QUANTITY] / table[costing.ROOM]
        runs = full if week.batches else np.ones(len(fit))
        costs = runs * week.run_costs[row] + table[costing.FEE] if on_line else 0 * runs
        shares = [model.amount(cost) for cost in costs]
        for at, share in zip(fit, shares, strict=True):
            ways[at].append(share)
        if not on_line:
            model.limit(zip(shares, full, strict=True), most=1)
            continue
        begins = week.trace[len(orders) + row]
        made += zip(shares, table[costing.SCARCE], strict=True)
        products = [model.amount(rinse * week.rate * (one != begins[costing.LAST])) for one in range(kinds)]
        for share, product in zip(shares, table[costing.PRODUCT], strict=True):
            model.limit([(share, 1), (products[int(product)], -1)], most=0)
        if week.soil_limit < inf:
            washes = [(model.amount((wash - rinse) * week.rate), -week.soil_limit)]
            soils = zip(shares, runs * table[costing.SOIL], strict=True)
            model.limit(soils, washes, most=week.soil_limit - begins[costing.DIRT])
        for due in sorted({*table[costing.LATEST]} - {inf}):
            taken = zip(shares, runs * table[costing.LASTS] * (table[costing.LATEST] <= due), strict=True)
            stopped = week.stop_lasts * max(0, due // DAY - 1)
            model.limit(taken, most=max(0, due - begins[costing.NOW] - stopped))
    for shares in ways:
        model.limit(each(shares), least=1)
    model.limit(made, most=week.scarce_limit)
    return model.relax().cost


def _serving(week: Week, sequenced: Callable[["Factory"], tuple[Ints, Ints]]) -> Plan:
    """Shorting is made dearer until the plan meets the service level."""
    for premium in 0, 200, 2000:
        factory = Factory(week, premium)
        plan = factory.plan(*sequenced(factory))
        met = len(plan["picked"]) + sum(len(run["orders"]) for run in plan["runs"])
        if 100 * met >= week.terms["service_pct"] * len(factory.names):
            break
    return plan


class Factory:
    def __init__(self, week: Week, premium: float = 0) -> None:
        self.week, terms, products = week, week.terms, list(week.products.values())
        self.names = [name for name in week.orders if name not in week.void]
        self.rows, self.products = [*week.lines, *week.lots, ""], list(week.products)
        orders = np.array([[self._order(week.orders[name], row) for name in self.names] for row in self.rows])
        orders[..., costing.SHORT] += premium
        changes = np.array(
            [
                (
                    changeover(*pair, False, terms),
                    changeover(*pair, True, terms),
                    taints(*pair, terms),
                    swab_fee(*pair, terms),
                )
                for pair in pairs(products, products)
            ]
        ).reshape(len(products), len(products), 4)
        kinds, due = orders[0, :, costing.PRODUCT].astype(int), orders[0, :, costing.DUE]
        gaps = np.where(changes[..., costing.TAINTS], changes[..., costing.WASH], changes[..., costing.RINSE])
        swabs = changes[..., costing.SWAB] * (1 - changes[..., costing.TAINTS]) / terms.get("changeover_rate", 1)
        links = np.minimum(gaps + swabs, changes[..., costing.WASH])[np.ix_(kinds, kinds)]
        apart = 25 * (links + links.T) + abs(due[:, None] - due) + np.diag([inf] * len(due))
        trace = np.zeros((len(due) + len(self.rows), costing.KIND + 1))
        trace[:, costing.WASHED_AT] = -inf
        trace[len(due) : len(due) + len(week.lines), : costing.DIRT + 1] = [self._handed(line) for line in week.lines]
        self.arrays = costing.Arrays(
            orders=orders,
            run_costs=np.array([float(line.get("batch_cost", 0)) for line in week.lines.values()]),
            changes=changes,
            nearest=np.argsort(apart, axis=1, kind="stable")[:, : min(40, len(due) - 1)].copy(),
            trace=trace,
            batches="in_batches" in terms,
            rate=float(terms.get("changeover_rate", 0)),
            soil_limit=float(terms.get("soil_limit", inf)),
            scarce_limit=float(terms.get("scarce_limit", inf)),
            stop_from=nightly_stop(terms)[0],
            stop_lasts=nightly_stop(terms)[1],
            caustic_min=float(terms.get("caustic_min", 0)),
            reheat_min=float(terms.get("reheat_min", 0)),
            strainer_rinses=float(terms.get("strainer_rinses", inf)),
            strainer_min=float(terms.get("strainer_min", 0)),
            tide_litres=float(terms.get("tide_litres", inf)),
            sieve_fee=float(terms.get("sieve_fee", 0)),
        )

    def state(self, plan: Plan) -> tuple[Ints, Ints]:
        """A plan's sequences, with every order that it leaves out put where that adds least."""
        state = np.zeros((len(self.rows), len(self.names) + 2), dtype=np.int64)
        marks, waiting = np.zeros(len(self.names), dtype=np.int64), {name: at for at, name in enumerate(self.names)}
        picks = [{"line": pick["lot"], "orders": [pick["order"]]} for pick in plan.get("picked", [])]
        for run in *plan["runs"], *picks:
            sequence, mark = state[self.rows.index(run["line"])], costing.NEW_RUN + run.get("wash", False)
            for at in [waiting.pop(name) for name in run["orders"] if name in waiting]:
                sequence[0] += 1
                sequence[sequence[0]], marks[at], mark = at, mark, costing.JOIN
        for row, at in ((row, at) for row, sequence in enumerate(state) for at in sequence[1 : sequence[0] + 1]):
            self._unmark(row, state[row], marks, at)
        orders = self.arrays.orders[0]
        ranked = sorted(
            waiting.values(), key=lambda at: (orders[at, costing.SHORT] < NEVER_SHORT, orders[at, costing.DUE])
        )
        search.inserted(self.arrays, state, marks, np.array(ranked, dtype=np.int64))
        return state, marks

    def plan(self, state: Ints, marks: Ints) -> Plan:
        runs, picked = list[Plan](), list[Plan]()
        for row, (place, sequence) in enumerate(zip(self.rows, state, strict=True)):
            self._cost(row, sequence, marks)
            for at in sequence[1 : sequence[0] + 1]:
                end, kind = self.arrays.trace[at, [costing.NOW, costing.KIND]]
                if kind != costing.SHORTED and place in self.week.lots:
                    picked.append({"order": self.names[at], "lot": place})
                elif kind != costing.SHORTED:
                    if kind != costing.JOIN:
                        runs.append({"line": place, "wash": bool(kind == costing.WASH_FIRST), "orders": []})
                    runs[-1]["orders"].append(self.names[at])
                    runs[-1]["start"] = round(end - self.arrays.orders[row, at, costing.LASTS], 4)
        return {"runs": runs, "picked": picked}

    def _unmark(self, row: int, sequence: Ints, marks: Ints, at: int) -> None:
        """A mark that saves nothing would only hinder the search."""
        cost, mark = self._cost(row, sequence, marks), marks[at]
        marks[at] = costing.JOIN
        if self._cost(row, sequence, marks) > cost:
            marks[at] = mark

    def _cost(self, row: int, sequence: Ints, marks: Ints) -> float:
        return costing.costed(self.arrays, row, sequence, marks, len(marks) + row, True)[0]

    def _handed(self, line: str) -> list[float]:
        state = self.week.handover[line]
        last = self.products.index(state["last_product"])
        return [self.week.minute(state["free_at"]), last, float(state.get("soil", 0))]

    def _order(self, order: Order, row: str) -> list[float]:
        week, terms, product = self.week, self.week.terms, self.week.products[order.product]
        lasts = room = 0.0
        if line := week.lines.get(row):
            lasts = week.run_minutes(row, order.product, order.quantity)
            room = batch_limit(line, product, terms) if suits(line, product, terms) else 0
        elif (lot := week.lots.get(row)) and lot.product == order.product and lot.made >= order.fresh_from:
            room = 0 if lot.held else lot.cases
        latest = min(order.base_expires, inf if "late_allowed" in terms else order.due)
        short = NEVER_SHORT if order.protected or order.promised or terms["service_pct"] == 100 else order.short_cost
        times = order.base_ready, order.fresh_from, latest, order.due
        here = lasts, room, soil(product, lasts, terms), week.move_fee(order, row)
        return [
            self.products.index(order.product),
            order.quantity,
            *times,
            order.fine_per_min,
            short,
            order.scarce,
            *here,
        ]

"""Puts a week into arrays for the search, and its result into a plan."""

from itertools import product as pairs
from math import inf
from pathlib import Path

import numpy as np

from scenarios.suite.food_processing.food_lines import solver_search as search
from scenarios.suite.inside.mip import Model, each
from scenarios.suite.inside.search import Ints, seeded, steps
from verifiers.rules.food_lines_data import DAY, Order, Week, batch_limit, changeover, nightly_stop, soil, suits, taints
from verifiers.rules.kit import Plan, Terms

STEPS_PER_SECOND = 900_000
NEVER_SHORT = 50_000.0


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    factory = Factory(Week(case, terms))
    seeded(seed)
    state, marks = factory.state(start or floor(case, terms))
    count, heat = steps(STEPS_PER_SECOND, effort), 28.0 if start and effort < 10 else 70.0
    return factory.plan(*search.improved(factory.arrays, state, marks, count, heat, 4.0))


def greedy(case: Path, terms: Terms) -> Plan:
    """Each order goes where it adds least: those that cannot be shorted first, and then by dispatch."""
    factory = Factory(Week(case, terms))
    return factory.plan(*factory.state(floor(case, terms)))


def floor(case: Path, terms: Terms) -> Plan:
    return {"runs": []}


def bound(case: Path, terms: Terms) -> float:
    """Orders are shared out pro rata. A line pays a rinse for each new product, and the washes for its soil."""
    week, model = Factory(Week(case, terms)).arrays, Model()
    kinds, made = len(week.changes), list[tuple[int, float]]()
    ways = [[model.amount(short)] for short in week.orders[0, :, search.SHORT]]
    rinse, wash = terms.get("rinse_min", 0), terms.get("wash_min", 0)
    for row, orders in enumerate(week.orders[:-1]):
        fit = np.flatnonzero(orders[:, search.QUANTITY] <= orders[:, search.ROOM])
        on_line, table = row < len(week.lines), orders[fit].T
        full = table[search.QUANTITY] / table[search.ROOM]
        runs = full if week.batches else np.ones(len(fit))
        costs = runs * week.lines[row, search.RUN_COST] + table[search.FEE] if on_line else 0 * runs
        shares = [model.amount(cost) for cost in costs]
        for at, share in zip(fit, shares, strict=True):
            ways[at].append(share)
        if not on_line:
            model.limit(zip(shares, full, strict=True), most=1)
            continue
        made += zip(shares, table[search.SCARCE], strict=True)
        products = [model.amount(rinse * week.rate * (one != week.lines[row, search.LAST])) for one in range(kinds)]
        for share, product in zip(shares, table[search.PRODUCT], strict=True):
            model.limit([(share, 1), (products[int(product)], -1)], most=0)
        if week.soil_limit < inf:
            washes = [(model.amount((wash - rinse) * week.rate), -week.soil_limit)]
            soils = zip(shares, runs * table[search.SOIL], strict=True)
            model.limit(soils, washes, most=week.soil_limit - week.lines[row, search.DIRT])
        for due in sorted({*table[search.LATEST]} - {inf}):
            taken = zip(shares, runs * table[search.LASTS] * (table[search.LATEST] <= due), strict=True)
            stopped = week.stop_lasts * max(0, due // DAY - 1)
            model.limit(taken, most=max(0, due - week.lines[row, search.FREE_AT] - stopped))
    for shares in ways:
        model.limit(each(shares), least=1)
    model.limit(made, most=week.scarce_limit)
    return model.relax().cost


class Factory:
    def __init__(self, week: Week) -> None:
        self.week, terms, products = week, week.terms, list(week.products.values())
        self.names = [name for name in week.orders if name not in week.void]
        self.rows, self.products = [*week.lines, *week.lots, ""], list(week.products)
        orders = np.array([[self._order(week.orders[name], row) for name in self.names] for row in self.rows])
        changes = np.array(
            [
                (changeover(*pair, False, terms), changeover(*pair, True, terms), taints(*pair, terms))
                for pair in pairs(products, products)
            ]
        ).reshape(len(products), len(products), 3)
        kinds, due = orders[0, :, search.PRODUCT].astype(int), orders[0, :, search.DUE]
        gaps = np.where(changes[..., search.TAINTS], changes[..., search.WASH], changes[..., search.RINSE])
        links = gaps[np.ix_(kinds, kinds)]
        apart = 25 * (links + links.T) + abs(due[:, None] - due) + np.diag([inf] * len(due))
        self.arrays = search.Arrays(
            orders=orders,
            lines=np.array([self._line(line) for line in week.lines]),
            changes=changes,
            nearest=np.argsort(apart, axis=1, kind="stable")[:, : min(40, len(due) - 1)].copy(),
            timetable=np.zeros((len(due), 2)),
            batches="in_batches" in terms,
            rate=float(terms.get("changeover_rate", 0)),
            soil_limit=float(terms.get("soil_limit", inf)),
            scarce_limit=float(terms.get("scarce_limit", inf)),
            stop_from=nightly_stop(terms)[0],
            stop_lasts=nightly_stop(terms)[1],
        )

    def state(self, plan: Plan) -> tuple[Ints, Ints]:
        """A plan's sequences, with every order that it leaves out put where that adds least."""
        state = np.zeros((len(self.rows), len(self.names) + 2), dtype=np.int64)
        marks, waiting = np.zeros(len(self.names), dtype=np.int64), {name: at for at, name in enumerate(self.names)}
        picks = [{"line": pick["lot"], "orders": [pick["order"]]} for pick in plan.get("picked", [])]
        for run in *plan["runs"], *picks:
            sequence, mark = state[self.rows.index(run["line"])], search.NEW_RUN + run.get("wash", False)
            for at in [waiting.pop(name) for name in run["orders"] if name in waiting]:
                sequence[0] += 1
                sequence[sequence[0]], marks[at], mark = at, mark, search.JOIN
        for row, at in ((row, at) for row, sequence in enumerate(state) for at in sequence[1 : sequence[0] + 1]):
            self._unmark(row, state[row], marks, at)
        orders = self.arrays.orders[0]
        ranked = sorted(
            waiting.values(), key=lambda at: (orders[at, search.SHORT] < NEVER_SHORT, orders[at, search.DUE])
        )
        search.inserted(self.arrays, state, marks, np.array(ranked, dtype=np.int64))
        return state, marks

    def plan(self, state: Ints, marks: Ints) -> Plan:
        runs, picked = list[Plan](), list[Plan]()
        for row, (place, sequence) in enumerate(zip(self.rows, state, strict=True)):
            search.costed(self.arrays, row, sequence, marks)
            for at in sequence[1 : sequence[0] + 1]:
                end, kind = self.arrays.timetable[at]
                if kind != search.SHORTED and place in self.week.lots:
                    picked.append({"order": self.names[at], "lot": place})
                elif kind != search.SHORTED:
                    if kind != search.JOIN:
                        runs.append({"line": place, "wash": bool(kind == search.WASH_FIRST), "orders": []})
                    runs[-1]["orders"].append(self.names[at])
                    runs[-1]["start"] = round(end - self.arrays.orders[row, at, search.LASTS], 4)
        return {"runs": runs, "picked": picked}

    def _unmark(self, row: int, sequence: Ints, marks: Ints, at: int) -> None:
        """A mark that saves nothing would only hinder the search."""
        cost, mark = search.costed(self.arrays, row, sequence, marks)[0], marks[at]
        marks[at] = search.JOIN
        if search.costed(self.arrays, row, sequence, marks)[0] > cost:
            marks[at] = mark

    def _line(self, line: str) -> list[float]:
        state, cost = self.week.handover[line], float(self.week.lines[line].get("batch_cost", 0))
        last = self.products.index(state["last_product"])
        return [self.week.minute(state["free_at"]), last, float(state.get("soil", 0)), cost]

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

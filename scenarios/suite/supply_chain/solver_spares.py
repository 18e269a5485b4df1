"""Tabulates every policy that the screen takes, prices the shared limits by column generation, and picks by MIP."""

from collections import defaultdict
from datetime import date
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from scenarios.suite.inside.mip import Model, each
from verifiers.rules.kit import Plan, Row, Terms, table

POINTS, PACKS = 100, 12
SHORTLIST = 6  # Policies for each part, in the last step.
NODES = 20  # For each unit of effort.

Table = NDArray[np.float64]  # By part, then by policy.


class Spares:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms, self.parts = terms, table(case / "parts.xlsx")
        rates, days = _rates(case, self.parts, terms), _lead_days(case, self.parts, terms)
        fill, shelf, sizes = _policies(rates * days / 30, [int(part["pack"]) for part in self.parts])
        self.fill, self.orders, self.filled = fill, rates[:, None] / sizes, rates[:, None] * fill
        holding = np.array([float(part["unit_cost"]) for part in self.parts]) * terms.get("holding_percent", 20) / 100
        self.cost = holding[:, None] * shelf + 12 * terms.get("order_cost", 0) * self.orders
        vital = np.array([part["criticality"] == terms.get("vital_code") for part in self.parts])
        self.cost[vital[:, None] & (fill < terms.get("vital_percent", 0) / 100)] = np.inf
        self.family = np.unique([part["family"] for part in self.parts], return_inverse=True)[1]
        self.target = terms.get("fill_percent", 0) / 100
        self.required = self.target * np.bincount(self.family, rates)
        self.most_orders = terms.get("orders_a_month", rates.sum())

    def solve(self, effort: int, seed: int) -> tuple[Plan, float]:
        start = self._one_by_one()
        offered = [{policy} for policy in start]
        while True:
            *worth, order_price = np.abs(self._master(offered).relax().duals[len(self.parts) :])
            priced = self.cost - np.array(worth)[self.family, None] * self.filled + order_price * self.orders
            fresh = [
                (some, int(best)) for some, best in zip(offered, priced.argmin(1), strict=True) if best not in some
            ]
            if not fresh:
                break
            for some, best in fresh:
                some.add(best)
        bound = priced.min(1).sum() + np.dot(worth, self.required) - order_price * self.most_orders
        ranked = priced.argsort(1, kind="stable")[:, :SHORTLIST].tolist()
        offered = [{first, *best} for first, best in zip(start, ranked, strict=True)]
        values = iter(self._master(offered).solve(NODES * effort, gap=0.001 / effort).values)
        return self._plan([max((next(values), one) for one in sorted(some))[1] for some in offered]), float(bound)

    def greedy(self) -> Plan:
        return self._plan(self._one_by_one())

    def _one_by_one(self) -> list[int]:
        """Each part meets the target by itself at least cost, with orders made dearer until goods-in can cope."""
        cost = np.where(self.fill >= self.target, self.cost, np.inf)
        for surcharge in 0, *np.geomspace(1, 1e6, 80):
            chosen = (cost + surcharge * self.orders).argmin(1)
            if np.take_along_axis(self.orders, chosen[:, None], 1).sum() <= self.most_orders:
                break
        return [int(policy) for policy in chosen]

    def _master(self, offered: list[set[int]]) -> Model:
        model, columns = Model(), dict[tuple[int, int], int]()
        for part, policies in enumerate(offered):
            # With no upper limit on a variable, the rows' duals alone give the bound.
            own = {(part, policy): model.variable(self.cost[part, policy], np.inf) for policy in sorted(policies)}
            model.limit(each(own.values()), least=1, most=1)
            columns |= own
        for family, required in enumerate(self.required):
            model.limit(
                ((one, self.filled[at]) for at, one in columns.items() if self.family[at[0]] == family), least=required
            )
        model.limit(((one, self.orders[at]) for at, one in columns.items()), most=self.most_orders)
        return model

    def _plan(self, policies: list[int]) -> Plan:
        levels = ({"reorder_at": policy // PACKS, "packs": policy % PACKS + 1} for policy in policies)
        return {"levels": dict(zip((part["part"] for part in self.parts), levels, strict=True))}


def _rates(case: Path, parts: list[Row], terms: Terms) -> Table:
    usage, units = table(case / "usage.csv"), defaultdict[str, int](int)
    months = list(usage[0])[2:]
    for row in usage:
        if row["movement"] != terms.get("project_code"):
            units[row["part"]] += sum(int(row[month]) for month in months)
    starts = {part["part"]: part["listed"] if "since_listing" in terms else months[0] for part in parts}
    return np.array([units[name] / sum(month >= start for month in months) for name, start in starts.items()])


def _lead_days(case: Path, parts: list[Row], terms: Terms) -> Table:
    if "inspection_days" not in terms:
        return np.array([float(part["quoted_days"]) for part in parts])
    taken = defaultdict(list)
    for row in table(case / "receipts.csv"):
        taken[row["supplier"]].append((date.fromisoformat(row["received"]) - date.fromisoformat(row["ordered"])).days)
    return np.array([fmean(taken[part["supplier"]]) + terms["inspection_days"] for part in parts])


def _policies(means: Table, packs: list[int]) -> tuple[Table, Table, Table]:
    """Each policy's fill rate, stock on the shelf and order size, from running sums of the Poisson distribution."""
    points, counts = np.divmod(np.arange(POINTS * PACKS), PACKS)
    sizes = np.outer(packs, counts + 1)
    steps = np.c_[np.exp(-means), means[:, None] / np.arange(1, POINTS + sizes.max())]
    below = np.c_[np.zeros(len(means)), steps.cumprod(1).cumsum(1)]  # P(D < y), by y.
    fill, shelf = (
        (np.take_along_axis(total, points + sizes, 1) - total[:, points]) / sizes
        for total in (below.cumsum(1), below.cumsum(1).cumsum(1))
    )
    return fill, shelf, sizes.astype(float)

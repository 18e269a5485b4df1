"""A store's parts, with demand and lead times estimated as one who knows these terms would, and the auditors' sums."""

from collections import defaultdict
from datetime import date
from math import ceil, fsum, inf
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from verifiers.rules.kit import Terms, document, keyed, table

Array = NDArray[Any]
CYCLES, HIGHEST_LEVEL, WEEKS, YEAR = (1, 2, 4, 8), 250, 104, 52
ISSUE = {"docket": "i8", "week": "i8", "part": "S8", "quantity": "i8", "unit": "S2", "movement": "S2", "contract": "S2"}


class Audit(NamedTuple):
    """By part and level. `lines` is by part alone."""

    unsupplied: Array
    stock: Array
    lines: Array


class Store:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms, term, store = terms, terms.get, document(case / "store.json")
        self.parts = keyed(table(case / "parts.csv"), "part")
        self.suppliers = keyed(table(case / "suppliers.csv"), "supplier")
        self.supplier, self.family = self.labels("supplier"), self.labels("family")
        self.litres = self.labels("litres").astype(float)
        self.holding = self.labels("unit_cost").astype(float) * term("holding_pct", 1) / 100
        self.vital = self.labels("criticality") == term("vital_code", "")
        self.racking = store["racking_litres"] * term("usable_pct", inf) / 100
        self.most_lines = store["clerk_hours"] * term("clerk_lines", inf)
        self.mean, self.variance = self._demand(case)
        weeks, inspected = self._lead_times(case), self.family == term("inspected_family", "")
        self.lead = np.array([weeks[name] for name in self.supplier]) + inspected * term("inspection_weeks", 0)
        self._weekly_value = by_supplier(self.supplier, self.mean * self.labels("unit_cost").astype(float))
        litres = by_supplier(self.supplier, self.mean * self.litres)
        self._suppliers_litres = np.array([litres[name] for name in self.supplier])
        self._perishable = set(self.supplier[self.family == "batteries"]) if term("fresh_batteries") else set()

    def labels(self, column: str) -> Array:
        return np.array([row[column] for row in self.parts.values()])

    def too_often(self, supplier: str, cycle: int) -> bool:
        return cycle < 4 and self.suppliers[supplier]["origin"] == self.terms.get("sea_origin")

    def too_seldom(self, supplier: str, cycle: int) -> bool:
        return cycle > 2 and supplier in self._perishable

    def cycle_cost(self, supplier: str, cycle: int) -> float:
        row, term = self.suppliers[supplier], self.terms.get
        carriage = term("carriage_pounds" if row["origin"] == "UK" else "import_pounds", 0)
        carriage += (cycle * self._weekly_value[supplier] > term("secure_value", inf)) * term("secure_pounds", 0)
        return float(carriage * YEAR / cycle + (cycle != int(row["present_cycle"])) * term("change_pounds", 0))

    def audit(self, cycles: Array | int) -> Audit:
        in_yard = cycles * self._suppliers_litres > self.terms.get("yard_litres", inf)
        return audit(self.mean, self.variance, self.lead + in_yard, cycles)

    def _demand(self, case: Path) -> tuple[Array, Array]:
        term = self.terms.get
        issues = np.loadtxt(case / "issues.csv", dtype=list(ISSUE.items()), delimiter=",", skiprows=1)
        if term("resent_rows"):
            issues = issues[np.unique(issues["docket"], return_index=True)[1]]
        for column, code in ("movement", "project_code"), ("contract", "lost_contract"):
            issues = issues[issues[column] != term(code, "").encode()]
        numbers = {name: number for number, name in enumerate(self.parts)}
        changes = table(case / "supersessions.csv") if term("supersessions") else []
        successors = {row["old_part"]: row["new_part"] for row in changes}

        def catalogued(name: str) -> int:
            return catalogued(successors[name]) if name in successors else numbers.get(name, -1)

        names, which = np.unique(np.ascontiguousarray(issues["part"]).view("i8"), return_inverse=True)
        parts = np.array([catalogued(name.decode()) for name in names.view("S8")])[which]
        boxed = (issues["unit"] == b"BX") & term("boxes", False)
        units = issues["quantity"] * np.where(boxed, self.labels("box_units").astype(int)[parts], 1) * (parts >= 0)
        cells = parts % len(numbers) * WEEKS + issues["week"] - 1
        totals = np.bincount(cells, units, len(numbers) * WEEKS).reshape(-1, WEEKS)
        weeks = WEEKS + 1 - (self.labels("listed_week").astype(int) if term("since_listing") else 1)
        # Whole numbers until the last step, so that a variance which equals the mean does so exactly.
        mean, spread = totals.sum(axis=1) / weeks, weeks * np.square(totals).sum(axis=1) - totals.sum(axis=1) ** 2
        return mean, spread / (weeks * (weeks - 1)) if term("lumpy") else mean

    def _lead_times(self, case: Path) -> dict[str, int]:
        if "actual_lead_times" not in self.terms:
            return {name: int(row["quoted_weeks"]) for name, row in self.suppliers.items()}
        days = defaultdict(list)
        for row in table(case / "receipts.csv"):
            days[row["supplier"]].append(
                (date.fromisoformat(row["received"]) - date.fromisoformat(row["ordered"])).days
            )
        return {name: ceil(sum(taken) / (7 * len(taken))) for name, taken in days.items()}


def by_supplier(suppliers: Array, amounts: Array) -> dict[str, float]:
    """The total of an amount for each part."""
    return {name: fsum(amounts[suppliers == name]) for name in np.unique(suppliers).tolist()}


def audit(mean: Array, variance: Array, lead: Array, cycles: Array | int) -> Audit:
    def left(weeks: Array) -> Array:
        """E[max(S - D, 0)] is the sum of P(D <= k) over each k below S."""
        at_most = _chances(mean, variance, weeks).cumsum(axis=1)
        return np.asarray(at_most.cumsum(axis=1) - at_most)

    cycle = np.broadcast_to(cycles, mean.shape)
    first, last = left(lead), left(lead + cycle)
    lines = (1 - _chances(mean, variance, cycle)[:, 0]) / cycle
    return Audit(mean[:, None] - (first - last) / cycle[:, None], (first + last) / 2, lines)


def _chances(mean: Array, variance: Array, weeks: Array) -> Array:
    """P(D = k) by part and k. Each follows from the last, and the Poisson is the limit with no excess variance."""
    excess = np.maximum(variance / np.maximum(mean, 1e-12) - 1, 1e-14)[:, None]
    total, counts = (mean * weeks)[:, None], np.arange(HIGHEST_LEVEL)
    ratios = (total + counts * excess) / ((1 + excess) * (counts + 1))
    return np.hstack([np.exp(-total * np.log1p(excess) / excess), ratios]).cumprod(axis=1)

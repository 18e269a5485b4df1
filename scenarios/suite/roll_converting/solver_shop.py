"""A case as the solver sees it: what may be cut from what, and how much of each is still wanted."""

from collections import Counter
from collections.abc import Iterable
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from verifiers.rules.kit import Plan, Row, Terms, document, table

Lane = tuple[int, int]
Limits = dict[str, tuple[float, float]]
"""For each order and kind of reel, the least and the most that may be made of it. To use a reel is to make -1."""


class Reel(NamedTuple):
    name: str
    cost: float
    start: int  # The usable width lies between these two.
    end: int
    across: int
    takes: dict[str, tuple[Lane, ...]]  # What may be cut from it, each with the lanes that it must avoid.


class Run(NamedTuple):
    reel: str
    reels: int
    cuts: tuple[tuple[str, int], ...]  # Each roll, with where it begins.

    def makes(self) -> Counter[str]:
        made = Counter({self.reel: -self.reels})
        for name, _ in self.cuts:
            made[name] += self.reels
        return made


class Shop:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms, self.orders, stock = terms, table(case / "orders.csv"), table(next(case.glob("stock.*")))
        self.flaws = table(path) if (path := case / "flaws.csv").exists() else []
        sizes = document(path) if (path := case / "intermediates.json").exists() else []
        self.intermediates: dict[str, int] = {size["stock"]: size["width_mm"] for size in sizes}
        self.widths = {row["order"]: int(row["width_mm"]) for row in self.orders} | self.intermediates
        self.prices = {row["order"]: float(row["price"]) for row in self.orders if "price" in row}
        self.reels = {reel.name: reel for reel in [*map(self._parent, stock), *map(self._intermediate, sizes)]}
        self.setup: float = terms.get("setup_cost", 0)
        self.longest: int = terms.get("run_reels", 15)
        self.limits: Limits = {row["order"]: self._wanted(row) for row in self.orders}
        self.limits |= {row["stock"]: (-int(row.get("available", 1)), inf) for row in stock}
        self.limits |= dict.fromkeys(self.intermediates, (0, inf))

    def cost(self, run: Run) -> float:
        sales = sum(self.prices.get(name, 0) for name, _ in run.cuts)
        return self.setup + run.reels * (self.reels[run.reel].cost - sales)

    def supply(self, reel: str, left: Limits) -> int:
        """The longest run of this reel. Intermediates can be made to order, until their number is capped."""
        least, most = left[reel]
        return self.longest if reel in self.intermediates and most == inf else int(min(self.longest, -least))

    def plan(self, runs: list[Run]) -> Plan:
        def written(run: Run) -> Plan:
            if self.flaws:
                return {"stock": run.reel, "cuts": [{"order": name, "from_mm": at} for name, at in run.cuts]}
            return {"stock": run.reel, "reels": run.reels, "cuts": [name for name, _ in run.cuts]}

        return {"runs": [written(run) for run in sorted(runs)]}

    def _wanted(self, order: Row) -> tuple[int, int]:
        rolls = int(order["rolls"])
        return 0 if order.get("deal") == "spot" else rolls, rolls * (100 + self.terms.get("overrun_pct", 0)) // 100

    def _parent(self, row: Row) -> Reel:
        term, bought = self.terms.get, row.get("source") == "bought"
        edge = max(term("edge_mm", 0), bought * term("bought_edge_mm", 0))
        flaws = [flaw for flaw in self.flaws if flaw["stock"] == row["stock"]]
        takes = {
            order["order"]: self._lanes(flaws, int(row["width_mm"]), order)
            for order in self.orders
            if int(order["width_mm"]) >= term("narrowest_mm", 0)
            and not (bought and order["end_use"] == term("food_code"))
        }
        cost, takes = float(row["price"]) + bought * term("freight", 0), takes | dict.fromkeys(self.intermediates, ())
        return Reel(row["stock"], cost, edge, int(row["width_mm"]) - edge, term("across", 12), takes)

    def _intermediate(self, size: dict[str, Any]) -> Reel:
        term, takes = self.terms.get, dict.fromkeys((order["order"] for order in self.orders), tuple[Lane, ...]())
        edge = term("second_edge_mm", 0)
        return Reel(size["stock"], term("handling", 0), edge, size["width_mm"] - edge, term("second_across", 12), takes)

    def _lanes(self, flaws: list[Row], width: int, order: Row) -> tuple[Lane, ...]:
        accepted = self.terms.get("cosmetic_code") if order.get("market") == "industrial" else None
        lanes = [(int(flaw["cd_start_mm"]), int(flaw["cd_end_mm"])) for flaw in flaws if flaw["code"] != accepted]
        if self.terms.get("mirrored"):
            lanes = [(width - end, width - start) for start, end in lanes]
        clear = self.terms.get("clearance_mm", 0)
        return tuple(sorted((start - clear, end + clear) for start, end in lanes))


def after(limits: Limits, runs: Iterable[Run]) -> Limits:
    left = dict(limits)
    for run in runs:
        for name, made in run.makes().items():
            left[name] = left[name][0] - made, left[name][1] - made
    return left

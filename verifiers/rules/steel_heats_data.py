"""A steel plant's order book, read as one who knows these terms would. The verifier and the solver read with it."""

from math import inf
from pathlib import Path
from typing import NamedTuple

from verifiers.rules.kit import Row, Terms, keyed, latest, table

STOCK_SLAB_T = 20


class Order(NamedTuple):
    grade: str
    tonnes: int
    width: int
    margin: float
    due_day: int
    first_day: float
    last_day: int
    sulphur: float
    exact: bool
    stopped: bool
    firm: bool


class Book:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms = terms
        self.grades = keyed(table(case.parent / "grades.csv"), "grade")
        self.days = {int(row["day"]): row for row in table(case / "days.csv")}
        self.orders = {row["order"]: self._order(row) for row in table(case / "orders.csv")}
        changes = table(case / "order_changes.csv") if "changes_hold" in terms else []
        for row in latest([row for row in changes if row["state"] == "AGREED"], "order", "change"):
            self.orders[row["order"]] = self.orders[row["order"]]._replace(width=int(row["width_mm"]))
        history = table(case.parent / "history/ladle_samples.csv")
        finals = latest(history, "heat", "sample")
        self._finals = {grade: [row for row in finals if row["grade"] == grade] for grade in self.grades}
        self.sulphur = {grade: self._sulphur(grade) for grade in self.grades}
        self.heat_cost = {grade: self._heat_cost(grade) for grade in self.grades}

    def slab_range(self, day: int, span: float = 0) -> tuple[float, float]:
        """The least and the most tonnes of slab in a heat whose widths differ by `span`."""
        kept = 1 - self.terms.get("crop_pct", 0) / 100
        wedge = self.terms["wedge_t"] if span > self.terms.get("wedge_mm", inf) else 0
        return float(self.days[day]["min_t"]) * kept, float(self.days[day]["max_t"]) * kept - wedge

    def scarfing(self, order: Order, day: int, grade: str) -> float:
        hot = order.due_day == day and self.degassed(grade)
        return float(hot * order.tonnes * self.terms.get("scarfing_cost", 0))

    def spread(self, grade: str) -> float:
        touchy = self.grades[grade]["family"] == self.terms.get("touchy_family")
        return float(self.terms["touchy_spread_mm"] if touchy else self.terms.get("spread_mm", inf))

    def degassed(self, grade: str) -> bool:
        return self.grades[grade]["route"] == "VD"

    def unfit(self, order: Order, grade: str) -> str | None:
        """The rule, if any, by which this grade will not do for an order."""
        asked, made = self.grades[order.grade], self.grades[grade]
        steps = int(made["rank"]) - int(asked["rank"])
        reasons = {
            "credit-stop": order.stopped,
            "grade": asked["family"] != made["family"] or not 0 <= steps <= self.terms.get("most_ranks", inf),
            "certified": order.exact and steps != 0,
            "sulphur": self.sulphur[grade] > order.sulphur,
        }
        return next((rule for rule, holds in reasons.items() if holds), None)

    def _order(self, row: Row) -> Order:
        term, due = self.terms.get, int(row["due_day"])
        return Order(
            grade=row["grade"],
            tonnes=int(row["tonnes"]),
            width=int(row["width_mm"]),
            margin=float(row["margin"]) * int(row["tonnes"]),
            due_day=due,
            first_day=due - term("early_days", inf),
            last_day=due - term("port_days", 0) * (row["delivery"] == "FOB"),
            sulphur=float(row["S_max_ppm"]),
            exact=row["inspection"] == term("certified_code"),
            stopped=row["account"] == term("stopped_account"),
            firm=row["firm"] == "yes",
        )

    def _sulphur(self, grade: str) -> float:
        if "proven_sulphur" not in self.terms:
            return float(self.grades[grade]["S_aim_ppm"])
        return max(ppm(row) for row in self._finals[grade] if row["outcome"] != "reblown")

    def _heat_cost(self, grade: str) -> float:
        outcomes = [row["outcome"] == "reblown" for row in self._finals[grade]]
        risk = self.terms.get("reblow_cost", 0) * sum(outcomes) / len(outcomes)
        return float(float(self.grades[grade]["heat_cost"]) + risk)


def ppm(sample: Row) -> float:
    return round(float(sample["S"]) * (10_000 if sample["unit"] == "pct" else 1), 6)

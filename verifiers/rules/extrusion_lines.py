"""Extrusion lines that make one order a shift, planned all at once or a week at a time."""

from collections import Counter
from collections.abc import Callable, Generator
from math import inf
from pathlib import Path
from typing import Any

from verifiers.rules.extrusion_lines_data import IDLE, Order, Works, is_heavy, is_rationed, misfits
from verifiers.rules.kit import Misshapen, Plan, Terms, Violations, shaped, table

RULES = {
    "service": "DEC",
    "once": "DEC",
    "timing": "CON",
    "not-an-order": "DATA",
    "credit": "DATA",
    "screw": "CON",
    "hygiene": "CON",
    "width": "CON",
    "maintenance": "CON",
    "cleaning": "DYN",
    "setters": "CON",
    "bay": "DYN",
    "chiller": "CON",
    "ration": "CON",
}
SWITCHES = {
    "not-an-order": "quote_status",
    "credit": "overdue_days",
    "screw": "hot_carrier",
    "hygiene": "food_use",
    "width": "width_per_die",
    "maintenance": "fitters_win",
    "bay": "bay_batches",
    "chiller": "heavy_lines",
    "ration": "batches_a_week",
}
NUMBERS = ("week", "width", "resin_shift", "due_shift", "margin")


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    return _played(case, plan, terms)[1]


def objective(case: Path, plan: Any, terms: Terms) -> float:
    return _played(case, plan, terms)[0]


def episode(case: Path, future: Path, terms: Terms, broken: Callable[[str, str], None]) -> Generator[Plan, Any, float]:
    floor = ShopFloor(works := Works(case, terms))
    rows: list[Plan] = [row | {key: int(row[key]) for key in NUMBERS} for row in table(future / "orders.csv")]
    for week in range(1, works.week(works.shifts) + 1):
        known = [row for row in rows if row["week"] <= week]
        floor.orders, oldest = works.orders(known), floor.shift - terms["late_shifts"]
        book = [row for row in known if row["order"] not in floor.made and row["due_shift"] >= oldest]
        plan = yield {"week": week, "first_shift": floor.shift, "set_for": dict(floor.set_for), "orders": book}
        for rule, message in floor.run(plan, works.week_length):
            broken(rule, message)
    for rule, message in floor.unmet():
        broken(rule, message)
    return round(floor.profit, 6)


def _played(case: Path, plan: Any, terms: Terms) -> tuple[float, Violations]:
    floor = ShopFloor(works := Works(case, terms))
    floor.orders = works.orders(table(case / "orders.csv"))
    violations = [*floor.run(plan, works.shifts), *floor.unmet()]
    return round(floor.profit, 6), iter(violations)


class ShopFloor:
    """Runs the lines shift by shift, and keeps the accounts."""

    def __init__(self, works: Works) -> None:
        self.works, self.terms, self.orders = works, works.terms, dict[str, Order]()
        self.set_for = {name: line["set_for"] for name, line in works.lines.items()}
        self.shift, self.profit, self.made = 1, 0.0, set[str]()
        self._just_ran, self._rationed = set[str](), Counter[int]()

    def run(self, plan: Any, length: int) -> Violations:
        lines = shaped(plan, {"lines": {frozenset(self.works.lines): [frozenset({IDLE, *self.orders})]}})["lines"]
        if any(len(shifts) > length for shifts in lines.values()):
            raise Misshapen(f"a line in plan.lines must have at most {length} entries")
        for at in range(length):
            jobs = {line: names[at] for line, names in lines.items() if at < len(names) and names[at] != IDLE}
            yield from ((rule, f"shift {self.shift}: {message}") for rule, message in self._work(jobs))
            self._just_ran, self.shift = set(jobs), self.shift + 1

    def unmet(self) -> Violations:
        for name, order in self.orders.items():
            if order.promised and name not in self.made:
                yield "service", f"{name} is for a contract customer, and is not made"

    def _work(self, jobs: dict[str, str]) -> Violations:
        works, term, week = self.works, self.terms.get, self.works.week(self.shift)
        changing = [line for line, name in jobs.items() if self.set_for[line] != self.orders[name].grade]
        if len(changing) > works.setters(self.shift):
            yield "setters", f"the grade changes on {' and '.join(changing)}"
        for line, name in jobs.items():
            yield from self._set_up(line, self.orders[name].grade)
            yield from self._make(line, name)
        for one, other in works.neighbours:
            if one in jobs and other in jobs:
                self.profit -= works.side_by_side(self.set_for[one], self.set_for[other])
        grades = [works.grades[self.orders[name].grade] for name in jobs.values()]
        if (heavy := sum(is_heavy(grade, self.terms) for grade in grades)) > term("heavy_lines", inf):
            yield "chiller", f"{heavy} lines run heavy film"
        self._rationed[week] += (rationed := sum(is_rationed(grade, self.terms) for grade in grades))
        if rationed and self._rationed[week] > term("batches_a_week", inf):
            yield "ration", f"week {week} has had {self._rationed[week]} batches of the scarce material"
        if (waiting := sum(self.orders[name].due > self.shift for name in self.made)) > term("bay_batches", inf):
            yield "bay", f"{waiting} batches are waiting"

    def _set_up(self, line: str, new: str) -> Violations:
        works, old = self.works, self.set_for[line]
        has_stood = line not in self._just_ran or works.follows_weekend(self.shift)
        if works.needs_cleaning(old, new) and not has_stood:
            yield "cleaning", f"{line} goes from {old} to {new} with no idle shift"
        if (line, self.shift) in works.stopped:
            yield "maintenance", f"the fitters have {line}"
        self.profit -= works.changeover(old, new)
        self.set_for[line] = new

    def _make(self, line: str, name: str) -> Violations:
        works, order = self.works, self.orders[name]
        if name in self.made:
            yield "once", f"{name} is made again"
        if order.barred:
            yield order.barred, f"{name} must not be made"
        if not order.first <= self.shift <= order.last:
            yield "timing", f"{name} may be made from shift {order.first} to {order.last}"
        for rule in misfits(works.lines[line], works.grades[order.grade], order.width, self.terms):
            yield rule, f"{name} cannot run on {line}"
        self.profit += works.earns(order, self.shift)
        self.made.add(name)

"""What each order would earn in each slot of the extrusion lines, and a schedule built by insertion."""

from collections import Counter
from math import inf
from pathlib import Path
from typing import Any

from verifiers.rules.kit import Plan, Row, Terms, document, keyed, table

Slot = tuple[str, int]  # A line and a shift.
Schedule = dict[Slot, str]

NEXT_WEEK = 0.8  # What a margin counts for then, since orders not yet seen will compete for those shifts.


class Works:
    """The whole calendar or, given a round's state, that week and the next."""

    def __init__(self, case: Path, terms: Terms, state: dict[str, Any] | None = None) -> None:
        self.terms, calendar = terms, document(case / "calendar.json")
        self.lines, self.grades = keyed(table(case / "lines.csv"), "line"), keyed(table(case / "grades.csv"), "grade")
        self.scrap = keyed(table(case / "scrap_kg.csv"), "from")
        self.set_for = state["set_for"] if state else {name: line["set_for"] for name, line in self.lines.items()}
        self.orders = keyed(state["orders"] if state else table(case / "orders.csv"), "order")
        first, length = state["first_shift"] if state else 1, calendar.get("shifts_a_week", calendar["shifts"])
        self.shifts = range(first, min(first + 2 * length, calendar["shifts"] + 1))
        self.committed, self.rounds = self.shifts[:length], calendar["shifts"] // length
        self.earnings = {name: self._earnings(order) for name, order in self.orders.items()}

    def firm(self, name: str) -> bool:
        return self.orders[name]["status"] == self.terms.get("firm_status")

    def waits(self, name: str, shift: int) -> range:
        return range(shift, int(self.orders[name]["due_shift"]))

    def changeover(self, old: str, new: str) -> float:
        return float(self.scrap[old][new]) * float(self.terms.get("scrap_eur", 1))

    def strips(self, old: str, new: str) -> bool:
        drop = self.terms.get("wash_drop")
        return drop is not None and int(self.grades[old]["shade"]) - int(self.grades[new]["shade"]) >= drop

    def setters(self, shift: int) -> float:
        unmanned = "days_only_week" in self.terms and shift % 2 == 0
        return 0 if unmanned else float(self.terms.get("changes_a_shift", inf))

    def greedy(self) -> Plan:
        return self.plan(self.insert())

    def insert(self) -> Schedule:
        """Contract orders first and then the richest, each where it adds most profit, if it adds any."""
        schedule: Schedule = {}
        for name in sorted(
            self.orders, key=lambda name: -inf if self.firm(name) else -float(self.orders[name]["margin"])
        ):
            tried = [schedule | {slot: name} for slot in self.earnings[name] if slot not in schedule]
            schedule = max([*tried] if self.firm(name) else [schedule, *tried], key=self._profit)
        return schedule

    def plan(self, schedule: Schedule) -> Plan:
        return {"lines": {line: [schedule.get((line, at), "IDLE") for at in self.committed] for line in self.lines}}

    def _earnings(self, order: Row) -> dict[Slot, float]:
        term, grade, due = self.terms.get, self.grades[order["grade"]], int(order["due_shift"])
        if order["status"] == term("stop_status"):
            return {}
        fresh = term("fresh_shifts", 0) if grade.get("carrier", "") == term("damp_carrier") else due
        window = range(max(int(order["from_shift"]), due - fresh), due + term("late_shifts", 0) + 1)
        food = grade.get("use", "") == term("food_use")

        def earned(shift: int) -> float:
            share = (1 if shift in self.committed else NEXT_WEEK) - max(0, shift - due) * term("late_percent", 0) / 100
            return float(float(order["margin"]) * share - max(0, due - shift) * term("holding_eur", 0))

        return {
            (name, shift): earned(shift)
            for name, line in self.lines.items()
            if not food or line["hall"] == term("food_hall")
            for shift in window
            if shift in self.shifts and shift % term("service_every", inf)
        }

    def _profit(self, schedule: Schedule) -> float:
        """Minus infinity if the schedule cannot be run."""
        profit, set_for, changes = 0.0, dict(self.set_for), Counter[int]()
        for (line, shift), name in sorted(schedule.items()):
            old, set_for[line] = set_for[line], self.orders[name]["grade"]
            profit += self.earnings[name][line, shift]
            if old and old != set_for[line]:
                profit -= self.changeover(old, set_for[line])
                changes[shift] += 1
                if changes[shift] > self.setters(shift) or (
                    self.strips(old, set_for[line]) and self._no_time(schedule, line, shift)
                ):
                    return -inf
        waiting = Counter(at for (_, shift), name in schedule.items() for at in self.waits(name, shift))
        return profit if max(waiting.values(), default=0) <= self.terms.get("bay_batches", inf) else -inf

    def _no_time(self, schedule: Schedule, line: str, shift: int) -> bool:
        return shift == 1 or (line, shift - 1) in schedule

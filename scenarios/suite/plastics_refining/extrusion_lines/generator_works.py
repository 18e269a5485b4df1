"""What both kinds of works have: master files, and a past in which the lines kept to the rules."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from math import inf
from typing import Any

from scenarios.suite.kit import Draw, csv_file
from verifiers.rules.extrusion_lines_data import is_heavy, is_rationed, misfits, needs_cleaning, neighbours, spoilage

Record = dict[str, Any]
CLEANING = "CLEANING"


class Factory(ABC):
    lines: list[Record]
    grades: list[Record]
    customers: list[Record]
    week_length: int

    def __init__(self, draw: Draw) -> None:
        self.full, self.terms, self.dice, self.world = draw.full, draw.terms, draw.dice, draw.world

    @abstractmethod
    def scrap(self, old: Record, new: Record) -> int:
        """The kilos lost in a change of grade."""

    @abstractmethod
    def common(self) -> dict[str, bytes]:
        """The files that the cases share."""

    @abstractmethod
    def case(self) -> dict[str, bytes]:
        """The files of one case."""

    def dealt(self, count: int, **columns: list[Any]) -> list[Record]:
        """Rows in which each column's values keep their proportions, so that every rule has something to act on."""
        decks = [self.world.sample((values * count)[:count], count) for values in columns.values()]
        return [dict(zip(columns, row, strict=True)) for row in zip(*decks, strict=True)]

    def popular_grade(self) -> Record:
        return self.dice.choices(self.grades, [1 / (12 + rank) for rank in range(len(self.grades))])[0]

    @cached_property
    def scrap_kg(self) -> dict[str, dict[str, int]]:
        grades = self.grades
        return {
            old["grade"]: {new["grade"]: 0 if old is new else self.scrap(old, new) for new in grades} for old in grades
        }

    def master_files(self) -> dict[str, bytes]:
        scrap = [{"from": old, **row} for old, row in self.scrap_kg.items()]
        tables = {"lines": self.lines, "grades": self.grades, "customers": self.customers, "scrap_kg": scrap}
        return {f"{name}.csv": csv_file(rows) for name, rows in tables.items()}

    def past_runs(self, weeks: int) -> Iterator[tuple[int, Record, Record | None, float]]:
        """Each shift and line that was busy, its grade (None for a cleaning), and what it lost to its neighbours."""
        beside = [pair for one, other in neighbours(self.lines) for pair in ((one, other), (other, one))]
        for shift, busy in enumerate(self._past_shifts(weeks), 1):
            for line in (line for line in self.lines if line["line"] in busy):
                grade, others = busy[line["line"]], (busy.get(other) for one, other in beside if one == line["line"])
                yield shift, line, grade, sum(spoilage(grade, other, self.terms) for other in others if grade and other)

    def _past_shifts(self, weeks: int) -> Iterator[dict[str, Record | None]]:
        """A line is cleaned only where the rules call for it, and then waits for the grade that it was cleaned for."""
        term, dice, rationed = self.terms.get, self.dice, 0
        set_for, cleaned_for = {line["line"]: self.grades[0] for line in self.lines}, dict[str, Record]()
        for shift in range(weeks * self.week_length):
            monday, changes, heavy, busy = shift % self.week_length == 0, 0, 0, dict[str, Record | None]()
            rationed *= not monday
            for line in sorted(
                dice.sample(self.lines, len(self.lines)), key=lambda one: one["line"] not in cleaned_for
            ):
                old = set_for[name := line["line"]]
                wanted = [old] * (dice.random() < 0.7) + [*dice.sample(self.grades, 2), old]
                for new in [cleaned_for[name]] if name in cleaned_for else wanted:
                    if (
                        any(misfits(line, new, 0, self.terms))
                        or changes + (new is not old) > term("changes_a_shift", inf)
                        or heavy + is_heavy(new, self.terms) > term("heavy_lines", inf)
                        or rationed + is_rationed(new, self.terms) > term("batches_a_week", inf)
                    ):
                        continue
                    dirty = needs_cleaning(old, new, self.scrap_kg[old["grade"]][new["grade"]], self.terms)
                    if dirty and not monday and name not in cleaned_for:
                        busy[name], cleaned_for[name] = None, new
                    else:
                        changes, heavy = changes + (new is not old), heavy + is_heavy(new, self.terms)
                        rationed += is_rationed(new, self.terms)
                        busy[name] = set_for[name] = cleaned_for.pop(name, new)
                    break
            yield busy

"""What both kinds of works have: master files, and a past in which the lines kept to the rules."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from math import inf
from typing import Any

from scenarios.suite.kit import Draw, csv_file
from verifiers.rules.extrusion_lines_data import is_heavy, is_rationed, misfits, needs_cleaning

Record = dict[str, Any]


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

    def master_files(self) -> dict[str, bytes]:
        scrap = [
            {"from": old["grade"]} | {new["grade"]: 0 if old is new else self.scrap(old, new) for new in self.grades}
            for old in self.grades
        ]
        tables = {"lines": self.lines, "grades": self.grades, "customers": self.customers, "scrap_kg": scrap}
        return {f"{name}.csv": csv_file(rows) for name, rows in tables.items()}

    def past_runs(self, weeks: int) -> Iterator[tuple[int, Record, Record]]:
        """Each batch's shift, line and grade."""
        term, dice, rationed = self.terms.get, self.dice, 0
        set_for = {line["line"]: self.grades[0] for line in self.lines}
        ran = dict.fromkeys(set_for, -1)
        for shift in range(1, weeks * self.week_length + 1):
            monday, changes, heavy = shift % self.week_length == 1, 0, 0
            rationed *= not monday
            for line in dice.sample(self.lines, len(self.lines)):
                old, stood = set_for[line["line"]], monday or ran[line["line"]] < shift - 1
                for new in [old] * (dice.random() < 0.6) + dice.sample(self.grades, 1 + stood) + [old] * (not stood):
                    if (
                        not any(misfits(line, new, 0, self.terms))
                        and (stood or not needs_cleaning(old, new, self.terms))
                        and changes + (new is not old) <= term("changes_a_shift", inf)
                        and heavy + is_heavy(new, self.terms) <= term("heavy_lines", inf)
                        and rationed + is_rationed(new, self.terms) <= term("batches_a_week", inf)
                        and dice.random() < (0.95 if new is not old or stood else 0.7)
                    ):
                        changes, heavy = changes + (new is not old), heavy + is_heavy(new, self.terms)
                        rationed += is_rationed(new, self.terms)
                        set_for[line["line"]], ran[line["line"]] = new, shift
                        yield shift, line, new
                        break

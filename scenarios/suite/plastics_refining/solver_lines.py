"""Discrete lot sizing. A line's set-up is a unit of flow from grade to grade through the shifts."""

from collections import defaultdict
from itertools import permutations
from random import Random

from scenarios.suite.inside.mip import Model, each
from scenarios.suite.plastics_refining.solver_works import Slot, Works
from verifiers.rules.kit import Plan

SLOTS_AT_ONCE = 30
WINDOW = 20  # Slots.
NODES = 300  # For each unit of effort.

Run = tuple[str, int, str]  # A line, a shift and a grade.


class LotSizing:
    def __init__(self, works: Works) -> None:
        self.works, self.model = works, Model()
        self.placed = {
            name: {slot: self.model.variable(-earned) for slot, earned in earnings.items()}
            for name, earnings in works.earnings.items()
        }
        runs = [(line, shift, grade) for line in works.lines for shift in works.shifts for grade in works.grades]
        self.makes = {run: self.model.variable() for run in runs}
        self.keeps = {run: self.model.amount(most=1) for run in runs}
        self.starts = {run: self.model.amount(most=1) for run in runs}
        for line in works.lines:
            self._add_line(line)
        self._add_orders()
        self._add_shared_limits()

    def solve(self, effort: int, seed: int) -> tuple[Plan, float]:
        works, dice = self.works, Random(seed)
        if len(works.lines) * len(works.shifts) <= SLOTS_AT_ONCE:
            best = self.model.solve(NODES * effort)
        else:
            made = {(*slot, works.orders[name]["grade"]) for slot, name in works.insert().items()}
            start = {variable: float(run in made) for run, variable in self.makes.items()}
            best = self.model.improve(
                start, lambda now: self._window(dice), 3 * effort // (2 * works.rounds), bounded=works.rounds == 1
            )
        chosen = {
            slot: name for name, slots in self.placed.items() for slot, one in slots.items() if best.values[one] > 0.5
        }
        return works.plan(chosen), -best.bound

    def _window(self, dice: Random) -> set[int]:
        """Which grades run in some consecutive shifts, on one line or two. Orders can always change places."""
        lines = dice.sample(list(self.works.lines), min(2, len(self.works.lines)))
        length, shifts = WINDOW // len(lines), self.works.shifts
        first = min(max(dice.choice(shifts) - length // 2, shifts.start), shifts.stop - length)
        return {one for (line, shift, _), one in self.makes.items() if line in lines and 0 <= shift - first < length}

    def _add_line(self, line: str) -> None:
        works, model, first = self.works, self.model, self.works.set_for[line]
        before = {grade: [model.amount(most=float(first in ("", grade)))] for grade in works.grades}
        model.limit(each(one for [one] in before.values()), least=1, most=1)
        for shift in works.shifts:
            changes = {pair: model.amount(works.changeover(*pair), 1) for pair in permutations(works.grades, 2)}
            for grade in works.grades:
                keep, start, make = (some[line, shift, grade] for some in (self.keeps, self.starts, self.makes))
                leaving = (one for (old, _), one in changes.items() if old == grade)
                entering = (one for (_, new), one in changes.items() if new == grade)
                model.limit(each([keep, *leaving]), each(before[grade], -1), least=0, most=0)
                model.limit(each(entering), [(start, -1)], least=0, most=0)
                model.limit([(make, 1), (start, -1)], least=0)
                model.limit([(make, 1), (start, -1), (keep, -1)], most=0)
                before[grade] = [keep, start]
            if strips := [one for pair, one in changes.items() if works.strips(*pair)]:
                busy = [self.makes[line, shift - 1, grade] for grade in works.grades if shift - 1 in works.shifts]
                model.limit(each([*strips, *busy]), most=1 if busy else 0)

    def _add_orders(self) -> None:
        fillers = defaultdict[Run, list[int]](list)
        for name, slots in self.placed.items():
            grade = self.works.orders[name]["grade"]
            self.model.limit(each(slots.values()), least=float(self.works.firm(name)), most=1)
            for slot, one in slots.items():
                fillers[*slot, grade].append(one)
                self._add_setup_cut(grade, slots, slot)
        for run, make in self.makes.items():
            self.model.limit(each(fillers[run]), [(make, -1)], least=0, most=0)

    def _add_setup_cut(self, grade: str, slots: dict[Slot, int], since: Slot) -> None:
        """To make an order here or later, the line must keep its grade here or start it by then. It lifts the bound."""
        line, first = since
        later = [one for (other, shift), one in slots.items() if other == line and shift >= first]
        last = max(shift for _, shift in slots)
        starts = (self.starts[line, shift, grade] for shift in range(first, last + 1))
        self.model.limit(each(later), each([self.keeps[line, first, grade], *starts], -1), most=0)

    def _add_shared_limits(self) -> None:
        works, waiting = self.works, defaultdict[int, list[int]](list)
        for name, slots in self.placed.items():
            for (_, made), one in slots.items():
                for shift in works.waits(name, made):
                    waiting[shift].append(one)
        for shift in works.shifts:
            starts = (self.starts[line, shift, grade] for line in works.lines for grade in works.grades)
            self.model.limit(each(starts), most=works.setters(shift))
            if "bay_batches" in works.terms:
                self.model.limit(each(waiting[shift]), most=works.terms["bay_batches"])

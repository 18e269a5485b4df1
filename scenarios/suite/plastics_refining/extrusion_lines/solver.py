"""Puts a works into arrays for the search. A week's decision is the first half of a plan for a fortnight."""

from collections.abc import Sequence
from math import inf
from pathlib import Path

import numpy as np

from scenarios.suite.inside.search import Ints, seeded, steps
from scenarios.suite.plastics_refining.extrusion_lines.solver_bound import upper_bound
from scenarios.suite.plastics_refining.extrusion_lines.solver_prices import negotiated
from scenarios.suite.plastics_refining.extrusion_lines.solver_search import (
    EXCESS,
    FORBIDDEN,
    NONE,
    PROFIT,
    Problem,
    State,
    annealed,
    empty,
    insert,
    load,
)
from verifiers.rules.extrusion_lines_data import IDLE, Record, Works, is_heavy, is_rationed, misfits
from verifiers.rules.kit import Plan, Terms, table

STEPS_PER_SECOND, WEEKLY_STEPS_PER_SECOND, LEAST_WEEKLY_STEPS = 900_000, 60_000, 1600
HOT, WARM, COOLING = 230.0, 20.0, 10
FIRST_PRICE, WARM_PRICE = 400.0, 1500.0
SECONDS_A_CYCLE, MENDING_STEPS_A_CELL, MENDING_TEMPERATURE, MENDING_PRICE = 3, 1100, 75.0, 600.0
FIRST_CHARGE, LATER_CHARGES = 30.0, (50.0, 90.0)
PROMISE = 20_000  # More than any order could lose.
UNSEEN_ORDERS = 250  # What a shift of next week would earn from orders that have yet to come in.


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    model = _whole(case, terms)
    seeded(seed)
    return model.best_plan(effort, steps(STEPS_PER_SECOND, effort), start)


def greedy(case: Path, terms: Terms) -> Plan:
    model = _whole(case, terms)
    return model.plan(model.first_state().grid)


def floor(case: Path, terms: Terms) -> Plan:
    return {"lines": {}}


def bound(case: Path, terms: Terms) -> float:
    model = _whole(case, terms)
    return upper_bound(model.problem, model.promised)


def decide(case: Path, state: Plan, terms: Terms, effort: int, seed: int) -> Plan:
    model = _weeks(case, state, terms, 2)
    length = model.works.week_length
    model.problem.earns[:, length:] -= UNSEEN_ORDERS
    seeded(seed)
    plan = model.best_plan(effort, max(LEAST_WEEKLY_STEPS, steps(WEEKLY_STEPS_PER_SECOND, effort)), None)
    return {"lines": {line: names[:length] for line, names in plan["lines"].items()}}


def decide_greedily(case: Path, state: Plan, terms: Terms) -> Plan:
    model = _weeks(case, state, terms, 1)
    return model.plan(model.first_state().grid)


def decide_least(case: Path, state: Plan, terms: Terms) -> Plan:
    return floor(case, terms)


def _whole(case: Path, terms: Terms) -> "Model":
    works = Works(case, terms)
    set_for = {name: line["set_for"] for name, line in works.lines.items()}
    return Model(works, table(case / "orders.csv"), set_for, range(1, works.shifts + 1))


def _weeks(case: Path, state: Plan, terms: Terms, count: int) -> "Model":
    works, first = Works(case, terms), state["first_shift"]
    shifts = range(first, min(first + count * works.week_length, works.shifts + 1))
    return Model(works, state["orders"], state["set_for"], shifts)


class Model:
    def __init__(self, works: Works, rows: Sequence[Record], set_for: Record, shifts: range) -> None:
        self.works, terms, numbers = works, works.terms, {name: at for at, name in enumerate(works.grades)}
        book = {name: order for name, order in works.orders(rows).items() if not order.barred}
        self.names = sorted(book, key=lambda name: (numbers[book[name].grade], book[name].due))
        orders, grades, lines = [book[name] for name in self.names], works.grades, works.lines
        self.promised = np.array([one.promised and min(one.last, works.shifts) in shifts for one in orders], float)
        grade = _ints([numbers[one.grade] for one in orders])
        limits = [terms.get(term, inf) for term in ("bay_batches", "heavy_lines", "batches_a_week")]
        beside = np.full((len(lines), 2), NONE)
        for left, right in (map([*lines].index, pair) for pair in works.neighbours):
            beside[right, 0], beside[left, 1] = left, right
        self.problem = Problem(
            earns=np.array(
                [
                    [works.earns(one, at) if one.first <= at <= one.last else -FORBIDDEN for at in shifts]
                    for one in orders
                ]
            ),
            fits=_ints(
                [[not any(misfits(at, grades[one.grade], one.width, terms)) for one in orders] for at in lines.values()]
            ),
            is_open=_ints([[(line, at) not in works.stopped for at in shifts] for line in lines]),
            grade=grade,
            grade_starts=np.searchsorted(grade, range(len(grades) + 1)),
            waits_until=_ints([one.due - shifts[0] if "bay_batches" in terms else 0 for one in orders]),
            heavy=_ints([is_heavy(grades[one.grade], terms) for one in orders]),
            rationed=_ints([is_rationed(grades[one.grade], terms) for one in orders]),
            changeover=np.array([[works.changeover(old, new) for new in grades] for old in grades]),
            cleaning=_ints([[works.needs_cleaning(old, new) for new in grades] for old in grades]),
            side_by_side=np.array([[works.side_by_side(one, other) for other in grades] for one in grades]),
            beside=beside,
            set_for=_ints([numbers[set_for[line]] for line in lines]),
            week_starts=np.arange(len(shifts)) // works.week_length * works.week_length,
            limits=np.array([[works.setters(at) for at in shifts], *([most] * len(shifts) for most in limits)], float),
        )

    def first_state(self, start: Plan | None = None) -> State:
        """From `start`, the promised orders and then the richest each go where they add most."""
        problem, numbers = self._rewarded(), {name: at for at, name in enumerate(self.names)}
        state = empty(problem)
        if start:
            lines = [start["lines"][line] for line in self.works.lines]
            load(problem, state, _ints([[numbers.get(name, NONE) for name in names] for names in lines]))
        choices = (problem.earns > -FORBIDDEN).sum(axis=1) * problem.fits.sum(axis=0)
        ranked = np.lexsort([-problem.earns.max(axis=1), self.promised * choices, -self.promised])
        insert(problem, state, ranked[state.cell_of[ranked, 0] == NONE])
        return state

    def best_plan(self, effort: int, annealing_steps: int, start: Plan | None) -> Plan:
        """With little effort, annealing alone: it is quicker to compile, and keeps more of a good start."""
        cycles = effort // SECONDS_A_CYCLE
        return self._negotiated(cycles, start) if cycles > 1 else self._annealed(annealing_steps, start)

    def _annealed(self, count: int, start: Plan | None) -> Plan:
        """A good start is searched coolly and all but within the limits, or a short search would only undo it."""
        state, (temperature, least_price) = self.first_state(start), (WARM, WARM_PRICE) if start else (HOT, 0.0)
        state.prices.fill(FIRST_PRICE)
        return self.plan(annealed(self._rewarded(), state, count, temperature, temperature / COOLING, least_price))

    def _negotiated(self, cycles: int, start: Plan | None) -> Plan:
        """Each cycle lets the lines bargain again from the best grid so far, and mends what they settle on."""
        problem, best = self._rewarded(), self.first_state(start)
        order_prices, prices = np.maximum(0, problem.earns.max(axis=1) - 600), np.zeros_like(problem.limits)
        for cycle in range(cycles):
            charge = LATER_CHARGES[cycle % len(LATER_CHARGES)] if cycle else FIRST_CHARGE
            load(problem, rough := empty(problem), negotiated(problem, best.grid, order_prices, prices, charge))
            rough.prices.fill(FIRST_PRICE)
            grid = annealed(
                problem,
                rough,
                MENDING_STEPS_A_CELL * rough.grid.size,
                MENDING_TEMPERATURE,
                MENDING_TEMPERATURE / COOLING,
                MENDING_PRICE,
            )
            load(problem, mended := empty(problem), grid)
            best = max(best, mended, key=lambda state: (-state.totals[EXCESS], state.totals[PROFIT]))
        return self.plan(best.grid)

    def plan(self, grid: Ints) -> Plan:
        rows = ([IDLE if order == NONE else self.names[order] for order in row] for row in grid)
        return {"lines": dict(zip(self.works.lines, rows, strict=True))}

    def _rewarded(self) -> Problem:
        earns = self.problem.earns
        return self.problem._replace(earns=earns + PROMISE * self.promised[:, None] * (earns > -FORBIDDEN))


def _ints(values: Sequence[object]) -> Ints:
    return np.array(values, np.int64)

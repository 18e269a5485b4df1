"""Plans the lines in turn, each by its longest path, at prices that rise on whatever they ask too much of.

A line also pays for taking what another holds now. That charge grows, so the lines go from sharing out prices to
settling on a plan. Annealing alone seldom finds such long campaigns, but mends the few clashes that are left.
"""

import numpy as np

from scenarios.suite.inside.search import Floats, Ints, compiled, lean
from scenarios.suite.plastics_refining.extrusion_lines.solver_bound import best_run
from scenarios.suite.plastics_refining.extrusion_lines.solver_search import (
    BAY,
    CHILLER,
    FORBIDDEN,
    NONE,
    RATION,
    SETTERS,
    Problem,
    spoilt,
)

ROUNDS, STEP = 600, 0.1
LAST_CHARGE, HEEDS_NEIGHBOURS = 400.0, 80.0  # Below the second, a line heeds its neighbours only in part.
BAY_SHARE = 0.05  # A batch waits for many shifts, so the price of each moves less.


@lean
def _count(p: Problem, line: int, row: Ints, made: Floats, used: Floats, by: int) -> None:
    grade = p.set_for[line]
    for shift in range(len(row)):
        order = row[shift]
        if order != NONE:
            made[order] += by
            used[SETTERS, shift] += by * (p.grade[order] != grade)
            used[CHILLER, shift] += by * p.heavy[order]
            used[RATION, p.week_starts[shift]] += by * p.rationed[order]
            for waiting in range(shift, p.waits_until[order]):
                used[BAY, waiting] += by
            grade = p.grade[order]


@lean
def _price(price: float, charge: float, over: float) -> float:
    """What one more costs, when the other lines are this far over the limit."""
    return max(0.0, price + charge * (over + 0.5))


@compiled
def negotiated(p: Problem, start: Ints, order_prices: Floats, prices: Floats, first_charge: float) -> Ints:
    """A grid that may still repeat an order or pass a limit here and there. The prices are updated in place."""
    grid, made, used = start.copy(), np.zeros(len(p.grade)), np.zeros_like(p.limits)
    (lines, shifts), cells = grid.shape, np.argwhere(p.earns.T > -FORBIDDEN)
    net, beside = np.full((shifts, len(made)), -FORBIDDEN), np.zeros((shifts, len(p.changeover)))
    setters, chiller, bay = np.zeros(shifts), np.zeros(shifts), np.zeros(shifts + 1)
    for line in range(lines):
        _count(p, line, grid[line], made, used, 1)
    for turn in range(ROUNDS):
        charge = first_charge * (LAST_CHARGE / first_charge) ** (turn / ROUNDS)
        for line in np.random.permutation(lines):
            for shift in range(shifts):
                over = used[BAY, shift] - p.limits[BAY, shift]
                bay[shift + 1] = bay[shift] + max(0.0, prices[BAY, shift] + BAY_SHARE * charge * over)
            _count(p, line, grid[line], made, used, -1)
            for shift in range(shifts):
                setters[shift] = _price(prices[SETTERS, shift], charge, used[SETTERS, shift] - p.limits[SETTERS, shift])
                chiller[shift] = _price(prices[CHILLER, shift], charge, used[CHILLER, shift] - p.limits[CHILLER, shift])
                for grade in range(beside.shape[1]):
                    beside[shift, grade] = min(1.0, charge / HEEDS_NEIGHBOURS) * spoilt(p, grid, line, shift, grade)
            for at in range(len(cells)):
                shift, order = cells[at, 0], cells[at, 1]
                cost = _price(order_prices[order], charge, made[order] - 1) + beside[shift, p.grade[order]]
                cost += bay[max(shift, p.waits_until[order])] - bay[shift]
                cost += p.heavy[order] * chiller[shift] + p.rationed[order] * prices[RATION, p.week_starts[shift]]
                net[shift, order] = p.earns[order, shift] - cost
            best_run(p, line, net, setters, grid[line])
            _count(p, line, grid[line], made, used, 1)
        for order in range(len(made)):
            order_prices[order] = max(0.0, order_prices[order] + STEP * charge * (made[order] - 1))
        for kind in range(len(used)):
            for shift in range(shifts):
                rise = (used[kind, shift] - p.limits[kind, shift]) * (BAY_SHARE if kind == BAY else 1.0)
                prices[kind, shift] = max(0.0, prices[kind, shift] + STEP * charge * rise)
    return grid

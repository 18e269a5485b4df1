"""Anneals a grid of lines by shifts. A move is a few calls of `put`, which keeps every total up to date.

The shared limits may be passed at a price, which rises while one stays passed. Only a grid within them all is kept.
"""

from math import log
from typing import NamedTuple, cast

import numpy as np

from scenarios.suite.inside.search import Floats, Ints, below, compiled, lean

# As plain ints these would be literal types to numba, which would compile their callees again for each.
NONE, FORWARD = cast(int, np.int64(-1)), cast(int, np.int64(1))
FORBIDDEN = 1e6
SETTERS, BAY, CHILLER, RATION = range(4)
PROFIT, PENALTY, EXCESS, EDITS = range(4)
REPRICINGS, LONGEST_SWAP = 400, 24


class Problem(NamedTuple):
    """Shifts count from 0. Orders are sorted by grade, and then by due shift."""

    earns: Floats  # By order and shift. -FORBIDDEN outside its window.
    fits: Ints  # By line and order.
    is_open: Ints  # By line and shift.
    grade: Ints
    grade_starts: Ints  # Each grade's first order, and then the number of orders.
    waits_until: Ints
    heavy: Ints
    rationed: Ints
    changeover: Floats
    cleaning: Ints
    side_by_side: Floats
    beside: Ints  # By line: the line on each side of it, or NONE.
    set_for: Ints
    week_starts: Ints  # By shift, the first shift of its week, which is where the week's ration is counted.
    limits: Floats  # By kind of limit and shift.


class State(NamedTuple):
    grid: Ints
    cell_of: Ints  # By order: its line and shift, or NONE.
    used: Floats
    prices: Floats
    totals: Floats
    edits: Ints  # Each line, shift and former order, to undo a move with.
    moving: Ints  # Room for the orders that a move has lifted.


def empty(p: Problem) -> State:
    lines, shifts = p.is_open.shape
    grid, cells = np.full((lines, shifts), NONE), np.full((len(p.grade), 2), NONE)
    edits, moving = np.zeros((16 * shifts, 3), np.int64), np.zeros(2 * shifts, np.int64)
    return State(grid, cells, np.zeros_like(p.limits), np.full_like(p.limits, FORBIDDEN), np.zeros(4), edits, moving)


@lean
def _use(p: Problem, s: State, kind: int, shift: int, by: int) -> None:
    s.used[kind, shift] += by
    if s.used[kind, shift] + (by < 0) > p.limits[kind, shift]:
        s.totals[EXCESS] += by
        s.totals[PENALTY] += by * s.prices[kind, shift]


@lean
def _link(p: Problem, s: State, old: int, ran: int, new: int, shift: int, by: int) -> None:
    """Counts, or takes back, going from a grade that last ran in shift `ran` to another in `shift`."""
    if old != new:
        dirty = ran == shift - 1 and p.cleaning[old, new] and p.week_starts[shift] != shift
        s.totals[PROFIT] -= by * (FORBIDDEN if dirty else p.changeover[old, new])
        _use(p, s, SETTERS, shift, by)


@lean
def spoilt(p: Problem, grid: Ints, line: int, shift: int, grade: int) -> float:
    cost = 0.0
    for side in range(2):
        other = p.beside[line, side]
        if other != NONE and grid[other, shift] != NONE:
            cost += p.side_by_side[grade, p.grade[grid[other, shift]]]
    return cost


@lean
def put(p: Problem, s: State, line: int, shift: int, order: int) -> None:
    """Replaces what is in a cell with an order that is not yet made, or with NONE."""
    before, after, shifts, former = shift - 1, shift + 1, s.grid.shape[1], s.grid[line, shift]
    while before >= 0 and s.grid[line, before] == NONE:
        before -= 1
    while after < shifts and s.grid[line, after] == NONE:
        after += 1
    previous = p.grade[s.grid[line, before]] if before >= 0 else p.set_for[line]
    for by in range(-1, 2, 2):
        one, grade, ran = former if by < 0 else order, previous, before
        if one != NONE:
            grade, ran = p.grade[one], shift
            _link(p, s, previous, before, grade, shift, by)
            s.totals[PROFIT] += by * (p.earns[one, shift] - spoilt(p, s.grid, line, shift, grade))
            s.cell_of[one, 0], s.cell_of[one, 1] = NONE if by < 0 else line, shift
            for waiting in range(shift, p.waits_until[one]):
                _use(p, s, BAY, waiting, by)
            if p.heavy[one]:
                _use(p, s, CHILLER, shift, by)
            if p.rationed[one]:
                _use(p, s, RATION, p.week_starts[shift], by)
        if after < shifts:
            _link(p, s, grade, ran, p.grade[s.grid[line, after]], after, by)
    s.grid[line, shift] = order


@lean
def allowed(p: Problem, line: int, shift: int, order: int) -> bool:
    return bool(p.earns[order, shift] > -FORBIDDEN and p.fits[line, order] and p.is_open[line, shift])


@compiled
def insert(p: Problem, s: State, orders: Ints) -> None:
    """Puts each order in turn into the free cell where it adds most, if it adds anything."""
    for order in orders:
        most, best_line, best_shift = s.totals[PROFIT] - s.totals[PENALTY], NONE, NONE
        for shift in range(s.grid.shape[1]):
            for line in range(s.grid.shape[0] if p.earns[order, shift] > 0 else 0):
                if s.grid[line, shift] == NONE and allowed(p, line, shift, order):
                    put(p, s, line, shift, order)
                    if s.totals[PROFIT] - s.totals[PENALTY] > most + 1e-6:
                        most, best_line, best_shift = s.totals[PROFIT] - s.totals[PENALTY], line, shift
                    put(p, s, line, shift, NONE)
        if best_line != NONE:
            put(p, s, best_line, best_shift, order)


@compiled
def load(p: Problem, s: State, grid: Ints) -> None:
    for line in range(grid.shape[0]):
        for shift in range(grid.shape[1]):
            order = grid[line, shift]
            if order != NONE and s.cell_of[order, 0] == NONE and allowed(p, line, shift, order):
                put(p, s, line, shift, order)


@lean
def _edit(p: Problem, s: State, line: int, shift: int, order: int) -> None:
    if s.grid[line, shift] != order:
        count = int(s.totals[EDITS])
        s.edits[count, 0], s.edits[count, 1], s.edits[count, 2] = line, shift, s.grid[line, shift]
        s.totals[EDITS] += 1
        put(p, s, line, shift, order)


@lean
def _richest(p: Problem, s: State, line: int, shift: int, grade: int) -> int:
    """The best order of this grade that is not yet made and could go in this cell."""
    most, best = 0.0, NONE
    for order in range(p.grade_starts[grade], p.grade_starts[grade + 1]):
        if s.cell_of[order, 0] == NONE and p.earns[order, shift] > most and allowed(p, line, shift, order):
            most, best = p.earns[order, shift], order
    return best


@lean
def _settle(p: Problem, s: State, line: int, shift: int, order: int) -> None:
    """Puts the order here or, if it cannot go, another of its grade."""
    if order != NONE and (s.cell_of[order, 0] != NONE or not allowed(p, line, shift, order)):
        order = _richest(p, s, line, shift, p.grade[order])
    _edit(p, s, line, shift, order)


@lean
def _offer(p: Problem, s: State, order: int) -> None:
    """An order that has lost its cell takes that of a poorer one of its grade."""
    if order != NONE and s.cell_of[order, 0] == NONE:
        most, best = 0.0, NONE
        for other in range(p.grade_starts[p.grade[order]], p.grade_starts[p.grade[order] + 1]):
            line, shift = s.cell_of[other, 0], s.cell_of[other, 1]
            if line != NONE and p.earns[order, shift] - p.earns[other, shift] > most and allowed(p, line, shift, order):
                most, best = p.earns[order, shift] - p.earns[other, shift], other
        if best != NONE:
            _edit(p, s, s.cell_of[best, 0], s.cell_of[best, 1], order)


@lean
def _edge(p: Problem, s: State, line: int, shift: int, step: int) -> int:
    """The last cell, going this way, of the campaign or the idle spell that this cell is in."""
    here = s.grid[line, shift]
    while 0 <= shift + step < s.grid.shape[1]:
        there = s.grid[line, shift + step]
        if (here == NONE) != (there == NONE) or p.grade[here] != p.grade[there]:
            break
        shift += step
    return shift


@lean
def _grade_near(p: Problem, s: State, line: int, shift: int) -> int:
    near = s.grid[line, min(max(shift + 2 * below(2) - 1, 0), s.grid.shape[1] - 1)]
    return int(p.grade[near if near != NONE and np.random.random() < 0.75 else below(len(p.grade))])


@lean
def _campaign(p: Problem, s: State, line: int, shift: int, length: int) -> None:
    """Gives some cells to one grade, taking its orders from wherever they are."""
    grade, step, lifted = _grade_near(p, s, line, shift), 2 * below(2) - 1, 0
    first, count = p.grade_starts[grade], p.grade_starts[grade + 1] - p.grade_starts[grade]
    while lifted < length and 0 <= shift < s.grid.shape[1]:
        order, former = _richest(p, s, line, shift, grade), s.grid[line, shift]
        for _ in range(count if order == NONE or np.random.random() < 0.6 else 0):
            other = first + below(count)
            if allowed(p, line, shift, other) and other != former:
                order = other
                break
        if order == NONE:
            break
        old_line, old_shift = s.cell_of[order, 0], s.cell_of[order, 1]
        if old_line != NONE:
            _edit(p, s, old_line, old_shift, NONE)
        _edit(p, s, line, shift, order)
        if old_line != NONE and former != NONE and np.random.random() < 0.4:
            _settle(p, s, old_line, old_shift, former)
        elif old_line != NONE:
            refill = _richest(p, s, old_line, old_shift, _grade_near(p, s, old_line, old_shift))
            _edit(p, s, old_line, old_shift, refill)
        s.moving[lifted] = former
        lifted, shift = lifted + 1, shift + step
    for at in range(lifted):
        _offer(p, s, s.moving[at])


@lean
def _rearrange(p: Problem, s: State, line: int, start: int, other: int, its_start: int, length: int, turn: int) -> None:
    """Turns a ring made of a stretch of one line and, if the lines differ, a stretch of the other."""
    count = length if line == other else 2 * length
    for at in range(count):
        row, shift = (line, start + at) if at < length else (other, its_start + at - length)
        s.moving[at] = s.grid[row, shift]
        _edit(p, s, row, shift, NONE)
    for at in range(count):
        row, shift = (line, start + at) if at < length else (other, its_start + at - length)
        _settle(p, s, row, shift, s.moving[(at + turn) % count])
    for at in range(count):
        _offer(p, s, s.moving[at])


@lean
def _move(p: Problem, s: State) -> None:
    lines, shifts = s.grid.shape
    line, shift, kind = below(lines), below(shifts), np.random.random()
    if kind < 0.02:
        _edit(p, s, line, shift, NONE)
    elif kind < 0.8:
        _campaign(p, s, line, shift, 1 if kind < 0.68 else 2 + below(3))
    else:
        other = line if kind < 0.9 else below(lines)
        start, end = _edge(p, s, line, shift, -FORWARD), _edge(p, s, line, shift, FORWARD)
        first_length, more = end - start + 1, line == other
        while end + 1 < shifts and end - start < LONGEST_SWAP and (more or np.random.random() < 0.35):
            end, more = _edge(p, s, line, end + 1, FORWARD), False
        length = end - start + 1
        near = start if np.random.random() < 0.6 else min(max(start + below(9) - 4, 0), shifts - length)
        turn = first_length if np.random.random() < 0.5 else 1 if np.random.random() < 0.5 else length - 1
        _rearrange(p, s, line, start, other, near, length, turn if line == other else length)


@lean
def _reprice(p: Problem, s: State, closing: bool, least_price: float) -> None:
    """Towards the close every price rises, so that the search ends within all the limits."""
    for kind in range(p.limits.shape[0]):
        for shift in range(p.limits.shape[1]):
            factor = 1.15 if s.used[kind, shift] > p.limits[kind, shift] else 1.0 if closing else 0.97
            factor *= 1.06 if closing else 1.0
            s.prices[kind, shift] = min(max(s.prices[kind, shift] * factor, least_price), FORBIDDEN)


@compiled
def annealed(p: Problem, s: State, count: int, temperature: float, coldest: float, least_price: float) -> Ints:
    """The best grid within the limits that is found from this state."""
    best, most = s.grid.copy(), -np.inf if s.totals[EXCESS] else s.totals[PROFIT]
    cooling = (coldest / temperature) ** (1 / REPRICINGS)
    for stage in range(REPRICINGS):
        _reprice(p, s, stage > 0.8 * REPRICINGS, max(temperature, least_price))
        for _ in range(count // REPRICINGS):
            s.totals[EDITS] = s.totals[PENALTY] = 0
            least = s.totals[PROFIT] + temperature * log(1 - np.random.random())
            _move(p, s)
            if s.totals[PROFIT] - s.totals[PENALTY] < least:
                for at in range(int(s.totals[EDITS]) - 1, -1, -1):
                    put(p, s, s.edits[at, 0], s.edits[at, 1], s.edits[at, 2])
            elif s.totals[EXCESS] == 0 and s.totals[PROFIT] > most + 1e-6:
                best, most = s.grid.copy(), s.totals[PROFIT]
        temperature *= cooling
    return best

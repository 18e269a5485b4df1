"""Annealing over each line's sequence of orders. An order that its place does not suit is passed over, and shorted.

The rows of a state are the lines, then the stock lots, then the orders left out. Column 0 is a row's length.
"""

from math import inf, log
from typing import NamedTuple

import numpy as np

from scenarios.suite.inside.search import Floats, Ints, below, compiled, lean
from verifiers.rules.food_lines_data import clear_start

PRODUCT, QUANTITY, READY, FRESH, LATEST, DUE, FINE, SHORT, SCARCE, LASTS, ROOM, SOIL, FEE = range(13)
FREE_AT, LAST, DIRT, RUN_COST = range(4)
RINSE, WASH, TAINTS = range(3)
JOIN, NEW_RUN, WASH_FIRST, SHORTED = range(4)
OVERDRAWN = 300.0  # For each unit of the scarce ingredient beyond its limit.
clear = lean(clear_start)


class Arrays(NamedTuple):
    orders: Floats  # By row and order. ROOM is 0 where the row cannot take the order.
    lines: Floats
    changes: Floats
    nearest: Ints
    timetable: Floats  # Each order's end, and how its run begins, as last costed.
    batches: bool
    rate: float
    soil_limit: float
    scarce_limit: float
    stop_from: float
    stop_lasts: float


@lean
def costed(week: Arrays, row: int, sequence: Ints, marks: Ints) -> tuple[float, float]:
    """A row's cost, and what it uses of the scarce ingredient. A mark asks for a new run or an early wash."""
    orders, changes, timetable = week.orders[row], week.changes, week.timetable
    cost = used = load = latest = 0.0
    if row >= len(week.lines):
        for place in range(1, sequence[0] + 1):
            at = sequence[place]
            fits = load + orders[at, QUANTITY] <= orders[at, ROOM]
            load += orders[at, QUANTITY] * fits
            cost += orders[at, SHORT] * (not fits)
            timetable[at, 1] = NEW_RUN if fits else SHORTED
        return cost, used
    now, last, dirt = week.lines[row, FREE_AT], int(week.lines[row, LAST]), week.lines[row, DIRT]
    for place in range(1, sequence[0] + 1):
        at = sequence[place]
        product, quantity, end = int(orders[at, PRODUCT]), orders[at, QUANTITY], max(now, orders[at, FRESH])
        joins = week.batches and product == last and marks[at] == JOIN and load + quantity <= orders[at, ROOM]
        if joins and end <= min(latest, orders[at, LATEST]) and load > 0:
            now, load, latest, kind = end, load + quantity, min(latest, orders[at, LATEST]), JOIN
        else:
            washed = changes[last, product, TAINTS] > 0 or marks[at] == WASH_FIRST
            washed = washed or dirt + orders[at, SOIL] > week.soil_limit
            gap, lasts = changes[last, product, WASH if washed else RINSE], orders[at, LASTS]
            start = max(now + gap, orders[at, READY], orders[at, FRESH] - lasts)
            end = lasts + (clear(start, lasts, week.stop_from, week.stop_lasts) if week.stop_lasts else start)
            if end > orders[at, LATEST] or quantity > orders[at, ROOM]:
                cost += orders[at, SHORT]
                timetable[at, 1] = SHORTED
                continue
            now, last, load, latest, kind = end, product, quantity, orders[at, LATEST], NEW_RUN + washed
            dirt = orders[at, SOIL] + (0 if washed else dirt)
            cost += week.lines[row, RUN_COST] + gap * week.rate
            cost += orders[at, FEE] + orders[at, FINE] * max(0.0, end - orders[at, DUE])
        used += orders[at, SCARCE]
        timetable[at, 0], timetable[at, 1] = now, kind
    return cost, used


@compiled
def inserted(week: Arrays, state: Ints, marks: Ints, waiting: Ints) -> None:
    """Puts each waiting order where it adds least."""
    trial, single = state[0].copy(), np.zeros(1, dtype=np.int64)
    for at in waiting:
        single[0], least, best_row, best_place, spare = at, inf, 0, 0, week.scarce_limit
        for row in range(len(week.lines)):
            spare -= costed(week, row, state[row], marks)[1]
        for row in range(len(state) - 1, -1, -1):
            cost, used = costed(week, row, state[row], marks)
            for place in range(state[row, 0] + 1, 0, -1):
                _splice(trial, state[row], place, place, single, 0, 1)
                more, needs = costed(week, row, trial, marks)
                if more - cost < least - 1e-6 and needs - used <= max(spare, 0):
                    least, best_row, best_place = more - cost, row, place
        _splice(trial, state[best_row], best_place, best_place, single, 0, 1)
        _append(state[best_row], 0, trial, 1, trial[0] + 1)


@compiled
def improved(week: Arrays, state: Ints, marks: Ints, count: int, heat: float, coldest: float) -> tuple[Ints, Ints]:
    places, totals = np.zeros((len(marks), 2), dtype=np.int64), np.zeros((len(state), 2))
    one, other, best, best_marks = state[0].copy(), state[0].copy(), state.copy(), marks.copy()
    for row in range(len(state)):
        totals[row, 0], totals[row, 1] = costed(week, row, state[row], marks)
        _adopt(state, places, row, state[row])
    cooling, excess = (coldest / heat) ** (1 / count), totals[:, 1].sum() - week.scarce_limit
    cost = least = OVERDRAWN * max(0.0, excess)
    for _ in range(count):
        heat *= cooling
        at = below(len(marks))
        first, mark = places[at, 0], marks[at]
        second = _moved(week, state, places, marks, at, one, other)
        if second < 0:
            continue
        cost_one, used_one = costed(week, first, one, marks)
        change, more, cost_other, used_other = cost_one - totals[first, 0], used_one - totals[first, 1], 0.0, 0.0
        if second != first:
            cost_other, used_other = costed(week, second, other, marks)
            change, more = change + cost_other - totals[second, 0], more + used_other - totals[second, 1]
        change += OVERDRAWN * (max(0.0, excess + more) - max(0.0, excess))
        if change > -heat * log(1 - np.random.random()):
            marks[at] = mark
            continue
        cost, excess, totals[first, 0], totals[first, 1] = cost + change, excess + more, cost_one, used_one
        _adopt(state, places, first, one)
        if second != first:
            totals[second, 0], totals[second, 1] = cost_other, used_other
            _adopt(state, places, second, other)
        if cost < least - 1e-6 and excess <= 0 and heat < 1.2 * coldest:
            least, best, best_marks = cost, state.copy(), marks.copy()
    return best, best_marks


@lean
def _moved(week: Arrays, state: Ints, places: Ints, marks: Ints, at: int, one: Ints, other: Ints) -> int:
    """Exchanges a stretch around `at` for another, perhaps empty. Gives the other's row, or -1 for no move."""
    first, place, kind = places[at, 0], places[at, 1], np.random.random()
    source = state[first]
    if kind < 0.04:
        marks[at] = JOIN if marks[at] != JOIN else NEW_RUN + below(2) if week.batches else WASH_FIRST
        _append(one, 0, source, 1, source[0] + 1)
        return int(first)
    if kind < 0.6:
        near = week.nearest[at, below(1 + below(week.nearest.shape[1]))]
        second, target = places[near, 0], places[near, 1]
    else:
        second = below(len(week.lines)) if kind < 0.94 else len(state) - 1 if kind < 0.97 else below(len(state))
        target = max(1, min(state[second, 0], place * state[second, 0] // source[0] + below(11) - 5))
    sink, kind = state[second], np.random.random()
    a, b = _stretch(week, source, place, first)
    c, d = _stretch(week, sink, target, second) if sink[0] else (1, 1)
    if kind < 0.55:
        c = d = c if kind < 0.275 else d
    elif kind < 0.6 and first != second and max(first, second) < len(week.lines):
        b, d = source[0] + 1, sink[0] + 1
    if first != second:
        _splice(one, source, a, b, sink, c, d)
        _splice(other, sink, c, d, source, a, b)
        return int(second)
    if c < a:
        a, b, c, d = c, d, a, b
    if b > c:
        return -1
    length = _append(one, _append(one, _append(one, 0, source, 1, a), source, c, d), source, b, c)
    _append(one, _append(one, length, source, a, b), source, d, source[0] + 1)
    return int(second)


@lean
def _stretch(week: Arrays, sequence: Ints, place: int, row: int) -> tuple[int, int]:
    """An order alone, or with its neighbours of the same product, and sometimes with the next products too."""
    kind, products, begin, end = np.random.random(), week.orders[0, :, PRODUCT], place, place + 1
    if kind < 0.3 or row >= len(week.lines):
        return begin, end
    while kind > 0.4 and begin > 1 and products[sequence[begin - 1]] == products[sequence[place]]:
        begin -= 1
    if kind > 0.75:
        end = min(sequence[0] + 1, end + 1 + below(10))
    while end <= sequence[0] and products[sequence[end]] == products[sequence[end - 1]]:
        end += 1
    return begin, end


@lean
def _append(target: Ints, length: int, source: Ints, begin: int, end: int) -> int:
    for place in range(begin, end):
        length += 1
        target[length] = source[place]
    target[0] = length
    return length


@lean
def _adopt(state: Ints, places: Ints, row: int, sequence: Ints) -> None:
    for place in range(1, sequence[0] + 1):
        state[row, place], places[sequence[place], 0], places[sequence[place], 1] = sequence[place], row, place
    state[row, 0] = sequence[0]


@lean
def _splice(target: Ints, source: Ints, a: int, b: int, other: Ints, c: int, d: int) -> None:
    """`source`, with its stretch from a to b replaced by the other's from c to d."""
    _append(target, _append(target, _append(target, 0, source, 1, a), other, c, d), source, b, source[0] + 1)

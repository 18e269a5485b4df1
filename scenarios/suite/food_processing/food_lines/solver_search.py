"""Annealing over each row's sequence of orders, by exchanging one stretch for another.

A trial is costed from its first change, and at first only a little way past its last, which is enough to refuse most.
The scarce ingredient may be overdrawn for a while, at a toll that rises meanwhile.
"""

from math import inf, log

import numpy as np

from scenarios.suite.food_processing.food_lines.solver_costing import (
    COST,
    JOIN,
    NEW_RUN,
    PRODUCT,
    ROOM,
    USED,
    WASH_FIRST,
    Arrays,
    costed,
)
from scenarios.suite.inside.search import Ints, below, compiled, lean

GLANCE, TOLL_CHANGES = 3, 1000
SETTLING = 0.08  # The last share of the search, in which the heat falls to nothing.

Move = tuple[int, int, int, int, int, int]
"""A row, and where its stretch begins and ends, and then the same for the other stretch, which may be empty."""


@compiled
def inserted(week: Arrays, state: Ints, marks: Ints, waiting: Ints) -> None:
    """Puts each waiting order where it adds least."""
    trial, yes, one = state[0].copy(), len(state) > 0, min(1, len(state))  # A literal would be compiled for apart.
    for at in waiting:
        least, best_row, best_place, spare = inf, 0, 0, week.scarce_limit
        for row in range(len(state)):
            spare -= costed(week, row, state[row], marks, len(marks) + row, yes)[1]
        for row in range(len(state) - 1, -1, -1):
            end = state[row, 0] + 1
            final = _before(state, row, end)
            for place in range(end, 0, -1):
                trial[1] = at
                _append(trial, one, state[row], place, end)
                cost, used = costed(week, row, trial, marks, _before(state, row, place), not yes)
                more, needs = cost - week.trace[final, COST], used - week.trace[final, USED]
                if more < least - 1e-6 and needs <= max(spare, 0):
                    least, best_row, best_place = more, row, place
        trial[1] = at
        length = _append(trial, one, state[best_row], best_place, state[best_row, 0] + 1)
        _append(state[best_row], best_place - 1, trial, one, length + 1)


@compiled
def improved(
    week: Arrays, state: Ints, marks: Ints, schedule: tuple[int, float, float], hope: float
) -> tuple[Ints, Ints]:
    """`hope` is what a trial may be expected to save past the first glance."""
    count, heat, coldest = schedule
    places, tails = np.zeros((len(marks), 2), dtype=np.int64), np.zeros((2, state.shape[1]), dtype=np.int64)
    best, best_marks, cost, excess, whole = state.copy(), marks.copy(), 0.0, -week.scarce_limit, len(marks)
    for row in range(len(state)):
        _adopt(week, state, places, marks, row, min(1, whole), state[row])
        excess += week.trace[_before(state, row, state[row, 0] + 1), USED]
    settling = 1 + int(SETTLING * count)
    cooling, toll, least = (coldest / heat) ** (1 / count), 10.0, 0.0 if excess <= 0 else inf
    for number in range(count):
        heat = min(heat * cooling, 1.2 * coldest * (count - number) / settling if count - number < settling else inf)
        if number % (1 + count // TOLL_CHANGES) == 0:
            toll = toll * 1.1 if excess > 0 else max(0.1, toll * 0.95)
        at = below(len(marks))
        mark, move = marks[at], _drawn(week, state, places, marks, at)
        if move[0] < 0:
            continue
        allowed = toll * max(0.0, excess) - heat * log(1 - np.random.random())
        change, more = _tried(week, state, marks, move, tails, min(GLANCE, whole))
        if change + toll * max(0.0, excess + more) <= allowed - hope * log(1 - np.random.random()):
            change, more = _tried(week, state, marks, move, tails, whole)
            if change + toll * max(0.0, excess + more) <= allowed:
                cost, excess = cost + change, excess + more
                for side in range(1 + (move[0] != move[3])):
                    row, begin = (move[3], move[4]) if side else (move[0], move[1])
                    _adopt(week, state, places, marks, row, begin, tails[side])
                if cost < least - 1e-6 and excess <= 0 and count - number < settling:
                    least, best, best_marks = cost, state.copy(), marks.copy()
                continue
        marks[at] = mark
    return best, best_marks


@lean
def _drawn(week: Arrays, state: Ints, places: Ints, marks: Ints, at: int) -> Move:
    """A stretch around `at`, and another. Its row is -1 for no move. Within a row, the earlier stretch comes first."""
    first, place, kind, lines = places[at, 0], places[at, 1], np.random.random(), len(week.run_costs)
    if kind < 0.04:
        marks[at] = JOIN if marks[at] != JOIN else NEW_RUN + below(2) if week.batches else WASH_FIRST
        return first, place, place, first, place, place + 1
    if kind < 0.6:
        near = week.nearest[at, below(1 + below(week.nearest.shape[1]))]
        second, target = places[near, 0], places[near, 1]
    else:
        second = below(lines) if kind < 0.94 else _lot_for(week, at)
        target = max(1, min(state[second, 0], place * state[second, 0] // state[first, 0] + below(11) - 5))
    kind = np.random.random()
    a, b = _stretch(week, state[first], place, first)
    c, d = _stretch(week, state[second], target, second) if state[second, 0] else (1, 1)
    if kind < 0.55:
        c = d = c if kind < 0.275 else d
    elif kind < 0.58 and first != second and max(first, second) < lines:
        b, d = state[first, 0] + 1, state[second, 0] + 1
    if first == second and c < a:
        a, b, c, d = c, d, a, b
    idle = first == second and (b > c or (b == c and (a == b or c == d)) or first == len(state) - 1)
    return -1 if idle else first, a, b, second, c, d


@lean
def _tried(week: Arrays, state: Ints, marks: Ints, move: Move, tails: Ints, reach: int) -> tuple[float, float]:
    """What a move adds to the cost and to the use of the scarce ingredient, up to `reach` orders past its stretches.

    It leaves each row in `tails`, from the first change on.
    """
    first, a, b, second, c, d = move
    change = more = 0.0
    for side in range(1 + (first != second)):
        tail, length = tails[side], _append(tails[side], a - a, state[second], c, d)
        if first == second:
            length, b = _append(tail, _append(tail, length, state[first], b, c), state[first], a, b), d
        end = min(state[first, 0] + 1, b + reach)
        _append(tail, length, state[first], b, end)
        cost, used = costed(week, first, tail, marks, _before(state, first, a), reach < 0)
        final = _before(state, first, end)
        change, more = change + cost - week.trace[final, COST], more + used - week.trace[final, USED]
        first, a, b, second, c, d = second, c, d, first, a, b
    return change, more


@lean
def _adopt(week: Arrays, state: Ints, places: Ints, marks: Ints, row: int, begin: int, tail: Ints) -> None:
    costed(week, row, tail, marks, _before(state, row, begin), begin > 0)
    for index in range(1, tail[0] + 1):
        at, place = tail[index], begin + index - 1
        state[row, place], places[at, 0], places[at, 1] = at, row, place
    state[row, 0] = begin + tail[0] - 1


@lean
def _before(state: Ints, row: int, place: int) -> int:
    """The trace's entry for how the row stands before this place."""
    return int(state[row, place - 1] if place > 1 else state.shape[1] - 2 + row)


@lean
def _lot_for(week: Arrays, at: int) -> int:
    """The row of a stock lot that suits this order, or else that of the orders left out."""
    lines, lots = len(week.run_costs), len(week.orders) - len(week.run_costs) - 1
    offset = below(lots)
    for index in range(lots):
        if week.orders[lines + (offset + index) % lots, at, ROOM] > 0:
            return lines + (offset + index) % lots
    return lines + lots


@lean
def _stretch(week: Arrays, sequence: Ints, place: int, row: int) -> tuple[int, int]:
    """An order alone, or with its neighbours of the same product, and sometimes with the next products too."""
    kind, products, begin, end = np.random.random(), week.orders[0, :, PRODUCT], place, place + 1
    if kind < 0.3 or row >= len(week.run_costs):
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

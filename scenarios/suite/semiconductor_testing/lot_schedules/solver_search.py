"""Annealing over the order of booking, the machines and the lots sent out.

`genes` has three rows. ORDER lists lots, and a lot's nth place there books its nth step, with any readout that must
follow in time. A trial is booked from the last checkpoint before its first change, and given up once it falls behind.
"""

from math import log
from typing import NamedTuple

import numpy as np

from scenarios.suite.inside.search import INFEASIBLE, Floats, Ints, below, compiled, inlined, lean
from scenarios.suite.semiconductor_testing.lot_schedules import solver_shop
from scenarios.suite.semiconductor_testing.lot_schedules.solver_shop import (
    COUNT,
    DUE,
    FIRST,
    HOUR_COST,
    LAST,
    LATE_COST,
    LEADER,
    PLACES,
    PRICE,
    QUANTITY,
    READY,
    SETUP,
    WAIT,
    WINDOW,
    Shop,
)
from verifiers.rules.lot_schedules_data import NEVER

ORDER, MACHINE, SENT = range(3)
CHECKPOINT, REACH, SORT_EVERY = 8, 30, 400

earliest, occupy = inlined(solver_shop.earliest), inlined(solver_shop.occupy)


class Trace(NamedTuple):
    """How the current genes were booked."""

    boards: Ints  # One for each checkpoint, and a last to work in. Each lot's next step and time end a board.
    costs: Floats  # Before each place in the order.
    steps: Ints  # At each place.
    ends: Ints
    starts: Ints  # Of each step.


@lean
def book(shop: Shop, genes: Ints, trace: Trace, first: int, last: int, allowed: float) -> float:
    """The cost of genes that differ from the trace's in these places. A negative allowance records a new trace."""
    board, places, recording = trace.boards[-1], len(trace.steps), allowed < 0
    nexts, times = len(board) - 2 * len(shop.lots), len(board) - len(shop.lots)
    first -= first % CHECKPOINT
    _copy(trace.boards[first // CHECKPOINT], board)
    cost: float = trace.costs[first]
    for place in range(first, places):
        if recording:
            trace.costs[place] = cost
            if place % CHECKPOINT == 0:
                _copy(board, trace.boards[place // CHECKPOINT])
        elif place > last and cost > trace.costs[place] + allowed:
            return INFEASIBLE
        lot = genes[ORDER, place]
        step = board[nexts + lot]
        final = step + (not shop.steps[step, LAST] and shop.steps[step + 1, WINDOW] < NEVER)
        board[nexts + lot], end, start, read = final + 1, 0, 0, 0
        if genes[SENT, lot]:
            cost += shop.lots[lot, PRICE] if shop.steps[final, LAST] else 0.0
        else:
            machine, reader = genes[MACHINE, shop.steps[step, LEADER]], genes[MACHINE, final]
            start = earliest(shop, board, step, machine, board[times + lot] + shop.steps[step, WAIT])
            while final > step:
                end = start + shop.hours[step, machine]
                read = earliest(shop, board, final, reader, end + shop.steps[final, WAIT])
                if read <= end + shop.steps[final, WINDOW]:
                    break
                start = earliest(shop, board, step, machine, start + read - end - shop.steps[final, WINDOW])
            end = occupy(shop, board, step, machine, start)
            if final > step:
                end = occupy(shop, board, final, reader, read)
            board[times + lot] = end
            cost += shop.fees[step, machine]
            if shop.steps[final, LAST]:
                cost += shop.lots[lot, HOUR_COST] * (end - shop.lots[lot, READY])
                cost += shop.lots[lot, LATE_COST] * max(0.0, end - shop.lots[lot, DUE])
        if recording:
            trace.starts[final] = read
            trace.steps[place], trace.ends[place], trace.starts[step] = step, end, start
    return cost


@compiled
def annealed(shop: Shop, genes: Ints, trace: Trace, schedule: tuple[int, float, float], slack: float) -> Ints:
    """`slack` is how far a trial may fall behind, in the hope of catching up."""
    count, temperature, coldest = schedule
    cooling, zero = (coldest / temperature) ** (1 / count), count - count  # A literal would be compiled for apart.
    trial, best = genes.copy(), genes.copy()
    kept, tried = genes.reshape(-1), trial.reshape(-1)
    least = cost = book(shop, genes, trace, zero, zero, -1.0)
    for number in range(count):
        temperature *= cooling
        if number % SORT_EVERY == 0:
            book(shop, genes, trace, zero, zero, -1.0)  # The last sort may have left the ends in another order.
        first, last = _change(shop, trial, trace) if number % SORT_EVERY else _sort(trial, trace)
        allowed = -temperature * log(1 - np.random.random())
        found = book(shop, trial, trace, first, last, allowed + slack) if first >= 0 else INFEASIBLE
        if found <= cost + allowed and (found != cost or number % 4 == 0):  # Recording takes long, so few ties pass.
            cost = book(shop, trial, trace, first, last, -1.0)
            _copy(tried, kept)
            if cost < least:
                best, least = genes.copy(), cost
        else:
            _copy(kept, tried)
    return best


@lean
def _copy(source: Ints, target: Ints) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@lean
def _sort(genes: Ints, trace: Trace) -> tuple[int, int]:
    """Put the order in that of the steps' ends, so that neighbours in it are neighbours in time."""
    ends, order = trace.ends, genes[ORDER]
    for place in range(1, len(ends)):
        at, end, lot = place, ends[place] or ends[place - 1], order[place]  # A lot that is sent out has no ends.
        while at and ends[at - 1] > end:
            ends[at], order[at], at = ends[at - 1], order[at - 1], at - 1
        ends[at], order[at] = end, lot
    return 0, len(ends)


@lean
def _change(shop: Shop, genes: Ints, trace: Trace) -> tuple[int, int]:
    """A random move. Gives the first and last places that it affects, or -1 if it cannot be made."""
    places, kind = len(trace.steps), np.random.random()
    reach = min(REACH, places // 2)
    here = below(places)
    there = _partner(shop, genes, trace, here, places if kind < 0.05 else reach)
    first, last, step, other = min(here, there), max(here, there), trace.steps[here], trace.steps[there]
    lot, machine, target = genes[ORDER, here], genes[MACHINE, step], genes[MACHINE, other]
    if kind < 0.16:
        return _change_lots(shop, genes, trace, lot, genes[ORDER, there])
    if genes[SENT, lot]:
        return -1, -1
    if kind < 0.22 and not shop.steps[step, LAST] and shop.steps[step + 1, WINDOW] < NEVER:
        _assign(shop, genes, step + 1, _any_machine(shop, step + 1))
    elif kind < 0.34:  # Two machines exchange a stretch of their work.
        target, last = _any_machine(shop, step), min(places - 1, first + below(3 * reach if below(2) else places))
        for place in range(first, last + 1):
            moved = trace.steps[place]
            if genes[MACHINE, moved] == machine or genes[MACHINE, moved] == target:
                _assign(shop, genes, moved, machine + target - genes[MACHINE, moved])
    elif kind < 0.62:
        genes[ORDER, here], genes[ORDER, there] = genes[ORDER, there], lot
        _assign(shop, genes, step, target)
        _assign(shop, genes, other, machine)
    else:
        _shift(genes, here, there)
        _assign(shop, genes, step, target if shop.hours[step, target] else _any_machine(shop, step))
        if kind > 0.85:  # The step before it on that machine comes along, if it has the same set-up.
            for place in range(here - 1 + (there < here), max(there * (there < here), here - reach), -1):
                moved = trace.steps[place - (there < here)]
                if genes[MACHINE, moved] == machine and not genes[SENT, genes[ORDER, place]]:
                    if shop.steps[moved, SETUP] == shop.steps[step, SETUP]:
                        _assign(shop, genes, moved, genes[MACHINE, step])
                        _shift(genes, place, there - (there > here))
                        first = min(first, place)
                    break
    return first, last


@lean
def _partner(shop: Shop, genes: Ints, trace: Trace, here: int, reach: int) -> int:
    """A place nearby whose machine could take this step, and more often than not one with the same set-up."""
    step, alike, there = trace.steps[here], below(5) < 3, here
    first, last = max(0, here - reach), min(len(trace.steps), here + reach + 1)
    for attempt in range(16):
        there = first + below(last - first)
        other = trace.steps[there]
        fits = there != here and shop.hours[step, genes[MACHINE, other]] > 0
        if fits and (not alike or attempt > 11 or shop.steps[other, SETUP] == shop.steps[step, SETUP]):
            break
    return there


@lean
def _change_lots(shop: Shop, genes: Ints, trace: Trace, lot: int, other: int) -> tuple[int, int]:
    """Send a lot out or fetch it back, move all of its steps, or exchange it with another."""
    places, kind = len(trace.steps), below(10)
    first, last, sent = places, 0, genes[SENT, lot]
    if lot == other:
        return -1, -1
    if kind < 1 or (kind < 3 and sent != genes[SENT, other]):
        genes[SENT, lot] = 1 - sent
        if kind:
            genes[SENT, other] = sent
    elif kind < 5:
        by = below(2 * REACH + 1) - REACH
        for count in range(places):
            place = count if by < 0 else places - 1 - count
            if genes[ORDER, place] == lot:
                to = min(max(place + by, 0), places - 1)
                _shift(genes, place, to)
                first, last = min(first, place, to), max(last, place, to)
        return first, last
    elif shop.lots[lot, COUNT] == shop.lots[other, COUNT] and shop.lots[lot, PLACES] == shop.lots[other, PLACES]:
        genes[SENT, lot], genes[SENT, other] = genes[SENT, other], sent
        for offset in range(int(shop.lots[lot, COUNT])):
            step, twin = int(shop.lots[lot, FIRST]) + offset, int(shop.lots[other, FIRST]) + offset
            machine = genes[MACHINE, step]
            _assign(shop, genes, step, genes[MACHINE, twin])
            _assign(shop, genes, twin, machine)
    else:
        return -1, -1
    for place in range(places):
        if genes[ORDER, place] == lot or genes[ORDER, place] == other:
            first, last = min(first, place), place
            if kind >= 5:
                genes[ORDER, place] = lot + other - genes[ORDER, place]
    count, quantity = 0, 0.0
    for one in range(len(shop.lots)):
        count, quantity = count + genes[SENT, one], quantity + genes[SENT, one] * shop.lots[one, QUANTITY]
    if count > shop.most_sent or quantity > shop.outside_limit:
        return -1, -1
    return first, last if sent == genes[SENT, lot] else places


@lean
def _shift(genes: Ints, here: int, there: int) -> None:
    lot, direction = genes[ORDER, here], 1 if here < there else -1
    for place in range(here, there, direction):
        genes[ORDER, place] = genes[ORDER, place + direction]
    genes[ORDER, there] = lot


@inlined
def _assign(shop: Shop, genes: Ints, step: int, machine: int) -> None:
    if shop.hours[step, machine]:
        genes[MACHINE, step] = machine


@lean
def _any_machine(shop: Shop, step: int) -> int:
    while True:
        machine = below(len(shop.service))
        if shop.hours[step, machine]:
            return machine

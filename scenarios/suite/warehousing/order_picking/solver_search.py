"""Annealing that trades a job or two between batches. A picker does their batches in the order of their vans."""

from math import log
from typing import NamedTuple

import numpy as np

from scenarios.suite.inside.search import INFEASIBLE, Floats, Ints, below, lean
from scenarios.suite.warehousing.order_picking.solver_batch import (
    CARTS,
    COUNT,
    FIRST,
    PICKER,
    SLACK,
    STARTS,
    Arrays,
    allowed,
    measured,
    penalty,
)


@lean
def _lateness(floor: Arrays, booked: Floats, picker: int) -> float:
    now, late = floor.pickers[picker, STARTS], 0.0
    for van in range(len(floor.deadlines)):
        now += booked[picker, van]
        if booked[picker, van] > SLACK:
            late = max(late, now - floor.deadlines[van] - SLACK)
    return penalty(late)


@lean
def _book(floor: Arrays, booked: Floats, picker: int, van: int, minutes: float) -> float:
    """Adds minutes to a picker's work for a van, and gives the change in the penalty for being late."""
    if floor.method != CARTS:
        return 0.0
    before = _lateness(floor, booked, picker)
    booked[picker, van] += minutes
    return _lateness(floor, booked, picker) - before


@lean
def _copy_row(source: Ints, target: Ints) -> None:
    for column in range(FIRST + source[COUNT]):
        target[column] = source[column]


@lean
def _hand_over(source: Ints, slot: int, target: Ints) -> None:
    target[FIRST + target[COUNT]] = source[FIRST + slot]
    target[COUNT] += 1
    source[COUNT] -= 1
    source[FIRST + slot] = source[FIRST + source[COUNT]]


@lean
def _replace(floor: Arrays, booked: Floats, old: Floats, new: Floats) -> float:
    """The change in cost when a batch's record (cost, minutes, van, picker) goes from `old` to `new`."""
    change = new[0] - old[0] + _book(floor, booked, int(old[3]), int(old[2]), -old[1])
    return float(change + _book(floor, booked, int(new[3]), int(new[2]), new[1]))


@lean
def _record(floor: Arrays, row: Ints, record: Floats) -> None:
    record[0], record[1], record[2] = measured(floor, row)
    record[3] = row[PICKER]


class Work(NamedTuple):
    """A state, with what is known of it. The last two rows of `rows` and of `records` are for trials."""

    rows: Ints
    records: Floats
    booked: Floats
    batch_of: Ints


@lean
def adopt(floor: Arrays, work: Work, batch: int, trial: int) -> None:
    """Puts a trial row in a batch's place. Its minutes must have been booked."""
    _copy_row(work.rows[trial], work.rows[batch])
    for column in range(4):
        work.records[batch, column] = work.records[trial, column]
    for slot in range(FIRST, FIRST + work.rows[batch, COUNT]):
        work.batch_of[work.rows[batch, slot]] = batch


@lean
def tried(floor: Arrays, work: Work, batch: int, trial: int) -> float:
    """Books a trial row in a batch's place, and gives the change in cost."""
    _record(floor, work.rows[trial], work.records[trial])
    return _replace(floor, work.booked, work.records[batch], work.records[trial])


@lean
def _undo(floor: Arrays, work: Work, batch: int, trial: int) -> None:
    _replace(floor, work.booked, work.records[trial], work.records[batch])


@lean
def _empty_batch(work: Work) -> int:
    batch = 0
    while work.rows[batch, COUNT] and batch < len(work.rows) - 3:
        batch += 1
    return batch


@lean
def insert(floor: Arrays, work: Work, job: int) -> None:
    """Puts a job where it adds least: in a batch that has begun, or in a new one for any picker."""
    trial, empty, least, best = work.rows[-1], _empty_batch(work), INFEASIBLE, 0
    for option in range(len(work.rows) - 2 + len(floor.pickers)):
        batch = empty if option < len(floor.pickers) else option - len(floor.pickers)
        if option >= len(floor.pickers) and work.rows[batch, COUNT] == 0:
            continue
        _copy_row(work.rows[batch], trial)
        trial[FIRST + trial[COUNT]] = job
        trial[PICKER] = option if option < len(floor.pickers) else trial[PICKER]
        trial[COUNT] += 1
        if allowed(floor, trial):
            change = tried(floor, work, batch, -1)
            _undo(floor, work, batch, -1)
            if change < least:
                least, best = change, batch
                _copy_row(trial, work.rows[-2])
    tried(floor, work, best, -2)
    adopt(floor, work, best, -2)


@lean
def _propose(floor: Arrays, work: Work) -> tuple[int, int]:
    """Two batches, whose altered copies are left in the trial rows."""
    job, chance, one, other = below(len(work.batch_of)), np.random.random(), work.rows[-2], work.rows[-1]
    near = floor.similar[job, below(1 + below(floor.similar.shape[1]))] if chance < 0.7 else below(len(work.batch_of))
    first, second = work.batch_of[job], _empty_batch(work) if chance > 0.99 else work.batch_of[near]
    _copy_row(work.rows[first], one)
    _copy_row(work.rows[second], other)
    if floor.method == CARTS and 0.9 < chance <= 0.99:
        if chance < 0.95:
            one[PICKER], other[PICKER] = other[PICKER], one[PICKER]
        else:
            one[PICKER] = below(len(floor.pickers))
        return first, second
    theirs, kind, slot = other[COUNT], below(10), 0
    if theirs == 0:
        other[PICKER] = below(len(floor.pickers))
    while one[FIRST + slot] != job:
        slot += 1
    _hand_over(one, slot, other)
    if kind >= 8 and one[COUNT]:
        _hand_over(one, below(one[COUNT]), other)
    if kind >= 2 and theirs:
        _hand_over(other, below(theirs), one)
    if kind == 7 and theirs > 1:
        _hand_over(other, below(other[COUNT]), one)
    return first, second


@lean
def annealed(floor: Arrays, work: Work, best: Ints, schedule: tuple[int, float, float]) -> None:
    """Leaves in `best`, which starts as a copy of the rows, the cheapest state that it meets."""
    count, temperature, coldest = schedule
    cooling, cost, least = (coldest / temperature) ** (1 / count), 0.0, 0.0
    for _ in range(count):
        temperature *= cooling
        first, second = _propose(floor, work)
        if first == second or not allowed(floor, work.rows[-1]) or not allowed(floor, work.rows[-2]):
            continue
        change = tried(floor, work, first, -2) + tried(floor, work, second, -1)
        if change > -temperature * log(1 - np.random.random()):
            _undo(floor, work, second, -1)
            _undo(floor, work, first, -2)
            continue
        adopt(floor, work, first, -2)
        adopt(floor, work, second, -1)
        cost += change
        if cost < least - 1e-6:
            least = cost
            for batch in range(len(best)):
                _copy_row(work.rows[batch], best[batch])

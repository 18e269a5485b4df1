"""Builds a schedule one order at a time. It is the baseline, and where the search starts."""

from math import inf

from scenarios.suite.food_processing.food_lines.solver_costing import keep, total
from scenarios.suite.food_processing.food_lines.solver_edits import opened, shift, undo
from scenarios.suite.food_processing.food_lines.solver_state import (
    NEVER_SHORT,
    SHORTED,
    State,
    block_at,
    can_pick,
    fit_of,
)
from scenarios.suite.inside.search import lean
from verifiers.rules.food_lines_data import DAY


def fill(state: State) -> None:
    """Each shorted order goes where it adds least: those that cannot be shorted first, and then the rest.

    They are taken two days at a time, and within those by product, so that campaigns form.
    """
    waiting = [at for at, job in enumerate(state.jobs) if state.blocks[job.block].line == SHORTED]
    for at in sorted(waiting, key=lambda at: (state.jobs[at].short < NEVER_SHORT, state.jobs[at].due // (2 * DAY))):
        _insert(state, at)


@lean
def _insert(state: State, at: int) -> None:
    job, least, best = state.jobs[at], total(state, inf), (-1, -1)
    product = state.products[job.product]
    for lot in range(product.shorted + 1, product.shorted + 1 + product.lots):
        if can_pick(state, at, lot):
            shift(state, at, lot, at)
            keep(state)
            return
    for line in range(len(state.lines) - 1, -1, -1):
        for place in range(state.lines[line].length, 0, -1):
            _place(state, at, line, place)
            cost = total(state, least)
            undo(state)
            if cost < least - 1e-6:
                least, best = cost, (line, place)
    if best[0] >= 0:
        _place(state, at, best[0], best[1])
        keep(state)


@lean
def _place(state: State, at: int, line: int, place: int) -> None:
    """The order joins the batch before this place if there is room, or else has a block of its own there."""
    job, before = state.jobs[at], block_at(state, line, place - 1)
    room = fit_of(state, line, job.product).room
    if state.rules.batches and before.product == job.product and before.quantity + job.quantity <= room and place > 1:
        shift(state, at, state.sequences[line][place - 1], at)
    else:
        shift(state, at, opened(state, line, place, job.product), at)

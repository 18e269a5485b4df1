"""The prices of breaking limits, which rise where a limit is broken and fall where it is kept."""

from typing import NamedTuple

from scenarios.suite.food_processing.food_lines.solver_costing import keep, overdrawn
from scenarios.suite.food_processing.food_lines.solver_state import STRICT, Block, State, block_at
from scenarios.suite.inside.search import lean


class Floors(NamedTuple):
    """The lowest price of a unit too much."""

    minute: float
    soil: float
    room: float
    scarce: float


@lean
def reprice(state: State, rise: float, fall: float, floors: Floors) -> None:
    tally = state.tally
    tally.scarce_price = _bounded(tally.scarce_price * (rise if overdrawn(state) else fall), floors.scarce)
    for product in state.products:
        spilt = 0.0
        for at in range(product.first_job, product.first_job + product.jobs):
            spilt += state.blocks[state.jobs[at].block].spilt
        product.room_price = _bounded(product.room_price * (rise if spilt else fall), floors.room)
    for index in range(len(state.lines)):
        line, missed, soiled = state.lines[index], 0.0, 0.0
        for place in range(1, line.length):
            block = block_at(state, index, place)
            missed, soiled = missed + block.missed, soiled + block.soiled
        line.minute_price = _bounded(line.minute_price * (rise if missed else fall), floors.minute)
        line.soil_price = _bounded(line.soil_price * (rise if soiled else fall), floors.soil)
        line.changed = 1
    keep(state)


@lean
def within_limits(state: State) -> bool:
    penalties = overdrawn(state)
    for block in state.blocks:
        if block.line >= 0:
            penalties += block.missed + block.soiled + block.spilt
    return penalties == 0


@lean
def strain(state: State, block: Block) -> float:
    """The fines and penalties that a move of this block might save."""
    if block.line < 0:
        return 0.0
    last = state.lines[block.line].length - 1
    late = block_at(state, block.line, last).late - block_at(state, block.line, block.place - 1).late
    after = block_at(state, block.line, min(last, block.place + 1))
    return late + overdrawn(state) + block.spilt + block.soiled + after.soiled


@lean
def _bounded(price: float, floor: float) -> float:
    return min(STRICT, max(floor, price))

"""Annealing over blocks of orders. Limits are cheap to break at first, and dearer towards the end, until none is."""

from collections.abc import Iterator
from math import inf, log
from typing import NamedTuple

import numpy as np

from scenarios.suite.food_processing.food_lines.solver_costing import keep, total
from scenarios.suite.food_processing.food_lines.solver_edits import touch, undo
from scenarios.suite.food_processing.food_lines.solver_moves import dissolve, exchanged, founded, traded
from scenarios.suite.food_processing.food_lines.solver_prices import Floors, reprice, strain, within_limits
from scenarios.suite.food_processing.food_lines.solver_state import AS_NEEDED, WASH_FIRST, State
from scenarios.suite.inside.search import below, lean

ROUNDS, LEAST_ROUND = 300, 100  # Prices change between rounds, which have at least this many steps.
CLOSING_RISE, OVERTIME_RISE = 1.04, 1.15
SETTLING = 0.04  # The last share of the search, in which the heat falls fast.
HOPE = 200.0  # The most, in pounds, that a move is expected to save where its rough cost does not look.
DISSOLVING, MARKING = 0.02, 0.03


class Tuning(NamedTuple):
    hot: float  # In pounds, as the prices are.
    cold: float
    trading: float  # The share of the moves that are of this kind.
    founding: float
    minute_price: float
    soil_price: float  # For as much again as the limit.
    room_price: float  # For one usual order too many.
    growth: float  # Of those three, over the search.
    drift: float  # The factor by which a price may rise or fall in a round.
    closing: float  # From this share of the search on, no price falls.


BATCHES = Tuning(65.0, 18.0, 0.2, 0.07, 2.5, 450.0, 550.0, growth=1.0, drift=1.02, closing=0.82)
# A minute costs a little less at first than shorting does. While every line is overfull, work moves freely among them.
PUNCTUAL_RUNS = Tuning(95.0, 11.0, 0.3, 0.25, 5.0, 4500.0, 250.0, growth=1.8, drift=1.0, closing=0.65)
FINED_RUNS = Tuning(140.0, 18.0, 0.25, 0.15, 1.0, 5000.0, 1000.0, growth=1.0, drift=1.02, closing=0.85)


def cooling(state: State, tuning: Tuning, count: int, begin: float) -> Iterator[float]:
    """Gives the cost, between rounds, whenever the state keeps every limit. It skips the share `begin` of the heats.

    After `count` steps it goes on until the state does so, for at most as long again.
    """
    rounds, floors = min(ROUNDS, count // LEAST_ROUND), _floors(state, tuning)
    for number in range(2 * rounds):
        if within_limits(state):
            yield total(state, inf)
            if number >= rounds:
                return
        done = begin + (1 - begin) * min(1, number / rounds)
        if number == 0:
            rise = fall = 0.0
        elif done < tuning.closing:
            rise, fall = tuning.drift, 1 / tuning.drift
        else:
            rise, fall = CLOSING_RISE if number < rounds else OVERTIME_RISE, 1.0
        reprice(state, rise, fall, Floors(*(floor * tuning.growth**done for floor in floors)))
        heat = tuning.hot * (tuning.cold / tuning.hot) ** done * min(1, 0.3 + (1 - done) / SETTLING)
        _anneal(state, count // rounds, heat, tuning)


def _floors(state: State, tuning: Tuning) -> Floors:
    usual = sum(job.quantity for job in state.jobs) / len(state.jobs)
    saving = min((job.short / job.scarce for job in state.jobs if job.scarce), default=1.0)
    return Floors(tuning.minute_price, tuning.soil_price / state.rules.soil_limit, tuning.room_price / usual, saving)


@lean
def _anneal(state: State, count: int, heat: float, tuning: Tuning) -> None:
    cost = total(state, inf)
    for _ in range(count):
        at, kind, allowed = below(len(state.jobs)), np.random.random(), -heat * log(1 - np.random.random())
        index = state.jobs[at].block
        block = state.blocks[index]
        mark, hoped, made = block.mark, allowed + np.random.random() * (HOPE + strain(state, block)), True
        if kind < tuning.trading:
            made = traded(state, at, hoped - 0.3 * HOPE)  # Its rough cost misses less.
        elif kind < tuning.trading + tuning.founding:
            made = founded(state, at, hoped)
        elif block.line < 0:
            continue
        elif kind > 1 - DISSOLVING:
            dissolve(state, index)
        elif kind > 1 - DISSOLVING - MARKING:  # A mark that saves nothing would only hinder later moves.
            block.mark, allowed = (AS_NEEDED, allowed) if mark != AS_NEEDED else (WASH_FIRST + below(2), -1e-6)
            touch(state, block.line, block.place)
        else:
            made = exchanged(state, block, hoped)
        if made:
            tried = total(state, cost + allowed)
            if tried <= cost + allowed:
                cost = tried
                keep(state)
            else:
                block.mark = mark
                undo(state)

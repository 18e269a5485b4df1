"""A schedule as the search holds it.

A line makes a sequence of blocks. Each is a batch, or runs of one product with no changeover between them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from scenarios.suite.inside.search import Ints, lean

NONE = -1
LOT, SHORTED, UNUSED = -1, -2, -3  # The `line` of a block that is on none.
AS_NEEDED, WASH_FIRST, HURRIED = range(3)  # A hurried block pays for swabs or for reheating, to start sooner.
UNCHANGED = 1_000_000
NEVER_SHORT = 50_000.0
STRICT = 1e7  # A price, for each unit by which a limit is broken, at which none is.


@dataclass
class Job:
    """An order. Those of a product are numbered together, by when they are due."""

    product: int
    quantity: float
    ready: float
    fresh: float
    latest: float
    due: float
    fine: float
    short: float
    scarce: float
    drafted: int  # Its line in the draft schedule.
    block: int = NONE
    next: int = NONE  # In its block.
    start: float = 0.0


@dataclass
class Block:
    """Orders of one product: on a line, picked from a stock lot, or shorted."""

    line: int = UNUSED
    place: int = 0
    product: int = 0
    first: int = NONE
    mark: int = AS_NEEDED
    quantity: float = 0.0
    # What its orders come to on the line `summed_for`. Started between `ready` and `due`, none waits or is late.
    summed_for: int = NONE
    room: float = inf
    lasts: float = 0.0
    soil: float = 0.0
    fees: float = 0.0
    ready: float = 0.0
    due: float = 0.0
    first_ready: float = 0.0  # The earliest start of its first run.
    last_due: float = 0.0  # The latest end of its last.
    # How it runs in the schedule that was last kept, and how it leaves its line.
    washed: int = 0
    paid: float = 0.0  # For its changeover.
    held_back: float = 0.0  # The minutes by which the run before it is put off, for the caustic to warm.
    start: float = 0.0
    end: float = 0.0
    dirt: float = 0.0
    rinses: float = 0.0
    washed_at: float = -inf
    slack: float = 0.0  # How far its last run could be put off.
    cost: float = 0.0  # Of the line so far.
    late: float = 0.0  # The fines and the penalties for lateness in that.
    missed: float = 0.0  # Its own penalties: for lateness, for too much soil, and for being too full.
    soiled: float = 0.0
    spilt: float = 0.0


@dataclass
class Line:
    length: int = 1  # Its first block stands for the handover.
    kept_length: int = 1
    changed: int = UNCHANGED  # The first place that is on trial.
    cost: float = 0.0
    minute_price: float = STRICT
    soil_price: float = STRICT


@dataclass
class Product:
    first_job: int
    jobs: int
    shorted: int  # The block of its shorted orders, which those of its lots follow.
    lots: int
    room_price: float = STRICT


@dataclass
class Fit:
    """A product on a line. Minutes and soil are for a batch, or else for a unit."""

    minutes: float
    soil: float
    room: float  # The most in one block: what the kettle holds, or what the line can make between washes.
    cost: float


@dataclass
class Change:
    """From one product to another."""

    rinse: float
    wash: float
    taints: int
    swab: float
    least: float  # In pounds.


@dataclass
class Rules:
    batches: int
    rate: float
    move_fee: float
    soil_limit: float
    scarce_limit: float
    stop_from: float
    stop_lasts: float
    caustic_min: float
    reheat_min: float
    strainer_rinses: float
    strainer_min: float
    tide_litres: float
    sieve_fee: float
    # Breaking a limit at all counts as breaking it by this much more. Otherwise no price would deter a slight breach.
    minute_step: float
    soil_step: float
    room_step: float


@dataclass
class Tally:
    shorts: float = 0.0  # In pounds.
    used: float = 0.0  # Of the scarce ingredient.
    shifts: int = 0
    spare: int = 0  # The block that was last opened.
    scarce_price: float = STRICT


class State(NamedTuple):
    jobs: Sequence[Job]
    blocks: Sequence[Block]
    lines: Sequence[Line]
    products: Sequence[Product]
    fits: Sequence[Fit]  # By line, and then product.
    changes: Sequence[Change]
    rules: Rules
    tally: Tally
    sequences: Ints  # Of each line, and then of each as it was last kept.
    shifts: Ints  # Each order that has been shifted on trial, with the block and the order that it came after.


@lean
def fit_of(state: State, line: int, product: int) -> Fit:
    return state.fits[line * len(state.products) + product]


@lean
def change_of(state: State, before: int, after: int) -> Change:
    return state.changes[before * len(state.products) + after]


@lean
def block_at(state: State, line: int, place: int) -> Block:
    return state.blocks[int(state.sequences[line][place])]


@lean
def can_pick(state: State, at: int, lot: int) -> bool:
    """Whether a lot of this order's product is fresh enough, and has enough left."""
    job, block = state.jobs[at], state.blocks[lot]
    return job.fresh <= block.end and block.quantity + job.quantity <= block.room

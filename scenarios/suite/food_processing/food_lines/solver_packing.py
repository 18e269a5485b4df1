"""Shares out a product's orders among its blocks, by rough costs that take no account of the rest of a line."""

from math import inf

from scenarios.suite.food_processing.food_lines.solver_costing import breach
from scenarios.suite.food_processing.food_lines.solver_edits import shift
from scenarios.suite.food_processing.food_lines.solver_state import (
    LOT,
    NONE,
    SHORTED,
    Block,
    Job,
    State,
    block_at,
    fit_of,
)
from scenarios.suite.inside.search import below, lean

MENDS = 3
PULL, PULL_TO_SHORT = 100.0, 2000.0  # In pounds.


@lean
def scatter(state: State, index: int) -> None:
    """Empties a block."""
    while state.blocks[index].first != NONE:
        at = state.blocks[index].first
        _rehome(state, at, state.blocks[index].line, 0.0)
        if state.rules.batches and state.blocks[index].first == NONE:
            mend(state, state.jobs[at].block, 0.0)


@lean
def eject(state: State, block: Block, line: int) -> None:
    """An order leaves this block or one close by, to make time. It goes to `line` if it can."""
    place = max(1, min(state.lines[block.line].length - 1, block.place + below(5) - 2))
    at = block_at(state, block.line, place).first
    if at != NONE:
        for _ in range(below(4)):
            at = at if state.jobs[at].next == NONE else state.jobs[at].next
        _rehome(state, at, line, PULL_TO_SHORT if line == SHORTED else PULL)


@lean
def _rehome(state: State, at: int, line: int, pull: float) -> None:
    """An order goes to whichever other block suits it best. Those on `line` seem cheaper by `pull`."""
    job, least, best = state.jobs[at], inf, state.jobs[at].block
    product, previous = state.products[job.product], job.block
    offset = below(product.jobs)
    for count in range(product.jobs + product.lots + 1):
        offset = offset + 1 if offset + 1 < product.jobs else 0
        target = product.shorted + count if count <= product.lots else state.jobs[product.first_job + offset].block
        if target != job.block and target != previous:
            cost = misfit(state, job, state.blocks[target]) + spill(state, state.blocks[target], job.quantity)
            cost -= pull * (state.blocks[target].line == line)
            if cost < least:
                least, best = cost, target
        previous = target
    shift(state, at, best, at)


@lean
def mend(state: State, index: int, delay: float) -> None:
    """A batch that is to run this much later trades away what does not fit, and so do those that it overfills."""
    block = state.blocks[index]
    start, end = block.start, block.end
    block.start, block.end = start + delay, end + delay
    for _ in range(MENDS):
        other = _trade_best(state, index)
        if other == NONE or _trade_best(state, other) == index:
            break
    block.start, block.end = start, end


@lean
def _trade_best(state: State, index: int) -> int:
    """Trades one order of a block for another or for none, if that helps. Gives the block traded with."""
    block, least, best = state.blocks[index], -1e-6, (NONE, NONE, NONE)
    if block.line < 0:
        return NONE
    product, at, overfull = state.products[block.product], block.first, -spill(state, block, -block.quantity)
    while at != NONE:
        job = state.jobs[at]
        here = misfit(state, job, block)
        for other in range(product.first_job, product.first_job + product.jobs * (here + overfull > 0)):
            one, home = state.jobs[other], state.jobs[other].block
            target, more = state.blocks[home], job.quantity - one.quantity
            cost = misfit(state, job, target) - here
            if home == index or cost - overfull >= least:
                continue
            given = cost + spill(state, block, -job.quantity) + spill(state, target, job.quantity)
            cost += misfit(state, one, block) - misfit(state, one, target)
            cost += spill(state, block, -more) + spill(state, target, more)
            if min(given, cost) < least:
                least, best = min(given, cost), (at, home, other if cost < given else NONE)
        at = job.next
    at, home, back = best
    if home != NONE:
        shift(state, at, home, at)
        if back != NONE:
            shift(state, back, index, back)
    return home


@lean
def misfit(state: State, job: Job, block: Block) -> float:
    """Roughly what an order costs in a block that stays where it is."""
    if block.line == SHORTED:
        return job.short
    if block.line == LOT:
        return 0.0 if job.fresh <= block.end else inf
    pace = fit_of(state, block.line, job.product).minutes
    ends = block.end if state.rules.batches else block.start + job.quantity * pace
    missed = max(0.0, ends - job.latest, 0.5 * (job.fresh - block.end))
    fee = state.rules.move_fee * (NONE != job.drafted != block.line)
    return state.lines[block.line].minute_price * missed + job.fine * max(0.0, ends - job.due) + fee


@lean
def spill(state: State, block: Block, more: float) -> float:
    """What this much more in a block adds to the penalty for overfilling it."""
    if block.line < 0:
        return inf if block.quantity + more > block.room else 0.0
    over, step = block.quantity - fit_of(state, block.line, block.product).room, state.rules.room_step
    return state.products[block.product].room_price * (breach(over + more, step) - breach(over, step))

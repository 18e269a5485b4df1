"""What a schedule costs. It may break a limit at a price, which lets the search pass between tight schedules.

A run that misses its last moment pays for the minutes, and the line goes on as if it had been just in time.
"""

from math import inf

from scenarios.suite.food_processing.food_lines.solver_edits import keep_sequence
from scenarios.suite.food_processing.food_lines.solver_state import (
    HURRIED,
    NONE,
    UNCHANGED,
    WASH_FIRST,
    Block,
    State,
    block_at,
    change_of,
    fit_of,
)
from scenarios.suite.inside.search import lean
from verifiers.rules.food_lines_data import clear_start

clear = lean(clear_start)


@lean
def total(state: State, most: float) -> float:
    """The cost with the edits on trial. Once that is sure to be over `most`, the rest is left out."""
    cost = state.tally.shorts + overdrawn(state)
    for index in range(len(state.lines)):
        line = state.lines[index]
        cost += line.cost if line.changed == UNCHANGED else block_at(state, index, line.changed - 1).cost
    for index in range(len(state.lines)):
        if state.lines[index].changed != UNCHANGED:
            cost += _rest(state, index, most - cost, index < 0)  # A literal would be compiled for apart.
    return cost


@lean
def keep(state: State) -> None:
    """Ends the trial of the edits, and records how each block now runs."""
    state.tally.shifts = 0
    for index in range(len(state.lines)):
        line = state.lines[index]
        if line.changed != UNCHANGED:
            keep_sequence(state, index)
            _rest(state, index, inf, index >= 0)
            line.cost, line.changed = block_at(state, index, line.length - 1).cost, UNCHANGED


@lean
def timed(state: State, block: Block, now: float) -> tuple[float, float, float]:
    """Starts each run of a block as soon as it can. Gives the end, the fines, and the minutes missed."""
    rules, pace = state.rules, fit_of(state, block.line, block.product).minutes
    at, fines, missed = block.first, 0.0, 0.0
    while at != NONE:
        job = state.jobs[at]
        lasts = pace * job.quantity
        start = max(now, job.ready, job.fresh - lasts)
        if rules.stop_lasts and start + lasts <= job.latest:
            start = clear(start, lasts, rules.stop_from, rules.stop_lasts)
        job.start, now, at = start, min(start + lasts, job.latest), job.next
        fines, missed = fines + job.fine * max(0.0, now - job.due), missed + (start + lasts - now)
    return now, fines, missed


@lean
def breach(excess: float, step: float) -> float:
    return excess + step if excess > 1e-7 else 0.0


@lean
def overdrawn(state: State) -> float:
    """The penalty for using too much of the scarce ingredient."""
    return state.tally.scarce_price * breach(state.tally.used - state.rules.scarce_limit, 0.0)


@lean
def _rest(state: State, index: int, most: float, recording: bool) -> float:
    """The cost of a line from its first change on."""
    rules, line = state.rules, state.lines[index]
    before = base = block_at(state, index, line.changed - 1)
    now, dirt, rinses, washed_at, slack = base.end, base.dirt, base.rinses, base.washed_at, base.slack
    cost = late = 0.0
    for place in range(line.changed, line.length):
        block = block_at(state, index, place)
        if block.first == NONE:
            continue
        if block.summed_for != index:
            _sum_up(state, block, index)
        change, held_back = change_of(state, before.product, block.product), 0.0
        room_price = state.products[block.product].room_price
        spilt = room_price * breach(block.quantity - block.room, rules.room_step)
        washed = change.taints > 0 or block.mark == WASH_FIRST or (change.swab > 0 and block.mark != HURRIED)
        soiled = line.soil_price * breach(dirt + block.soil - rules.soil_limit, rules.soil_step)
        if washed or soiled > rules.rate * change.wash:
            cold = rules.caustic_min - (now - washed_at)
            if 0 < cold <= slack and (block.mark != HURRIED or cold < rules.reheat_min):
                held_back, cold = cold, 0.0
            washed, gap, dirt, rinses = True, change.wash + rules.reheat_min * (cold > 0), 0.0, 0.0
            paid, soiled = gap * rules.rate, 0.0  # A block that is too long alone is charged as too full.
        else:
            gap, rinses = change.rinse, rinses + (block.product != before.product)
            if rinses == rules.strainer_rinses:
                gap, rinses = gap + rules.strainer_min, 0.0
            paid = gap * rules.rate + change.swab
            deeper = room_price * breach(block.quantity - before.quantity - rules.tide_litres, rules.room_step)
            if deeper < rules.sieve_fee:  # The tide mark is a limit like any other, until the sieve is cheaper.
                spilt += deeper
            else:
                paid += rules.sieve_fee
        start, dirt = now + held_back + gap, dirt + block.soil
        if rules.batches:
            start = max(start, block.ready)
            now, fines, missed = min(start, block.due) + block.lasts, 0.0, max(0.0, start - block.due)
        elif block.ready <= start <= block.due and (
            not rules.stop_lasts or clear(start, block.lasts, rules.stop_from, rules.stop_lasts) == start
        ):
            now, fines, missed = start + block.lasts, 0.0, 0.0
        else:
            now, fines, missed = timed(state, block, start)
        alone = washed and (rules.batches > 0 or state.jobs[block.first].next == NONE)
        slack, before = 0.0 if alone else block.last_due - now, block
        if washed:
            washed_at = max(start, block.first_ready)
        missed = line.minute_price * breach(missed, rules.minute_step)
        cost += paid + block.fees + fines + missed + soiled + spilt
        if recording:
            late += fines + missed
            block.washed, block.paid, block.held_back, block.start, block.end = washed, paid, held_back, start, now
            block.dirt, block.rinses, block.washed_at, block.slack = dirt, rinses, washed_at, slack
            block.cost, block.late = base.cost + cost, base.late + late
            block.missed, block.soiled, block.spilt = missed, soiled, spilt
        elif cost > most:
            break
    return cost


@lean
def _sum_up(state: State, block: Block, line: int) -> None:
    """With these sums, most blocks are costed without a look at their orders."""
    rules, fit, at = state.rules, fit_of(state, line, block.product), block.first
    lasts, ready, due, fees = 0.0, -inf, inf, fit.cost
    while at != NONE:
        job = state.jobs[at]
        ready = max(ready, job.ready - lasts * (not rules.batches))
        lasts = fit.minutes if rules.batches else lasts + fit.minutes * job.quantity
        ready, block.last_due = max(ready, job.fresh - lasts), min(job.due, job.latest)
        if at == block.first:
            block.first_ready = ready
        due, at = min(due, block.last_due - lasts), job.next
        fees += rules.move_fee * (NONE != job.drafted != line)
    block.summed_for, block.room, block.lasts, block.fees = line, fit.room, lasts, fees
    block.ready, block.due = ready, due
    block.soil = fit.soil if rules.batches else fit.soil * block.quantity
    if rules.batches:
        block.last_due = due + lasts

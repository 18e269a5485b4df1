"""The edits that moves are made of. They are on trial until they are kept or undone."""

from scenarios.suite.food_processing.food_lines.solver_state import (
    AS_NEEDED,
    NONE,
    SHORTED,
    UNCHANGED,
    UNUSED,
    Block,
    Job,
    State,
    block_at,
)
from scenarios.suite.inside.search import lean


@lean
def touch(state: State, line: int, place: int) -> None:
    if line >= 0:
        state.lines[line].changed = min(state.lines[line].changed, place)


@lean
def shift(state: State, job: int, block: int, rank: int) -> None:
    """Moves an order into a block, ahead of the first one there whose number is `rank` or more."""
    entry = state.shifts[state.tally.shifts]
    entry[0], entry[1] = job, state.jobs[job].block
    entry[2] = _take(state, job)
    state.tally.shifts += 1
    before, after = NONE, state.blocks[block].first
    while NONE < after < rank:
        before, after = after, state.jobs[after].next
    _put(state, job, block, before)


@lean
def opened(state: State, line: int, place: int, product: int) -> int:
    """A new block at this place."""
    tally, sequence = state.tally, state.sequences[line]
    while state.blocks[tally.spare].line != UNUSED:
        tally.spare = (tally.spare + 1) % len(state.blocks)
    for index in range(state.lines[line].length, place, -1):
        sequence[index] = sequence[index - 1]
    sequence[place], block = tally.spare, state.blocks[tally.spare]
    state.lines[line].length += 1
    block.line, block.place, block.product, block.mark = line, place, product, AS_NEEDED
    block.start = block_at(state, line, place - 1).end
    block.end = block.start
    touch(state, line, place)
    return tally.spare


@lean
def extend(state: State, line: int, source: int, begin: int, end: int) -> None:
    """Adds to a line a stretch of the kept sequence of `source`."""
    length = state.lines[line].length
    for place in range(begin, end):
        block = state.sequences[len(state.lines) + source][place]
        state.sequences[line][length + place - begin], state.blocks[block].line = block, line
    state.lines[line].length = length + end - begin


@lean
def cut(state: State, line: int, place: int) -> None:
    state.lines[line].length = place
    touch(state, line, place)


@lean
def undo(state: State) -> None:
    tally = state.tally
    while tally.shifts:
        tally.shifts -= 1
        entry = state.shifts[tally.shifts]
        _take(state, entry[0])
        _put(state, entry[0], entry[1], entry[2])
    if state.blocks[tally.spare].first == NONE:
        state.blocks[tally.spare].line = UNUSED
    for index in range(len(state.lines)):
        line = state.lines[index]
        if line.changed != UNCHANGED:
            line.length = line.changed
            extend(state, index, index, line.changed, line.kept_length)
            line.changed = UNCHANGED


@lean
def keep_sequence(state: State, index: int) -> None:
    """Blocks that have been emptied are dropped."""
    line, sequence, kept = state.lines[index], state.sequences[index], state.sequences[len(state.lines) + index]
    length = line.changed
    for place in range(line.changed, line.length):
        block = state.blocks[sequence[place]]
        if block.first == NONE:
            block.line = UNUSED
        else:
            sequence[length] = kept[length] = sequence[place]
            block.place, length = length, length + 1
    line.length = line.kept_length = length


@lean
def _take(state: State, job: int) -> int:
    """Takes an order out of its block, and gives the one that it came after."""
    block = state.blocks[state.jobs[job].block]
    before, after = NONE, block.first
    while after != job:
        before, after = after, state.jobs[after].next
    if before == NONE:
        block.first = state.jobs[job].next
    else:
        state.jobs[before].next = state.jobs[job].next
    _count(state, state.jobs[job], block, -1.0)
    return before


@lean
def _put(state: State, job: int, block: int, before: int) -> None:
    moved, target = state.jobs[job], state.blocks[block]
    if before == NONE:
        moved.next, target.first = target.first, job
    else:
        moved.next, state.jobs[before].next = state.jobs[before].next, job
    moved.block = block
    _count(state, moved, target, 1.0)


@lean
def _count(state: State, job: Job, block: Block, sign: float) -> None:
    block.quantity, block.summed_for = block.quantity + sign * job.quantity, NONE
    state.tally.shorts += sign * job.short * (block.line == SHORTED)
    state.tally.used += sign * job.scarce * (block.line >= 0)
    touch(state, block.line, block.place)

"""Random moves. Each says whether it was made: one that seems to add more than `allowed` is not worth costing."""

import numpy as np

from scenarios.suite.food_processing.food_lines.solver_edits import cut, extend, opened, shift
from scenarios.suite.food_processing.food_lines.solver_packing import eject, mend, misfit, scatter, spill
from scenarios.suite.food_processing.food_lines.solver_state import NONE, Block, State, block_at, change_of, fit_of
from scenarios.suite.inside.search import below, lean

NEAR_MIN, FAR_MIN = 250.0, 1500.0
MENDING, EJECTING = 0.25, 0.5  # How often a move goes on to repair what it has upset.


@lean
def exchanged(state: State, block: Block, allowed: float) -> bool:
    """The stretch from this block on changes places with another, which is about as long, or empty.

    The first is the places `a` to `b` of line `one`, and the other `c` to `d` of line `two`.
    """
    one, two, a, kind = block.line, below(len(state.lines)), block.place, np.random.random()
    two = one if np.random.random() < 0.15 else two
    ends, other_ends, begins = state.lines[one].length, state.lines[two].length, block_at(state, one, a - 1).end
    reach = FAR_MIN if one == two or abs(kind - 0.5) > 0.3 else NEAR_MIN
    b = min(ends, a + 1 + int(8 * np.random.random() ** 4))
    c = d = _place(state, two, begins + (2 * np.random.random() - 1) * reach)
    if 0.4 < kind < 0.48 and one != two:
        b, d = ends, other_ends
    elif kind > 0.4:
        lasts = block_at(state, one, b - 1).end - begins + (2 * np.random.random() - 1) * NEAR_MIN
        d = min(other_ends, max(c + 1, _place(state, two, block_at(state, two, c - 1).end + lasts)))
    if one == two and c <= b and a <= d:
        return False
    cost = _relinked(state, one, a, b, two, c, d) + _relinked(state, two, c, d, one, a, b)
    if cost > allowed:
        return False
    mends = state.rules.batches > 0 and b - a < 3 and d - c < 3 and np.random.random() < MENDING
    if not mends and cost + _displaced(state, one, a, b, two, c) + _displaced(state, two, c, d, one, a) > allowed:
        return False
    if one == two:
        a, b, c, d = (a, b, c, d) if a < c else (c, d, a, b)
        cut(state, one, a)
        for begin, end in (c, d), (b, c), (a, b), (d, ends):
            extend(state, one, one, begin, end)
    else:
        _replace(state, one, a, b, two, c, d)
        _replace(state, two, c, d, one, a, b)
    if mends:
        _mend_stretch(state, two, c, d, one, a)
        _mend_stretch(state, one, a, b, two, c)
    return True


@lean
def traded(state: State, at: int, allowed: float) -> bool:
    """An order goes to another block of its product, maybe in return for one or two there."""
    job, kind = state.jobs[at], np.random.random()
    product, home = state.products[job.product], job.block
    other = product.first_job + below(product.jobs)
    target = state.jobs[other].block if other != at else product.shorted + below(1 + product.lots)
    source, block = state.blocks[home], state.blocks[target]
    if target == home:
        if state.rules.batches or block.line < 0 or kind < 0.5:
            return False
        shift(state, at, home, other if kind < 0.9 else len(state.jobs))
        return True
    second = state.jobs[other].next if kind > 0.85 and other != at else NONE
    back = other if kind > 0.4 and other != at else NONE
    more, cost = job.quantity, misfit(state, job, block) - misfit(state, job, source)
    for one in back, second:
        if one != NONE:
            more -= state.jobs[one].quantity
            cost += misfit(state, state.jobs[one], source) - misfit(state, state.jobs[one], block)
    saved = source.paid + source.fees if source.line >= 0 and more == source.quantity else 0.0
    if cost + spill(state, block, more) + spill(state, source, -more) - saved > allowed:
        return False
    shift(state, at, target, at)
    for one in back, second:
        if one != NONE:
            shift(state, one, home, one)
    if block.line >= 0 and back == NONE and not state.rules.batches and np.random.random() < EJECTING:
        eject(state, block, source.line)
    return True


@lean
def dissolve(state: State, index: int) -> None:
    """A block's orders join the block before it, if that is the same campaign, or else each goes where it suits."""
    block = state.blocks[index]
    before = state.sequences[block.line][block.place - 1]
    if state.rules.batches or block.washed or block.place == 1 or state.blocks[before].product != block.product:
        scatter(state, index)
    while block.first != NONE:
        shift(state, block.first, before, len(state.jobs))


@lean
def founded(state: State, at: int, allowed: float) -> bool:
    """An order begins a new block, which others join. It may replace the order's old block, or the one in its way."""
    job, line, kind = state.jobs[at], below(len(state.lines)), np.random.random()
    home, product, fit = job.block, state.products[job.product], fit_of(state, line, job.product)
    source, earliest = state.blocks[home], max(job.ready, job.fresh - NEAR_MIN)
    place = _place(state, line, earliest + np.random.random() * (min(job.due, job.latest) - earliest))
    if source.line >= 0 and np.random.random() < 0.1:
        line, place, fit = source.line, source.place + below(2), fit_of(state, source.line, job.product)
    ousts = np.random.random() < 0.3 and place < state.lines[line].length
    before, ousted = block_at(state, line, place - 1), state.sequences[line][place] if ousts else NONE
    cost = change_of(state, before.product, job.product).least + _joined(state, job.product, line, place + ousts)
    cost += fit.cost - (state.blocks[ousted].paid + state.blocks[ousted].fees if ousts else 0.0)
    leaves = source.line >= 0 and kind < 0.5
    if leaves:
        previous = block_at(state, source.line, source.place - 1).product
        cost += _joined(state, previous, source.line, source.place + 1) - source.paid - source.fees
    if cost - misfit(state, job, source) > allowed or fit.room < job.quantity:
        return False
    index = opened(state, line, place, job.product)
    block, share = state.blocks[index], np.random.random()
    block.end += fit.minutes if state.rules.batches else fit.minutes * job.quantity
    shift(state, at, index, at)
    whole, offset = np.random.random() < 0.5, below(product.jobs)
    for count in range(product.jobs):
        other = product.first_job + (offset + count) % product.jobs
        one = state.jobs[other]
        if one.block == index or block.quantity + one.quantity > fit.room:
            continue
        if one.block == home and not leaves:
            wanted = (other > at) == (block.start > source.start)
        else:
            wanted = one.block == home or (not whole and np.random.random() < share)
            wanted = wanted or (one.block == product.shorted and state.rules.batches > 0)
        if wanted and misfit(state, one, block) <= misfit(state, one, state.blocks[one.block]):
            shift(state, other, index, other)
    if leaves:
        scatter(state, home)
    if ousts:
        scatter(state, ousted)
    return True


@lean
def _replace(state: State, line: int, a: int, b: int, source: int, c: int, d: int) -> None:
    """A line's stretch `a` to `b` gives way to that of `source`, `c` to `d`."""
    cut(state, line, a)
    extend(state, line, source, c, d)
    extend(state, line, line, b, state.lines[line].kept_length)


@lean
def _mend_stretch(state: State, source: int, begin: int, end: int, line: int, place: int) -> None:
    """Mends the batches of a stretch that has gone to this place."""
    kept, kept_source = state.sequences[len(state.lines) + line], state.sequences[len(state.lines) + source]
    delay = state.blocks[kept[place - 1]].end - state.blocks[kept_source[begin - 1]].end
    for index in range(begin, end):
        mend(state, kept_source[index], delay)


@lean
def _relinked(state: State, line: int, a: int, b: int, source: int, c: int, d: int) -> float:
    """The least that `_replace` would add to the line's changeovers."""
    cost, last = -block_at(state, line, a).paid if a < b else 0.0, block_at(state, line, a - 1).product
    if c < d:
        cost += change_of(state, last, block_at(state, source, c).product).least
        last = block_at(state, source, d - 1).product
    return cost + _joined(state, last, line, b)


@lean
def _displaced(state: State, source: int, begin: int, end: int, line: int, place: int) -> float:
    """Roughly what the blocks of a stretch lose by not suiting this line, or the time of this place on it."""
    cost, delay = 0.0, block_at(state, line, place - 1).end - block_at(state, source, begin - 1).end
    for index in range(begin, min(end, begin + 4)):
        block = block_at(state, source, index)
        fit, start = fit_of(state, line, block.product), block.start + delay
        off = max(start - max(block.due, block.start), min(block.ready, block.start) - start)
        cost += max(0.0, off - NEAR_MIN) + fit.cost - fit_of(state, source, block.product).cost
        cost += state.products[block.product].room_price * max(0.0, block.quantity - fit.room) - block.spilt
    return cost


@lean
def _joined(state: State, product: int, line: int, place: int) -> float:
    """The least that it adds if the block at this place comes after this product instead."""
    if place >= state.lines[line].length:
        return 0.0
    block = block_at(state, line, place)
    return change_of(state, product, block.product).least - block.paid


@lean
def _place(state: State, line: int, minute: float) -> int:
    """The place of the first block that is mostly after this minute."""
    low, count = 0, state.lines[line].length
    while count > 1:
        block = block_at(state, line, low + count // 2)
        low, count = low + count // 2 * (block.start + block.end < 2 * minute), count - count // 2
    return low + 1

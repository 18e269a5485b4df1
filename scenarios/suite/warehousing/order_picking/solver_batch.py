"""Whether a batch is allowed, and what it costs. A batch is a row of jobs: orders, or groups that stay together."""

from typing import NamedTuple

from scenarios.suite.inside.search import INFEASIBLE, Floats, Ints, lean

TROLLEYS, CARTS, WAVES = range(3)
COUNT, PICKER, FIRST = range(3)  # A row's columns. Its jobs begin at FIRST.
STARTS, PER_MINUTE, SLOWNESS, SIGNED_OFF = range(4)
CONTROLLED, COLD, CHECKED, SPACED = 1, 2, 4, 1 << 20  # Bits of a job's marks. Those between are for clashes.
NEAREST, FARTHEST, WORK = range(3)
LATE_MINUTE = 1e4
SLACK = 1e-7


class Arrays(NamedTuple):
    method: int
    first_pick: Ints  # By job, and one more.
    aisles: Ints  # By pick, as are the next two.
    depths: Floats
    times: Floats
    loads: Floats
    limits: Floats
    spacer: Floats  # By limit. Each SPACED job's loads include one, of which a batch's first is not needed.
    goods: Floats
    marks: Ints
    clashes: Ints
    vans: Ints
    deadlines: Floats
    pickers: Floats
    similar: Ints
    entries: Floats  # By aisle, from 0.
    zones: int
    length: float
    pitch: float
    pace: float
    setup: float
    check: float
    cold: float
    most_vans: int
    ramp: tuple[float, float, float]  # The first aisle, from 0, the kilos and the minutes.
    reload: tuple[float, float]  # The lines and the minutes.
    cage: tuple[float, float]  # The gap and the fee.
    emptying: float
    scratch: Floats


@lean
def allowed(floor: Arrays, row: Ints) -> bool:
    marks = seen = vans = 0
    for slot in range(FIRST, FIRST + row[COUNT]):
        marks |= floor.marks[row[slot]]
    for clash in floor.clashes:
        if marks & clash == clash and row[COUNT] > 1:
            return False
    for limit in range(len(floor.limits)):
        load = -floor.spacer[limit] if marks & SPACED else 0.0
        for slot in range(FIRST, FIRST + row[COUNT]):
            load += floor.loads[row[slot], limit]
        if load > floor.limits[limit] + SLACK and row[COUNT] > 1:
            return False
    for slot in range(FIRST, FIRST + row[COUNT]):
        vans += 1 - (seen >> floor.vans[row[slot]] & 1)
        seen |= 1 << floor.vans[row[slot]]
    return vans <= floor.most_vans and (marks & CONTROLLED == 0 or floor.pickers[row[PICKER], SIGNED_OFF] > 0)


@lean
def measured(floor: Arrays, row: Ints) -> tuple[float, float, int]:
    """A batch's cost, its minutes, and its first van."""
    if row[COUNT] == 0:
        return 0.0, 0.0, 0
    seen, marks, van, picking = floor.scratch, 0, len(floor.deadlines), 0.0
    last_van, lines, goods = 0, 0, 0.0
    for aisle in range(len(floor.entries)):
        seen[NEAREST, aisle], seen[FARTHEST, aisle], seen[WORK, aisle] = floor.length, 0.0, 0.0
    for slot in range(FIRST, FIRST + row[COUNT]):
        job = row[slot]
        marks, van = marks | floor.marks[job], min(van, floor.vans[job])
        last_van, goods = max(last_van, floor.vans[job]), goods + floor.goods[job]
        lines += floor.first_pick[job + 1] - floor.first_pick[job]
        for pick in range(floor.first_pick[job], floor.first_pick[job + 1]):
            aisle = floor.aisles[pick]
            seen[NEAREST, aisle] = min(seen[NEAREST, aisle], floor.depths[pick])
            seen[FARTHEST, aisle] = max(seen[FARTHEST, aisle], floor.depths[pick])
            seen[WORK, aisle] += floor.times[pick]
            picking += floor.times[pick]
    if floor.method == WAVES:
        lasts = _slowest_zone(floor) + floor.setup + _emptying(floor) + (floor.check if marks & CHECKED else 0.0)
        return floor.zones * lasts - picking, lasts, van
    walking, slowness = floor.setup + _walking(floor, goods), floor.pickers[row[PICKER], SLOWNESS]
    lasts = slowness * (walking + picking + (floor.reload[1] if lines > floor.reload[0] else 0.0))
    fee = floor.cage[1] if last_van > van and floor.deadlines[last_van] - floor.deadlines[van] > floor.cage[0] else 0.0
    warm = max(0.0, lasts - floor.cold - SLACK) if marks & COLD else 0.0
    return floor.pickers[row[PICKER], PER_MINUTE] * slowness * walking + fee + penalty(warm), lasts, van


@lean
def penalty(minutes: float) -> float:
    return LATE_MINUTE * (1 + minutes) if minutes > 0 else 0.0


@lean
def _slowest_zone(floor: Arrays) -> float:
    slowest, each = 0.0, len(floor.entries) // floor.zones
    for zone in range(floor.zones):
        busy = 0.0
        for aisle in range(zone * each, (zone + 1) * each):
            busy += floor.scratch[WORK, aisle] + floor.entries[aisle] * (floor.scratch[FARTHEST, aisle] > 0)
        slowest = max(slowest, busy)
    return slowest


@lean
def _emptying(floor: Arrays) -> float:
    minutes, each = 0.0, len(floor.entries) // floor.zones
    for aisle in range(each, len(floor.entries), each):
        minutes += floor.emptying * (min(floor.scratch[FARTHEST, aisle - 1], floor.scratch[FARTHEST, aisle]) > 0)
    return minutes


@lean
def _walking(floor: Arrays, goods: float) -> float:
    """A trolley's best route keeps the least metres with which each aisle can be left by the front, and by the back."""
    front, back, entries, count, last = 0.0, INFEASIBLE, 0.0, 0, 0
    for aisle in range(len(floor.entries)):
        if floor.scratch[FARTHEST, aisle] > 0:
            from_front, from_back = floor.scratch[FARTHEST, aisle], floor.length - floor.scratch[NEAREST, aisle]
            front, back = (
                min(front + 2 * from_front, back + floor.length),
                min(front + floor.length, back + 2 * from_back),
            )
            entries, count, last = entries + floor.entries[aisle], count + 1, aisle
    if floor.method == CARTS:
        front = 2 * (count // 2 * floor.length + count % 2 * floor.scratch[FARTHEST, last])
    waiting = floor.ramp[2] if last >= floor.ramp[0] and goods > floor.ramp[1] + SLACK else 0.0
    return (front + 2 * last * floor.pitch) / floor.pace + entries + waiting

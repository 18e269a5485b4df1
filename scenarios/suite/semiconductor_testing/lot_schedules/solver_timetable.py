"""A laboratory's bookings hour by hour, and a lot's cheapest way through the gaps that the others leave.

Each step has one model of machine, and so one length. A set of machines is a mask, with a bit for each.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from scenarios.suite.inside.search import Floats, Ints, lean
from scenarios.suite.semiconductor_testing.lot_schedules.solver_shop import (
    ATTENDED,
    COUNT,
    DUE,
    FIRST,
    HOUR_COST,
    LATE_COST,
    POOLS,
    READY,
    SETUP,
    SHELF,
    WAIT,
    WEEK,
    WINDOW,
    Model,
    Shop,
)
from verifiers.rules.lot_schedules_data import NEVER

MACHINE, START, END = range(3)
UNBOOKED, ANY = -1, -1  # A machine, and a mask.


class Timetable(NamedTuple):
    times: Ints  # By step, then MACHINE, START or END.
    sequences: Ints  # Each machine's steps in order of time, with their number in column 0.
    hours: Ints
    uses: Ints  # A step's resources: its model of machine, and two pools. Resource 0 stands for none.
    spare: Ints  # By resource and hour.
    prices: Floats  # By resource, of all the hours before each.
    benches: Ints  # Masks, each of which leaves a lot one bench, if there is a fee for changing.
    # The rest is room to work in. A lot's steps each have a list of the hours at which they could end.
    counts: Ints
    ends: Ints
    fits: Ints  # The machines that are free for a step: by its place, whether it was shelved, and its end.
    charges: Floats  # By place, whether shelved, and entry in the list.
    values: Floats  # The least cost of the way to each entry.
    before: Ints  # The entry before it on that way.
    queue: Ints


def empty(model: Model, horizon: int) -> Timetable:
    shop, count, places = model.shop, len(model.steps), max(len(lot.steps) for lot in model.lots)
    resources, uses = {(0, 0): NEVER}, []
    for step, hours in zip(shop.steps, shop.hours, strict=True):
        pools = {(-1, int(hours.argmax())): int(np.count_nonzero(hours))}
        pools |= {(first, last): last - first for first, last in step[POOLS:].reshape(2, 2).tolist() if first}
        resources |= pools
        uses.append([*map(list(resources).index, pools), 0, 0][:3])
    benches = np.flatnonzero(shop.hours[shop.fees[:, len(model.machines)] > 0].any(axis=0)).tolist()
    return Timetable(
        times=np.full((count, 3), UNBOOKED),
        sequences=np.zeros((len(model.machines), count + 1), dtype=np.int64),
        hours=shop.hours.max(axis=1),
        uses=np.array(uses),
        spare=np.array([[copies] * horizon for copies in resources.values()]),
        prices=np.zeros((len(resources), horizon + 1)),
        benches=np.array([~sum(1 << other for other in benches if other != one) for one in benches] or [ANY]),
        counts=np.zeros(places, dtype=np.int64),
        ends=np.zeros((places, horizon), dtype=np.int64),
        fits=np.zeros((places, 2, horizon + 1), dtype=np.int64),
        charges=np.zeros((places, 2, horizon)),
        values=np.zeros((places, horizon)),
        before=np.zeros((places, horizon), dtype=np.int64),
        queue=np.zeros(horizon, dtype=np.int64),
    )


@lean
def insert(shop: Shop, table: Timetable, lot: int, span: tuple[int, int], weight: float, noise: float) -> bool:
    """Books a lot within these hours, or leaves it unbooked. `weight` is how much the prices count."""
    if not list_ends(shop, table, lot, span, weight, noise):
        return False
    first, least, chosen, turn = int(shop.lots[lot, FIRST]), inf, 0, int(np.random.random() * len(table.benches))
    for number in range(len(table.benches)):
        machines = table.benches[(turn + number) % len(table.benches)]
        found = route(shop, table, lot, machines, least)
        if found < least:
            least, chosen = found, machines
    for step in range(first, first + int(shop.lots[lot, COUNT])):
        table.times[step, MACHINE] = snuggest(shop, table, step, chosen)
        if table.times[step, MACHINE] == UNBOOKED:  # There was no way, or its own steps leave no time for a set-up.
            for booked in range(first, step):
                unbook(table, booked)
            return False
        book(table, step)
    return True


@lean
def list_ends(shop: Shop, table: Timetable, lot: int, span: tuple[int, int], weight: float, noise: float) -> bool:
    """Lists when each step could end, and what it would be charged. `noise` tilts the charge for an hour."""
    first, count = int(shop.lots[lot, FIRST]), int(shop.lots[lot, COUNT])
    since, until = max(span[0], int(shop.lots[lot, READY])), min(span[1], len(table.queue))
    for step in range(first, first + count):
        until -= shop.steps[step, WAIT] + table.hours[step]
    for place in range(count):
        step, size, tilt = first + place, 0, noise * (np.random.random() - 0.55)
        hours, pool, other = table.hours[step], table.uses[step, 1], table.uses[step, 2]
        since, until = since + shop.steps[step, WAIT], until + shop.steps[step, WAIT] + hours
        _mark_gaps(shop, table, step, place, since, until)
        for end in range(since + 1, until + 1):
            if pool and min(table.spare[pool, end - 1], table.spare[other, end - 1]) <= 0:
                since = end
            elif end - hours >= since and table.fits[place, 0, end]:
                if shop.steps[step, ATTENDED] and shop.until_staffed[(end - hours) % WEEK]:
                    continue
                for shelved in range(2):
                    start = end - hours - shelved * shop.unshelving_hours
                    fits = start >= since and table.fits[place, shelved, end]
                    charge = weight * rent(table, step, start, end) + tilt * end if fits else inf
                    table.charges[place, shelved, size] = charge
                table.ends[place, size], size = end, size + 1
        if not size:
            return False
        table.counts[place], since = size, table.ends[place, 0]
    return True


@lean
def route(shop: Shop, table: Timetable, lot: int, machines: int, least: float) -> float:
    """The least cost of a way through the listed ends. If it is under `least`, it gives the lot its times."""
    first, last, entry = int(shop.lots[lot, FIRST]), int(shop.lots[lot, COUNT]) - 1, -1
    for at in range(table.counts[0]):
        table.values[0, at] = table.charges[0, 0, at]
    for place in range(1, last + 1):
        _extend(shop, table, first + place, place, machines)
    for at in range(table.counts[last]):
        cost = table.values[last, at] + delay_cost(shop, lot, table.ends[last, at])
        if cost < least:
            least, entry = cost, at
    for place in range(last if entry >= 0 else -1, -1, -1):
        step, end, entry = first + place, table.ends[place, entry], table.before[place, entry]
        start = end - table.hours[step]
        shelved = place > 0 and start - table.ends[place - 1, entry] > shop.steps[step, SHELF]
        table.times[step, START], table.times[step, END] = start - shelved * shop.unshelving_hours, end
    return least


@lean
def book(table: Timetable, step: int) -> None:
    sequence = table.sequences[table.times[step, MACHINE]]
    place = sequence[0] = sequence[0] + 1
    while place > 1 and table.times[sequence[place - 1], START] > table.times[step, START]:
        sequence[place], place = sequence[place - 1], place - 1
    sequence[place] = step
    _release(table, step, -1)


@lean
def unbook(table: Timetable, step: int) -> None:
    sequence, size = table.sequences[table.times[step, MACHINE]], 0
    for place in range(1, sequence[0] + 1):
        if sequence[place] != step:
            size += 1
            sequence[size] = sequence[place]
    sequence[0], table.times[step, MACHINE] = size, UNBOOKED
    _release(table, step, 1)


@lean
def rent(table: Timetable, step: int, start: int, end: int) -> float:
    total = 0.0
    for at in range(3):
        total += table.prices[table.uses[step, at], end] - table.prices[table.uses[step, at], start]
    return total


@lean
def delay_cost(shop: Shop, lot: int, end: int) -> float:
    late: float = shop.lots[lot, LATE_COST] * max(0.0, end - shop.lots[lot, DUE])
    return late + float(shop.lots[lot, HOUR_COST] * (end - shop.lots[lot, READY]))


@lean
def _extend(shop: Shop, table: Timetable, step: int, place: int, machines: int) -> None:
    """The queue has the entries of the step before that are within reach, cheapest first."""
    ends, values, count, queue = table.ends[place - 1], table.values[place - 1], table.counts[place - 1], table.queue
    wait, shelf, window = shop.steps[step, WAIT], shop.steps[step, SHELF], shop.steps[step, WINDOW]
    head = tail = reached = sealed = cheapest = 0
    for at in range(table.counts[place]):
        end, value = table.ends[place, at], inf
        if table.fits[place, 0, end] & machines:
            start = end - table.hours[step]
            while reached < count and ends[reached] <= start - wait:
                while head < tail and values[queue[tail - 1]] >= values[reached]:
                    tail -= 1
                queue[tail], tail, reached = reached, tail + 1, reached + 1
            while head < tail and ends[queue[head]] < start - min(shelf, window):
                head += 1
            if head < tail:
                value, table.before[place, at] = values[queue[head]] + table.charges[place, 0, at], queue[head]
            while sealed < count and ends[sealed] < start - shop.unshelving_hours - shelf:
                cheapest, sealed = sealed if values[sealed] < values[cheapest] else cheapest, sealed + 1
            if sealed and values[cheapest] + table.charges[place, 1, at] < value:
                value, table.before[place, at] = values[cheapest] + table.charges[place, 1, at], cheapest
        table.values[place, at] = value


@lean
def _mark_gaps(shop: Shop, table: Timetable, step: int, place: int, since: int, until: int) -> None:
    for end in range(since, until + 1):
        table.fits[place, 0, end] = table.fits[place, 1, end] = 0
    for machine in range(len(table.sequences)):
        down, up = shop.machines[machine, 0], shop.machines[machine, 1]
        for gap in range(table.sequences[machine, 0] + 1 if shop.hours[step, machine] else 0):
            if gap < table.sequences[machine, 0] and table.times[table.sequences[machine, gap + 1], START] < since:
                continue
            opens, closes = _gap(shop, table, step, machine, gap)
            if opens > until:
                break
            for shelved in range(1 + (shop.steps[step, SHELF] < NEVER)):
                hours = table.hours[step] + shelved * shop.unshelving_hours
                for end in range(max(since, opens) + hours, min(until, closes) + 1):
                    table.fits[place, shelved, end] |= (end <= down or end - hours >= up) << machine


@lean
def snuggest(shop: Shop, table: Timetable, step: int, machines: int) -> int:
    """The machine on which a step wastes least in idle hours and set-ups, or UNBOOKED."""
    start, end, least, chosen = table.times[step, START], table.times[step, END], inf, UNBOOKED
    for machine in range(len(table.sequences)):
        serviced = start < shop.machines[machine, 1] and shop.machines[machine, 0] < end
        if shop.hours[step, machine] and machines >> machine & 1 and not serviced:
            sequence, gap = table.sequences[machine], 0
            while gap < sequence[0] and table.times[sequence[gap + 1], START] < start:
                gap += 1
            opens, closes = _gap(shop, table, step, machine, gap)
            set_ups = opens - table.times[sequence[gap], END] if gap else 0
            set_ups += table.times[sequence[gap + 1], START] - closes if gap < sequence[0] else 0
            waste = min(start - opens, 40) + min(closes - end, 40) + 4 * set_ups + 20 * np.random.random()
            if opens <= start and end <= closes and waste < least:
                least, chosen = waste, machine
    return chosen


@lean
def _gap(shop: Shop, table: Timetable, step: int, machine: int, gap: int) -> tuple[int, int]:
    """The hours between which a step could run, after this many of a machine's steps."""
    opens, closes, setup = 0, NEVER, shop.steps[step, SETUP]
    if gap:
        before = table.sequences[machine, gap]
        opens = table.times[before, END] + shop.changeovers[shop.steps[before, SETUP], setup]
    if gap < table.sequences[machine, 0]:
        after = table.sequences[machine, gap + 1]
        closes = table.times[after, START] - shop.changeovers[setup, shop.steps[after, SETUP]]
    return opens, closes


@lean
def _release(table: Timetable, step: int, copies: int) -> None:
    for at in range(1, 3):
        pool = table.uses[step, at]
        if pool:
            for hour in range(table.times[step, START], table.times[step, END]):
                table.spare[pool, hour] += copies

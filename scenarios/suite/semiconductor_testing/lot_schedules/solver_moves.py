"""Random changes to a schedule: to the machine of a few steps, and to their keys, by which steps are booked in turn.

A readout that must follow its stress in time has no key, and is booked with the stress. The key of a step is the start
of the last step that is booked with it, in ticks, so that steps near in the order are near in time.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from scenarios.suite.inside.search import Floats, Ints, below, lean
from scenarios.suite.semiconductor_testing.lot_schedules.solver_shop import (
    COMPARED,
    COUNT,
    DEVICE,
    FIRST,
    HOUR_COST,
    LAST,
    LEADER,
    LOT,
    ONE_MACHINE,
    POOLS,
    PRICE,
    READY,
    SETUP,
    WAIT,
    WINDOW,
    Shop,
)
from verifiers.rules.lot_schedules_data import NEVER

MACHINE, KEY, START, END, CHANGED = range(5)
SENT, TICKS = -1, 128  # The key of a step whose lot is sent out, and the keys to an hour.


class Schedule(NamedTuple):
    """Each list has its length in column 0."""

    now: Ints  # By MACHINE, KEY, START or END, and by step.
    trial: Ints
    changed: Ints  # A list of the steps in which the trial differs.
    order: Ints  # A list of the steps that are run here, by key.
    sequences: Ints  # The same for each machine.
    places: Ints  # Of each step in the order.
    pairs: Ints  # For each step, 1 if a readout is booked with it.
    boards: Ints  # One for each checkpoint in the order, and a last to work in.
    costs: Floats  # Before each place in the order.
    span: int  # The hours of a typical step.
    hour_price: float  # Roughly what an hour of a machine is worth.


@lean
def change(shop: Shop, plan: Schedule) -> bool:
    """Alters the trial, and says whether it can be booked."""
    kind, place = below(100), 1 + below(plan.order[0])
    step = plan.order[place]
    lot, machine = shop.steps[step, LOT], plan.now[MACHINE, step]
    if kind < 18:
        _relocate(shop, plan, step)
    elif kind < 25:
        _insert(shop, plan, step, _ready(shop, plan, step) - below(2 * plan.span) * (kind < 20))
    elif kind < 31:
        _insert(shop, plan, step, max(_ready(shop, plan, step), plan.now[START, step] + _around(3 * plan.span)))
    elif kind < 40:
        _exchange_turns(shop, plan, place)
    elif kind < 60:
        other = _partner(shop, plan, place)
        if other >= 0:
            _put(shop, plan, step, plan.now[MACHINE, other], plan.now[KEY, other])
            if kind < 57:
                _put(shop, plan, other, machine, plan.now[KEY, step])
            else:
                _insert(shop, plan, other, _ready(shop, plan, other))
    elif kind < 70:
        _exchange_stretches(shop, plan, step)
    elif kind < 76 and plan.pairs[step]:
        bench, first = _any_machine(shop, step + 1), int(shop.lots[lot, FIRST])
        for one in range(first, first + int(shop.lots[lot, COUNT]), 2):
            if one == step or kind < 75:
                plan.trial[MACHINE, one + 1] = bench
                _put(shop, plan, one, plan.now[MACHINE, one], plan.now[KEY, one])
    elif kind < 78:
        _put(shop, plan, step, machine, max(0, plan.now[KEY, step] + _around(2 * plan.span * TICKS)))
    elif kind < 86:
        _exchange_lots(shop, plan, lot)
    elif kind < 94 or not shop.most_sent:
        _insert_lot(shop, plan, lot)
    else:
        _send_and_fetch(shop, plan, lot)
    return _mended(shop, plan)


@lean
def _mended(shop: Shop, plan: Schedule) -> bool:
    """A step that has been put later takes the rest of its lot with it."""
    trial, index = plan.trial, 0
    while index < plan.changed[0]:
        index += 1
        step = plan.changed[index]
        final = step + plan.pairs[step]
        if trial[KEY, step] != SENT and not shop.steps[final, LAST]:
            after, hours = final + 1, shop.hours[final, trial[MACHINE, final]] + shop.steps[final + 1, WAIT]
            key = trial[KEY, step] + TICKS * (hours + _lead(shop, plan, after, trial[MACHINE, after]))
            lags = not trial[CHANGED, after] and trial[KEY, after] < key - TICKS * plan.span
            if lags or trial[KEY, after] <= trial[KEY, step]:
                _put(shop, plan, after, trial[MACHINE, after], key)
    for index in range(1, plan.changed[0] + 1):
        step = plan.changed[index]
        if trial[KEY, step] != SENT:
            final, first = step + plan.pairs[step], step == shop.lots[shop.steps[step, LOT], FIRST]
            early = not first and trial[KEY, step - 1 - (shop.steps[step - 1, WINDOW] < NEVER)] >= trial[KEY, step]
            late = not shop.steps[final, LAST] and trial[KEY, final + 1] <= trial[KEY, step]
            if early or late or not shop.hours[step, trial[MACHINE, step]]:
                return False
    return bool(plan.changed[0])


@lean
def _relocate(shop: Shop, plan: Schedule, step: int) -> None:
    """To any machine at about the same time, perhaps with the like steps that follow it."""
    now, machine, ready = plan.now, _any_machine(shop, step), _ready(shop, plan, step)
    wanted = max(ready - below(plan.span), now[START, step] + _around(3 * plan.span))
    source, target, place = plan.sequences[now[MACHINE, step]], plan.sequences[machine], 1
    while place <= target[0] and now[START, target[place]] < wanted:
        place += 1
    before, after = _listed(target, place - 1), _listed(target, place)
    if before == step or after == step:
        return
    start = max(ready, now[END, before] if before >= 0 else 0)
    _put(shop, plan, step, machine, _key(shop, plan, step, machine, start, after))
    last = step
    for index in range(1, below(2) * source[0] + 1):
        other = source[index]
        if now[KEY, other] > now[KEY, step]:
            if not shop.hours[other, machine] or (shop.steps[other, SETUP] != shop.steps[step, SETUP] and below(3)):
                return
            start, last = start + shop.hours[last, machine], other
            _put(shop, plan, other, machine, _key(shop, plan, other, machine, start, after))


@lean
def _insert(shop: Shop, plan: Schedule, step: int, ready: int) -> int:
    """Puts a step where it seems to cost least, with some noise. Gives the end that it expects."""
    now, setup, lot, count = plan.now, shop.steps[step, SETUP], shop.steps[step, LOT], len(shop.machines)
    least, chosen, chosen_start, chosen_after, noise = inf, 0, 0, 0, plan.span * (0.5 + 2 * np.random.random())
    urgency = 0.6 * shop.lots[lot, HOUR_COST] / plan.hour_price
    compared = shop.machines[plan.trial[MACHINE, shop.steps[step, COMPARED]], 2]
    for machine in range(count):
        sequence, hours, free, last = plan.sequences[machine], shop.hours[step, machine], 0, 0
        if not hours or (shop.steps[step, LEADER] != step and machine != plan.trial[MACHINE, step]):
            continue
        fees = shop.fees[step, machine] + shop.fees[step, count] * (shop.machines[machine, 2] != compared)
        for place in range(1, sequence[0] + 2):
            after = _listed(sequence, place)
            if after >= 0 and (after == step or plan.trial[CHANGED, after]):
                continue
            if after < 0 or now[START, after] >= ready - plan.span // 2:
                start = max(ready, free + shop.changeovers[last, setup])
                cost = urgency * (start + hours - ready) + hours
                if cost > least:
                    break
                frost = shop.fees[step, count + 1] * (0 < last <= shop.cold_setups)
                cost += shop.changeovers[last, setup] + (fees + frost) / plan.hour_price + noise * np.random.random()
                if after >= 0:
                    gap = shop.changeovers[setup, shop.steps[after, SETUP]]
                    cost += gap - shop.changeovers[last, shop.steps[after, SETUP]]
                    cost += 1.5 * max(0, start + hours + gap - now[START, after])
                if cost < least:
                    least, chosen, chosen_start, chosen_after = cost, machine, start, after
            if after >= 0:
                free, last = now[END, after], shop.steps[after, SETUP]
    _put(shop, plan, step, chosen, _key(shop, plan, step, chosen, chosen_start, chosen_after))
    return int(chosen_start + shop.hours[step, chosen])


@lean
def _insert_lot(shop: Shop, plan: Schedule, lot: int) -> None:
    first, end = int(shop.lots[lot, FIRST]), int(shop.lots[lot, READY]) + below(8 * plan.span) * (below(4) == 0)
    for step in range(first, first + int(shop.lots[lot, COUNT])):
        end += shop.steps[step, WAIT]
        if shop.steps[step, WINDOW] == NEVER:
            end = _insert(shop, plan, step, end)
        else:
            end += shop.hours[step, plan.trial[MACHINE, step]]


@lean
def _partner(shop: Shop, plan: Schedule, place: int) -> int:
    """A step nearby that could change places with this one, or -1."""
    now, step, alike, reach = plan.now, plan.order[place], below(2), min(40, plan.order[0] // 2)
    for attempt in range(12):
        other = _listed(plan.order, place + _around(reach))
        if other < 0 or shop.steps[other, LOT] == shop.steps[step, LOT]:
            continue
        gap = shop.changeovers[shop.steps[step, SETUP], shop.steps[other, SETUP]]
        if shop.hours[step, now[MACHINE, other]] and shop.hours[other, now[MACHINE, step]]:
            wait = max(_ready(shop, plan, step) - now[START, other], _ready(shop, plan, other) - now[START, step])
            if 2 * wait <= 3 * plan.span and not (alike and gap and attempt < 9):
                return int(other)
    return -1


@lean
def _exchange_turns(shop: Shop, plan: Schedule, place: int) -> None:
    """Two steps that draw on one pool exchange their times, each on the machine that suits it then."""
    step = plan.order[place]
    pool = POOLS + 2 * (shop.steps[step, POOLS + 2] > 0 and below(4) > 0)
    for _ in range(16):
        other = _listed(plan.order, place + _around(min(40, plan.order[0])))
        rival = other >= 0 and shop.steps[other, pool] == shop.steps[step, pool]
        if rival and shop.steps[other, LOT] != shop.steps[step, LOT]:
            for one, two in (step, other), (other, step):
                _insert(shop, plan, one, plan.now[START, two])
                plan.trial[KEY, one] = plan.now[KEY, two]
            return


@lean
def _exchange_stretches(shop: Shop, plan: Schedule, step: int) -> None:
    """Two machines exchange their work from about this step's start, for a while or for good."""
    one, other, begins = plan.now[MACHINE, step], _any_machine(shop, step), plan.now[START, step]
    ends = begins + 1 + below(7 * plan.span) if below(3) else NEVER
    for _ in range(2 * (one != other)):
        for place in range(1, plan.sequences[one, 0] + 1):
            moved = plan.sequences[one, place]
            if begins <= plan.now[START, moved] < ends:
                _put(shop, plan, moved, other, plan.now[KEY, moved])
        one, other, begins, ends = other, one, begins + _around(plan.span - 1), ends + _around(plan.span - 1)


@lean
def _exchange_lots(shop: Shop, plan: Schedule, lot: int) -> None:
    """With another of as many steps, most often of the same device, which may be one that is sent out."""
    now, first, alike = plan.now, int(shop.lots[lot, FIRST]), DEVICE if below(3) else COUNT
    for _ in range(min(40, len(shop.lots))):
        other = below(len(shop.lots))
        twin, near = int(shop.lots[other, FIRST]), shop.lots[other, READY] <= now[START, first] + 2 * plan.span
        if other != lot and near and shop.lots[other, alike] == shop.lots[lot, alike]:
            count, stride = int(shop.lots[lot, COUNT]), 1 + plan.pairs[first]
            for offset in range(0 if now[KEY, twin] == SENT else stride * below(2), count, stride):
                for one, two in (first + offset, twin + offset), (twin + offset, first + offset):
                    if not shop.hours[one, now[MACHINE, two]]:
                        _insert(shop, plan, one, now[START, two])
                    machine = now[MACHINE, two] if shop.hours[one, now[MACHINE, two]] else plan.trial[MACHINE, one]
                    _put(shop, plan, one, machine, now[KEY, two])
            for offset in range(1, count * plan.pairs[first] * plan.trial[CHANGED, first], 2):
                plan.trial[MACHINE, first + offset] = now[MACHINE, twin + offset]
                plan.trial[MACHINE, twin + offset] = now[MACHINE, first + offset]
            return


@lean
def _send_and_fetch(shop: Shop, plan: Schedule, lot: int) -> None:
    """Sends up to two lots out, and fetches up to two back."""
    kind = below(10)
    sending, fetching = (kind > 0) + (kind == 2), (kind != 1) + (kind == 3)
    for _ in range(2 * len(shop.lots)):
        first = int(shop.lots[lot, FIRST])
        if plan.trial[CHANGED, first]:
            pass
        elif sending and plan.now[KEY, first] != SENT and shop.lots[lot, PRICE] < inf:
            sending -= 1
            for step in range(first, first + int(shop.lots[lot, COUNT]), 1 + plan.pairs[first]):
                _put(shop, plan, step, plan.now[MACHINE, step], SENT)
        elif fetching and not sending and plan.now[KEY, first] == SENT:
            fetching -= 1
            _insert_lot(shop, plan, lot)
        if not sending + fetching:
            return
        lot = below(len(shop.lots))


@lean
def _put(shop: Shop, plan: Schedule, step: int, machine: int, key: int) -> None:
    lot, plan.trial[KEY, step] = shop.steps[step, LOT], key
    first = shop.steps[step, LEADER]
    for one in range(first, first + (int(shop.lots[lot, COUNT]) if shop.lots[lot, ONE_MACHINE] else 1)):
        plan.trial[MACHINE, one] = machine
        if not plan.trial[CHANGED, one]:
            plan.trial[CHANGED, one] = 1
            plan.changed[0] += 1
            plan.changed[plan.changed[0]] = one


@lean
def _key(shop: Shop, plan: Schedule, step: int, machine: int, start: int, after: int) -> int:
    """For a step that is to begin at `start`, and ahead of the step `after`, if that is not -1."""
    key = TICKS * (max(0, start) + _lead(shop, plan, step, machine)) + TICKS // 4
    return int(min(key, plan.now[KEY, after] - 1) if after >= 0 else key)


@lean
def _lead(shop: Shop, plan: Schedule, step: int, machine: int) -> int:
    """The least hours from a step's start to the time that its key stands for."""
    return int(shop.hours[step, machine] + shop.steps[step + 1, WAIT]) if plan.pairs[step] else 0


@lean
def _ready(shop: Shop, plan: Schedule, step: int) -> int:
    lot = shop.steps[step, LOT]
    since = int(shop.lots[lot, READY]) if step == shop.lots[lot, FIRST] else plan.now[END, step - 1]
    return int(since + shop.steps[step, WAIT])


@lean
def _listed(steps: Ints, place: int) -> int:
    """The step at this place in a list, or -1."""
    return int(steps[place]) if 0 < place <= steps[0] else -1


@lean
def _around(reach: int) -> int:
    return below(2 * reach + 1) - reach


@lean
def _any_machine(shop: Shop, step: int) -> int:
    while True:
        machine = below(len(shop.machines))
        if shop.hours[step, machine]:
            return machine

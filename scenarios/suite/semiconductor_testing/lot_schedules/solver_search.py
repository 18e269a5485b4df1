"""Annealing over the order of booking, the machines and the lots sent out.

A trial is booked from the last checkpoint before its first change, and given up once it falls behind. One that is
accepted is put in order of time again. The outside limit may be passed for a while, at a toll that rises meanwhile.
"""

from math import log

import numpy as np

from scenarios.suite.inside.search import INFEASIBLE, INTERPRETED, Ints, compiled, inlined, lean
from scenarios.suite.semiconductor_testing.lot_schedules import solver_shop
from scenarios.suite.semiconductor_testing.lot_schedules.solver_moves import (
    CHANGED,
    END,
    KEY,
    MACHINE,
    SENT,
    START,
    TICKS,
    Schedule,
    change,
)
from scenarios.suite.semiconductor_testing.lot_schedules.solver_shop import (
    COMPARED,
    DUE,
    FIRST,
    HOUR_COST,
    LAST,
    LATE_COST,
    LOT,
    PRICE,
    QUANTITY,
    READY,
    WAIT,
    WINDOW,
    Shop,
)

CHECKPOINT, TOLL_CHANGES = 8, 1000

earliest, fee, occupy = inlined(solver_shop.earliest), inlined(solver_shop.fee), inlined(solver_shop.occupy)


@compiled
def annealed(shop: Shop, plan: Schedule, schedule: tuple[int, float, float], slack: float) -> tuple[Ints, Ints]:
    """The best order, and its times. `slack` is how far a trial may fall behind, in the hope of catching up."""
    count, temperature, coldest = schedule
    cooling, order, spare = (coldest / temperature) ** (1 / count), plan.order.copy(), plan.order.copy()
    cost, prices, sent, quantity = recorded(shop, plan, count - count), 0.0, 0, 0.0  # 0 would be compiled for apart.
    mean_quantity = 0.0
    for lot in range(len(shop.lots)):
        mean_quantity += shop.lots[lot, QUANTITY] / len(shop.lots)
        if plan.now[KEY, int(shop.lots[lot, FIRST])] == SENT:
            prices, sent, quantity = prices + shop.lots[lot, PRICE], sent + 1, quantity + shop.lots[lot, QUANTITY]
    toll = least_toll = 3 * slack / mean_quantity
    least, best = cost + prices, (plan.order.copy(), plan.now.copy())
    for number in range(count):
        temperature *= cooling
        excess = max(0.0, quantity - shop.outside_limit)
        if number % (1 + count // TOLL_CHANGES) == 0:
            toll = toll * 1.05 if excess else max(least_toll, toll * 0.98)
        if change(shop, plan):
            dearer, more, larger = _sending(shop, plan)
            allowed = -temperature * log(1 - np.random.random()) * (2 if dearer else 1) - dearer
            allowed -= toll * (max(0.0, quantity + larger - shop.outside_limit) - excess)
            if sent + more <= shop.most_sent and dearer < INFEASIBLE:
                first, last = _merge(plan, order)
                found = _book(shop, plan, order, first, last, allowed + slack * (4 if dearer else 1))
                if found <= cost + allowed and (found != cost or number % 4 == 0):  # Few ties pass, to save time.
                    cost = _adopted(shop, plan, order, spare, first, found)
                    prices, sent, quantity = prices + dearer, sent + more, quantity + larger
                    if cost + prices < least - 1e-6 and quantity <= shop.outside_limit:
                        least, best = cost + prices, (plan.order.copy(), plan.now.copy())
                _copy(plan.now[END], plan.trial[END])
                _copy(plan.now[START], plan.trial[START])
        for index in range(1, plan.changed[0] + 1):
            step = plan.changed[index]
            final = step + plan.pairs[step]
            plan.trial[MACHINE, step], plan.trial[MACHINE, final] = plan.now[MACHINE, step], plan.now[MACHINE, final]
            plan.trial[KEY, step], plan.trial[CHANGED, step] = plan.now[KEY, step], 0
        plan.changed[0] = 0
    return best


@lean
def recorded(shop: Shop, plan: Schedule, first: int) -> float:
    """Books the trial in the schedule's order, which is as it was before `first`, and makes it the schedule."""
    cost, key = _book(shop, plan, plan.order, first, first, INFEASIBLE), 0
    for machine in range(len(plan.sequences)):
        plan.sequences[machine, 0] = 0
    for place in range(1, plan.order[0] + 1):
        step = plan.order[place]
        key = max(key + 2, TICKS * plan.trial[START, step + plan.pairs[step]] + TICKS // 2)
        plan.trial[KEY, step], plan.places[step], machine = key, place, plan.trial[MACHINE, step]
        plan.sequences[machine, 0] += 1
        plan.sequences[machine, plan.sequences[machine, 0]] = step
    for row in range(CHANGED):
        _copy(plan.trial[row], plan.now[row])
    return cost


@lean
def _adopted(shop: Shop, plan: Schedule, order: Ints, spare: Ints, first: int, cost: float) -> float:
    """Sorts the trial by time, unless it would then cost more, as it may where one step waits for another."""
    sorted_from, kept = first, plan.order
    for place in range(1, order[0] + 1):
        at, step = place, order[place]
        start = plan.trial[START, step + plan.pairs[step]]
        while at > 1 and spare[at - 1] > start:
            spare[at], kept[at], at = spare[at - 1], kept[at - 1], at - 1
            sorted_from = min(sorted_from, at - 1)
        spare[at], kept[at] = start, step
    kept[0] = order[0]
    found = recorded(shop, plan, sorted_from)
    if found <= cost + 1e-6:
        return found
    _copy(order, kept)
    return recorded(shop, plan, sorted_from)


@lean
def _sending(shop: Shop, plan: Schedule) -> tuple[float, int, float]:
    """What the trial adds to the price, the number and the quantity of the lots sent out."""
    price, count, quantity = 0.0, 0, 0.0
    for index in range(1, plan.changed[0] + 1):
        step = plan.changed[index]
        lot, sign = shop.steps[step, LOT], int(plan.trial[KEY, step] == SENT) - int(plan.now[KEY, step] == SENT)
        if sign and step == shop.lots[lot, FIRST]:
            price, quantity = price + sign * shop.lots[lot, PRICE], quantity + sign * shop.lots[lot, QUANTITY]
            count += sign
    return price, count, quantity


@lean
def _merge(plan: Schedule, order: Ints) -> tuple[int, int]:
    """Writes the trial's order. Gives how many steps at its head are untouched, and the place of its last change."""
    changed, keys, size, last, index = plan.changed, plan.trial[KEY], 0, 0, 1
    for place in range(2, changed[0] + 1):
        at, step = place, changed[place]
        while at > 1 and keys[changed[at - 1]] > keys[step]:
            changed[at], at = changed[at - 1], at - 1
        changed[at] = step
    first = plan.order[0]
    for place in range(1, plan.order[0] + 2):
        step = plan.order[place] if place <= plan.order[0] else -1
        while index <= changed[0] and (step < 0 or keys[changed[index]] < plan.now[KEY, step]):
            if keys[changed[index]] != SENT:
                first, size, last = min(first, size), size + 1, size + 1
                order[size] = changed[index]
            index += 1
        if step >= 0 and plan.trial[CHANGED, step]:
            first, last = min(first, size), size
        elif step >= 0:
            size += 1
            order[size] = step
    order[0] = size
    return first, last


@lean
def _book(shop: Shop, plan: Schedule, order: Ints, first: int, last: int, allowed: float) -> float:
    """The cost of the lots that are run here, where the order is as recorded for its `first` steps.

    Past `last` it may fall behind by no more than is `allowed`. With no such limit, the checkpoints are recorded anew.
    """
    board, trial, recording = plan.boards[-1], plan.trial, allowed == INFEASIBLE
    first -= first % CHECKPOINT
    _copy(plan.boards[first // CHECKPOINT], board)
    cost: float = plan.costs[first]
    for place in range(first, order[0] + 1):
        if recording:
            plan.costs[place] = cost
            if place % CHECKPOINT == 0:
                _copy(board, plan.boards[place // CHECKPOINT])
        if place == order[0]:
            break
        step = order[place + 1]
        if not recording and place >= last and cost > plan.costs[plan.places[step] - 1] + allowed:
            return INFEASIBLE
        lot, final, machine = shop.steps[step, LOT], step + plan.pairs[step], trial[MACHINE, step]
        since = int(shop.lots[lot, READY]) if step == shop.lots[lot, FIRST] else trial[END, step - 1]
        wanted, too_soon = since + shop.steps[step, WAIT], 1
        while too_soon > 0:
            trial[START, step], trial[END, step] = earliest(shop, board, step, machine, wanted, since)
            too_soon = 0
            if final > step:
                ended = trial[END, step]
                rested = ended + shop.steps[final, WAIT]
                trial[START, final], trial[END, final] = earliest(
                    shop, board, final, trial[MACHINE, final], rested, ended
                )
                too_soon = trial[START, final] - ended - shop.steps[final, WINDOW]
            wanted = trial[START, step] + too_soon
        for one in range(step, final + 1):
            cost += fee(shop, board, one, trial[MACHINE, one], trial[MACHINE, shop.steps[one, COMPARED]])
            occupy(shop, board, one, trial[MACHINE, one], trial[START, one], trial[END, one])
        if shop.steps[final, LAST]:
            cost += shop.lots[lot, HOUR_COST] * (trial[END, final] - shop.lots[lot, READY])
            cost += shop.lots[lot, LATE_COST] * max(0.0, trial[END, final] - shop.lots[lot, DUE])
    return cost


@lean
def _copy(source: Ints, target: Ints) -> None:
    if INTERPRETED:
        target[:] = source
    else:
        for index in range(len(source)):
            target[index] = source[index]

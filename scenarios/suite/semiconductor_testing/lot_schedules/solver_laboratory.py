"""Ruin and recreate for a large laboratory, guided by a price on each hour of its boards, chambers and benches.

Annealing over an order of booking does badly there: with long stresses and short office hours, one change upsets all
that follows. Here the other lots stay where they are, and the prices charge a lot for the room that it takes.
"""

from math import inf, log

import numpy as np

from scenarios.suite.inside.search import Floats, Ints, below, compiled, lean, steps
from scenarios.suite.semiconductor_testing.lot_schedules.solver_shop import (
    ATTENDED,
    COMPARED,
    COUNT,
    DEVICE,
    FIRST,
    HOUR_COST,
    LOT,
    PRICE,
    QUANTITY,
    READY,
    SHELF,
    WAIT,
    WEEK,
    WINDOW,
    Booking,
    Bookings,
    Model,
    Places,
    Shop,
)
from scenarios.suite.semiconductor_testing.lot_schedules.solver_timetable import (
    ANY,
    END,
    MACHINE,
    START,
    UNBOOKED,
    Timetable,
    book,
    delay_cost,
    empty,
    insert,
    list_ends,
    rent,
    route,
    snuggest,
    unbook,
)

ROUNDS_PER_SECOND, MOST_RUINED = 8_000, 6
HOT, WARM, COLD = 0.16, 0.02, 0.016  # As shares of a lot's mean cost.
RENT_WEIGHT = 0.85  # How much the prices count at first in accepting a change. It falls to nothing.


def rebuilt(model: Model, start: Places, horizon: int, effort: int) -> Bookings:
    """From the start if it is feasible, and otherwise from scratch."""
    shop, table = model.shop, empty(model, horizon)
    costs = _set_prices(model, table, min(300, steps(40, effort)))
    sent, savings = _best_to_send(model, costs), costs - shop.lots[:, PRICE]
    toll = min((savings[lot] / model.lots[lot].quantity for lot in sent), default=0.0) * (shop.outside_limit < inf)
    given = empty(model, horizon)._replace(prices=table.prices)
    warm = bool(start) and _load(shop, given, start)
    if warm:
        table = given
    else:
        middles = (shop.lots[:, FIRST] + shop.lots[:, COUNT] // 2).astype(int)
        for lot in np.argsort(table.times[middles, START], kind="stable").tolist():
            since = 0
            while lot not in sent and since < horizon and not insert(shop, table, lot, (since, horizon), 0.4, 0.0):
                since += 24
    scale = float(np.mean([_cost(shop, table, lot, 0.0, 0.0) for lot in range(len(model.lots))]))
    schedule = steps(ROUNDS_PER_SECOND, effort), scale * (WARM if warm else HOT), scale * COLD / (4 if warm else 1)
    gains = savings - toll * shop.lots[:, QUANTITY]
    best = _annealed(shop, table, schedule, 0.0 if warm else RENT_WEIGHT, float(toll), gains).tolist()
    return {step: Booking(one[MACHINE], one[START], one[END], 0) for step, one in enumerate(best) if one[MACHINE] >= 0}


def _load(shop: Shop, table: Timetable, start: Places) -> bool:
    """Books a plan as it stands, and says whether it is feasible."""
    for step, (machine, begins) in sorted(start.items()):
        rules, lot = shop.steps[step], shop.lots[shop.steps[step, LOT]]
        waited = begins - (lot[READY] if step == lot[FIRST] else table.times[step - 1, END])
        end = begins + table.hours[step] + (waited > rules[SHELF]) * shop.unshelving_hours
        table.times[step] = machine, begins, end
        timely = rules[WAIT] <= waited <= rules[WINDOW] and not rules[ATTENDED] * shop.until_staffed[begins % WEEK]
        supplied = end <= len(table.queue) and table.spare[table.uses[step], begins:end].all()
        if not (timely and supplied and snuggest(shop, table, step, 1 << machine) == machine):
            return False
        book(table, step)
    return all(lot[PRICE] < inf or int(lot[FIRST]) in start for lot in shop.lots)


def _set_prices(model: Model, table: Timetable, rounds: int) -> Floats:
    """Raises the prices where lots, each going its own way, would clash. Gives each lot's cost at those prices."""
    shop, horizon = model.shop, len(table.queue)
    owners = np.array([lot for lot, _ in model.steps])
    lasts = (shop.lots[:, FIRST] + shop.lots[:, COUNT] - 1).astype(int)
    hourly, direction, costs = np.zeros(table.spare.shape), np.zeros(table.spare.shape), np.zeros(len(model.lots))
    table.times[:, END], mean = horizon, np.zeros(len(model.lots))
    for number in range(rounds):
        for lot, last in enumerate(lasts):
            list_ends(shop, table, lot, (0, int(table.times[last, END]) + WEEK), 1.0, 0.0)
            costs[lot] = route(shop, table, lot, ANY, inf)
        mean += (costs - mean) * max(0.05, 1 / (1 + number))
        here, changes = ~np.isin(owners, _best_to_send(model, costs)), np.zeros(table.prices.shape)
        np.add.at(changes, (table.uses[here], table.times[here, START, None]), 1)
        np.add.at(changes, (table.uses[here], table.times[here, END, None]), -1)
        direction = (direction + changes.cumsum(axis=1)[:, :-1] - table.spare) / 2
        hourly = np.maximum(0, hourly + 0.1 * shop.lots[:, HOUR_COST].mean() * 0.04 ** (number / rounds) * direction)
        table.prices[:, 1:] = hourly.cumsum(axis=1)
    return mean


def _best_to_send(model: Model, costs: Floats) -> tuple[int, ...]:
    """A knapsack, by the number and the quantity of the lots."""
    shop = model.shop
    best: dict[tuple[int, int], tuple[float, tuple[int, ...]]] = {(0, 0): (0.0, ())}
    for lot, saving in enumerate((costs - shop.lots[:, PRICE]).tolist()):
        for (count, quantity), (saved, sent) in list(best.items()) if saving > 0 else ():
            key = count + 1, quantity + model.lots[lot].quantity * (shop.outside_limit < inf)
            if count < shop.most_sent and key[1] <= shop.outside_limit:
                best[key] = max(best.get(key, (0.0, ())), (saved + saving, (*sent, lot)))
    return max(best.values())[1]


@compiled
def _annealed(
    shop: Shop, table: Timetable, schedule: tuple[int, float, float], rent_weight: float, toll: float, gains: Floats
) -> Ints:
    """The best times. `toll` is the price of a part sent out, and `gains` what sending each lot should save."""
    count, temperature, coldest = schedule
    cooling, now, best = (coldest / temperature) ** (1 / count), table.times.copy(), table.times.copy()
    ruined, cost, least, hour_price = np.zeros(len(shop.lots), np.int64), 0.0, 0.0, shop.lots[:, HOUR_COST].mean()
    for number in range(count):
        temperature *= cooling
        weight, sending = rent_weight * max(0.0, 1 - 1.25 * number / count), below(12) == 0
        size = _choose(shop, table, ruined, sending, gains, 3 * schedule[1])
        allowed, change, since, until = -temperature * log(1 - np.random.random()), 0.0, len(table.queue), 0
        for lot in ruined[:size]:
            allowed += _cost(shop, table, lot, weight, toll)
            change -= _cost(shop, table, lot, 0.0, toll)
            for step in _steps(shop, lot):
                if now[step, MACHINE] != UNBOOKED:
                    since, until = min(since, now[step, START]), max(until, now[step, END])
                    unbook(table, step)
        span = since - (60 if below(8) else 400), until + (400 if sending else 60 if below(4) else 200)
        guide, noise = 0.35 + 0.75 * np.random.random(), hour_price * (0.1 if below(2) else 0.6)
        for at in range(size):
            if at >= sending:
                other = at + below(size - at)
                ruined[at], ruined[other] = ruined[other], ruined[at]
                if not insert(shop, table, ruined[at], span, guide if at + 1 < size else weight + 0.02, noise):
                    allowed = -inf
                    break
            allowed -= _cost(shop, table, ruined[at], weight, toll)
            change += _cost(shop, table, ruined[at], 0.0, toll)
        if allowed < 0:
            _restore(shop, table, ruined[:size], now)
        elif size:
            cost, now = cost + change, table.times.copy()
            if cost < least - 1e-6:
                least, best = cost, now
    return best


@lean
def _choose(shop: Shop, table: Timetable, ruined: Ints, sending: bool, gains: Floats, slack: float) -> int:
    """Lists a lot, any that must come back if it is sent out, and some rivals. Gives their number, or 0."""
    lots, size = len(shop.lots), 1
    lot = ruined[0] = below(lots)
    if _is_out(shop, table, lot) or (sending and gains[lot] < -slack):
        return 0
    count, quantity = 1, shop.lots[lot, QUANTITY]
    for other in range(lots * sending):
        if _is_out(shop, table, other):
            count, quantity = count + 1, quantity + shop.lots[other, QUANTITY]
    while sending and (count > shop.most_sent or quantity > shop.outside_limit):
        if count == 1:
            return 0
        other = below(lots)
        if _is_out(shop, table, other) and other not in ruined[:size] and (gains[other] < slack or not below(10)):
            ruined[size], size, count, quantity = other, size + 1, count - 1, quantity - shop.lots[other, QUANTITY]
    step, wanted = int(shop.lots[lot, FIRST]) + 2 * below(int(shop.lots[lot, COUNT]) // 2), size + below(MOST_RUINED)
    hour, reach, strangers = table.times[step, START] + below(table.hours[step]), 20.0, below(3)
    while size < wanted and reach < 2 * WEEK:
        other, reach = below(lots), reach + 0.5
        alike = shop.lots[other, DEVICE] == shop.lots[lot, DEVICE]
        if (alike or below(4) < strangers) and not _is_out(shop, table, other) and other not in ruined[:size]:
            for rival in _steps(shop, other):
                near = table.times[rival, START] - reach < hour < table.times[rival, END] + reach
                if near and (alike or table.uses[rival, 0] == table.uses[step, 0]):
                    ruined[size], size = other, size + 1
                    break
    return size


@lean
def _restore(shop: Shop, table: Timetable, lots: Ints, times: Ints) -> None:
    for lot in lots:
        for step in _steps(shop, lot):
            if table.times[step, MACHINE] != UNBOOKED:
                unbook(table, step)
            for column in range(3):
                table.times[step, column] = times[step, column]
            if times[step, MACHINE] != UNBOOKED:
                book(table, step)


@lean
def _cost(shop: Shop, table: Timetable, lot: int, weight: float, toll: float) -> float:
    """With this share of the price of what it uses."""
    if _is_out(shop, table, lot):
        return float(shop.lots[lot, PRICE] + weight * toll * shop.lots[lot, QUANTITY])
    cost, end = 0.0, 0
    for step in _steps(shop, lot):
        machine, start, end = table.times[step, MACHINE], table.times[step, START], table.times[step, END]
        moved = machine != table.times[shop.steps[step, COMPARED], MACHINE]
        cost += moved * shop.fees[step, len(shop.machines)] + weight * rent(table, step, start, end)
    return cost + delay_cost(shop, lot, end)


@lean
def _is_out(shop: Shop, table: Timetable, lot: int) -> bool:
    return bool(table.times[int(shop.lots[lot, FIRST]), MACHINE] == UNBOOKED)


@lean
def _steps(shop: Shop, lot: int) -> range:
    return range(int(shop.lots[lot, FIRST]), int(shop.lots[lot, FIRST] + shop.lots[lot, COUNT]))

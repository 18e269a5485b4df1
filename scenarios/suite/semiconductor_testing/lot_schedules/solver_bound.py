"""A Lagrangian bound: each hour of each machine and tool has a price, and each lot takes its cheapest way alone."""

from math import inf

import numpy as np

from scenarios.suite.semiconductor_testing.lot_schedules.solver_shop import (
    ATTENDED,
    FIRST,
    POOLS,
    PRICE,
    QUANTITY,
    WAIT,
    WEEK,
    Bookings,
    Floats,
    Model,
    Shop,
)

ROUNDS = 160


def lagrangian_bound(model: Model, known: Bookings) -> float:
    """Windows, and times and fees that turn on another step, are left out. Hours past the known plan's end are free."""
    shop, machines = model.shop, len(model.machines)
    priced = max(booking.start for booking in known.values())
    longest = shop.hours.max(axis=1) + shop.steps[:, WAIT] + shop.steps[:, ATTENDED] * shop.until_staffed.max()
    spare = np.add.reduceat(longest, shop.lots[:, FIRST].astype(int)).max() + shop.lots[:, 0].max()
    room = np.zeros((model.board_size, priced + int(spare) + 1))  # A pool has the row of its first copy.
    room[:machines] = 1
    for machine, (begins, ends, _) in enumerate(shop.machines):
        room[machine, begins:ends] = 0
    for first, last in shop.steps[:, POOLS:].reshape(-1, 2):
        if first:
            room[first] = last - first
    limit = min(shop.outside_limit, shop.lots[:, QUANTITY].sum())
    prices, direction, target = np.zeros_like(room), np.zeros_like(room), model.costs(known).sum()
    best, pace, toll = 0.0, 0.5, 0.0  # The toll is on the share of the outside limit that a lot takes.
    for _ in range(ROUNDS):
        totals, used, sent = np.pad(prices.cumsum(axis=1), ((0, 0), (1, 0))), np.zeros_like(room), 0.0
        value = -float((prices * room).sum()) - toll
        for number, lot in enumerate(model.lots):
            cost, uses = _cheapest(model, number, totals)
            outside = shop.lots[number, PRICE] + toll * lot.quantity / limit if shop.most_sent else inf
            value, sent = value + min(cost, outside), sent + (outside < cost) * lot.quantity / limit
            for row, start, end in uses if cost <= outside else ():
                used[row, start:end] += 1
        best, pace = max(best, value), pace * (1.05 if value > best else 0.93)
        direction = 0.7 * direction + 0.3 * (used - room)
        direction[:, priced:] = 0
        direction[(prices == 0) & (direction < 0)] = 0
        stride = 0.3 * pace * (target - value) / max(1.0, float((direction**2).sum()))
        prices = np.maximum(0, prices + stride * direction)
        toll = max(0.0, toll + 0.02 * pace * target * min(1, sent - 1))
    return best


def _cheapest(model: Model, number: int, totals: Floats) -> tuple[float, list[tuple[int, int, int]]]:
    """A lot's least cost at these prices, with the rows and hours that it then uses."""
    shop, lot, hours = model.shop, model.lots[number], np.arange(totals.shape[1])
    first = int(shop.lots[number, FIRST])
    ended, stages = np.where(hours == lot.ready, 0, inf), []
    for step in range(first, first + len(lot.steps)):
        wait = shop.steps[step, WAIT]
        waited = np.concatenate([np.full(wait, inf), np.minimum.accumulate(ended)[: len(hours) - wait]])
        if shop.steps[step, ATTENDED]:
            waited[shop.until_staffed[hours % WEEK] > 0] = inf
        usable = np.flatnonzero(shop.hours[step])
        options, pooled = np.full((len(usable), len(hours)), inf), totals[_pools(shop, step)].sum(axis=0)
        for row, machine in zip(options, usable, strict=True):
            length, paid = shop.hours[step, machine], totals[machine] + pooled
            row[length:] = waited[:-length] + paid[length:] - paid[:-length] + shop.fees[step, machine]
        stages.append((step, usable, options, ended))
        ended = options.min(axis=0)
    ended = ended + lot.hour_cost * (hours - lot.ready) + lot.late_cost * np.maximum(0, hours - lot.due)
    end, uses = int(ended.argmin()), []
    for step, usable, options, before in reversed(stages):
        machine = usable[options[:, end].argmin()]
        start = end - shop.hours[step, machine]
        uses += [(row, start, end) for row in (machine, *_pools(shop, step))]
        end = int(before[: start - shop.steps[step, WAIT] + 1].argmin())
    return float(ended.min()), uses


def _pools(shop: Shop, step: int) -> list[int]:
    return [first for first in shop.steps[step, POOLS::2] if first]

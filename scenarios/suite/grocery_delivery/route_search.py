"""Anneals routes, with prices on excess loads that adapt, and tries whether fewer vehicles would do."""

from math import inf, log
from typing import Any, NamedTuple

import numpy as np
from numpy.random import random

from scenarios.suite.grocery_delivery.route_model import (
    GUIDANCE,
    OUTSOURCED,
    SLACK,
    UNSERVED,
    WIDTH,
    Day,
    assign,
    copy,
    guidance,
    measure,
    release,
)
from scenarios.suite.grocery_delivery.route_moves import changed, exchange, price, rank, recreate, ruin
from scenarios.suite.inside.search import INFEASIBLE, Ints, below, compiled, indexed, lean

PROHIBITIVE, UNPLACEABLE = 1e6, 5000.0
LONG_SEARCH = 100_000  # Steps. A shorter one has none to spare for trying smaller fleets.
Schedule = tuple[int, float, float]


class Tour(NamedTuple):
    """`stops` has 0 between two trips."""

    vehicle: int
    stops: list[int]
    start: int = 0


def searched(day: Day, start: list[Tour], schedule: Schedule | None) -> list[Tour]:
    """With no schedule, each order just goes where it adds least. Tours of `start` that fail are dropped."""
    cost, tours = _run(day, start, len(day.routes), (0, 1.0, 1.0))
    if not schedule:
        return tours
    for stop in day.stops:  # One that fits nowhere must not make every plan count as infeasible.
        stop.price = min(stop.price, UNPLACEABLE) if stop.route < 0 else stop.price
    count, hot, cold = schedule
    if count >= LONG_SEARCH:
        probe = count // 8
        cost, tours = _run(day, tours, len(day.routes), (probe, hot, 2 * cold))
        for _ in range(3):
            count -= probe
            fewer = sorted(tours, key=lambda tour: (day.vehicles[tour.vehicle].available == 1, len(tour.stops)))[1:]
            tried, found = _run(day, fewer, len(fewer), (probe, hot, 2 * cold))
            if tried >= cost:
                break
            cost, tours = tried, found
        count, hot = count - probe, 0.7 * hot
    return _run(day, tours, len(day.routes), (count, hot, cold))[1]


def _run(day: Day, tours: list[Tour], most: int, schedule: Schedule) -> tuple[float, list[Tour]]:
    """The best plan of at most so many routes. If none is feasible, it is the one begun with, at an infinite cost."""
    rows = np.zeros((len(day.routes), 2 + WIDTH), dtype=np.int64)
    rows[:, 0] = -1
    for row, (vehicle, stops, _) in zip(rows, tours, strict=False):
        row[0], row[3 : 3 + len(stops)] = vehicle, stops
    free, keys = indexed(np.zeros(len(day.stops), dtype=np.int64)), indexed(np.zeros(len(day.stops)))
    cost = _annealed(day, rows, most, schedule, free, keys, indexed(np.zeros(GUIDANCE)))
    found = [Tour(int(row[0]), np.trim_zeros(row[2:]).tolist(), int(row[1])) for row in rows if row[0] >= 0]
    return cost, found


@compiled
def _annealed(day: Day, rows: Ints, most: int, schedule: Schedule, free: Any, keys: Any, exceeded: Any) -> float:
    """`rows` has each route's vehicle, start and stops. It is read to begin with, and left with the best plan."""
    count, hot, cold = schedule
    _begin(day, rows, most, free)
    cost, least, used, broken = _totals(day)
    least, period, temperature = inf if broken else least, max(10, count // 1500), hot
    _write(day, rows)
    for weight in range(GUIDANCE):
        day.weights[weight] = 5.0
    for step in range(count):
        if step % period == 0:
            temperature = hot * (cold / hot) ** (step / count)
            _adapt(day, exceeded, period, step / count)
            cost, _, used, broken = _totals(day)
        freed = 0
        if below(3) == 0:
            exchange(day)
        else:
            freed = ruin(day, free)
            rank(day, free, keys, freed)
            left = _used(day)
            recreate(day, free, freed, most - left, below(2) * (used - left) + (below(20) == 0), True)
        tried, true, now_used, now_broken = _totals(day)
        if tried < INFEASIBLE and not now_broken and true < least - SLACK:
            least = true
            _write(day, rows)
        if tried < min(INFEASIBLE, cost - temperature * log(1 - random())):
            cost, used, broken = tried, now_used, now_broken
            _keep(day)
        else:
            _undo(day, free, freed)
        for weight in range(GUIDANCE):
            exceeded[weight] += broken >> 8 * weight & 255
    return least


@lean
def _begin(day: Day, rows: Ints, most: int, free: Any) -> None:
    """Take the routes that keep every limit, and add the other orders: first those that must go, and the largest."""
    for weight in range(GUIDANCE + 1):
        day.weights[weight] = 0.0 if weight == GUIDANCE else 100.0 if weight == UNSERVED else PROHIBITIVE
    for route in day.routes:
        release(day, route)
    for stop in day.stops:
        stop.route = -1
    for route in day.routes:
        route.end, route.touched = 0, 1
        for trip in range(int(day.limits.max_trips)):
            route.end += 1
            while rows[route.number, 2 + route.end]:
                route.stops[route.end], route.end = int(rows[route.number, 2 + route.end]), route.end + 1
            route.stops[route.end], route.middle = 0, route.middle if trip else route.end
        measure(day, route)
        assign(day, route, 1 << max(0, int(rows[route.number, 0])))
        if route.cost >= INFEASIBLE or route.exceeded:
            for place in range(route.end):
                day.stops[route.stops[place]].route, route.stops[place] = -1, 0
            route.middle, route.end = 1, int(day.limits.max_trips)
            changed(day, route)
    count = 0
    for order in range(1, len(day.stops)):
        stop, place = day.stops[order], count
        if stop.route < 0:
            while place and _urgency(day, free[place - 1]) < _urgency(day, order):
                free[place], place = free[place - 1], place - 1
            free[place], count = order, count + 1
    recreate(day, free, count, most - _used(day), 0, False)
    _keep(day)


@lean
def _urgency(day: Day, order: int) -> float:
    return min(day.stops[order].price, PROHIBITIVE) + day.stops[order].load


@lean
def _adapt(day: Day, exceeded: Any, period: int, progress: float) -> None:
    """Early on, a few routes may exceed each limit. By the end the plan is to keep them most of the time."""
    for weight in range(GUIDANCE):
        aim = max(0.25, 4 - 5 * progress) if weight < OUTSOURCED else max(0.3, 0.8 - progress / 2)
        factor = 1.05 if exceeded[weight] > aim * period else 0.96
        day.weights[weight], exceeded[weight] = min(max(day.weights[weight] * factor, 1.2), 200.0), 0
    day.weights[GUIDANCE] = 1.5 * day.limits.special_premium * max(0.0, 1 - progress / 0.85)
    for route in day.routes:
        assign(day, route, -1)
        day.saved[route.number].vehicle = route.vehicle


@lean
def _used(day: Day) -> int:
    used = 0
    for vehicle in day.vehicles:
        used += vehicle.used
    return used


@lean
def _totals(day: Day) -> tuple[float, float, int, int]:
    """The cost to the search, the true cost, the routes in use, and a byte for each limit that counts its breaches."""
    cost, guided, over, broken = 0.0, 0.0, -day.limits.outsourced, 0
    for route in day.routes:
        if route.orders:
            cost, guided = cost + route.cost, guided + guidance(day.weights, route.special)
            for weight in range(OUTSOURCED if route.exceeded else 0):
                broken += (route.exceeded >> weight & 1) << 8 * weight
    for order in range(1, len(day.stops)):
        stop = day.stops[order]
        if stop.route < 0:
            cost, over = cost + price(day, stop), over + stop.load
            broken |= (stop.price == inf) << 8 * UNSERVED
    if over > SLACK:
        cost, broken = cost + day.weights[OUTSOURCED] * over, broken | 1 << 8 * OUTSOURCED
    return cost, cost - guided, _used(day), broken


@lean
def _keep(day: Day) -> None:
    for route in day.routes:
        if route.touched:
            copy(route, day.saved[route.number])
            day.saved[route.number].vehicle, route.touched = route.vehicle, 0


@lean
def _undo(day: Day, free: Any, count: int) -> None:
    for index in range(count):
        day.stops[free[index]].route = -1
    for route in day.routes:
        if route.touched:
            release(day, route)
    for route in day.routes:
        if route.touched:
            copy(day.saved[route.number], route)
            measure(day, route)
            assign(day, route, 1 << max(0, day.saved[route.number].vehicle))
            route.touched = 0


@lean
def _write(day: Day, rows: Ints) -> None:
    for route in day.routes:
        start = 0
        while route.vehicle >= 0 and not (route.starts & day.vehicles[route.vehicle].starts) >> start & 1:
            start += 1
        rows[route.number, 0], rows[route.number, 1] = route.vehicle, start
        for place in range(WIDTH):
            rows[route.number, 2 + place] = route.stops[place] if place < route.end else 0

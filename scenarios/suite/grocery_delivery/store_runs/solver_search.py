"""Ruin and recreate. A state has a row for each lorry, and an order that is in no row goes by the carrier."""

from typing import NamedTuple

import numpy as np

from scenarios.suite.inside.search import INFEASIBLE, Floats, Ints, anneal, below, compiled, lean
from verifiers.rules import store_runs_data

KIND, COUNT, FIRST, WIDTH = 0, 1, 2, 28  # A row's columns. Its stops begin at FIRST, and stop 0 is the depot.
CAGES, EMPTIES, OPENS, CLOSES, BAN_ENDS, AT_DOOR, CHILLED, HEAVIEST, PRICE, OWN_FEE = range(10)
TYPE, TONNES, SPACES, RATE, AVAILABLE, START = range(6)
UNSERVED = 5000.0
SLACK = 1e-7

unloading_begins = lean(store_runs_data.unloading_begins)


class Arrays(NamedTuple):
    km: Floats
    nearest: Ints
    orders: Floats
    lorries: Floats  # A row for each type of lorry at each starting time.
    pace: float
    per_km: float
    loading: float
    shift: float
    chilled_min: float
    carrier_cages: float
    max_trips: int


@compiled
def improved(day: Arrays, state: Ints, schedule: tuple[int, float, float]) -> Ints:
    return anneal(_ruin_and_recreate, day, completed(day, state), INFEASIBLE, schedule)[0]


@compiled
def completed(day: Arrays, state: Ints) -> Ints:
    _recreate(day, state, np.ones(len(day.orders), dtype=np.bool_), -day.orders[:, PRICE], 0.0, 1.0)
    return state


@compiled
def _ruin_and_recreate(day: Arrays, state: Ints) -> float:
    """Take strings of stops out of the routes around one order, and put them back with the carrier's nearby."""
    count, route_of = len(day.orders), _routes_of(day, state)
    free, cut = np.zeros(count, dtype=np.bool_), np.zeros(len(state), dtype=np.bool_)
    strings, whole = 1 + below(3), np.random.random() < 0.1
    for order in day.nearest[1 + below(count - 1)]:
        route = route_of[order]
        if route < 0:
            free[order] = True
        elif not cut[route]:
            cut[route] = True
            _cut(state[route], order, WIDTH if whole else 1 + below(5), free)
            if np.random.random() < 0.15:
                _change_lorry(day, state, route)
            strings, whole = strings - 1, False
            if strings < 0:
                break
    for _ in range(4):
        free[1 + below(count - 1)] = True
    rank = np.random.random(count) * (-day.orders[:, CAGES] if below(2) else np.ones(count))
    return _recreate(day, state, free, rank, 6 * np.random.random(), 1.0 if below(5) else 0.0)


@compiled
def _routes_of(day: Arrays, state: Ints) -> Ints:
    route_of = np.full(len(day.orders), -1)
    for route in range(len(state)):
        for place in range(FIRST, FIRST + state[route, COUNT]):
            route_of[state[route, place]] = route
    return route_of


@lean
def _cut(row: Ints, order: int, length: int, free: Ints) -> None:
    """Remove up to `length` stops around an order, and any trip that this leaves empty."""
    at, kept = FIRST, FIRST
    while row[at] != order:
        at += 1
    first = FIRST if length == WIDTH else at - below(length)
    for place in range(FIRST, FIRST + row[COUNT]):
        stop = row[place]
        if stop and first <= place < first + length:
            free[stop] = True
        elif stop or (kept > FIRST and row[kept - 1]):
            row[kept], kept = stop, kept + 1
    row[COUNT] = kept - FIRST - (kept > FIRST and row[kept - 1] == 0)


@lean
def _change_lorry(day: Arrays, state: Ints, route: int) -> None:
    before, kind = state[route, KIND], below(len(day.lorries))
    if _spare(day, state, kind):
        state[route, KIND] = kind
        if _cost(day, state[route]) >= INFEASIBLE:
            state[route, KIND] = before


@lean
def _spare(day: Arrays, state: Ints, kind: int) -> bool:
    used = 0
    for route in range(len(state)):
        used += state[route, COUNT] > 0 and day.lorries[state[route, KIND], TYPE] == day.lorries[kind, TYPE]
    return bool(used < day.lorries[kind, AVAILABLE])


@compiled
def _recreate(day: Arrays, state: Ints, free: Ints, rank: Floats, per_cage: float, opening: float) -> float:
    """Place the free orders by rank, and give the cost. `per_cage` and `opening` bias it, to vary the result."""
    costs, trial, new = np.zeros(len(state)), state[0].copy(), state[0].copy()
    for route in range(len(state)):
        costs[route] = _cost(day, state[route])
        if costs[route] >= INFEASIBLE:
            _cut(state[route], state[route, FIRST], WIDTH, free)
            costs[route] = 0
    route_of, room, total = _routes_of(day, state), day.carrier_cages, 0.0
    for order in range(1, len(day.orders)):
        if route_of[order] < 0 and not free[order]:
            room -= day.orders[order, CAGES]
            total += day.orders[order, PRICE]
    waiting = np.nonzero(free & (route_of < 0))[0]
    for order in waiting[np.argsort(rank[waiting])]:
        if order:
            cages = day.orders[order, CAGES]
            price = day.orders[order, PRICE] if cages <= room else UNSERVED
            opened = _opened(day, state, order, new)
            limit = min(price + per_cage * cages, opened * max(opening, 0.15))
            if not _insert(day, state, costs, order, limit, trial):
                if opened * opening < price + per_cage * cages and costs.min() == 0:
                    route, opening = int(np.argmin(costs)), 1.0
                    costs[route] = _put(day, new, -1, 0, 0, state[route])
                else:
                    room, total = room - cages, total + price
    return total + float(costs.sum()) if room >= 0 else total + float(costs.sum()) + UNSERVED


@lean
def _opened(day: Arrays, state: Ints, order: int, row: Ints) -> float:
    """Make `row` a route to this order alone, on any lorry that will do, and give its cost."""
    row[COUNT], row[FIRST], first = 1, order, below(len(day.lorries))
    for step in range(len(day.lorries)):
        row[KIND] = (first + step) % len(day.lorries)
        cost = _cost(day, row)
        if cost < INFEASIBLE and _spare(day, state, row[KIND]):
            return cost
    return INFEASIBLE


@lean
def _insert(day: Arrays, state: Ints, costs: Floats, order: int, limit: float, trial: Ints) -> bool:
    """Put an order where it adds least, in a trip or as a new one, if that is less than `limit`."""
    best, km = (-1, 0, 0), day.km
    for route in range(len(state)):
        end = FIRST + state[route, COUNT]
        if end == FIRST or end + 2 > WIDTH or day.lorries[state[route, KIND], TONNES] > day.orders[order, HEAVIEST]:
            continue
        reloads, room = 0, 0.0
        for place in range(FIRST, end):
            reloads += state[route, place] == 0
        for place in range(FIRST, end + 1):
            before = state[route, place - 1] if place > FIRST else 0
            after = state[route, place] if place < end else 0
            room = room if before else _room(day, state[route], place) - day.orders[order, CAGES]
            if _too_late(day, before, order) or _too_late(day, order, after):
                continue
            # `reload` is 0 for no call at the depot, 1 for one before the order, and 2 for one after it.
            for reload in range(int(room < 0), 3 if reloads + 1 < day.max_trips else 1):
                if reload and (before if reload == 1 else after) == 0:
                    continue
                inward = km[before, 0] + km[0, order] if reload == 1 else km[before, order]
                onward = km[order, 0] + km[0, after] if reload == 2 else km[order, after]
                added = day.per_km * (inward + onward - km[before, after]) + day.orders[order, OWN_FEE]
                if added < limit and _put(day, state[route], place, order, reload, trial) < INFEASIBLE:
                    best, limit = (route, place, reload), added
    route, place, reload = best
    if route >= 0:
        _put(day, state[route], place, order, reload, trial)
        costs[route] = _put(day, trial, -1, 0, 0, state[route])
    return route >= 0


@lean
def _room(day: Arrays, row: Ints, place: int) -> float:
    """The spaces left on the trip that begins at this place."""
    room = day.lorries[row[KIND], SPACES]
    while place < FIRST + row[COUNT] and row[place]:
        room, place = room - day.orders[row[place], CAGES], place + 1
    return float(room)


@lean
def _too_late(day: Arrays, first: int, then: int) -> bool:
    earliest = day.orders[first, OPENS] + day.orders[first, AT_DOOR] + day.pace * day.km[first, then]
    return bool(earliest > day.orders[then, CLOSES] + SLACK)


@lean
def _put(day: Arrays, row: Ints, place: int, order: int, reload: int, made: Ints) -> float:
    """Copy `row` into `made` with the order at this place, if that is in it, and give the cost."""
    end, extra = FIRST + row[COUNT], (1 + (reload > 0)) * (place >= FIRST)
    for column in range(end):
        made[column + extra * (column >= place)] = row[column]
    if extra:
        made[COUNT] += extra
        made[place] = made[place + extra - 1] = 0
        made[place + (reload == 1)] = order
    return _cost(day, made)


@lean
def _cost(day: Arrays, row: Ints) -> float:
    if row[COUNT] == 0:
        return 0.0
    kind, end, orders = row[KIND], FIRST + row[COUNT], day.orders
    now = left_depot = day.lorries[kind, START]
    cost, at, trips, loaded, gained, most = day.lorries[kind, RATE], 0, 0, 0.0, 0.0, 0.0
    for place in range(FIRST, end + 1):
        stop = row[place] if place < end else 0
        if at == 0:
            now = left_depot = now + day.loading
            trips, loaded, gained, most = trips + 1, 0.0, 0.0, 0.0
        cost += day.per_km * day.km[at, stop] + orders[stop, OWN_FEE]
        now = unloading_begins(now + day.pace * day.km[at, stop], orders[stop, OPENS], orders[stop, BAN_ENDS])
        loaded += orders[stop, CAGES]
        gained += orders[stop, EMPTIES] - orders[stop, CAGES]
        most = max(most, gained)
        if (
            now > orders[stop, CLOSES] + SLACK
            or loaded + most > day.lorries[kind, SPACES] + SLACK
            or (orders[stop, CHILLED] and now - left_depot > day.chilled_min + SLACK)
            or day.lorries[kind, TONNES] > orders[stop, HEAVIEST]
            or trips > day.max_trips
        ):
            return INFEASIBLE
        now, at = now + orders[stop, AT_DOOR], stop
    return float(cost) if now - day.lorries[kind, START] <= day.shift + SLACK else INFEASIBLE

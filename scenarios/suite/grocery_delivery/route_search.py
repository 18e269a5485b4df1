"""Ruin and recreate for routes. A state has a row for each vehicle, and an order in no row costs its price."""

from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenarios.suite.inside.search import INFEASIBLE, Floats, Ints, anneal, below, compiled, lean
from verifiers.rules import store_runs_data

Flags = NDArray[np.bool_]

KIND, COUNT, FIRST, WIDTH = 0, 1, 2, 32  # A row's columns. Its stops begin at FIRST, and stop 0 is the depot.
UNSERVED = 5000.0
SLACK = 1e-7

unloading_begins = lean(store_runs_data.unloading_begins)


class Stop(NamedTuple):
    size: float = 0
    opens: float = 0
    closes: float = inf
    at_door: float = 0
    price: float = UNSERVED
    collects: float = 0
    ban_ends: float = 0
    keeps_for: float = inf  # Minutes from leaving the depot.
    own_fee: float = 0
    kg: float = 0
    frozen: float = 0


class Kind(NamedTuple):
    """A type of vehicle with a starting time. Kinds of one pool share its available vehicles."""

    pool: float
    available: float
    start: float
    rate: float
    per_km: float
    spaces: float
    kg: float = inf
    frozen: float = inf
    range_km: float = inf


SIZE, OPENS, CLOSES, AT_DOOR, PRICE, COLLECTS, BAN_ENDS, KEEPS_FOR, OWN_FEE, KG, FROZEN = range(len(Stop._fields))
POOL, AVAILABLE, START, RATE, PER_KM, SPACES, MOST_KG, MOST_FROZEN, RANGE_KM = range(len(Kind._fields))


class Limits(NamedTuple):
    pace: float
    shift: float = inf
    loading: float = 0.0
    max_trips: float = 1.0
    outsourced: float = inf  # The most size that may be left out of the routes.
    rush_from: float = 0.0
    rush_to: float = 0.0
    rush_pace: float = 0.0
    rest_after: float = inf
    rest: float = 0.0


class Arrays(NamedTuple):
    km: Floats
    nearest: Ints
    orders: Floats
    kinds: Floats
    allowed: Flags  # By kind and order.
    limits: Limits


Route = tuple[int, list[int]]
"""A kind and its stops."""


def arrays(km: Floats, stops: list[Stop], kinds: list[Kind], allowed: list[list[bool]], limits: Limits) -> Arrays:
    """The depot is the first place in `km`, but is left out of `stops` and `allowed`."""
    nearest = np.argsort(km[:, 1:], axis=1, kind="stable") + 1
    tables = np.array([Stop(), *stops], dtype=float), np.array(kinds, dtype=float)
    return Arrays(km, nearest, *tables, np.array([[True, *row] for row in allowed]), Limits(*map(float, limits)))


def searched(day: Arrays, start: list[Route], schedule: tuple[int, float, float] | None) -> list[Route]:
    """With no schedule, each order just goes where it adds least. Routes of `start` that fail are dropped."""
    state = np.zeros((10 + len(day.orders) // 4, WIDTH), dtype=np.int64)
    for row, (kind, stops) in zip(state, start, strict=False):
        row[: FIRST + len(stops)] = kind, len(stops), *stops
    cost = _recreate(day, state, np.ones(len(day.orders), dtype=np.bool_), -day.orders[:, PRICE], 0.0, 1.0)
    state = _annealed(day, state, cost, schedule) if schedule else state
    return [(kind, stops[:count]) for kind, count, *stops in state.tolist() if count]


@compiled
def _annealed(day: Arrays, state: Ints, cost: float, schedule: tuple[int, float, float]) -> Ints:
    best: Ints = anneal(_ruin_and_recreate, day, state, cost, schedule)[0]
    return best


@compiled
def _ruin_and_recreate(day: Arrays, state: Ints) -> float:
    """Take strings of stops out of the routes around one order, and put them back with the unrouted ones nearby."""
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
                _change_kind(day, state, route)
            strings, whole = strings - 1, False
            if strings < 0:
                break
    for _ in range(4):
        free[1 + below(count - 1)] = True
    rank = np.random.random(count) * (-day.orders[:, SIZE] if below(2) else np.ones(count))
    per_size = 6 * np.random.random() if day.limits.outsourced < inf else 0.0
    return _recreate(day, state, free, rank, per_size, 1.0 if below(5) else 0.0)


@compiled
def _routes_of(day: Arrays, state: Ints) -> Ints:
    route_of = np.full(len(day.orders), -1)
    for route in range(len(state)):
        for place in range(FIRST, FIRST + state[route, COUNT]):
            route_of[state[route, place]] = route
    return route_of


@lean
def _cut(row: Ints, order: int, length: int, free: Flags) -> None:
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
def _change_kind(day: Arrays, state: Ints, route: int) -> None:
    before, kind = state[route, KIND], below(len(day.kinds))
    if _spare(day, state, kind):
        state[route, KIND] = kind
        if _cost(day, state[route]) >= INFEASIBLE:
            state[route, KIND] = before


@lean
def _spare(day: Arrays, state: Ints, kind: int) -> bool:
    used = 0
    for route in range(len(state)):
        used += state[route, COUNT] > 0 and day.kinds[state[route, KIND], POOL] == day.kinds[kind, POOL]
    return bool(used < day.kinds[kind, AVAILABLE])


@compiled
def _recreate(day: Arrays, state: Ints, free: Flags, rank: Floats, per_size: float, opening: float) -> float:
    """Place the free orders by rank, and give the cost. `per_size` and `opening` bias it, to vary the result."""
    costs, trial, new = np.zeros(len(state)), state[0].copy(), state[0].copy()
    for route in range(len(state)):
        costs[route] = _cost(day, state[route])
        if costs[route] >= INFEASIBLE:
            _cut(state[route], state[route, FIRST], WIDTH, free)
            costs[route] = 0
    route_of, room, total = _routes_of(day, state), day.limits.outsourced, 0.0
    for order in range(1, len(day.orders)):
        if route_of[order] < 0 and not free[order]:
            room -= day.orders[order, SIZE]
            total += day.orders[order, PRICE]
    waiting = np.nonzero(free & (route_of < 0))[0]
    for order in waiting[np.argsort(rank[waiting])]:
        if order:
            size = day.orders[order, SIZE]
            price = day.orders[order, PRICE] if size <= room else UNSERVED
            opened = _opened(day, state, order, new)
            limit = min(price + per_size * size, opened * max(opening, 0.15))
            if not _insert(day, state, costs, order, limit, trial):
                if opened * opening < price + per_size * size and costs.min() == 0:
                    route, opening = int(np.argmin(costs)), 1.0
                    costs[route] = _put(day, new, -1, 0, 0, state[route])
                else:
                    room, total = room - size, total + price
    return total + float(costs.sum()) if room >= 0 else total + float(costs.sum()) + UNSERVED


@lean
def _opened(day: Arrays, state: Ints, order: int, row: Ints) -> float:
    """Make `row` a route to this order alone, on any vehicle that will do, and give its cost."""
    row[COUNT], row[FIRST], first = 1, order, below(len(day.kinds))
    for step in range(len(day.kinds)):
        row[KIND] = (first + step) % len(day.kinds)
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
        if end == FIRST or end + 2 > WIDTH or not day.allowed[state[route, KIND], order]:
            continue
        reloads, room, per_km = 0, 0.0, day.kinds[state[route, KIND], PER_KM]
        for place in range(FIRST, end):
            reloads += state[route, place] == 0
        for place in range(FIRST, end + 1):
            before = state[route, place - 1] if place > FIRST else 0
            after = state[route, place] if place < end else 0
            room = room if before else _room(day, state[route], place) - day.orders[order, SIZE]
            if _too_late(day, before, order) or _too_late(day, order, after):
                continue
            # `reload` is 0 for no call at the depot, 1 for one before the order, and 2 for one after it.
            for reload in range(int(room < 0), 3 if reloads + 1 < day.limits.max_trips else 1):
                if reload and (before if reload == 1 else after) == 0:
                    continue
                inward = km[before, 0] + km[0, order] if reload == 1 else km[before, order]
                onward = km[order, 0] + km[0, after] if reload == 2 else km[order, after]
                added = per_km * (inward + onward - km[before, after]) + day.orders[order, OWN_FEE]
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
    room = day.kinds[row[KIND], SPACES]
    while place < FIRST + row[COUNT] and row[place]:
        room, place = room - day.orders[row[place], SIZE], place + 1
    return float(room)


@lean
def _too_late(day: Arrays, first: int, then: int) -> bool:
    earliest = day.orders[first, OPENS] + day.orders[first, AT_DOOR] + day.limits.pace * day.km[first, then]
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
    kind, end, orders, limits = day.kinds[row[KIND]], FIRST + row[COUNT], day.orders, day.limits
    now = left_depot = kind[START]
    at, trips, rest, fees, km, kg, frozen, loaded, gained, most = 0, 0, limits.rest, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for place in range(FIRST, end + 1):
        stop = row[place] if place < end else 0
        if at == 0:
            now = left_depot = now + limits.loading
            trips, loaded, gained, most = trips + 1, 0.0, 0.0, 0.0
        elif now - kind[START] >= limits.rest_after - SLACK:
            now, rest = now + rest, 0.0
        pace = limits.rush_pace if limits.rush_from <= now + SLACK < limits.rush_to else limits.pace
        now = unloading_begins(now + pace * day.km[at, stop], orders[stop, OPENS], orders[stop, BAN_ENDS])
        km, fees = km + day.km[at, stop], fees + orders[stop, OWN_FEE]
        loaded, kg, frozen = loaded + orders[stop, SIZE], kg + orders[stop, KG], frozen + orders[stop, FROZEN]
        gained += orders[stop, COLLECTS] - orders[stop, SIZE]
        most = max(most, gained)
        late = now > min(orders[stop, CLOSES], left_depot + orders[stop, KEEPS_FOR]) + SLACK
        if late or loaded + most > kind[SPACES] + SLACK or not day.allowed[row[KIND], stop]:
            return INFEASIBLE
        now, at = now + orders[stop, AT_DOOR], stop
    over = max(now - kind[START] - limits.shift, trips - limits.max_trips, km - kind[RANGE_KM])
    if max(over, kg - kind[MOST_KG], frozen - kind[MOST_FROZEN]) > SLACK:
        return INFEASIBLE
    return float(kind[RATE] + kind[PER_KM] * km + fees)

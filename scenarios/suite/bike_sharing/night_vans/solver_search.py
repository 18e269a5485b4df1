"""Annealing over the vans' stops. For each sequence the best numbers of bikes are found exactly.

A station's cost is convex in the bikes taken from it, so the least cost of each load on board is convex too, and a stop
only merges two sorted lists of slopes. A state has a row for each van, and two spare rows in which a move is tried.
"""

from math import log
from typing import NamedTuple

import numpy as np

from scenarios.suite.inside.search import INFEASIBLE, Floats, Ints, below, compiled, inlined, lean

KIND, COUNT, FIRST, WIDTH = 0, 1, 2, 80  # A row's columns. Place 0 is the depot.
DOCKS, USABLE, FAULTY, NO_TRAILER, IN_ZONE = range(5)
MINUTES, LATEST, FULL, BEST = range(4)  # The last two are costs of a call, above that of no call.
SPACES, TRAILER, RATE, KEEPS_OUT = range(4)  # The last is 1 for a van that the search keeps out of the zone.
NEIGHBOURS, ZONE_STOPS = 24, 12


class Arrays(NamedTuple):
    km: Floats
    nearest: Ints
    counts: Ints
    figures: Floats
    slopes: Floats  # What each further bike taken from a full station adds.
    vans: Ints
    scratch: Floats
    pace: float
    per_km: float
    shift: float
    zone_charge: float
    spares: int
    strap_km: float
    strap_minutes: float
    rack: int
    porter_fee: float


class Stage(NamedTuple):
    moves: int
    temperature: float
    sharing: float  # At 1 a van's fixed costs are paid pro rata, which lets routes open and close. At 0 they are true.
    overtime: float  # The price of a minute.


@inlined
def _driving(night: Arrays, row: Ints, stage: Stage) -> tuple[float, float]:
    """A route's cost without its calls, and the least that those could add."""
    van, km, now, late, calls, zoned, at = row[KIND], 0.0, 0.0, 0.0, 0.0, 0, 0
    for place in range(FIRST, FIRST + row[COUNT]):
        stop = row[place]
        km, now = km + night.km[at, stop], now + night.pace * night.km[at, stop]
        late += max(0.0, now - night.figures[stop, LATEST])
        now += night.strap_minutes * (at > 0 and night.km[at, stop] > night.strap_km)
        now, calls, at = now + night.figures[stop, MINUTES], calls + night.figures[stop, BEST], stop
        zoned += night.counts[stop, IN_ZONE]
        calls += INFEASIBLE * (night.vans[van, TRAILER] * night.counts[stop, NO_TRAILER])
    km, now = km + night.km[at, 0], now + night.pace * night.km[at, 0]
    cost = night.per_km * km + stage.overtime * (late + max(0.0, now - night.shift))
    if at:
        cost += night.vans[van, RATE] * min(1.0, now / night.shift) ** stage.sharing
    if zoned:
        calls += INFEASIBLE * night.vans[van, KEEPS_OUT]
        cost += night.zone_charge * min(1.0, zoned / ZONE_STOPS) ** stage.sharing
    return cost, calls


@lean
def _calls(night: Arrays, row: Ints) -> float:
    slopes, merged, room = night.scratch[0], night.scratch[1], night.vans[row[KIND], SPACES]
    cost, size = 0.0, min(room, night.spares)
    for index in range(size):
        slopes[index] = 0.0
    for place in range(FIRST, FIRST + row[COUNT]):
        stop = row[place]
        room -= night.counts[stop, FAULTY]
        if room < 0:
            return INFEASIBLE
        free, own, taken = night.counts[stop, DOCKS] - night.counts[stop, USABLE], 0, 0
        slopes[size], size = INFEASIBLE, min(room, size + night.counts[stop, USABLE])
        cost += night.figures[stop, FULL]
        for index in range(-free, size):
            carried, here = slopes[own], night.slopes[stop, taken]
            own, taken = own + (carried <= here), taken + (carried > here)
            if index < 0:
                cost += min(carried, here)
            else:
                merged[index] = min(carried, here)
        slopes, merged = merged, slopes
    for index in range(size):
        cost += min(0.0, slopes[index] + night.porter_fee * (index >= night.rack))
    return cost


@lean
def route_cost(night: Arrays, row: Ints, stage: Stage) -> float:
    driving, least = _driving(night, row, stage)
    return driving + (least if least > INFEASIBLE / 2 else _calls(night, row))


@compiled
def plan_cost(night: Arrays, state: Ints, stage: Stage) -> float:
    cost = 0.0
    for route in range(len(state) - 2):
        cost += route_cost(night, state[route], stage)
    return cost


@compiled
def annealed(night: Arrays, state: Ints, stage: Stage) -> None:
    vans = len(state) - 2
    costs, where = np.zeros((vans + 1, 2)), np.full((len(night.km), 2), -1)  # Each stop's route and place.
    for route in range(vans):
        driving, least = _driving(night, state[route], stage)
        costs[route, 0] = route_cost(night, state[route], stage)
        costs[route, 1] = costs[route, 0] - driving - least  # What the limits on its load cost it.
        _index(state, route, where, route)
    _anneal(night, state, stage, costs, where)


@lean
def _anneal(night: Arrays, state: Ints, stage: Stage, costs: Floats, where: Ints) -> None:
    for _ in range(stage.moves):
        one, two = _change(night, state, where)
        if one < 0:
            continue
        before = costs[one, 0] + costs[two, 0]
        allowed = before - stage.temperature * log(1 - np.random.random())
        first, least_first = _driving(night, state[-2], stage)
        second, least_second = _driving(night, state[-1], stage)
        hoped = first + least_first + second + least_second
        # A small change seldom halves what the loads cost, so most are refused without working that out.
        if hoped > allowed or (hoped + (costs[one, 1] + costs[two, 1]) / 2 - 6 > allowed and hoped > before - 15):
            continue
        calls = _calls(night, state[-2])
        if first + calls + second + least_second > allowed:
            continue
        other_calls = _calls(night, state[-1])
        if first + calls + second + other_calls <= allowed:
            _index(state, one, where, -1)
            if two >= 0:
                _index(state, two, where, -1)
                costs[two, 0], costs[two, 1] = second + other_calls, other_calls - least_second
                _replace(state, two, -1, where)
            costs[one, 0], costs[one, 1] = first + calls, calls - least_first
            _replace(state, one, -2, where)


@lean
def _index(state: Ints, route: int, where: Ints, mark: int) -> None:
    for place in range(state[route, COUNT]):
        where[state[route, FIRST + place], 0], where[state[route, FIRST + place], 1] = mark, place


@lean
def _replace(state: Ints, route: int, spare: int, where: Ints) -> None:
    for column in range(FIRST + state[spare, COUNT]):
        state[route, column] = state[spare, column]
    _index(state, route, where, route)


@lean
def _add(target: Ints, source: Ints, begin: int, end: int, backwards: int | np.int64) -> None:
    """Append a stretch of another row's stops."""
    for step in range(min(end, source[COUNT]) - begin):
        place = min(end, source[COUNT]) - 1 - step if backwards else begin + step
        target[FIRST + target[COUNT]] = source[FIRST + place]
        target[COUNT] = min(target[COUNT] + 1, WIDTH - FIRST - 1)


@lean
def _change(night: Arrays, state: Ints, where: Ints) -> tuple[int, int]:
    """Write one or two changed routes in the spare rows, and give which they would replace. -1 is none."""
    stop, kind = 1 + below(len(night.km) - 1), np.random.random()
    near = night.nearest[stop, below(1 + below(min(NEIGHBOURS, len(night.km) - 2)))]
    one, here, two, there = where[stop, 0], where[stop, 1], where[near, 0], where[near, 1]
    new, other, forwards = state[-2], state[-1], np.int64(0)  # A literal would be compiled for apart.
    new[COUNT] = other[COUNT] = 0
    if kind < 0.02:  # An idle van takes over a route's end, or all of it, or begins with this stop.
        two = below(len(state) - 2)
        if state[two, COUNT]:
            return -1, -1
        new[KIND], other[KIND] = state[two, KIND], state[max(one, 0), KIND]
        if one < 0:
            new[FIRST], new[COUNT] = stop, 1
        else:
            here *= below(2)
            _add(new, state[one], here, WIDTH, below(2))
            _add(other, state[one], 0, here, forwards)
        return two, one
    if one < 0:  # Call here too, perhaps in place of another stop.
        if two < 0:
            return -1, -1
        row, there = state[two], there + below(2)
        dropped = WIDTH if kind < 0.5 else there - below(2) if kind < 0.75 else below(row[COUNT])
        new[KIND] = row[KIND]
        for place in range(row[COUNT] + 1):
            if place == there:
                new[FIRST + new[COUNT]], new[COUNT] = stop, new[COUNT] + 1
            if place != dropped:
                _add(new, row, place, place + 1, forwards)
        return two, -1
    row, end = state[one], here + 1 + below(1 + below(5))
    new[KIND] = row[KIND]
    if two < 0 or kind < 0.05:
        _add(new, row, 0, here, forwards)
        _add(new, row, end, WIDTH, forwards)
        return one, -1
    there += below(2)
    if one == two:
        _reorder(new, row, here, end, there, kind)
        return one, -1
    last = there + (0 if kind < 0.45 else 1 + below(1 + below(5)))
    if kind > 0.85:
        end = last = WIDTH
    other[KIND] = state[two, KIND]
    if kind > 0.95:
        new[KIND], other[KIND] = other[KIND], new[KIND]
    _add(new, row, 0, here, forwards)
    _add(new, state[two], there, last, below(2) * (last < WIDTH))
    _add(new, row, end, WIDTH, forwards)
    _add(other, state[two], 0, there, forwards)
    _add(other, row, here, end, below(2) * (last < WIDTH))
    _add(other, state[two], last, WIDTH, forwards)
    return one, two


@lean
def _reorder(new: Ints, row: Ints, here: int, end: int, there: int, kind: float) -> None:
    """Move a stretch to another place in its route, or reverse the part between, or the whole."""
    forwards, backwards = np.int64(0), np.int64(1)
    if kind < 0.4 or here <= there <= end:
        first, last = (0, WIDTH) if kind < 0.07 else (min(here, there), max(here, there))
        _add(new, row, 0, first, forwards)
        _add(new, row, first, last, backwards)
        _add(new, row, last, WIDTH, forwards)
        return
    first, middle, last = (there, here, end) if there < here else (here, end, there)
    _add(new, row, 0, first, forwards)
    _add(new, row, middle, last, below(2) * (there < here))
    _add(new, row, first, middle, below(2) * (there > here))
    _add(new, row, last, WIDTH, forwards)

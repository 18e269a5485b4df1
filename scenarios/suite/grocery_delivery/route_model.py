"""Routes as the search holds them. A route takes the cheapest vehicle and any start that suit its stops.

Times are hard limits. Loads and range may be exceeded at a price, which the search raises until they are kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple

import numpy as np

from scenarios.suite.inside.search import INFEASIBLE, Floats, indexed, lean, records
from verifiers.rules import store_runs_data

WIDTH = 32
SLACK = 1e-7
SPACES, KG, FROZEN, RANGE, OUTSOURCED, UNSERVED, GUIDANCE = range(7)  # The weights. All but the last price an excess.

unloading_begins = lean(store_runs_data.unloading_begins)


@dataclass
class Stop:
    load: float = 0
    opens: float = 0
    closes: float = inf
    at_door: float = 0
    price: float = inf  # Of leaving it out of the routes.
    collects: float = 0
    ban_ends: float = 0
    keeps_for: float = inf  # Minutes from leaving the depot.
    own_fee: float = 0
    last_fee: float = 0  # Paid if a route ends with it.
    kg: float = 0
    frozen: float = 0
    special: int = 0  # 1 if it needs a dearer vehicle, so that such stops are best kept together.
    vehicles: int = -1  # A bit for each that may serve it.
    route: int = -1


@dataclass
class Vehicle:
    available: int
    rate: float
    per_km: float
    spaces: float
    starts: int = -1  # A bit for each time at which it may start.
    kg: float = inf
    frozen: float = inf
    range_km: float = inf
    used: int = 0


@dataclass
class Route:
    """`stops` has the depot, 0, at its beginning, at `middle` and at `end`. With one trip those two are the same."""

    number: int
    middle: int = 1
    end: int = 1
    vehicle: int = -1
    stops: list[int] = field(default_factory=lambda: [0] * WIDTH)
    touched: int = 0
    # The rest follows from the stops.
    orders: int = 0
    vehicles: int = -1
    starts: int = -1
    special: int = 0
    exceeded: int = 0
    km: float = 0
    first_km: float = 0
    first_load: float = 0
    second_load: float = 0
    kg: float = 0
    frozen: float = 0
    fees: float = 0
    busy: float = 0  # Minutes of driving and at doors.
    cost: float = 0
    earliest: list[float] = field(default_factory=lambda: [0.0] * WIDTH)  # No stop can be left sooner,
    latest: list[float] = field(default_factory=lambda: [0.0] * WIDTH)  # nor begun later.


class Limits(NamedTuple):
    pace: float
    shift: float = inf
    loading: float = 0
    max_trips: float = 1  # Or 2.
    outsourced: float = inf  # The most load that may be left out of the routes.
    rush_from: float = 0
    rush_to: float = 0
    rush_pace: float = 0
    rest_after: float = inf
    rest: float = 0
    long_second_fee: float = 0
    special_premium: float = 0


class Day(NamedTuple):
    km: Any
    delay: Any  # The minutes that a stop gains, by the stop before it and itself.
    nearest: Any
    starts: Any
    stops: Sequence[Stop]
    vehicles: Sequence[Vehicle]
    routes: Sequence[Route]
    saved: Sequence[Route]  # The routes before the step in hand, and then one to try things in.
    weights: Any
    limits: Limits
    collecting: bool


def day_of(
    km: Floats, delay: Floats, stops: list[Stop], vehicles: list[Vehicle], starts: list[float], limits: Limits
) -> Day:
    """The depot is the first place in `km` and `delay`, but is left out of `stops`."""
    opens, count = np.array([0, *(stop.opens for stop in stops)]), 10 + len(stops) // 4
    nearest = np.argsort((km + 0.004 * abs(opens[:, None] - opens))[:, 1:], axis=1, kind="stable") + 1
    return Day(
        indexed(km),
        indexed(delay),
        indexed(nearest),
        indexed(np.array(starts, dtype=float)),
        records([Stop(), *stops]),
        records(vehicles),
        records([Route(number) for number in range(count)]),
        records([Route(number) for number in range(count + 1)]),
        indexed(np.zeros(GUIDANCE + 1)),
        Limits(*map(float, limits)),
        any(stop.collects for stop in stops),
    )


def bits(flags: Sequence[bool]) -> int:
    return sum(flag << number for number, flag in enumerate(flags))


@lean
def on_time(day: Day, route: Route, start: float) -> bool:
    limits, at, now, left_depot, rest = day.limits, 0, start, start, day.limits.rest
    for place in range(1, route.end + 1):
        to = route.stops[place]
        if at == to:
            continue
        if at == 0:
            now = left_depot = now + limits.loading
        elif now - start >= limits.rest_after - SLACK:
            now, rest = now + rest, 0.0
        stop, pace = (
            day.stops[to],
            limits.rush_pace if limits.rush_from <= now + SLACK < limits.rush_to else limits.pace,
        )
        now = unloading_begins(now + pace * day.km[at][to], stop.opens, stop.ban_ends)
        if now > stop.closes + SLACK or now > left_depot + stop.keeps_for + SLACK:
            return False
        now, at = now + stop.at_door + day.delay[at][to], to
    return now - start <= limits.shift + SLACK


@lean
def fullest(day: Day, route: Route, first: int, last: int) -> float:
    """The most that is on board on the trip between these two calls at the depot."""
    loaded = gained = most = 0.0
    for place in range(first + 1, last):
        stop = day.stops[route.stops[place]]
        loaded, gained = loaded + stop.load, gained + stop.collects - stop.load
        most = max(most, gained)
    return loaded + most


@lean
def excess(amount: float, limit: float) -> float:
    return amount / limit - 1 if amount > limit + SLACK else 0.0


@lean
def load_cost(weights: Any, vehicle: Vehicle, first: float, second: float, kg: float, frozen: float) -> float:
    share = weights[SPACES] * (excess(first, vehicle.spaces) + excess(second, vehicle.spaces))
    share += weights[KG] * excess(kg, vehicle.kg) + weights[FROZEN] * excess(frozen, vehicle.frozen)
    return float(vehicle.rate * (1 + share))


@lean
def driving_cost(weights: Any, vehicle: Vehicle, km: float, first_km: float, long_second_fee: float) -> float:
    over: float = vehicle.rate * weights[RANGE] * excess(km, vehicle.range_km)
    return vehicle.per_km * km + over + (long_second_fee if SLACK < first_km < km - first_km - SLACK else 0.0)


@lean
def guidance(weights: Any, special: int) -> float:
    """A dearer vehicle costs the same for one special stop as for ten. This slope leads the search to that step."""
    return weights[GUIDANCE] * (special / (special + 2) - 0.75) if special else 0.0


@lean
def measure(day: Day, route: Route) -> None:
    """Work out all that follows from the stops, but for the vehicle and the cost."""
    km = kg = frozen = fees = busy = 0.0
    at, special, vehicles, starts, first, last = 0, 0, -1, 0, inf, -inf
    for place in range(1, route.end + 1):
        to = route.stops[place]
        stop, km = day.stops[to], km + day.km[at][to]
        kg, frozen, fees, special = kg + stop.kg, frozen + stop.frozen, fees + stop.own_fee, special + stop.special
        busy, vehicles, stop.route = busy + stop.at_door + day.delay[at][to], vehicles & stop.vehicles, route.number
        at = to
        if place == route.middle:
            route.first_km = km
    for number in range(len(day.starts)):
        if on_time(day, route, day.starts[number]):
            starts, first, last = starts | 1 << number, min(first, day.starts[number]), day.starts[number]
    fees += day.stops[route.stops[route.end - 1]].last_fee
    route.km, route.kg, route.frozen, route.fees, route.busy = km, kg, frozen, fees, busy + km * day.limits.pace
    route.special, route.vehicles, route.starts = special, vehicles, starts
    route.orders = route.end - 1 - (route.middle < route.end)
    route.first_load = fullest(day, route, 0, route.middle)
    route.second_load = fullest(day, route, route.middle, route.end)
    _bound_times(day, route, first, last)


@lean
def _bound_times(day: Day, route: Route, first: float, last: float) -> None:
    limits, end = day.limits, route.end
    route.earliest[0], route.latest[end] = first + limits.loading, last + limits.shift
    for place in range(1, end + 1):
        at, to = route.stops[place - 1], route.stops[place]
        now = max(route.earliest[place - 1] + limits.pace * day.km[at][to], day.stops[to].opens)
        route.earliest[place] = (
            now + day.stops[to].at_door + day.delay[at][to] + (limits.loading if at and not to else 0)
        )
        at, to = route.stops[end - place], route.stops[end - place + 1]
        now = route.latest[end - place + 1] - limits.pace * day.km[at][to] - day.stops[at].at_door
        route.latest[end - place] = min(now - (limits.loading if to and not at else 0), day.stops[at].closes)


@lean
def release(day: Day, route: Route) -> None:
    if route.vehicle >= 0:
        day.vehicles[route.vehicle].used -= 1
    route.vehicle = -1


@lean
def assign(day: Day, route: Route, among: int) -> None:
    """Give a measured route the cheapest spare vehicle of those with a bit in `among`, and its cost."""
    release(day, route)
    route.cost, route.exceeded = INFEASIBLE if route.orders else 0.0, 0
    for number in range(len(day.vehicles) if route.orders else 0):
        one = day.vehicles[number]
        if (route.vehicles & among) >> number & 1 and one.used < one.available and route.starts & one.starts:
            cost = load_cost(day.weights, one, route.first_load, route.second_load, route.kg, route.frozen)
            cost += driving_cost(day.weights, one, route.km, route.first_km, day.limits.long_second_fee)
            if cost < route.cost:
                route.vehicle, route.cost = number, cost
    if route.vehicle >= 0:
        one = day.vehicles[route.vehicle]
        one.used += 1
        route.cost += route.fees + guidance(day.weights, route.special)
        route.exceeded = (
            (max(route.first_load, route.second_load) > one.spaces + SLACK) << SPACES
            | (route.kg > one.kg + SLACK) << KG
            | (route.frozen > one.frozen + SLACK) << FROZEN
            | (route.km > one.range_km + SLACK) << RANGE
        )


@lean
def copy(source: Route, target: Route) -> None:
    target.middle, target.end = source.middle, source.end
    for place in range(source.end + 1):
        target.stops[place] = source.stops[place]

"""Routes by ruin and recreate. A wave is planned with the next two, for which a past day's orders stand in."""

from collections.abc import Sequence
from math import inf
from pathlib import Path
from random import Random

import numpy as np

from scenarios.suite.grocery_delivery import route_model
from scenarios.suite.grocery_delivery.route_model import Day, Limits, Stop, bits, day_of
from scenarios.suite.grocery_delivery.route_search import Schedule, Tour, searched
from scenarios.suite.inside.search import Floats, seeded, steps
from verifiers.rules import van_rounds_data as data
from verifiers.rules.kit import Plan, Terms, document, minutes, table
from verifiers.rules.van_rounds_data import Order, Vehicle

STEPS_PER_SECOND = 55_000
WAVES_AHEAD = 2
LATER_COST = 2.2  # What an order that is kept beyond the waves in sight is expected to cost then.
Departure = tuple[Vehicle, Sequence[str]]
"""A pool of vehicles, and the times at which they may leave."""


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    # A very short search cannot try smaller fleets, so it needs the heat to find them.
    hot = (0.8 if effort < 8 else 2.5) if start else 6.0 if effort > 1 else 15.0
    return _day(case, terms, (steps(STEPS_PER_SECOND, effort, least=1500), hot, 0.25), seed, start)


def greedy(case: Path, terms: Terms) -> Plan:
    return _day(case, terms, None, 0, None)


def floor(case: Path, terms: Terms) -> Plan:
    return {"routes": []}


def bound(case: Path, terms: Terms) -> float:
    """Each order bears the shortest leg that can lead to it, and its share of a van by weight or by time."""
    (orders, pools), pace = _booked(case, terms), terms["minutes_per_km"]
    roads, (kg, opens, closes, at_door) = (
        _roads(orders),
        np.array([(o.kg, o.opens, o.closes, o.at_door) for o in orders]).T,
    )
    free = np.append(0, opens + at_door)
    reaches = (free[:, None] + pace * roads[:, 1:] <= closes) & ~np.eye(len(free), dtype=bool)[:, 1:]
    km = np.where(reaches, roads[:, 1:], inf).min(axis=0)
    rate, per_km, most_kg = np.array([(one.rate, one.per_km, one.kg) for one, _ in pools]).T[:, :, None]
    allowed = np.array(_allowed(orders, pools)).T
    shares = kg / most_kg, (at_door + km * pace) / (60 * terms.get("shift_hours", inf))
    return max(float(np.where(allowed, rate * share + per_km * km, inf).min(axis=0).sum()) for share in shares)


def decide(case: Path, state: Plan, terms: Terms, effort: int, seed: int) -> Plan:
    waves = document(case / "day.json")["waves"]
    ahead = waves[waves.index(state["wave"]) :][: 1 + WAVES_AHEAD]
    orders = _waiting(case, state, terms) + _imagined(case, ahead, terms, seed)
    orders = [order for order in orders if order.ready <= minutes(ahead[-1])]
    then = minutes(ahead[-1]) + 2 * 60 if ahead[-1] != waves[-1] else inf
    can_wait = [order.name for order in orders if order.closes >= then and not order.urgent]
    schedule = steps(2 * STEPS_PER_SECOND, min(effort, 4) / len(waves), least=700), 2.0, 0.08
    return _wave(case, ahead, orders, can_wait, terms, schedule, seed)


def decide_greedily(case: Path, state: Plan, terms: Terms) -> Plan:
    """Send every order as soon as it is ready, each where it adds least."""
    ready = [order for order in _waiting(case, state, terms) if order.ready <= minutes(state["wave"])]
    return _wave(case, [state["wave"]], ready, [], terms, None, 0)


def decide_least(case: Path, state: Plan, terms: Terms) -> Plan:
    return {"routes": []}


def _booked(case: Path, terms: Terms) -> tuple[list[Order], list[Departure]]:
    rows, postcodes = data.booked(case, terms), data.places(case)
    void, fleet = data.void(rows, terms), data.fleet(table(case.parent / "fleet.csv"), terms)
    orders = [data.order(row, postcodes, terms) for row in rows if row["order"] not in void]
    packed = {order.packed_in for order in orders}
    return orders, [(one, [data.PACKED_START] if name in packed else data.STARTS) for name, one in fleet.items()]


def _day(case: Path, terms: Terms, schedule: Schedule | None, seed: int, start: Plan | None) -> Plan:
    orders, pools = _booked(case, terms)
    numbers, names = {order.name: number for number, order in enumerate(orders, 1)}, [one.name for one, _ in pools]
    begun = [
        Tour(names.index(route["vehicle"]), [numbers[at] for at in route["stops"] if at in numbers])
        for route in (start["routes"] if start else [])
    ]
    seeded(seed)
    tours = searched(_routing(orders, pools, data.STARTS, terms, []), begun, schedule)
    return _plan(tours, orders, pools, data.STARTS)


def _waiting(case: Path, state: Plan, terms: Terms) -> list[Order]:
    rows, postcodes = table(Path(state["files"]["orders.csv"])), data.places(case)
    void = data.void(rows, terms)
    return [data.order(row, postcodes, terms) for row in rows if not row["sent"] and row["order"] not in void]


def _imagined(case: Path, waves: list[str], terms: Terms, seed: int) -> list[Order]:
    """The orders that came in between these waves on one past day."""
    rows, postcodes = table(case.parent / "last_month" / "orders.csv"), data.places(case)
    day = Random(f"{seed} {waves[0]}").choice(sorted({row["date"] for row in rows}))
    rows = [row for row in rows if row["date"] == day and minutes(row["placed"]) > minutes(waves[0])]
    void = data.void(rows, terms)
    return [data.order(row, postcodes, terms) for row in rows if row["order"] not in void]


def _wave(
    case: Path,
    waves: list[str],
    orders: list[Order],
    can_wait: list[str],
    terms: Terms,
    schedule: Schedule | None,
    seed: int,
) -> Plan:
    if not orders:
        return {"routes": []}
    rows = table(case.parent / "fleet.csv")
    pools: list[Departure] = [
        (one, [wave]) for wave in waves for one in data.fleet(rows, data.terms_at(wave, terms)).values()
    ]
    seeded(seed)
    tours = searched(_routing(orders, pools, waves, terms, can_wait), [], schedule)
    return _plan([tour for tour in tours if tour.start == 0], orders, pools, waves)


def _roads(orders: list[Order]) -> Floats:
    places = np.array([(0, 0), *(order.place for order in orders)])
    return np.asarray(data.ROAD_FACTOR * np.linalg.norm(places[:, None] - places, axis=2))


def _allowed(orders: list[Order], pools: list[Departure]) -> list[list[bool]]:
    packed = {order.packed_in for order in orders}

    def allowed(order: Order, vehicle: Vehicle, starts: Sequence[str]) -> bool:
        on_time = order.ready <= minutes(starts[0]) < (order.ready + 60 if order.urgent else inf)
        as_packed = order.packed_in == (vehicle.name if vehicle.name in packed else "")
        return on_time and as_packed and all(kept for _, kept in data.suits(vehicle, order))

    return [[allowed(order, *pool) for pool in pools] for order in orders]


def _routing(
    orders: list[Order], pools: list[Departure], starts: Sequence[str], terms: Terms, can_wait: Sequence[str]
) -> Day:
    term = terms.get
    stops = [
        Stop(
            order.totes,
            order.opens,
            order.closes,
            order.at_door,
            price=LATER_COST if order.name in can_wait else inf,
            keeps_for=order.keeps_for,
            last_fee=data.run_home_fee(order, terms),
            kg=order.kg,
            frozen=order.frozen,
            special=order.age_check,
            vehicles=bits(allowed),
        )
        for order, allowed in zip(orders, _allowed(orders, pools), strict=True)
    ]
    vehicles = [
        route_model.Vehicle(
            one.available,
            one.rate,
            one.per_km,
            one.totes,
            bits([start in times for start in starts]),
            one.kg,
            term("freezer_totes", inf),
            one.range_km,
        )
        for one, times in pools
    ]
    staff_rate = min(one.rate for one, _ in pools if one.checks_age)
    limits = Limits(
        pace=terms["minutes_per_km"],
        shift=60 * term("shift_hours", inf),
        rush_from=minutes(term("rush_from", 0)),
        rush_to=minutes(term("rush_to", 0)),
        rush_pace=term("rush_minutes_per_km", 0),
        rest_after=60 * term("break_after_hours", inf),
        rest=term("break_min", 0),
        special_premium=staff_rate - min(one.rate for one, _ in pools) if "agency_barred" in terms else 0,
    )
    delay = np.pad([[data.delay(before, order, terms) for order in orders] for before in orders], (1, 0))
    return day_of(_roads(orders), delay, stops, vehicles, [*map(minutes, starts)], limits)


def _plan(tours: list[Tour], orders: list[Order], pools: list[Departure], starts: Sequence[str]) -> Plan:
    return {
        "routes": [
            {"vehicle": pools[pool][0].name, "start": starts[start], "stops": [orders[at - 1].name for at in stops]}
            for pool, stops, start in tours
        ]
    }

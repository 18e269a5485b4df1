"""Routes by ruin and recreate. A wave is planned with the next two, for which a past day's orders stand in."""

from collections.abc import Sequence
from math import inf
from pathlib import Path
from random import Random

import numpy as np

from scenarios.suite.grocery_delivery.route_search import UNSERVED, Arrays, Kind, Limits, Route, Stop, arrays, searched
from scenarios.suite.inside.search import seeded, steps
from verifiers.rules import van_rounds_data as data
from verifiers.rules.kit import Plan, Terms, document, minutes, table
from verifiers.rules.van_rounds_data import Order, Vehicle

STEPS_PER_SECOND, LEAST_STEPS = 12_000, 1_600
WAVES_AHEAD = 2
LATER_COST = 2.2  # What an order that is kept beyond the waves in sight is expected to cost then.
Departure = tuple[Vehicle, str]


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    return _day(
        case, terms, (max(LEAST_STEPS, steps(STEPS_PER_SECOND, effort)), 0.5 if start else 6.0, 0.08), seed, start
    )


def greedy(case: Path, terms: Terms) -> Plan:
    return _day(case, terms, None, 0, None)


def floor(case: Path, terms: Terms) -> Plan:
    return {"routes": []}


def bound(case: Path, terms: Terms) -> float:
    """Each order bears the shortest leg that can lead to it, and its share of a van by weight or by time."""
    day = _arrays(*_booked(case, terms), terms, [], pooled=True)
    order, kind = Stop(*day.orders[1:].T), Kind(*day.kinds.T[:, :, None])
    free = np.append(0, np.add(order.opens, order.at_door))
    reaches = (free[:, None] + day.limits.pace * day.km[:, 1:] <= order.closes) & ~np.eye(len(free), dtype=bool)[:, 1:]
    km = np.where(reaches, day.km[:, 1:], inf).min(axis=0)
    shares = np.divide(order.kg, kind.kg), (order.at_door + km * day.limits.pace) / day.limits.shift
    costs = (np.where(day.allowed[:, 1:], kind.rate * share + kind.per_km * km, inf) for share in shares)
    return max(float(cost.min(axis=0).sum()) for cost in costs)


def decide(case: Path, state: Plan, terms: Terms, effort: int, seed: int) -> Plan:
    waves = document(case / "day.json")["waves"]
    ahead = waves[waves.index(state["wave"]) :][: 1 + WAVES_AHEAD]
    orders = _waiting(case, state, terms) + _imagined(case, ahead, terms, seed)
    orders = [order for order in orders if order.ready <= minutes(ahead[-1])]
    then = minutes(ahead[-1]) + 2 * 60 if ahead[-1] != waves[-1] else inf
    can_wait = [order.name for order in orders if order.closes >= then and not order.urgent]
    schedule = max(LEAST_STEPS, steps(3 * STEPS_PER_SECOND, min(effort, 4) / len(waves))), 2.0, 0.05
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
    return orders, [(vehicle, start) for vehicle in fleet.values() for start in data.STARTS]


def _day(case: Path, terms: Terms, schedule: tuple[int, float, float] | None, seed: int, start: Plan | None) -> Plan:
    orders, kinds = _booked(case, terms)
    numbers = {order.name: number for number, order in enumerate(orders, 1)}
    named = [(vehicle.name, time) for vehicle, time in kinds]
    begun = [
        (named.index((route["vehicle"], route["start"])), [numbers[at] for at in route["stops"] if at in numbers])
        for route in (start["routes"] if start else [])
    ]
    seeded(seed)
    return _plan(searched(_arrays(orders, kinds, terms, [], pooled=True), begun, schedule), orders, kinds)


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
    schedule: tuple[int, float, float] | None,
    seed: int,
) -> Plan:
    if not orders:
        return {"routes": []}
    rows = table(case.parent / "fleet.csv")
    kinds = [(vehicle, wave) for wave in waves for vehicle in data.fleet(rows, data.terms_at(wave, terms)).values()]
    seeded(seed)
    routes = searched(_arrays(orders, kinds, terms, can_wait, pooled=False), [], schedule)
    return _plan([route for route in routes if kinds[route[0]][1] == waves[0]], orders, kinds)


def _arrays(orders: list[Order], kinds: list[Departure], terms: Terms, can_wait: Sequence[str], pooled: bool) -> Arrays:
    """Where vehicles are `pooled`, one that leaves at any time is used for the day."""
    term, names, packed = terms.get, [vehicle.name for vehicle, _ in kinds], {order.packed_in for order in orders}
    places = np.array([(0, 0), *(order.place for order in orders)])

    def allowed(vehicle: Vehicle, start: str, order: Order) -> bool:
        own = vehicle.name if vehicle.name in packed else ""
        on_time = order.ready <= minutes(start) < (order.ready + 60 if order.urgent else inf)
        as_packed = order.packed_in == own and (not own or start == data.PACKED_START)
        return on_time and as_packed and all(kept for _, kept in data.suits(vehicle, order))

    return arrays(
        data.ROAD_FACTOR * np.linalg.norm(places[:, None] - places, axis=2),
        [_stop(order, LATER_COST if order.name in can_wait else UNSERVED) for order in orders],
        [
            Kind(
                names.index(one.name) if pooled else number,
                one.available,
                minutes(start),
                one.rate,
                one.per_km,
                one.totes,
            )._replace(kg=one.kg, frozen=term("freezer_totes", inf), range_km=one.range_km)
            for number, (one, start) in enumerate(kinds)
        ],
        [[allowed(*kind, order) for order in orders] for kind in kinds],
        Limits(
            pace=terms["minutes_per_km"],
            shift=60 * term("shift_hours", inf),
            rush_from=minutes(term("rush_from", 0)),
            rush_to=minutes(term("rush_to", 0)),
            rush_pace=term("rush_minutes_per_km", 0),
            rest_after=60 * term("break_after_hours", inf),
            rest=term("break_min", 0),
        ),
    )


def _stop(order: Order, price: float) -> Stop:
    stop = Stop(order.totes, order.opens, order.closes, order.at_door, price)
    return stop._replace(keeps_for=order.keeps_for, kg=order.kg, frozen=order.frozen)


def _plan(routes: list[Route], orders: list[Order], kinds: list[Departure]) -> Plan:
    return {
        "routes": [
            {"vehicle": kinds[kind][0].name, "start": kinds[kind][1], "stops": [orders[at - 1].name for at in stops]}
            for kind, stops in routes
        ]
    }

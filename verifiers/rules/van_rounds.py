"""Home deliveries from one depot, for a day of booked slots or in waves. Every limit has the kit's tolerance."""

from collections import Counter
from collections.abc import Callable, Generator, Mapping, Sequence
from math import fsum, inf
from pathlib import Path
from typing import Any, NamedTuple

from verifiers.rules import van_rounds_data as data
from verifiers.rules.kit import Plan, Terms, Violations, document, exceeds, minutes, shaped, table
from verifiers.rules.van_rounds_data import Order, Vehicle

RULES = {
    "service": "DEC",
    "void": "DATA",
    "fleet": "CON",
    "totes": "CON",
    "payload": "DATA",
    "freezer": "CON",
    "clean-air": "CON",
    "age-check": "CON",
    "range": "CON",
    "slot": "DYN",
    "thawed": "DYN",
    "shift": "CON",
    "packed": "DYN",
    "picked": "DYN",
    "priority": "CON",
}
SWITCHES = {
    "payload": "tote_kg",
    "freezer": "freezer_totes",
    "clean-air": "clean_air_ward",
    "age-check": "agency_barred",
    "thawed": "frozen_min",
    "shift": "shift_hours",
    "packed": "vans_packed",
    "picked": "picking_min",
    "priority": "prompt_tier",
}


class Route(NamedTuple):
    vehicle: Vehicle
    start: float
    stops: Sequence[Order]


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    routes, orders, void = _day(case, plan, terms)
    yield from _coverage(Counter(stop.name for route in routes for stop in route.stops), orders, void)
    yield from _fleet(routes, terms)
    packed = {order.packed_in for order in orders.values()}
    for route in routes:
        own = route.vehicle.name if route.vehicle.name in packed else ""
        if any(stop.packed_in != own for stop in route.stops) or (own and route.start != minutes(data.PACKED_START)):
            yield "packed", f"a route of {route.vehicle.name} disturbs what has been packed"


def objective(case: Path, plan: Any, terms: Terms) -> float:
    return _cost(_day(case, plan, terms)[0], terms)


def episode(case: Path, future: Path, terms: Terms, broken: Callable[[str, str], None]) -> Generator[Plan, Any, float]:
    rows, postcodes, cost = table(future / "orders.csv"), data.places(case), 0.0
    orders, void = {row["order"]: data.order(row, postcodes, terms) for row in rows}, data.void(rows, terms)
    sent, sent_in = Counter[str](), dict[str, str]()
    for wave in document(case / "day.json")["waves"]:
        now, placed = minutes(wave), [row for row in rows if minutes(row["placed"]) <= minutes(wave)]
        lines = [[*rows[0], "sent"], *([*row.values(), sent_in.get(row["order"], "")] for row in placed)]
        decision = yield {"wave": wave, "files": {"orders.csv": "".join(",".join(line) + "\n" for line in lines)}}
        fleet = data.fleet(table(case.parent / "fleet.csv"), data.terms_at(wave, terms))
        shape = {"vehicle": frozenset(fleet), "stops": [frozenset(row["order"] for row in placed)]}
        routes = _routes(
            [one | {"start": wave} for one in shaped(decision, {"routes": [shape]})["routes"]], fleet, orders
        )
        going = [stop.name for route in routes for stop in route.stops]
        sent.update(going)
        sent_in |= dict.fromkeys(going, wave)
        for rule, message in _fleet(routes, terms):
            broken(rule, f"wave {wave}: {message}")
        for order in (orders[row["order"]] for row in placed if row["order"] not in void):
            if order.ready > now and order.name in going:
                broken("picked", f"wave {wave}: {order.name} is not ready")
            if order.ready <= now and order.urgent and not sent[order.name]:
                broken("priority", f"wave {wave}: {order.name} is kept back")
        cost += _cost(routes, terms)
    for rule, message in _coverage(sent, orders, void):
        broken(rule, message)
    return round(cost, 6)


def breaches(route: Route, terms: Terms) -> Violations:
    vehicle, visits = route.vehicle, list(data.timetable(route.start, route.stops, terms))
    totals = {
        "totes": (sum(stop.totes for stop in route.stops), vehicle.totes),
        "payload": (sum(stop.kg for stop in route.stops), vehicle.kg),
        "freezer": (sum(stop.frozen for stop in route.stops), terms.get("freezer_totes", inf)),
        "range": (sum(visit.km for visit in visits), vehicle.range_km),
        "shift": (visits[-1].arrived - route.start, 60 * terms.get("shift_hours", inf)),
    }
    yield from ((rule, f"{total:g} is over {most:g}") for rule, (total, most) in totals.items() if exceeds(total, most))
    for order, visit in zip(route.stops, visits, strict=False):
        yield from ((rule, f"it may not take {order.name}") for rule, kept in data.suits(vehicle, order) if not kept)
        if exceeds(visit.began, order.closes):
            yield "slot", f"it reaches {order.name} at minute {visit.began:g}, which is too late"
        if exceeds(visit.began - route.start, order.keeps_for):
            yield "thawed", f"{order.name} has been out for {visit.began - route.start:g} minutes"


def cost_of(route: Route, terms: Terms) -> float:
    km = fsum(visit.km for visit in data.timetable(route.start, route.stops, terms))
    return route.vehicle.rate + route.vehicle.per_km * km + data.run_home_fee(route.stops[-1], terms)


def _day(case: Path, plan: Any, terms: Terms) -> tuple[list[Route], dict[str, Order], set[str]]:
    rows, postcodes = data.booked(case, terms), data.places(case)
    orders = {row["order"]: data.order(row, postcodes, terms) for row in rows}
    fleet = data.fleet(table(case.parent / "fleet.csv"), terms)
    shape = {"vehicle": frozenset(fleet), "start": frozenset(data.STARTS), "stops": [frozenset(orders)]}
    return _routes(shaped(plan, {"routes": [shape]})["routes"], fleet, orders), orders, data.void(rows, terms)


def _routes(planned: list[Plan], fleet: Mapping[str, Vehicle], orders: Mapping[str, Order]) -> list[Route]:
    used = (route for route in planned if route["stops"])
    return [Route(fleet[one["vehicle"]], minutes(one["start"]), [orders[at] for at in one["stops"]]) for one in used]


def _coverage(served: Counter[str], orders: Mapping[str, Order], void: set[str]) -> Violations:
    for name in orders:
        if name in void and served[name]:
            yield "void", f"{name} should not go out"
        if name not in void and served[name] != 1:
            yield "service", f"{name} is delivered {served[name]} times"


def _fleet(routes: list[Route], terms: Terms) -> Violations:
    for vehicle, used in Counter(route.vehicle for route in routes).items():
        if used > vehicle.available:
            yield "fleet", f"{used} routes use {vehicle.name}, where {vehicle.available} can"
    for number, route in enumerate(routes, 1):
        yield from ((rule, f"route {number}, {route.vehicle.name}: {said}") for rule, said in breaches(route, terms))


def _cost(routes: list[Route], terms: Terms) -> float:
    return round(sum(cost_of(route, terms) for route in routes), 6)

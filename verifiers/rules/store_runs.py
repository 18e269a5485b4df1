"""Shop deliveries by lorries that reload, or by a carrier. Every limit has the kit's tolerance."""

from collections import Counter
from itertools import groupby, pairwise
from math import inf
from pathlib import Path
from typing import Any

from verifiers.rules.kit import Plan, Terms, Violations, exceeds, minutes, shaped
from verifiers.rules.store_runs_data import DEPOT, STARTS, Day, premium, slow_lift, unloading_begins

RULES = {
    "service": "DEC",
    "cancelled": "DATA",
    "carrier-goods": "CON",
    "carrier-limit": "CON",
    "fleet": "CON",
    "trips": "DEC",
    "cages": "CON",
    "empties": "DYN",
    "access": "CON",
    "window": "DYN",
    "chilled-time": "DYN",
    "shift": "CON",
}
SWITCHES = {"empties": "empties_per_space", "chilled-time": "chilled_min", "shift": "shift_hours"}


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    day = Day(case, terms)
    routes, carried = _parts(day, plan)
    yield from _orders(day, routes, carried)
    for name, used in Counter(route["vehicle"] for route in routes).items():
        if used > int(day.fleet[name]["available"]):
            yield "fleet", f"{used} routes use {name}, of which there are {day.fleet[name]['available']}"
    for number, route in enumerate(routes, 1):
        for check in _loads, _times:
            yield from ((rule, f"route {number}: {message}") for rule, message in check(day, route))


def objective(case: Path, plan: Any, terms: Terms) -> float:
    day = Day(case, terms)
    routes, carried = _parts(day, plan)
    cost = sum(day.orders[name].carrier_price for name in carried)
    for route in routes:
        cost += float(day.fleet[route["vehicle"]]["day_rate"])
        kms = _trip_kms(day, route)
        cost += terms.get("cost_per_km", 0) * sum(kms) + premium(kms, terms)
        cost += sum(day.orders[stop].own_fleet_fee for stop in route["stops"] if stop != DEPOT)
    return round(cost, 6)


def _parts(day: Day, plan: Any) -> tuple[list[Plan], list[str]]:
    route = {"vehicle": frozenset(day.fleet), "start": frozenset(STARTS), "stops": [frozenset({DEPOT, *day.orders})]}
    plan = shaped(plan, {"routes": [route], "carrier?": [frozenset(day.orders)]})
    return [route for route in plan["routes"] if route["stops"]], plan.get("carrier", [])


def _legs(day: Day, route: Plan) -> list[tuple[str, float]]:
    """Each stop that the route comes to, with the kilometres to it."""
    stops = [DEPOT, *route["stops"], DEPOT]
    places = [stop if stop == DEPOT else day.orders[stop].shop for stop in stops]
    return [(stop, day.km(*leg)) for stop, leg in zip(stops[1:], pairwise(places), strict=True)]


def _trip_kms(day: Day, route: Plan) -> list[float]:
    kms = [0.0]
    for stop, km in _legs(day, route):
        kms[-1] += km
        kms += [0.0] if stop == DEPOT else []
    return [km for km in kms if km]


def _orders(day: Day, routes: list[Plan], carried: list[str]) -> Violations:
    served = Counter([*carried, *(stop for route in routes for stop in route["stops"])])
    for name in day.orders:
        if name in day.cancelled and served[name]:
            yield "cancelled", f"{name} has been cancelled"
        if name not in day.cancelled and served[name] != 1:
            yield "service", f"{name} is delivered {served[name]} times"
    yield from (("carrier-goods", f"{name} is chilled") for name in carried if day.orders[name].chilled)
    if exceeds(cages := sum(day.orders[name].cages for name in carried), day.terms.get("carrier_cages", inf)):
        yield "carrier-limit", f"the carrier is given {cages:g} cages"


def _loads(day: Day, route: Plan) -> Violations:
    lorry = day.fleet[route["vehicle"]]
    spaces = float(lorry["cage_spaces"])
    if (trips := route["stops"].count(DEPOT) + 1) > day.terms.get("max_trips", 1):
        yield "trips", f"it makes {trips} trips"
    for _, stops in groupby(route["stops"], key=lambda stop: stop == DEPOT):
        trip = [day.orders[stop] for stop in stops if stop != DEPOT]
        taken = loaded = sum(order.cages for order in trip)
        if exceeds(loaded, spaces):
            yield "cages", f"{loaded:g} cages in {spaces:g} spaces"
        for order in trip:
            taken += order.empties - order.cages
            if exceeds(taken, max(spaces, loaded)):
                yield "empties", f"no room for the empties at {order.shop}"
            if float(lorry["gross_t"]) > order.heaviest_lorry:
                yield "access", f"{route['vehicle']} is too large for {order.shop}"


def _times(day: Day, route: Plan) -> Violations:
    term, at = day.terms.get, DEPOT
    now = left_depot = start = minutes(route["start"])
    for stop, km in _legs(day, route):
        if at == DEPOT:
            now = left_depot = now + term("loading_min", 0)
        now += km * day.terms["minutes_per_km"]
        if stop != DEPOT:
            order = day.orders[stop]
            now = unloading_begins(now, order.opens, order.ban_ends)
            if exceeds(now, order.closes):
                yield "window", f"unloading {stop} begins at minute {now:g}, after its window"
            if order.chilled and exceeds(now - left_depot, term("chilled_min", inf)):
                yield "chilled-time", f"{stop} has been on board for {now - left_depot:g} minutes"
            now += order.at_door + (slow_lift(km, day.terms) if at != DEPOT else 0)
        at = stop
    if exceeds(now - start, 60 * term("shift_hours", inf)):
        yield "shift", f"it lasts {now - start:g} minutes"

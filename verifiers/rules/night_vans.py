"""Night routes that choose their stations and how many bikes to move. Bikes are exact, and times have a tolerance."""

from collections import Counter
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import Any

from verifiers.rules.kit import COUNT, LARGEST, Number, Plan, Terms, Violations, exceeds, shaped
from verifiers.rules.night_vans_data import DEPOT, Night, porter_fee, shortfall, strap_minutes

RULES = {
    "service": "CON",
    "once": "DEC",
    "closed": "DATA",
    "fleet": "CON",
    "load": "DYN",
    "spares": "CON",
    "trailer": "CON",
    "quiet": "DYN",
    "shift": "CON",
}
SWITCHES = {"trailer": "no_trailer_code", "quiet": "quiet_site", "shift": "shift_hours", "spares": "spare_bikes"}
CHANGE = Number("a whole number", -LARGEST, whole=True)


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    night = Night(case, terms)
    routes = _routes(night, plan)
    calls, changes = Counter(stop["station"] for route in routes for stop in route["stops"]), _changes(routes)
    for name, station in night.stations.items():
        usable, docks = station.usable + changes[name], station.docks - (0 if calls[name] else station.faulty)
        if calls[name] > (0 if station.closed else 1):
            yield "closed" if station.closed else "once", f"{name} gets {calls[name]} calls"
        if not station.closed and shortfall(usable, docks):
            yield "service", f"{name} is left with {usable} usable bikes and {docks - usable} free docks"
    for name, used in Counter(route["vehicle"] for route in routes).items():
        if used > int(night.vans[name]["available"]):
            yield "fleet", f"{used} routes use {name}, of which there are {night.vans[name]['available']}"
    for number, route in enumerate(routes, 1):
        yield from ((rule, f"route {number}: {message}") for rule, message in _route(night, route))


def objective(case: Path, plan: Any, terms: Terms) -> float:
    night, cost = Night(case, terms), 0.0
    routes = _routes(night, plan)
    for route in routes:
        names = [stop["station"] for stop in route["stops"]]
        cost += float(night.vans[route["vehicle"]]["night_rate"])
        cost += terms.get("cost_per_km", 0) * sum(night.km(*leg) for leg in pairwise([DEPOT, *names, DEPOT]))
        cost += terms.get("zone_charge", 0) * any(night.stations[name].in_zone for name in names)
        cost += porter_fee(route["load"] - sum(stop["change"] for stop in route["stops"]), terms)
    changes = _changes(routes)
    for name, station in night.stations.items():
        if not station.closed:
            called = night.loss(station, station.usable + changes[name], station.docks)
            cost += (called if name in changes else night.uncalled(station)) - night.unavoidable(station)
    return round(cost, 6)


def _routes(night: Night, plan: Any) -> list[Plan]:
    stop = {"station": frozenset(night.stations), "change": CHANGE}
    routes = shaped(plan, {"routes": [{"vehicle": frozenset(night.vans), "load": COUNT, "stops": [stop]}]})["routes"]
    return [route for route in routes if route["stops"]]


def _changes(routes: list[Plan]) -> Counter[str]:
    changes = Counter[str]()
    for stop in (stop for route in routes for stop in route["stops"]):
        changes[stop["station"]] += stop["change"]
    return changes


def _route(night: Night, route: Plan) -> Violations:
    van, term, pace = night.vans[route["vehicle"]], night.terms.get, night.terms["minutes_per_km"]
    spaces, usable, faulty, at, now = int(van["bike_spaces"]), route["load"], 0, DEPOT, 0.0
    if usable > min(spaces, term("spare_bikes", inf)):
        yield "load" if usable > spaces else "spares", f"it sets out with {usable} bikes"
    for stop in route["stops"]:
        km = night.km(at, stop["station"])
        now, straps, at = now + pace * km, 0 if at == DEPOT else strap_minutes(km, night.terms), stop["station"]
        station = night.stations[at]
        usable, faulty = usable - stop["change"], faulty + station.faulty
        if not 0 <= usable <= spaces - faulty:
            yield "load", f"after {at} it has {usable} usable bikes and {faulty} faulty in {spaces} spaces"
        if van["trailer"] == "Y" and station.no_trailer:
            yield "trailer", f"a trailer cannot stop at {at}"
        if exceeds(now, station.latest):
            yield "quiet", f"it reaches {at} after {now:g} minutes"
        now += station.minutes + straps
    if exceeds(lasts := now + pace * night.km(at, DEPOT), 60 * term("shift_hours", inf)):
        yield "shift", f"it lasts {lasts:g} minutes"

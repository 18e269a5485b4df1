"""An imported routing instance: one depot, capacities and perhaps time windows. Limits have the kit's tolerance."""

from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any

from verifiers.rules.kit import AMOUNT, Plan, Terms, Violations, document, exceeds, keyed, minutes, shaped, table

RULES = {"coverage": "DEC", "fleet": "CON", "trips": "DEC", "totes": "CON", "slot": "DYN", "depot-hours": "CON"}
SWITCHES = {"slot": "minutes_per_km", "depot-hours": "minutes_per_km"}
DEPOT = "DEPOT"


class Day:
    def __init__(self, case: Path, plan: Any) -> None:
        self.orders, self.roads = keyed(table(case / "orders.csv"), "order"), keyed(table(case / "road_km.csv"), "from")
        self.fleet, self.depot = keyed(table(case / "fleet.csv"), "vehicle"), document(case / "depot.json")
        route = {"vehicle": frozenset(self.fleet), "start?": AMOUNT, "stops": [frozenset({DEPOT, *self.orders})]}
        self.routes: list[Plan] = [route for route in shaped(plan, {"routes": [route]})["routes"] if route["stops"]]

    def legs(self, route: Plan) -> list[tuple[str, float]]:
        """Each place that the route comes to, with the kilometres to it."""
        return [(to, float(self.roads[start][to])) for start, to in pairwise([DEPOT, *route["stops"], DEPOT])]


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    day = Day(case, plan)
    served = Counter(stop for route in day.routes for stop in route["stops"])
    yield from (("coverage", f"{name} is delivered {served[name]} times") for name in day.orders if served[name] != 1)
    for name, used in Counter(route["vehicle"] for route in day.routes).items():
        if used > int(day.fleet[name]["available"]):
            yield "fleet", f"{used} routes use {name}, of which there are {day.fleet[name]['available']}"
    for number, route in enumerate(day.routes, 1):
        yield from ((rule, f"route {number}: {message}") for rule, message in _route(day, route, terms))


def objective(case: Path, plan: Any, terms: Terms) -> float:
    day = Day(case, plan)
    return round(sum(km for route in day.routes for _, km in day.legs(route)), 6)


def _route(day: Day, route: Plan, terms: Terms) -> Violations:
    spaces = float(day.fleet[route["vehicle"]]["tote_spaces"])
    if DEPOT in route["stops"]:
        yield "trips", "it makes more than one trip"
    elif exceeds(totes := sum(float(day.orders[stop]["totes"]) for stop in route["stops"]), spaces):
        yield "totes", f"{totes:g} totes in {spaces:g} spaces"
    if "minutes_per_km" not in terms:
        return
    opens, closes = minutes(day.depot["opens"]), minutes(day.depot["closes"])
    now = start = route.get("start", opens)
    for place, km in day.legs(route):
        now += km * terms["minutes_per_km"]
        if order := day.orders.get(place):
            now = max(now, minutes(order["slot_from"]))
            if exceeds(now, minutes(order["slot_to"])):
                yield "slot", f"it reaches {place} at minute {now:g}, after its slot"
            now += float(order["service_min"])
    if exceeds(opens, start) or exceeds(now, closes):
        yield "depot-hours", f"it runs from minute {start:g} to {now:g}"

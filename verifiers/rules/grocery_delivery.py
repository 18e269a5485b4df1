"""Grocery delivery: routes from one depot. Every limit has the kit's tolerance."""

from collections import Counter
from collections.abc import Callable, Generator
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from verifiers.rules.kit import AMOUNT, Plan, Row, Terms, Violations, document, exceeds, keyed, minutes, shaped, table

RULES = {
    "coverage": "DEC",
    "held": "DATA",
    "carrier": "CON",
    "fleet": "CON",
    "trips": "DEC",
    "totes": "CON",
    "empties": "DYN",
    "payload": "DATA",
    "zone": "CON",
    "access": "CON",
    "range": "CON",
    "slot": "DYN",
    "depot-hours": "CON",
    "shift": "CON",
    "picked": "DYN",
    "priority": "CON",
}
SWITCHES = {
    "held": "hold_status",
    "carrier": "carrier_barred",
    "empties": "empties_per_space",
    "payload": "tote_kg",
    "zone": "electric_zone",
    "access": "narrow_code",
    "range": "range_km",
    "slot": "minutes_per_km",
    "depot-hours": "minutes_per_km",
    "shift": "shift_hours",
    "picked": "picking_min",
    "priority": "prompt_tier",
}
DEPOT = "DEPOT"


class Day:
    def __init__(self, case: Path, plan: Any, orders: dict[str, Row], roads: dict[str, Row]) -> None:
        self.orders, self.roads = orders, roads
        self.fleet = keyed(table(next(case.glob("fleet.*"))), "vehicle")
        self.depot = document(case / "depot.json")
        route = {"vehicle": frozenset(self.fleet), "start?": AMOUNT, "stops": [frozenset({DEPOT, *self.orders})]}
        quoted = frozenset(name for name, order in self.orders.items() if order.get("carrier_quote"))
        plan = shaped(plan, {"routes": [route], "carrier?": [quoted]})
        self.routes: list[Plan] = [route for route in plan["routes"] if route["stops"]]
        self.carried: list[str] = plan.get("carrier", [])

    def legs(self, route: Plan) -> list[tuple[str, float]]:
        """Each place that the route comes to, with the kilometres to it."""
        return [(to, float(self.roads[start][to])) for start, to in pairwise([DEPOT, *route["stops"], DEPOT])]

    def km(self, route: Plan) -> float:
        return sum(km for _, km in self.legs(route))


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    day = Day(case, plan, *_book(case))
    yield from _orders(day, terms)
    yield from _routes(day, terms)


def objective(case: Path, plan: Any, terms: Terms) -> float:
    return _cost(Day(case, plan, *_book(case)), terms)


def episode(case: Path, future: Path, terms: Terms, broken: Callable[[str, str], None]) -> Generator[Plan, Any, float]:
    """Each wave is a small day, of the orders that have been placed and have not yet gone."""
    (unsent, roads), cost = _book(future), 0.0
    headings = list(next(iter(unsent.values())))
    for wave in document(case / "depot.json")["waves"]:
        waiting = {name: order for name, order in unsent.items() if minutes(order["placed"]) <= minutes(wave)}
        places = [DEPOT, *waiting]
        files = {
            "orders.csv": _csv(headings, list(waiting.values())),
            "road_km.csv": _csv(["from", *places], [roads[place] for place in places]),
        }
        day = Day(case, (yield {"wave": wave, "files": files}), waiting, roads)
        day.depot["opens"] = wave
        sent = Counter(stop for route in day.routes for stop in route["stops"])
        for rule, message in (*_dispatch(day, sent, terms), *_routes(day, terms)):
            broken(rule, f"wave {wave}: {message}")
        unsent = {name: order for name, order in unsent.items() if name not in sent}
        cost += _cost(day, terms)
    for name in unsent:
        broken("coverage", f"{name} never goes out")
    return round(cost, 6)


def _book(folder: Path) -> tuple[dict[str, Row], dict[str, Row]]:
    return keyed(table(folder / "orders.csv"), "order"), keyed(table(folder / "road_km.csv"), "from")


def _csv(headings: list[str], rows: list[Row]) -> str:
    return "".join(",".join(line) + "\n" for line in (headings, *([row[one] for one in headings] for row in rows)))


def _dispatch(day: Day, sent: Counter[str], terms: Terms) -> Violations:
    for name, order in day.orders.items():
        ready = minutes(order["placed"]) + terms["picking_min"] <= minutes(day.depot["opens"])
        if sent[name] > 1:
            yield "coverage", f"{name} is delivered {sent[name]} times"
        if sent[name] and not ready:
            yield "picked", f"{name} is not ready"
        if ready and not sent[name] and order["tier"] == terms["prompt_tier"]:
            yield "priority", f"{name} is kept back"


def _routes(day: Day, terms: Terms) -> Violations:
    for name, used in Counter(route["vehicle"] for route in day.routes).items():
        if used > int(day.fleet[name]["available"]):
            yield "fleet", f"{used} routes use {name}, of which there are {day.fleet[name]['available']}"
    for number, route in enumerate(day.routes, 1):
        for check in _loads, _suitability, _times:
            yield from ((rule, f"route {number}: {message}") for rule, message in check(day, route, terms))


def _cost(day: Day, terms: Terms) -> float:
    used = (day.fleet[route["vehicle"]] for route in day.routes)
    vehicles = sum(float(one.get("day_rate", one.get("trip_rate", 0))) for one in used)
    quotes = sum(float(day.orders[name]["carrier_quote"]) for name in day.carried)
    driving: float = terms.get("cost_per_km", 1) * sum(map(day.km, day.routes))
    surcharge: float = terms.get("carrier_surcharge", 0)
    return float(round(vehicles + driving + quotes * (1 + surcharge / 100), 6))


def _orders(day: Day, terms: Terms) -> Violations:
    served = Counter([*day.carried, *(stop for route in day.routes for stop in route["stops"])])
    for name, order in day.orders.items():
        if "hold_status" in terms and order["status"] == terms["hold_status"]:
            if served[name]:
                yield "held", f"{name} is on hold"
        elif served[name] != 1:
            yield "coverage", f"{name} is delivered {served[name]} times"
    for name in day.carried:
        if "carrier_barred" in terms and day.orders[name]["goods"] == terms["carrier_barred"]:
            yield "carrier", f"{name} may not go by carrier"


def _loads(day: Day, route: Plan, terms: Terms) -> Violations:
    vehicle = day.fleet[route["vehicle"]]
    spaces = float(vehicle["tote_spaces"])
    if (trips := route["stops"].count(DEPOT) + 1) > terms.get("max_trips", 1):
        yield "trips", f"it makes {trips} trips"
    for _, stops in groupby(route["stops"], key=lambda stop: stop == DEPOT):
        trip = [day.orders[stop] for stop in stops if stop != DEPOT]
        totes = sum(float(order["totes"]) for order in trip)
        if exceeds(totes, spaces):
            yield "totes", f"{totes:g} totes in {spaces:g} spaces"
        elif "empties_per_space" in terms:
            taken = totes
            for order in trip:
                taken += float(order["empties"]) / terms["empties_per_space"] - float(order["totes"])
                if exceeds(taken, spaces):
                    yield "empties", f"no room for the empties at {order['order']}"
        if "tote_kg" in terms:
            kg = sum(float(order["goods_kg"]) for order in trip) + totes * terms["tote_kg"] + terms["crew_kg"]
            if exceeds(kg, float(vehicle["plated_kg"])):
                yield "payload", f"{kg:g} kg on a plate of {vehicle['plated_kg']}"


def _suitability(day: Day, route: Plan, terms: Terms) -> Violations:
    vehicle = day.fleet[route["vehicle"]]
    electric = vehicle.get("drive") == "electric"
    if electric and "range_km" in terms and exceeds(day.km(route), terms["range_km"]):
        yield "range", f"{day.km(route):g} km on one charge"
    for order in (day.orders[stop] for stop in route["stops"] if stop != DEPOT):
        if "electric_zone" in terms and order["zone"] == terms["electric_zone"] and not electric:
            yield "zone", f"{order['order']} needs an electric van"
        narrow = "narrow_code" in terms and order["access"] == terms["narrow_code"]
        if narrow and exceeds(float(vehicle["gross_t"]), terms["narrow_tonnes"]):
            yield "access", f"{route['vehicle']} is too large for {order['order']}"


def _times(day: Day, route: Plan, terms: Terms) -> Violations:
    if "minutes_per_km" not in terms:
        return
    opens, closes = minutes(day.depot["opens"]), minutes(day.depot["closes"])
    now = start = route.get("start", opens)
    at = DEPOT
    for place, km in day.legs(route):
        now += (terms.get("loading_min", 0) if at == DEPOT else 0) + km * terms["minutes_per_km"]
        if (at := place) != DEPOT:
            order = day.orders[place]
            now = max(now, minutes(order["slot_from"]))
            if exceeds(now, minutes(order["slot_to"])):
                yield "slot", f"it reaches {place} at minute {now:g}, after its slot"
            now += _at_door(order, terms)
    if exceeds(opens, start) or exceeds(now, closes):
        yield "depot-hours", f"it runs from minute {start:g} to {now:g}"
    if "shift_hours" in terms and exceeds(now - start, 60 * terms["shift_hours"]):
        yield "shift", f"it lasts {now - start:g} minutes"


def _at_door(order: Row, terms: Terms) -> float:
    floors = int(order["floor"]) if order.get("lift") == "N" else 0
    carrying = terms.get("tote_min", 0) * float(order["totes"]) + terms.get("floor_min", 0) * floors
    return float(order.get("service_min", 0)) + float(terms.get("stop_min", 0) + carrying)

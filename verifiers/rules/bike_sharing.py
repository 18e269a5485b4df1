"""Bike sharing: a night's routes, or moves round by round. Bikes are exact; the rest has the kit's tolerance."""

from collections import Counter
from collections.abc import Callable, Generator
from itertools import pairwise
from pathlib import Path
from typing import Any

from verifiers.rules.kit import (
    COUNT,
    LARGEST,
    Number,
    Plan,
    Row,
    Terms,
    Violations,
    document,
    exceeds,
    keyed,
    shaped,
    table,
)

RULES = {
    "coverage": "DEC",
    "closed": "DATA",
    "needless": "UND",
    "fleet": "CON",
    "load": "DYN",
    "spares": "CON",
    "trailer": "CON",
    "shift": "CON",
    "stock": "DYN",
    "store": "DYN",
    "once": "DEC",
    "riders": "CON",
    "trike-load": "CON",
    "reach": "CON",
    "climb": "DATA",
    "quiet": "DATA",
    "crew-stops": "CON",
    "crew-lifts": "CON",
    "cages": "DEC",
    "lorry": "CON",
    "valets": "CON",
    "footway": "DATA",
    "booking": "DYN",
}
SWITCHES = dict.fromkeys(("coverage", "fleet", "load"), "cost_per_km") | {
    "closed": "closed_status",
    "needless": "leeway",
    "spares": "spare_bikes",
    "trailer": "no_trailer_code",
    "shift": "shift_hours",
    "stock": "empty_cost",
    "store": "visit_cost",
    "once": "run_cost",
    "riders": "run_cost",
    "trike-load": "trike_load",
    "reach": "reach_km",
    "climb": "climb_m",
    "quiet": "quiet_code",
    "crew-stops": "crew_stops",
    "crew-lifts": "crew_lifts",
    "cages": "cage_bikes",
    "lorry": "lorry_bikes",
    "valets": "valet_teams",
    "footway": "footway_m",
    "booking": "booking_days",
}
DEPOT = "DEPOT"
CHANGE = Number("a whole number", -LARGEST, whole=True)
Broken = Callable[[str, str], None]


class Night:
    def __init__(self, case: Path, plan: Any, terms: Terms) -> None:
        self.terms, self.stations = terms, keyed(table(case / "stations.csv"), "station")
        self.vans, self.roads = keyed(table(case / "vans.csv"), "vehicle"), keyed(table(case / "road_m.csv"), "from")
        route = {"vehicle": frozenset(self.vans), "load": COUNT, "stops": [frozenset(self.stations)]}
        self.routes: list[Plan] = [one for one in shaped(plan, {"routes": [route]})["routes"] if one["stops"]]

    def faulty(self, name: str) -> int:
        return int(self.stations[name]["flagged"]) if "faulty_collected" in self.terms else 0

    def surplus(self, name: str) -> int:
        return int(self.stations[name]["bikes"]) - self.faulty(name) - int(self.stations[name]["target"])

    def km(self, route: Plan) -> float:
        return sum(float(self.roads[start][to]) for start, to in pairwise([DEPOT, *route["stops"], DEPOT])) / 1000


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    night = Night(case, plan, terms)
    calls = Counter(stop for route in night.routes for stop in route["stops"])
    for name, station in night.stations.items():
        closed = "closed_status" in terms and station["status"] == terms["closed_status"]
        if closed or abs(night.surplus(name)) <= terms.get("leeway", -1):
            if calls[name]:
                yield "closed" if closed else "needless", f"{name} is not due a call"
        elif calls[name] != 1:
            yield "coverage", f"{name} gets {calls[name]} calls"
    for name, used in Counter(route["vehicle"] for route in night.routes).items():
        if used > int(night.vans[name]["available"]):
            yield "fleet", f"{used} routes use {name}, of which there are {night.vans[name]['available']}"
    for number, route in enumerate(night.routes, 1):
        yield from ((rule, f"route {number}: {message}") for rule, message in _route(night, route, terms))


def objective(case: Path, plan: Any, terms: Terms) -> float:
    night = Night(case, plan, terms)
    vans = sum(float(night.vans[route["vehicle"]].get("night_rate", 0)) for route in night.routes)
    return float(round(vans + terms["cost_per_km"] * sum(map(night.km, night.routes)), 6))


def _route(night: Night, route: Plan, terms: Terms) -> Violations:
    van, good, faulty, handled = night.vans[route["vehicle"]], route["load"], 0, 0
    spaces = int(van["bike_spaces"])
    if good > spaces:
        yield "load", f"it leaves with {good} bikes in {spaces} spaces"
    if good > terms.get("spare_bikes", good):
        yield "spares", f"it leaves with {good} bikes"
    for stop in route["stops"]:
        good, faulty = good + night.surplus(stop), faulty + night.faulty(stop)
        handled += abs(night.surplus(stop)) + night.faulty(stop)
        if good < 0 or good + faulty > spaces:
            yield "load", f"after {stop} it has {good} good bikes and {faulty} faulty in {spaces} spaces"
        if van.get("trailer") == "Y" and night.stations[stop]["kerb"] == terms["no_trailer_code"]:
            yield "trailer", f"a trailer cannot stop at {stop}"
    if "shift_hours" in terms:
        working = len(route["stops"]) * terms["stop_min"] + handled * terms["bike_min"]
        if exceeds(lasts := working + night.km(route) * terms["minutes_per_km"], 60 * terms["shift_hours"]):
            yield "shift", f"it lasts {lasts:g} minutes"


class Scheme:
    """The stations as they stand. Each way of working checks a round's decision, carries it out, and gives its cost."""

    def __init__(self, case: Path, terms: Terms, broken: Broken) -> None:
        self.case, self.terms, self.broken, self.round = case, terms, broken, 0
        self.stations, self.setup = keyed(table(case / "stations.csv"), "station"), document(case / "scheme.json")
        self.ids = frozenset(self.stations)
        self.docks = {name: int(row["docks"]) for name, row in self.stations.items()}
        self.bikes = {name: int(row["bikes"]) for name, row in self.stations.items()}
        self.store: int = self.setup.get("store_bikes", 0)
        self.valets: dict[str, int] = {}  # For how many days running.

    def require(self, holds: bool, rule: str, message: str) -> None:
        if not holds:
            self.broken(rule, f"round {self.round}: {message}")

    def state(self) -> Plan:
        state: Plan = {"period": self.setup["periods"][self.round - 1], "bikes": dict(self.bikes)}
        state |= {"store": self.store} if "store_bikes" in self.setup else {}
        return state | ({"valets": dict(self.valets)} if "valet_cost" in self.terms else {})

    def trikes(self, decision: Any) -> float:
        terms, lanes = self.terms, keyed(table(self.case / "cycle_km.csv"), "from")
        runs = shaped(decision, {"runs": [{"from": self.ids, "to": self.ids, "bikes": COUNT}]})["runs"]
        most = terms["cut_load" if self.round >= terms["cut_round"] else "trike_load"]
        self.require(len(runs) <= self.setup["riders"], "riders", f"there are {len(runs)} runs")
        for name, count in Counter(run[end] for run in runs for end in ("from", "to")).items():
            self.require(count == 1, "once", f"{name} is called at {count} times")
        cost, changes = 0.0, Counter[str]()
        for start, to, bikes in ((run["from"], run["to"], run["bikes"]) for run in runs):
            km, rise = float(lanes[start][to]), self.figure(to, "height_m") - self.figure(start, "height_m")
            self.require(bikes <= most, "trike-load", f"{bikes} bikes leave {start} on one trike")
            self.require(not exceeds(km, terms["reach_km"]), "reach", f"{start} to {to} is {km:g} km")
            self.require(not exceeds(rise, terms["climb_m"]), "climb", f"{start} to {to} rises {rise:g} m")
            changes[start] -= bikes
            changes[to] += bikes
            cost += terms["run_cost"] + km * terms["run_km_cost"]
        self._change(changes)
        return cost

    def crews(self, decision: Any) -> float:
        terms, districts = self.terms, dict[str, list[int]]()
        changes = self._through_store(decision)
        for name, change in changes.items():
            self.require(self.stations[name]["site"] != terms["quiet_code"], "quiet", f"{name} is worked at night")
            districts.setdefault(self.stations[name]["district"], []).append(abs(change))
        for name, lifts in districts.items():
            self.require(len(lifts) <= terms["crew_stops"], "crew-stops", f"{name} has {len(lifts)} calls")
            self.require(sum(lifts) <= terms["crew_lifts"], "crew-lifts", f"{name} has {sum(lifts)} bikes moved")
        return float(len(districts) * terms["crew_fee"] + len(changes) * terms["visit_cost"])

    def festival(self, decision: Any) -> float:
        terms, valets = self.terms, dict.fromkeys(shaped(decision, {"valets": [self.ids]})["valets"])
        changes = self._through_store(decision)
        for name, change in changes.items():
            self.require(change % terms["cage_bikes"] == 0, "cages", f"{name} changes by {change} bikes")
        moved = sum(map(abs, changes.values()))
        self.require(moved <= terms["lorry_bikes"], "lorry", f"{moved} bikes are dropped or collected")
        self.require(len(valets) <= terms["valet_teams"], "valets", f"there are {len(valets)} valets")
        for name in valets:
            self.require(
                not exceeds(terms["footway_m"], self.figure(name, "footway_m")), "footway", f"{name} is narrow"
            )
        for name, days in self.valets.items():
            self.require(name in valets or days >= terms["booking_days"], "booking", f"{name} loses its valet early")
        self.valets = {name: self.valets.get(name, 0) + 1 for name in valets}
        return float(len(valets) * terms["valet_cost"] + len(changes) * terms["visit_cost"])

    def figure(self, name: str, column: str) -> float:
        return float(self.stations[name][column])

    def room(self, name: str) -> int:
        return self.docks[name] + (int(self.terms["valet_spaces"]) if name in self.valets else 0)

    def losses(self, flows: Row) -> list[float]:
        """What each station's riders would lose, if these were the net flows."""
        levels = ((bikes + int(flows[name]), self.room(name)) for name, bikes in self.bikes.items())
        empty, full = self.terms["empty_cost"], self.terms["full_cost"]
        return [empty * max(0, -level) + full * max(0, level - room) for level, room in levels]

    def ride(self, flows: Row) -> None:
        for name, bikes in self.bikes.items():
            left = min(max(0, bikes + int(flows[name])), self.room(name))
            self.bikes[name] = min(left, self.docks[name])
            self.store += left - self.bikes[name]

    def _through_store(self, decision: Any) -> dict[str, int]:
        asked: dict[str, int] = shaped(decision, {"changes": {self.ids: CHANGE}})["changes"]
        self._change(changes := {name: change for name, change in asked.items() if change})
        self.store -= sum(changes.values())
        self.require(self.store >= 0, "store", f"the store is {-self.store} bikes short")
        self.store = max(0, self.store)
        return changes

    def _change(self, changes: dict[str, int]) -> None:
        for name, change in changes.items():
            self.bikes[name] = bikes = self.bikes[name] + change
            self.require(0 <= bikes <= self.docks[name], "stock", f"{name} has {bikes} in {self.docks[name]} docks")


def episode(case: Path, future: Path, terms: Terms, broken: Broken) -> Generator[Plan, Any, float]:
    """A round is charged for the risk that its forecast shows. What really happens only sets the next round's stock."""
    scheme, cost = Scheme(case, terms, broken), 0.0
    work = scheme.trikes if "run_cost" in terms else scheme.crews if "crew_fee" in terms else scheme.festival
    for scheme.round, flows in enumerate(table(future / "actual.csv"), 1):
        forecast = future / f"forecast-{scheme.round}.csv"
        cost += work((yield scheme.state() | {"files": {"forecast.csv": forecast.read_bytes()}}))
        cost += _risk(scheme, table(forecast), terms)
        scheme.ride(flows)
    return round(cost, 6)


def _risk(scheme: Scheme, outlooks: list[Row], terms: Terms) -> float:
    losses = {outlook["outlook"]: scheme.losses(outlook) for outlook in outlooks}
    if "surprises" in terms:
        extras = sorted(
            (max(each) - central for central, *each in zip(losses["central"], *losses.values(), strict=True)),
            reverse=True,
        )
        return sum(losses["central"]) + sum(extras[: terms["surprises"]])
    if "tail_pct" in terms:
        tail, worst = len(losses) * terms["tail_pct"] / 100, sorted(map(sum, losses.values()), reverse=True)
        return float(sum(loss * min(1, max(0, tail - rank)) for rank, loss in enumerate(worst)) / tail)
    weights = {outlook["outlook"]: float(outlook["weight"]) for outlook in outlooks}
    return sum(weight * sum(losses[name]) for name, weight in weights.items()) / sum(weights.values())

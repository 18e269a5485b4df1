"""Moves round by round. A round is charged for the risk in its forecast; what happens only sets the next stock."""

from collections import Counter
from collections.abc import Callable, Generator
from math import inf
from pathlib import Path
from typing import Any

from verifiers.rules.kit import COUNT, LARGEST, Number, Plan, Row, Terms, document, exceeds, shaped, table
from verifiers.rules.station_moves_data import Scheme, importance, lifts_a_bike, run_pay, trike_load

RULES = {
    "service": "CON",
    "stock": "DYN",
    "store": "DYN",
    "pedestrian": "DATA",
    "quiet": "DATA",
    "closure": "DATA",
    "once": "DEC",
    "riders": "CON",
    "trike-load": "CON",
    "reach": "CON",
    "climb": "DATA",
    "river": "DATA",
    "mileage": "DYN",
    "repeat-call": "DYN",
    "nights-running": "DYN",
    "crews": "CON",
    "crew-stops": "CON",
    "crew-lifts": "CON",
    "cages": "DEC",
    "lorry": "CON",
    "valets": "CON",
    "footway": "DATA",
    "booking": "DYN",
}
SWITCHES = {
    "store": "has_store",
    "pedestrian": "pedestrian_site",
    "quiet": "quiet_code",
    "closure": "closures_hold",
    "once": "single_runs",
    "riders": "single_runs",
    "trike-load": "trike_load",
    "reach": "reach_km",
    "climb": "climb_m",
    "river": "river_barred",
    "mileage": "day_km",
    "repeat-call": "rest_round",
    "nights-running": "nights_running",
    "crews": "crews",
    "crew-stops": "crew_stops",
    "crew-lifts": "crew_lifts",
    "cages": "cage_bikes",
    "lorry": "lorry_bikes",
    "valets": "valet_teams",
    "footway": "footway_m",
    "booking": "booking_days",
}
CHANGE = Number("a whole number", -LARGEST, whole=True)
Broken = Callable[[str, str], None]


def episode(case: Path, future: Path, terms: Terms, broken: Broken) -> Generator[Plan, Any, float]:
    town, cost = Town(Scheme(case, terms), broken), 0.0
    work = {"trikes": town.trikes, "crews": town.crews, "lorries": town.lorries}[terms["worked_by"]]
    for town.round, flows in enumerate(table(future / "actual.csv"), 1):
        forecast = future / f"forecast-{town.round}.csv"
        cost += work((yield town.state() | {"files": {"forecast.csv": forecast.read_bytes()}}))
        cost += town.risk(table(forecast))
        town.ride(flows)
    checks = town.round * len(town.bikes)
    if 100 * (checks - town.out_of_service) < terms["service_percent"] * checks:
        broken("service", f"stations were empty or full at {town.out_of_service} of {checks} checks")
    return round(cost, 6)


class Town:
    """The stations as they stand. Each way of working checks a round's decision, carries it out, and gives its cost."""

    def __init__(self, scheme: Scheme, broken: Broken) -> None:
        self.scheme, self.terms, self.broken, self.ids = scheme, scheme.terms, broken, frozenset(scheme.stations)
        start = document(scheme.case / "start.json")
        self.bikes: dict[str, int] = {name: start["bikes"][name] for name in scheme.stations}
        self.store: int = start.get("store", 0)
        self.round, self.out_of_service, self.earlier, self.valets = 0, 0, list[Plan](), list[str]()

    def state(self) -> Plan:
        state = {"period": self.scheme.periods[self.round - 1]["period"], "bikes": dict(self.bikes)}
        store = {} if self.terms["worked_by"] == "trikes" else {"store": self.store}
        return {**state, **store, "out_of_service": self.out_of_service, "earlier": [*self.earlier]}

    def trikes(self, decision: Any) -> float:
        scheme, term = self.scheme, self.terms.get
        runs = shaped(decision, {"runs": [{"from": self.ids, "to": self.ids, "bikes": COUNT}]})["runs"]
        runs, changes, resting = [run for run in runs if run["bikes"]], Counter[str](), scheme.resting(self.earlier)
        self._require(len(runs) <= scheme.riders(self.round), "riders", f"there are {len(runs)} runs")
        for name, count in Counter(run[end] for run in runs for end in ("from", "to")).items():
            self._require(count == 1, "once", f"{name} is called at {count} times")
            self._require(name not in resting, "repeat-call", f"{name} was called at in the round before")
        for run in runs:
            start, to, way = scheme.stations[run["from"]], scheme.stations[run["to"]], f"{run['from']} to {run['to']}"
            rise = int(to["height_m"]) - int(start["height_m"])
            self._require(run["bikes"] <= trike_load(rise, self.terms), "trike-load", f"{way} has {run['bikes']} bikes")
            self._require(not exceeds(scheme.km(run), term("reach_km", inf)), "reach", f"{way} is too far")
            self._require(rise <= term("climb_m", inf), "climb", f"{way} rises {rise} m")
            self._require(start["bank"] == to["bank"] or not term("river_barred"), "river", f"{way} crosses the river")
            changes[run["from"]] -= run["bikes"]
            changes[run["to"]] += run["bikes"]
        self._change(dict(changes), {"runs": runs})
        ridden = sum(scheme.km(run) for one in self.earlier for run in one["runs"])
        self._require(not exceeds(ridden, term("day_km", inf)), "mileage", f"the trikes have gone {ridden:g} km")
        return sum(run_pay(scheme.km(run), run["bikes"], self.terms) for run in runs)

    def crews(self, decision: Any) -> float:
        scheme, term, changes = self.scheme, self.terms.get, self._through_store(decision)
        districts, tired = dict[str, list[int]](), scheme.tired(self.earlier)
        for name, change in changes.items():
            station = scheme.stations[name]
            districts.setdefault(station["district"], []).append(change * lifts_a_bike(station, self.terms))
        self._require(len(districts) <= term("crews", inf), "crews", f"{len(districts)} districts are worked")
        for name, calls in districts.items():
            lifts = sum(map(abs, calls)) + term("restack_lifts", 0) * (min(calls) < 0 < max(calls))
            self._require(name not in tired, "nights-running", f"{name} is worked on too many nights running")
            self._require(len(calls) <= term("crew_stops", inf), "crew-stops", f"{name} has {len(calls)} calls")
            self._require(lifts <= term("crew_lifts", inf), "crew-lifts", f"{name} has {lifts} lifts")
        call_costs = sum(scheme.call_cost(name, self.earlier) for name in changes)
        self._change(changes, {"changes": changes})
        return sum(scheme.crew_fee(name, self.round) for name in districts) + call_costs

    def lorries(self, decision: Any) -> float:
        term, valets = self.terms.get, sorted(set(shaped(decision, {"valets": [self.ids]})["valets"]))
        changes, opened = self._through_store(decision), set(valets) - set(self.valets)
        for name, change in changes.items():
            self._require(change % term("cage_bikes", 1) == 0, "cages", f"{name} changes by {change} bikes")
        moved = sum(map(abs, changes.values())) + len(opened) * term("barrier_bikes", 0)
        self._require(moved <= term("lorry_bikes", inf), "lorry", f"the lorries handle as much as {moved} bikes")
        self._require(len(valets) <= term("valet_teams", inf), "valets", f"there are {len(valets)} valets")
        for name in valets:
            wide = float(self.scheme.stations[name]["footway_m"]) >= term("footway_m", 0)
            self._require(wide, "footway", f"{name} is too narrow for a valet")
        for name in sorted(self.scheme.booked(self.earlier)):
            self._require(name in valets, "booking", f"{name} loses its valet early")
        self.valets, call_costs = valets, sum(self.scheme.call_cost(name, self.earlier) for name in changes)
        self._change(changes, {"changes": changes, "valets": valets})
        valet_costs = len(valets) * term("valet_cost", 0) + len(opened) * term("opening_fee", 0)
        return float(valet_costs + call_costs)

    def risk(self, outlooks: list[Row]) -> float:
        losses = {outlook["outlook"]: self._losses(outlook) for outlook in outlooks}
        if self.terms["worked_by"] == "lorries":
            extras = [max(each) - central for central, *each in zip(losses["central"], *losses.values(), strict=True)]
            return sum(losses["central"]) + sum(sorted(extras, reverse=True)[: self.terms.get("surprises", 0)])
        totals = sorted(map(sum, losses.values()), reverse=True)
        worst = totals[: self.terms.get("worst_outlooks")]
        return sum(worst) / len(worst)

    def ride(self, flows: Row) -> None:
        for name, bikes in self.bikes.items():
            self.out_of_service += not 0 < bikes < self.scheme.docks[name]
            left = min(max(0, bikes + int(flows[name])), self._room(name))
            self.bikes[name] = min(left, self.scheme.docks[name])
            self.store += left - self.bikes[name]

    def _losses(self, outlook: Row) -> list[float]:
        empty, full, losses = self.terms.get("empty_cost", 0), self.terms.get("full_cost", 0), []
        for (name, station), flow in zip(self.scheme.stations.items(), self.scheme.flows(outlook), strict=True):
            level = self.bikes[name] + flow
            lost_hires = empty * importance(station, self.terms) * max(0, -level)
            losses.append(lost_hires + full * max(0, level - self._room(name)))
        return losses

    def _room(self, name: str) -> int:
        return self.scheme.docks[name] + (name in self.valets) * int(self.terms.get("valet_spaces", 0))

    def _through_store(self, decision: Any) -> dict[str, int]:
        asked: dict[str, int] = shaped(decision, {"changes": {self.ids: CHANGE}})["changes"]
        changes = {name: change for name, change in asked.items() if change}
        needed = sum(change for change in changes.values() if change > 0 or "workshop_first" not in self.terms)
        self._require(needed <= self.store, "store", f"{needed} bikes are needed from a store of {self.store}")
        self.store = max(0, self.store - sum(changes.values()))
        return changes

    def _change(self, changes: dict[str, int], decision: Plan) -> None:
        barred = self.scheme.barred(self.round)
        for name, change in changes.items():
            self.bikes[name] = bikes = self.bikes[name] + change
            self._require(name not in barred, barred.get(name, ""), f"{name} may not be worked")
            docks = self.scheme.docks[name]
            self._require(0 <= bikes <= docks, "stock", f"{name} has {bikes} bikes in {docks} working docks")
        self.earlier.append(decision)

    def _require(self, holds: bool, rule: str, message: str) -> None:
        if not holds:
            self.broken(rule, f"round {self.round}: {message}")

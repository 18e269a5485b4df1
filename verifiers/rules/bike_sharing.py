"""Imported bike rebalancing: vans from one depot leave every station at its target."""

from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any

from verifiers.rules.kit import COUNT, Plan, Terms, Violations, keyed, shaped, table

RULES = {"coverage": "DEC", "fleet": "CON", "load": "DYN"}
DEPOT = "DEPOT"


class Night:
    def __init__(self, case: Path, plan: Any) -> None:
        self.surplus = {row["station"]: int(row["bikes"]) - int(row["target"]) for row in table(case / "stations.csv")}
        self.vans = keyed(table(case / "vans.csv"), "vehicle")
        route = {"vehicle": frozenset(self.vans), "load": COUNT, "stops": [frozenset(self.surplus)]}
        self.routes: list[Plan] = [one for one in shaped(plan, {"routes": [route]})["routes"] if one["stops"]]


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    night = Night(case, plan)
    calls = Counter(stop for route in night.routes for stop in route["stops"])
    yield from (("coverage", f"{name} gets {calls[name]} calls") for name in night.surplus if calls[name] != 1)
    for name, used in Counter(route["vehicle"] for route in night.routes).items():
        if used > int(night.vans[name]["available"]):
            yield "fleet", f"{used} routes use {name}, of which there are {night.vans[name]['available']}"
    for number, route in enumerate(night.routes, 1):
        load, spaces = route["load"], int(night.vans[route["vehicle"]]["bike_spaces"])
        for stop in DEPOT, *route["stops"]:
            if not 0 <= (load := load + night.surplus.get(stop, 0)) <= spaces:
                yield "load", f"route {number}: after {stop} it has {load} bikes in {spaces} spaces"


def objective(case: Path, plan: Any, terms: Terms) -> float:
    roads = keyed(table(case / "road_m.csv"), "from")
    legs = (leg for route in Night(case, plan).routes for leg in pairwise([DEPOT, *route["stops"], DEPOT]))
    return float(round(terms["cost_per_km"] * sum(float(roads[start][to]) for start, to in legs) / 1000, 6))

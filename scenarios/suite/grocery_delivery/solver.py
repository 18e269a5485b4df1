"""Routes for an imported instance, by PyVRP's iterated local search and by nearest neighbour."""

from math import inf
from pathlib import Path
from typing import Any

import numpy as np
import pyvrp
from pyvrp.stop import MaxIterations

from verifiers.rules.kit import Plan, Row, Terms, document, keyed, minutes, table

SCALE = 1000  # PyVRP counts in whole numbers.
NO_LIMIT = 10**12
ITERATIONS = 900  # For each unit of effort.


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    instance = Instance(case, terms)
    search = pyvrp.IteratedLocalSearchParams(history_length=min(300, 50 * effort))
    for most in 50, 100_000:  # Mild penalties find better plans in a short search, but might find no feasible one.
        penalty = pyvrp.PenaltyParams(solutions_between_updates=10 * effort, max_penalty=most)
        params, stop = pyvrp.SolveParams(ils=search, penalty=penalty), MaxIterations(ITERATIONS * effort)
        best = pyvrp.solve(instance.data, stop, seed, collect_stats=False, params=params).best
        if best.is_feasible():
            return instance.plan(best.routes())
    return greedy(case, terms)


def greedy(case: Path, terms: Terms) -> Plan:
    """Open a route at the order that is due first, and add the one that lengthens it least while any fits."""
    instance, routes = Instance(case, terms), []
    waiting = sorted(range(len(instance.orders)), key=lambda one: instance.data.client(one).tw_late)
    while waiting:
        stops = [waiting.pop(0)]
        while True:
            longer = {one: instance.route([*stops, one]) for one in waiting}
            if not (fits := [one for one, route in longer.items() if route.is_feasible()]):
                break
            stops.append(min(fits, key=lambda one: (longer[one].duration(), instance.metres[stops[-1] + 1, one + 1])))
            waiting.remove(stops[-1])
        routes.append(instance.route(stops))
    return instance.plan(routes)


def floor(case: Path, terms: Terms) -> Plan:
    return {"routes": []}


class Instance:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.orders, [self.van], depot = (
            table(case / "orders.csv"),
            table(case / "fleet.csv"),
            document(case / "depot.json"),
        )
        places, roads = ["DEPOT", *(row["order"] for row in self.orders)], keyed(table(case / "road_km.csv"), "from")
        self.metres = np.rint([[SCALE * float(roads[start][to]) for to in places] for start in places]).astype(int)
        van = pyvrp.VehicleType(
            int(self.van["available"]),
            capacity=[_whole(float(self.van["tote_spaces"]))],
            tw_early=_whole(minutes(depot.get("opens", 0))),
            tw_late=_whole(minutes(depot.get("closes", inf))),
        )
        self.data = pyvrp.ProblemData(
            [pyvrp.Location(0, 0) for _ in places],
            [_client(place, row) for place, row in enumerate(self.orders, 1)],
            [pyvrp.Depot(0)],
            [van],
            [self.metres],
            [np.rint(self.metres * terms.get("minutes_per_km", 0)).astype(int)],
        )

    def route(self, stops: list[int]) -> Any:
        return pyvrp.Route(self.data, [pyvrp.Activity(pyvrp.ActivityType.CLIENT, stop) for stop in stops], 0)

    def plan(self, routes: list[Any]) -> Plan:
        stops = ([self.orders[one.idx]["order"] for one in route if one.is_client()] for route in routes)
        return {"routes": [{"vehicle": self.van["vehicle"], "stops": one} for one in stops]}


def _client(place: int, order: Row) -> Any:
    return pyvrp.Client(
        place,
        delivery=[_whole(float(order["totes"]))],
        service_duration=_whole(float(order.get("service_min", 0))),
        tw_early=_whole(minutes(order.get("slot_from", 0))),
        tw_late=_whole(minutes(order.get("slot_to", inf))),
    )


def _whole(amount: float) -> int:
    return round(min(amount * SCALE, NO_LIMIT))

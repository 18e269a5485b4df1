"""Van routes by OR-Tools' guided local search, and by nearest neighbour. Place 0 is the depot."""

from itertools import accumulate, pairwise
from math import inf
from pathlib import Path
from typing import Any

from ortools.constraint_solver import pywrapcp, routing_enums_pb2

from verifiers.rules.kit import Plan, Row, Terms, keyed, table

Route = tuple[Row, list[int]]

SCALE = 100_000  # OR-Tools counts in whole numbers: this many to a minute.
SOLUTIONS = 200  # For each unit of effort.
FEWEST_PLACES = 6  # With fewer, guided search may find no move to make, and so never reach its limit.


class Night:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms, self.kinds = terms, table(case / "vans.csv")
        self.due: list[Row] = [{"station": "DEPOT"}]
        self.good, self.faulty = [0], [0]  # How many go on board at each place.
        for row in table(case / "stations.csv"):
            faulty = int(row["flagged"]) if terms.get("faulty_collected") else 0
            good = int(row["bikes"]) - faulty - int(row["target"])
            if abs(good) > terms.get("leeway", -1) and row.get("status", "") != terms.get("closed_status"):
                self.due.append(row)
                self.good.append(good)
                self.faulty.append(faulty)
        roads, term = keyed(table(case / "road_m.csv"), "from"), terms.get
        self.metres = [[int(roads[start["station"]][to["station"]]) for to in self.due] for start in self.due]
        self.taken = [good + faulty for good, faulty in zip(self.good, self.faulty, strict=True)]
        handled = (abs(good) + faulty for good, faulty in zip(self.good[1:], self.faulty[1:], strict=True))
        working = [0, *(term("stop_min", 0) + bikes * term("bike_min", 0) for bikes in handled)]
        self.times = [
            [round(SCALE * (work + metres / 1000 * term("minutes_per_km", 0))) for metres in row]
            for work, row in zip(working, self.metres, strict=True)
        ]
        self.shift = round(SCALE * 60 * term("shift_hours", 24))

    def bars(self, van: Row, place: int) -> bool:
        return van.get("trailer") == "Y" and self.due[place]["kerb"] == self.terms.get("no_trailer_code")

    def rate(self, van: Row) -> int:
        """The night's rate, in metres of driving."""
        return int(1000 * float(van.get("night_rate", 0)) / self.terms.get("cost_per_km", 1))

    def load(self, stops: list[int]) -> int:
        """The fewest bikes with which to set out."""
        return -min(accumulate((self.good[stop] for stop in stops), initial=0))

    def fits(self, van: Row, stops: list[int]) -> bool:
        load = self.load(stops)
        return (
            load <= self.terms.get("spare_bikes", inf)
            and max(accumulate((self.taken[stop] for stop in stops), initial=load)) <= int(van["bike_spaces"])
            and sum(self.times[start][to] for start, to in pairwise([0, *stops, 0])) <= self.shift
            and not any(self.bars(van, stop) for stop in stops)
        )

    def cost(self, route: Route) -> int:
        return self.rate(route[0]) + sum(self.metres[start][to] for start, to in pairwise([0, *route[1], 0]))

    def plan(self, routes: list[Route]) -> Plan:
        return {
            "routes": [
                {
                    "vehicle": van["vehicle"],
                    "load": self.load(stops),
                    "stops": [self.due[at]["station"] for at in stops],
                }
                for van, stops in routes
            ]
        }


def nearest_neighbour(night: Night) -> list[Route]:
    """Drive to the nearest station that fits, until none does. Send the kind of van with the lowest cost for a call."""
    waiting, routes = list(range(1, len(night.due))), list[Route]()
    while waiting:
        free = [van for van in night.kinds if sum(used is van for used, _ in routes) < int(van["available"])]
        if not (tried := [(van, stops) for van in free if (stops := _tour(night, van, waiting))]):
            break
        routes.append(min(tried, key=lambda route: night.cost(route) / len(route[1])))
        waiting = [place for place in waiting if place not in routes[-1][1]]
    return routes


def _tour(night: Night, van: Row, waiting: list[int]) -> list[int]:
    stops: list[int] = []
    while True:
        nearest = sorted(set(waiting) - set(stops), key=night.metres[stops[-1] if stops else 0].__getitem__)
        if (place := next((one for one in nearest if night.fits(van, [*stops, one])), None)) is None:
            return stops
        stops.append(place)


def searched(night: Night, effort: int) -> list[Route]:
    first, places = nearest_neighbour(night), len(night.due)
    vans = [van for van in night.kinds for _ in range(min(int(van["available"]), len(first) + 1))]
    manager = pywrapcp.RoutingIndexManager(places, len(vans), 0)
    model = _model(night, vans, manager)
    options = pywrapcp.DefaultRoutingSearchParameters()
    if places >= FEWEST_PLACES:
        options.local_search_metaheuristic = routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    options.solution_limit = SOLUTIONS * effort
    model.CloseModelWithParameters(options)
    tours = {kind["vehicle"]: [stops for van, stops in first if van is kind] for kind in night.kinds}
    start = model.ReadAssignmentFromRoutes([(tours[van["vehicle"]] or [[]]).pop() for van in vans], True)
    if start is None or (best := model.SolveFromAssignmentWithParameters(start, options)) is None:
        return first
    routes = []
    for number, van in enumerate(vans):
        index, stops = model.Start(number), []
        while not model.IsEnd(index := best.Value(model.NextVar(index))):
            stops.append(manager.IndexToNode(index))
        routes.append((van, stops))
    return [route for route in routes if route[1]]


def _model(night: Night, vans: list[Row], manager: Any) -> Any:
    model, spaces = pywrapcp.RoutingModel(manager), [int(van["bike_spaces"]) for van in vans]
    model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(night.metres))
    model.AddDimension(model.RegisterTransitMatrix(night.times), 0, night.shift, True, "time")
    for name, bikes in ("good", night.good), ("taken", night.taken):
        model.AddDimensionWithVehicleCapacity(model.RegisterUnaryTransitVector(bikes), 0, spaces, False, name)
    for number, van in enumerate(vans):
        good, taken = (model.GetDimensionOrDie(name).CumulVar(model.Start(number)) for name in ("good", "taken"))
        for load in good, taken:
            load.SetMax(night.terms.get("spare_bikes", spaces[number]))
        model.solver().Add(good == taken)
        model.SetFixedCostOfVehicle(night.rate(van), number)
        for place in range(1, len(night.due)):
            if night.bars(van, place):
                model.VehicleVar(manager.NodeToIndex(place)).RemoveValue(number)
    return model

"""For imported rebalancing instances: nearest neighbour, and OR-Tools' guided local search. Place 0 is the depot."""

from itertools import accumulate
from pathlib import Path

from ortools.constraint_solver import pywrapcp, routing_enums_pb2

from verifiers.rules.kit import Plan, Terms, keyed, table

SOLUTIONS = 200  # For each unit of effort.
FEWEST_PLACES = 6  # With fewer, guided search may find no move to make, and so never reach its limit.


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    night = Night(case)
    return night.plan(night.searched(effort))


def greedy(case: Path, terms: Terms) -> Plan:
    night = Night(case)
    return night.plan(night.nearest_neighbour())


def floor(case: Path, terms: Terms) -> Plan:
    return {"routes": []}


class Night:
    def __init__(self, case: Path) -> None:
        [self.van], stations = table(case / "vans.csv"), table(case / "stations.csv")
        self.names, self.spaces = ["DEPOT", *(row["station"] for row in stations)], int(self.van["bike_spaces"])
        self.surplus = [0, *(int(row["bikes"]) - int(row["target"]) for row in stations)]
        roads = keyed(table(case / "road_m.csv"), "from")
        self.metres = [[int(roads[start][to]) for to in self.names] for start in self.names]

    def plan(self, tours: list[list[int]]) -> Plan:
        van = {"vehicle": self.van["vehicle"]}
        routes = [van | {"load": -min(self._gains(one)), "stops": [self.names[at] for at in one]} for one in tours]
        return {"routes": [route for route in routes if route["stops"]]}

    def nearest_neighbour(self) -> list[list[int]]:
        """Drive to the nearest station that fits, and send another van when none does."""
        waiting, tours = list(range(1, len(self.names))), [list[int]()]
        while waiting:
            tour = tours[-1]
            nearest = sorted(waiting, key=self.metres[tour[-1] if tour else 0].__getitem__)
            if place := next((one for one in nearest if self._fits([*tour, one])), 0):
                tour.append(place)
                waiting.remove(place)
            elif tour:
                tours.append([])
            else:
                break
        return tours

    def searched(self, effort: int) -> list[list[int]]:
        first = self.nearest_neighbour()
        vans = min(int(self.van["available"]), len(first) + 1)
        manager = pywrapcp.RoutingIndexManager(len(self.names), vans, 0)
        model, options = pywrapcp.RoutingModel(manager), pywrapcp.DefaultRoutingSearchParameters()
        model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(self.metres))
        model.AddDimension(model.RegisterUnaryTransitVector(self.surplus), 0, self.spaces, False, "load")
        if len(self.names) >= FEWEST_PLACES:
            options.local_search_metaheuristic = routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
        options.solution_limit = SOLUTIONS * effort
        model.CloseModelWithParameters(options)
        start = model.ReadAssignmentFromRoutes(first, True)
        if start is None or (best := model.SolveFromAssignmentWithParameters(start, options)) is None:
            return first
        tours = []
        for number in range(vans):
            index, stops = model.Start(number), []
            while not model.IsEnd(index := best.Value(model.NextVar(index))):
                stops.append(manager.IndexToNode(index))
            tours.append(stops)
        return tours

    def _gains(self, tour: list[int]) -> list[int]:
        """The load above that with which the van set out, at the depot and after each stop."""
        return list(accumulate((self.surplus[stop] for stop in tour), initial=0))

    def _fits(self, tour: list[int]) -> bool:
        gains = self._gains(tour)
        return max(gains) - min(gains) <= self.spaces

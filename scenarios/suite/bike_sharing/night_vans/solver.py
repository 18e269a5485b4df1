"""Puts a night into arrays for the search, and its routes into a plan."""

from math import inf
from pathlib import Path

import numpy as np

from scenarios.suite.bike_sharing.night_vans import solver_search as search
from scenarios.suite.bike_sharing.night_vans.solver_bound import flow_bound
from scenarios.suite.bike_sharing.night_vans.solver_search import COUNT, FIRST, KIND, Stage
from scenarios.suite.inside.search import INFEASIBLE, Floats, Ints, seeded, steps
from verifiers.rules.kit import Plan, Terms
from verifiers.rules.night_vans_data import DEPOT, Night, Station, shortfall

MOVES_PER_SECOND, STAGES = 900_000, 40
HOT, WARM, COLD = 12.0, 1.0, 0.5
UNSERVED = 400.0  # For each bike by which a station misses the service level.
TRUE_COSTS = Stage(0, 0.0, 0.0, 1e9)
NO_STATION = Station(0, 0, 0, False, 0, inf, False, False, [0])


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    model = Model(Night(case, terms))
    seeded(seed)
    state, hottest = (model.state(start), WARM) if start else (model.inserted(), HOT)
    found, moves = [state.copy()], steps(MOVES_PER_SECOND / STAGES, effort)
    for done in np.linspace(0, 1, STAGES).tolist():
        sharing, overtime = 0.0 if start else max(0.0, 1 - 1.8 * done), 1.5 * 10**done if done < 0.9 else 1e5
        search.annealed(model.arrays, state, Stage(moves, hottest * (COLD / hottest) ** done, sharing, overtime))
        found.append(state.copy())
    return model.plan(min(found, key=model.cost))


def greedy(case: Path, terms: Terms) -> Plan:
    model = Model(Night(case, terms))
    return model.plan(model.inserted())


def floor(case: Path, terms: Terms) -> Plan:
    return {"routes": []}


def bound(case: Path, terms: Terms) -> float:
    model = Model(Night(case, terms))
    return model.idle_cost + flow_bound(model.arrays, model.calls)


class Model:
    def __init__(self, night: Night) -> None:
        self.night, term = night, night.terms.get
        self.names = [DEPOT, *(name for name, station in night.stations.items() if not station.closed)]
        self.stations = stations = [NO_STATION, *(night.stations[name] for name in self.names[1:])]
        self.calls = [np.zeros(1), *(self._call_costs(station) for station in stations[1:])]
        self.idle_cost = sum(self._uncalled(station) - night.unavoidable(station) for station in stations[1:])
        km = np.array([[night.km(start, to) for to in self.names] for start in self.names])
        slopes = np.full((len(stations), search.WIDTH), INFEASIBLE)
        for row, costs in zip(slopes, self.calls, strict=True):
            row[: len(costs) - 1] = np.diff(costs[::-1])
        figures = [
            (one.minutes, one.latest, costs[-1], costs.min()) for one, costs in zip(stations, self.calls, strict=True)
        ]
        vans = [(int(van["bike_spaces"]), van["trailer"] == "Y", int(van["night_rate"])) for van in night.vans.values()]
        self.arrays = search.Arrays(
            km=km,
            nearest=np.argsort(km[:, 1:], axis=1, kind="stable")[:, 1:] + 1,
            counts=np.array([(one.docks, one.usable, one.faulty, one.no_trailer, one.in_zone) for one in stations]),
            figures=np.array(figures),
            slopes=slopes,
            vans=np.array(vans),
            scratch=np.zeros((2, search.WIDTH)),
            pace=float(night.terms["minutes_per_km"]),
            per_km=float(term("cost_per_km", 0)),
            shift=60.0 * term("shift_hours", 9) + 1e-7,
            zone_charge=float(term("zone_charge", 0)),
            spares=term("spare_bikes", search.WIDTH),
        )

    def cost(self, state: Ints) -> float:
        return sum(search.route_cost(self.arrays, row, TRUE_COSTS) for row in state[:-2])

    def empty(self) -> Ints:
        kinds = [kind for kind, van in enumerate(self.night.vans.values()) for _ in range(int(van["available"]))]
        state = np.zeros((len(kinds) + 2, search.WIDTH), dtype=np.int64)
        state[:-2, KIND] = kinds
        return state

    def inserted(self) -> Ints:
        """The stations that gain most come first. Each takes the shortest detour of the van that it then pays best."""
        state, km = self.empty(), self.arrays.km
        costs = np.zeros(len(state))
        for stop in np.argsort(self.arrays.figures[1:, search.BEST], kind="stable") + 1:
            idle = {row[KIND]: route for route, row in enumerate(state[:-2]) if not row[COUNT]}
            options = []
            for route in [*np.flatnonzero(state[:, COUNT]), *idle.values()]:
                tour = np.pad(state[route, FIRST : FIRST + state[route, COUNT]], 1)
                place = np.argmin(km[tour[:-1], stop] + km[stop, tour[1:]] - km[tour[:-1], tour[1:]])
                row = np.insert(state[route], FIRST + place, stop)[:-1]
                row[COUNT] += 1
                options.append((search.route_cost(self.arrays, row, TRUE_COSTS) - costs[route], route, row))
            added, route, row = min(options, key=lambda option: option[0])
            if added < 0:
                state[route], costs[route] = row, costs[route] + added
        return state

    def state(self, plan: Plan) -> Ints:
        """What is left of a plan that was made under other terms."""
        state, kinds = self.empty(), list(self.night.vans)
        for route in plan["routes"]:
            stops = [self.names.index(stop["station"]) for stop in route["stops"] if stop["station"] in self.names]
            row = next(row for row in state if not row[COUNT] and row[KIND] == kinds.index(route["vehicle"]))
            row[COUNT : FIRST + len(stops)] = len(stops), *stops
        return state

    def plan(self, state: Ints) -> Plan:
        return {"routes": [self._route(kind, stops[:count]) for kind, count, *stops in state[:-2].tolist() if count]}

    def _route(self, kind: int, stops: list[int]) -> Plan:
        """With the best numbers of bikes, from the least cost of each load after each stop."""
        room = self.arrays.vans[kind, search.SPACES]
        loads, befores = np.arange(room + 1), []
        least = np.where(loads <= self.arrays.spares, 0, inf)
        for stop in stops:
            station = self.stations[stop]
            room -= station.faulty
            left = station.usable + loads - loads[:, None]  # By the load after, and the load before.
            possible = (left >= 0) & (left <= station.docks) & (loads[:, None] <= room)
            costs = np.where(possible, least + self.calls[stop][left.clip(0, station.docks)], inf)
            least = costs.min(axis=1)
            befores.append(costs.argmin(axis=1))
        load, calls = int(least.argmin()), list[Plan]()
        for stop, before in zip(reversed(stops), reversed(befores), strict=True):
            calls.insert(0, {"station": self.names[stop], "change": int(before[load]) - load})
            load = int(before[load])
        return {"vehicle": list(self.night.vans)[kind], "load": load, "stops": calls}

    def _uncalled(self, station: Station) -> float:
        return self.night.uncalled(station) + UNSERVED * shortfall(station.usable, station.docks - station.faulty)

    def _call_costs(self, station: Station) -> Floats:
        """By the bikes that a call leaves, above the cost of no call."""
        levels, docks, uncalled = range(station.docks + 1), station.docks, self._uncalled(station)
        costs = [self.night.loss(station, level, docks) + UNSERVED * shortfall(level, docks) for level in levels]
        return np.array([cost - uncalled for cost in costs])

"""Puts a night into arrays for the search, and its routes into a plan."""

from math import inf
from pathlib import Path

import numpy as np

from scenarios.suite.bike_sharing.night_vans import solver_search as search
from scenarios.suite.bike_sharing.night_vans.solver_bound import flow_bound
from scenarios.suite.bike_sharing.night_vans.solver_search import COUNT, FIRST, KIND, Stage
from scenarios.suite.inside.search import INFEASIBLE, Floats, Ints, seeded, steps
from verifiers.rules.kit import Plan, Terms
from verifiers.rules.night_vans_data import DEPOT, Night, Station, porter_fee, shortfall

MOVES_PER_SECOND, LONG_SEARCH = 1_300_000, 6_000_000
HOT, WARM, COLD = 12.0, 1.0, 0.5
UNSERVED = 400.0  # For each bike by which a station misses the service level.
TRUE_COSTS = Stage(0, 0.0, 0.0, 1e9)
NO_STATION = Station(0, 0, 0, False, 0, inf, False, False, [0])


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    """A long search first tries each likely fleet briefly, and goes on with the best of them."""
    model, moves = Model(Night(case, terms)), steps(MOVES_PER_SECOND, effort, least=15_000)
    seeded(seed)
    if start and effort < 10:
        return model.plan(model.annealed(model.state(start), moves, WARM))
    if moves < LONG_SEARCH:
        return model.plan(model.annealed(model.inserted(), moves, HOT, sharing=1))
    found = [model.annealed(model.inserted(), moves // 16, HOT, sharing=1)]
    fleets = model.fleets(int(np.count_nonzero(found[0][:-2, COUNT])))
    found += [model.annealed(model.empty(fleet), moves // 3 // len(fleets), HOT, sharing=1) for fleet in fleets]
    found += [model.state(start)] if start else []
    found = [model.annealed(one, moves // 10, HOT / 2) for one in sorted(found, key=model.cost)[:3]]
    return model.plan(model.annealed(min(found, key=model.cost), moves // 3, HOT / 3))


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
        self.kinds = [kind for kind, van in enumerate(night.vans.values()) for _ in range(int(van["available"]))]
        self.arrays = search.Arrays(
            km=km,
            nearest=np.argsort(km[:, 1:], axis=1, kind="stable")[:, 1:] + 1,
            counts=np.array([(one.docks, one.usable, one.faulty, one.no_trailer, one.in_zone) for one in stations]),
            figures=np.array(figures),
            slopes=slopes,
            vans=np.array([(*van, keeps_out) for keeps_out in (0, 1) for van in vans]),
            scratch=np.zeros((2, search.WIDTH)),
            pace=float(night.terms["minutes_per_km"]),
            per_km=float(term("cost_per_km", 0)),
            shift=60.0 * term("shift_hours", 9) + 1e-7,
            zone_charge=float(term("zone_charge", 0)),
            spares=term("spare_bikes", search.WIDTH),
            strap_km=float(term("strap_km", inf)),
            strap_minutes=float(term("strap_min", 0)),
            rack=term("rack_bikes", 0),
            porter_fee=float(term("porter_fee", 0)),
        )

    def cost(self, state: Ints) -> float:
        return search.plan_cost(self.arrays, state, TRUE_COSTS)

    def annealed(self, state: Ints, moves: int, hottest: float, sharing: float = 0) -> Ints:
        """The best state on the way. The price of overtime rises while there is any, and falls while there is none."""
        best, state, overtime, stages = state, state.copy(), 2.0, min(max(moves // 10_000, 40), 400)
        for done in np.linspace(0, 1, stages).tolist():
            price, shared = overtime if done < 0.95 else 1e5, sharing * max(0.0, 1 - 1.8 * done)
            search.annealed(
                self.arrays, state, Stage(moves // stages, hottest * (COLD / hottest) ** done, shared, price)
            )
            late = self.cost(state) > search.plan_cost(self.arrays, state, Stage(0, 0.0, 0.0, 0.0))
            overtime = min(overtime * (1 + 5 / stages), 50) if late else max(overtime * 0.85, 0.7)
            best = min(best, state.copy(), key=self.cost)
        return best

    def fleets(self, about: int) -> list[list[int]]:
        """Fleets of about so many vans, as large as can be had, of which one or two may pay to enter the zone."""
        largest = sorted(self.kinds, key=lambda kind: -self.arrays.vans[kind, search.SPACES])
        entering = [(0,), (-1,), (0, 1), (0, -1)] if self.arrays.zone_charge else [range(about + 1)]
        return [
            [
                kind + len(self.night.vans) * (at not in some and at - count not in some)
                for at, kind in enumerate(largest[:count])
            ]
            for count in range(max(1, about - 1), about + 2)
            for some in entering
        ]

    def empty(self, kinds: list[int] | None = None) -> Ints:
        state = np.zeros((len(kinds or self.kinds) + 2, search.WIDTH), dtype=np.int64)
        state[:-2, KIND] = kinds or self.kinds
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
        least += [porter_fee(load, self.night.terms) for load in loads.tolist()]
        load, calls = int(least.argmin()), list[Plan]()
        for stop, before in zip(reversed(stops), reversed(befores), strict=True):
            calls.insert(0, {"station": self.names[stop], "change": int(before[load]) - load})
            load = int(before[load])
        return {"vehicle": list(self.night.vans)[kind % len(self.night.vans)], "load": load, "stops": calls}

    def _uncalled(self, station: Station) -> float:
        return self.night.uncalled(station) + UNSERVED * shortfall(station.usable, station.docks - station.faulty)

    def _call_costs(self, station: Station) -> Floats:
        """By the bikes that a call leaves, above the cost of no call."""
        levels, docks, uncalled = range(station.docks + 1), station.docks, self._uncalled(station)
        costs = [self.night.loss(station, level, docks) + UNSERVED * shortfall(level, docks) for level in levels]
        return np.array([cost - uncalled for cost in costs])

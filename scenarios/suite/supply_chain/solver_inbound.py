"""Network design by paths: each flow takes one, and each lane gets whole trailers."""

from collections import Counter, defaultdict
from itertools import pairwise, permutations
from math import ceil, inf
from pathlib import Path
from random import Random
from typing import NamedTuple

from scenarios.suite.inside.mip import Model, Values, each
from verifiers.rules.kit import Plan, Row, Terms, keyed, table

FLOWS_AT_ONCE = 36
NODES = 100  # For each unit of effort.

Lane = tuple[str, str]


class Route(NamedTuple):
    variable: int
    docks: tuple[str, ...]
    lanes: list[Lane]


class Inbound:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms, self.model = terms, Model()
        self.flows = keyed(table(case / "flows.csv"), "flow")
        self.lanes = {(row["from"], row["to"]): row for row in table(case / "lanes.csv")}
        docks, usable = table(case / "docks.csv"), terms.get("usable_percent", 100) / 100
        self.room = {dock["dock"]: usable * float(dock["rated_pallets"]) for dock in docks}
        self.hired = {dock["dock"]: self.model.variable(float(dock["weekly_fee"])) for dock in docks}
        self.trailers = {lane: self.model.variable(float(row["per_trailer"]), inf) for lane, row in self.lanes.items()}
        self.pallets = {name: float(flow["pallets"]) for name, flow in self.flows.items()}
        self.sizes = {name: self._size(flow) for name, flow in self.flows.items()}
        self.routes = {name: self._routes(flow) for name, flow in self.flows.items()}
        self._add_limits()

    def solve(self, effort: int, seed: int) -> tuple[Plan, float]:
        if len(self.flows) <= FLOWS_AT_ONCE:
            best = self.model.solve(NODES * effort, gap=0.002)
        else:
            dice, values = Random(seed), self._consolidate()
            start = {route.variable: values[route.variable] for routes in self.routes.values() for route in routes}
            best = self.model.improve(start, lambda now: self._related(dice), 3 * effort)
        return self._plan(best.values), best.bound

    def greedy(self) -> Plan:
        return self._plan(self._consolidate())

    def _size(self, flow: Row) -> tuple[float, float]:
        """In trailers, by floor and by weight."""
        pallets, high = float(flow["pallets"]), 2 if flow["packaging"] == self.terms.get("stack_code") else 1
        kg = pallets * float(flow["pallet_kg"])
        return pallets / high / self.terms["floor_spaces"], kg / self.terms.get("payload_kg", inf)

    def _routes(self, flow: Row) -> list[Route]:
        routes, term = [], self.terms.get
        for stops in range(1 if flow["class"] == term("direct_class") else 3):
            allowed = float(flow["max_hours"]) - stops * term("dwell_hours", 0) + 1e-9
            handling = stops * float(flow["pallets"]) * term("handling_eur", 0)
            for docks in permutations(self.room, stops):
                lanes = list(pairwise([flow["supplier"], *docks, flow["plant"]]))
                if sum(float(self.lanes[lane]["hours"]) if lane in self.lanes else inf for lane in lanes) <= allowed:
                    routes.append(Route(self.model.variable(handling), docks, lanes))
        return routes

    def _add_limits(self) -> None:
        users = defaultdict[Lane | str, dict[str, list[int]]](dict)  # By lane or dock, then by flow.
        for name, routes in self.routes.items():
            self.model.limit(each(route.variable for route in routes), least=1, most=1)
            for route in routes:
                places: list[Lane | str] = [*route.docks, *route.lanes]
                for place in places:
                    users[place].setdefault(name, []).append(route.variable)
        for dock, hired in self.hired.items():
            load = (each(some, self.pallets[name]) for name, some in users[dock].items())
            self.model.limit(*load, [(hired, -self.room[dock])], most=0)
        for lane, trailers in self.trailers.items():
            for measure in 0, 1:
                load = (each(some, self.sizes[name][measure]) for name, some in users[lane].items())
                self.model.limit(*load, [(trailers, -1)], most=0)
            for name, some in users[lane].items():  # Implied, but it lifts the bound a long way.
                self.model.limit(each(some, _whole(*self.sizes[name])), [(trailers, -1)], most=0)

    def _related(self, dice: Random) -> set[int]:
        """The routes of some flows into one plant, and of their suppliers' other flows."""
        plant = dice.choice(list(self.flows.values()))["plant"]
        suppliers = [flow["supplier"] for flow in self.flows.values() if flow["plant"] == plant]
        dice.shuffle(suppliers)
        names = [name for one in suppliers for name, flow in self.flows.items() if flow["supplier"] == one]
        return {route.variable for name in names[:FLOWS_AT_ONCE] for route in self.routes[name]}

    def _consolidate(self) -> Values:
        """Send each flow, largest first, by its cheapest route, with the spare room on booked trailers free.

        A new trailer to or from a dock is priced as if it will run half full, since others may share it.
        """
        values, through = [0.0] * len(self.model.costs), Counter[str]()
        loads = dict.fromkeys(self.lanes, (0.0, 0.0))

        def loaded(lane: Lane, name: str) -> tuple[float, float]:
            return loads[lane][0] + self.sizes[name][0], loads[lane][1] + self.sizes[name][1]

        def cost(route: Route, name: str) -> float:
            part = max(self.sizes[name]) if route.docks else inf
            added = {lane: min(_whole(*loaded(lane, name)) - _whole(*loads[lane]), 2 * part) for lane in route.lanes}
            haulage = sum(count * self.model.costs[self.trailers[lane]] for lane, count in added.items())
            return haulage + self.model.costs[route.variable]

        for name in sorted(self.flows, key=lambda name: -max(self.sizes[name])):
            full = {dock for dock, room in self.room.items() if through[dock] + self.pallets[name] > room}
            route = min(
                (one for one in self.routes[name] if full.isdisjoint(one.docks)), key=lambda one: cost(one, name)
            )
            values[route.variable] = 1
            for dock in route.docks:
                through[dock] += int(self.pallets[name])
                values[self.hired[dock]] = 1
            for lane in route.lanes:
                loads[lane] = loaded(lane, name)
                values[self.trailers[lane]] = _whole(*loads[lane])
        return values

    def _plan(self, values: Values) -> Plan:
        counts = {self.lanes[lane]["lane"]: round(values[one]) for lane, one in self.trailers.items()}
        taken = {name: max(routes, key=lambda route: values[route.variable]) for name, routes in self.routes.items()}
        return {
            "docks": [dock for dock, hired in self.hired.items() if round(values[hired])],
            "routes": {name: list(route.docks) for name, route in taken.items()},
            "trailers": {lane: count for lane, count in counts.items() if count},
        }


def _whole(floor: float, weight: float) -> int:
    return ceil(max(floor, weight) - 1e-9)

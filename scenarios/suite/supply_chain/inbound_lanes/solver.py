"""Lists every supplier's options. A linear programme over them picks the docks, and annealing fills the trailers."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, product
from math import inf
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from scenarios.suite.inside.mip import Solution, each
from scenarios.suite.inside.search import Floats, seeded, steps
from scenarios.suite.supply_chain.inbound_lanes import solver_search as search
from scenarios.suite.supply_chain.site_search import Choice, SiteModel, priced
from verifiers.rules.inbound_lanes_data import Season
from verifiers.rules.kit import Plan, Terms

STEPS_PER_SECOND, TRIALS_PER_SECOND = 1_200_000, 8
FEW_SUPPLIERS = 50  # So few that the whole model can be solved.
MOST_REGRET = 900  # An option that the linear programme finds dearer by this much is left out.


class Option(NamedTuple):
    supplier: str
    dock: str  # Empty if every flow goes direct.
    via: tuple[str, ...]
    cost: float  # Of all but the lanes out of the dock.
    pallets: int
    loads: Floats


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    network = Network(Season(case, terms))
    if len(network.suppliers) <= FEW_SUPPLIERS:
        return network.solved(network.completed({}, 30 * effort, 0.04 / effort**2))
    seeded(seed)
    hired = network.hired
    choice = network.hiring(start["docks"]) if start else network.dive(list(hired.values()))
    choice = network.searched(choice, network.changed, TRIALS_PER_SECOND * effort, seed)
    docks, count = [dock for dock in hired if choice[hired[dock]]], steps(STEPS_PER_SECOND, effort)
    found = [
        network.annealed(docks, count, None),
        *([network.annealed(start["docks"], count // 2, start)] if start else []),
    ]
    return min(found, key=lambda one: one[0])[1]


def greedy(case: Path, terms: Terms) -> Plan:
    """Hire the largest docks, and take the first fair way of using them."""
    network = Network(season := Season(case, terms))
    largest = sorted(season.docks, key=season.capacity, reverse=True)[: terms.get("most_docks")]
    return network.solved(network.completed(network.hiring(largest), 200, 0.05))


def floor(case: Path, terms: Terms) -> Plan:
    return {"docks": [], "via": {}}


def bound(case: Path, terms: Terms) -> float:
    """Trailers out of a supplier are whole, and only those out of a dock may be fractions."""
    return Network(Season(case, terms)).relax().cost


class Network(SiteModel):
    """Its first variables are the options, in order."""

    def __init__(self, season: Season) -> None:
        super().__init__()
        self.season, self.plants, self.suppliers = season, list(season.slots), defaultdict[str, list[str]](list)
        for name, flow in season.flows.items():
            self.suppliers[flow.supplier].append(name)
        self.options = [option for supplier in self.suppliers for option in self._options(supplier)]
        owned, through = defaultdict(list), defaultdict[str, dict[str, list[int]]](lambda: defaultdict(list))
        for option in self.options:
            owned[option.supplier].append(column := self.variable(option.cost))
            through[option.dock][option.supplier].append(column)
        self.hired = {dock: self.variable(float(row["weekly_fee"])) for dock, row in season.docks.items()}
        trunks = {lane: self.variable(season.rate(lane), inf) for lane in product(season.docks, self.plants)}
        loads = np.array([option.loads for option in self.options])
        for columns in owned.values():
            self.limit(each(columns), least=1, most=1)
        for dock, hired in self.hired.items():
            using = [column for columns in through[dock].values() for column in columns]
            self.limit(((one, self.options[one].pallets) for one in using), [(hired, -season.capacity(dock))], most=0)
            for columns in through[dock].values():
                self.limit(each(columns), [(hired, -1)], most=0)
            for (at, plant), kind in product(enumerate(self.plants), (search.SPACES, search.KILOS)):
                self.limit(
                    zip(using, loads[using, at, kind].tolist(), strict=True), [(trunks[dock, plant], -1)], most=0
                )
        for at, plant in enumerate(self.plants):
            direct, trunked = loads[:, at, search.DIRECT].tolist(), each(trunks[dock, plant] for dock in season.docks)
            self.limit(
                enumerate(direct), trunked, [(self.amount(100 * search.OVER_A_SLOT), -1)], most=season.slots[plant]
            )
        self.limit(each(self.hired.values()), most=season.terms.get("most_docks", inf))

    def hiring(self, docks: list[str]) -> Choice:
        return {column: float(dock in docks) for dock, column in self.hired.items()}

    def changed(self, choice: Choice, dice: Random) -> Choice:
        """One more dock is hired, usually in place of another."""
        hired = [column for column in choice if choice[column]]
        full = len(hired) >= self.season.terms.get("most_docks", inf)
        dropped = {dice.choice(hired): 0.0} if hired and (full or dice.random() < 0.5) else {}
        return choice | dropped | {dice.choice(list(choice)): 1.0} if dropped or not full else choice

    def solved(self, found: Solution) -> Plan:
        return self._plan([option for option, value in zip(self.options, found.values, strict=False) if value > 0.5])

    def annealed(self, docks: list[str], count: int, start: Plan | None) -> tuple[float, Plan]:
        priced(lp := self.relaxation(), self.hiring(docks))
        solution, season = lp.getSolution(), self.season
        values, regrets, via = solution.col_value, solution.col_dual, start["via"] if start else {}
        options, first, chosen = list[Option](), [0], []
        by_supplier = defaultdict(list)
        for column in sorted(range(len(self.options)), key=lambda one: (round(regrets[one], 3), -values[one])):
            if (option := self.options[column]).dock in ("", *docks):
                own = {name: via[name] for name in self.suppliers[option.supplier] if name in via}
                by_supplier[option.supplier].append(
                    (column, bool(start) and own == dict.fromkeys(option.via, option.dock))
                )
        for listed in by_supplier.values():
            kept = [(column, started) for column, started in listed if started or regrets[column] < MOST_REGRET]
            chosen.append(len(options) + max(range(len(kept)), key=lambda at: (kept[at][1], values[kept[at][0]])))
            options += [self.options[column] for column, _ in kept]
            first.append(len(options))
        arrays = search.Arrays(
            first=np.array(first),
            cost=np.array([one.cost for one in options], dtype=float),
            dock=np.array([docks.index(one.dock) if one.dock else 0 for one in options]),
            pallets=np.array([one.pallets for one in options], dtype=float),
            loads=np.array([one.loads for one in options]),
            rates=np.array([[season.rate((dock, plant)) for plant in self.plants] for dock in docks]),
            capacity=np.array([season.capacity(dock) for dock in docks]),
            slots=np.array(list(season.slots.values()), dtype=float),
        )
        best, cost = search.annealed(arrays, np.array(chosen), count, *((15.0, 0.0) if start else (70.0, 0.95)))
        fees = sum(self.costs[self.hired[dock]] for dock in docks)
        return cost + fees, self._plan([options[at] for at in best])

    def _plan(self, options: list[Option]) -> Plan:
        via = {name: option.dock for option in options for name in option.via}
        return {"docks": sorted(set(via.values())), "via": via}

    def _options(self, supplier: str) -> Iterator[Option]:
        season, term = self.season, self.season.terms.get
        flows = {name: season.flows[name] for name in self.suppliers[supplier]}
        direct, saved, shifts = np.zeros((len(self.plants), 3)), {}, {}
        for name, flow in flows.items():
            lane, at = (supplier, flow.plant), self.plants.index(flow.plant)
            direct[at, search.DIRECT] = trailers = season.trailers(lane, [flow])
            saved[name], shifts[name] = season.lane_cost(lane, [flow]) - season.lane_cost(lane, []), 0 * direct
            shifts[name][at] = flow.spaces / term("floor_spaces", 1), flow.kilos / term("payload_kg", inf), -trailers
        cost = sum(season.lane_cost((supplier, flow.plant), [flow]) for flow in flows.values())
        yield Option(supplier, "", (), cost, 0, direct)
        for dock in (dock for dock in season.docks if (supplier, dock) in season.lanes):
            able = [name for name, flow in flows.items() if season.permitted(flow, dock) and season.in_time(flow, dock)]
            for via in (some for count in range(len(able)) for some in combinations(able, count + 1)):
                sent = [flows[name] for name in via]
                pallets = sum(flow.pallets for flow in sent)
                extra = season.lane_cost((supplier, dock), sent) + season.handling(sent)
                loads = direct + sum(shifts[name] for name in via)
                yield Option(supplier, dock, via, cost + extra - sum(saved[name] for name in via), pallets, loads)

"""Puts a day into arrays for the search, and its result into a plan."""

from math import inf
from pathlib import Path

import numpy as np

from scenarios.suite.grocery_delivery.store_runs import solver_search as search
from scenarios.suite.inside.search import Floats, Ints, seeded, steps
from verifiers.rules.kit import Plan, Terms, minutes
from verifiers.rules.store_runs_data import DEPOT, STARTS, Day, Order

STEPS_PER_SECOND = 30_000
NO_ORDER = Order(DEPOT, 0, 0, 0, inf, 0, 0, False, inf, 0, 0)


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    model = Model(Day(case, terms))
    seeded(seed)
    state, hottest = (model.state(start), 3.0) if start else (model.empty(), 20.0)
    return model.plan(search.improved(model.arrays, state, (steps(STEPS_PER_SECOND, effort), hottest, 0.4)))


def greedy(case: Path, terms: Terms) -> Plan:
    """Each order goes where it adds least, those that the carrier cannot take first."""
    model = Model(Day(case, terms))
    seeded(0)
    return model.plan(search.completed(model.arrays, model.empty()))


def floor(case: Path, terms: Terms) -> Plan:
    return {"routes": [], "carrier": []}


def bound(case: Path, terms: Terms) -> float:
    """Each order bears its share of the drive out and back and of a shift, or goes pro rata to the carrier."""
    from scipy.sparse.csgraph import shortest_path

    day = Model(Day(case, terms)).arrays
    shortest = shortest_path(day.km)
    order = day.orders[1:].T[:, :, None]
    _, tonnes, spaces, rate, _, _ = day.lorries.T
    share = order[search.CAGES] / spaces
    km = share * (shortest[0, 1:] + shortest[1:, 0])[:, None]
    time = order[search.AT_DOOR] + km * day.pace + share * day.loading
    costs = km * day.per_km + rate * time / day.shift + order[search.OWN_FEE]
    own = np.where(tonnes <= order[search.HEAVIEST], costs, inf).min(axis=1)
    cages, saved = day.orders[1:, search.CAGES], np.maximum(0, own - day.orders[1:, search.PRICE])
    ranked = np.argsort(-saved / cages)
    room = day.carrier_cages - np.cumsum(cages[ranked]) + cages[ranked]
    return float(own.sum() - saved[ranked] @ np.clip(room / cages[ranked], 0, 1))


class Model:
    def __init__(self, day: Day) -> None:
        term = day.terms.get
        self.names = [DEPOT, *(name for name in day.orders if name not in day.cancelled)]
        self.kinds = [(vehicle, start) for vehicle in day.fleet for start in STARTS]
        orders = [NO_ORDER, *(day.orders[name] for name in self.names[1:])]
        km = np.array([[day.km(start.shop, to.shop) for to in orders] for start in orders])
        self.arrays = search.Arrays(
            km=km,
            nearest=np.argsort(km[:, 1:], axis=1, kind="stable") + 1,
            orders=np.array([order._replace(carrier_price=_price(order))[1:] for order in orders], dtype=float),
            lorries=np.array([_lorry(day, *kind) for kind in self.kinds]),
            pace=float(day.terms["minutes_per_km"]),
            per_km=float(term("cost_per_km", 0)),
            loading=float(term("loading_min", 0)),
            shift=60.0 * term("shift_hours", 24),
            chilled_min=float(term("chilled_min", inf)),
            carrier_cages=float(term("carrier_cages", inf)),
            max_trips=term("max_trips", 1),
        )

    def empty(self) -> Ints:
        return np.zeros((8 + len(self.names) // 4, search.WIDTH), dtype=np.int64)

    def state(self, plan: Plan) -> Ints:
        """What is left of a plan that was made under other terms. The search drops the routes that now fail."""
        state, numbers = self.empty(), {name: number for number, name in enumerate(self.names)}
        for row, route in zip(state, plan["routes"], strict=False):
            stops = [numbers[stop] for stop in route["stops"] if stop in numbers]
            row[: search.FIRST + len(stops)] = self.kinds.index((route["vehicle"], route["start"])), len(stops), *stops
        return state

    def plan(self, state: Ints) -> Plan:
        routes = [
            dict(zip(("vehicle", "start"), self.kinds[kind], strict=True))
            | {"stops": [self.names[stop] for stop in stops[:count]]}
            for kind, count, *stops in state
            if count
        ]
        driven = {stop for route in routes for stop in route["stops"]}
        return {"routes": routes, "carrier": [name for name in self.names[1:] if name not in driven]}


def _price(order: Order) -> float:
    return search.UNSERVED if order.chilled else order.carrier_price


def _lorry(day: Day, vehicle: str, start: str) -> Floats:
    figures = [float(day.fleet[vehicle][column]) for column in ("gross_t", "cage_spaces", "day_rate", "available")]
    return np.array([list(day.fleet).index(vehicle), *figures, minutes(start)])

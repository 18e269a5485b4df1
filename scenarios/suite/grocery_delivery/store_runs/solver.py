"""Puts a day into arrays for the search, and its result into a plan."""

from math import inf
from pathlib import Path

import numpy as np

from scenarios.suite.grocery_delivery.route_search import UNSERVED, Kind, Limits, Route, Stop, arrays, searched
from scenarios.suite.inside.search import seeded, steps
from verifiers.rules.kit import Plan, Terms, minutes
from verifiers.rules.store_runs_data import DEPOT, STARTS, Day, Order

STEPS_PER_SECOND, LEAST_STEPS = 26_000, 2_500


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    model = Model(Day(case, terms))
    seeded(seed)
    schedule = max(LEAST_STEPS, steps(STEPS_PER_SECOND, effort)), 1.5 if start else 20.0, 0.3
    return model.plan(searched(model.arrays, model.routes(start) if start else [], schedule))


def greedy(case: Path, terms: Terms) -> Plan:
    """Each order goes where it adds least, those that the carrier cannot take first."""
    model = Model(Day(case, terms))
    seeded(0)
    return model.plan(searched(model.arrays, [], None))


def floor(case: Path, terms: Terms) -> Plan:
    return {"routes": [], "carrier": []}


def bound(case: Path, terms: Terms) -> float:
    """Each order bears its share of the drive out and back and of a shift, or goes pro rata to the carrier."""
    from scipy.sparse.csgraph import shortest_path

    day = Model(Day(case, terms)).arrays
    order, kind, limits = Stop(*day.orders[1:].T), Kind(*day.kinds.T[:, :, None]), day.limits
    shortest, cages = shortest_path(day.km), np.asarray(order.size)
    km = cages / kind.spaces * (shortest[0, 1:] + shortest[1:, 0])
    time = order.at_door + km * limits.pace + cages / kind.spaces * limits.loading
    costs = km * kind.per_km + kind.rate * time / limits.shift + order.own_fee
    own = np.where(day.allowed[:, 1:], costs, inf).min(axis=0)
    saved = np.maximum(0, own - order.price)
    ranked = np.argsort(-saved / cages)
    room = limits.outsourced - np.cumsum(cages[ranked]) + cages[ranked]
    return float(own.sum() - saved[ranked] @ np.clip(room / cages[ranked], 0, 1))


class Model:
    def __init__(self, day: Day) -> None:
        term, due = day.terms.get, {name: one for name, one in day.orders.items() if name not in day.cancelled}
        self.names, shops = [DEPOT, *due], [DEPOT, *(order.shop for order in due.values())]
        self.kinds = [(vehicle, start) for vehicle in day.fleet for start in STARTS]
        tonnes = [float(day.fleet[vehicle]["gross_t"]) for vehicle, _ in self.kinds]
        self.arrays = arrays(
            np.array([[day.km(start, to) for to in shops] for start in shops]),
            [_stop(order, day.terms) for order in due.values()],
            [_kind(day, *kind) for kind in self.kinds],
            [[gross <= order.heaviest_lorry for order in due.values()] for gross in tonnes],
            Limits(
                pace=day.terms["minutes_per_km"],
                shift=60 * term("shift_hours", inf),
                loading=term("loading_min", 0),
                max_trips=term("max_trips", 1),
                outsourced=term("carrier_cages", inf),
            ),
        )

    def routes(self, plan: Plan) -> list[Route]:
        numbers = {name: number for number, name in enumerate(self.names)}
        return [
            (self.kinds.index((one["vehicle"], one["start"])), [numbers[at] for at in one["stops"] if at in numbers])
            for one in plan["routes"]
        ]

    def plan(self, routes: list[Route]) -> Plan:
        driven = {stop for _, stops in routes for stop in stops}
        return {
            "routes": [
                {
                    "vehicle": self.kinds[kind][0],
                    "start": self.kinds[kind][1],
                    "stops": [self.names[at] for at in stops],
                }
                for kind, stops in routes
            ],
            "carrier": [name for number, name in enumerate(self.names) if number and number not in driven],
        }


def _stop(order: Order, terms: Terms) -> Stop:
    stop = Stop(order.cages, order.opens, order.closes, order.at_door, order.carrier_price, order.empties)
    stop = stop._replace(ban_ends=order.ban_ends, own_fee=order.own_fleet_fee)
    return stop._replace(price=UNSERVED, keeps_for=terms.get("chilled_min", inf)) if order.chilled else stop


def _kind(day: Day, vehicle: str, start: str) -> Kind:
    available, rate, spaces = (float(day.fleet[vehicle][column]) for column in ("available", "day_rate", "cage_spaces"))
    return Kind(
        list(day.fleet).index(vehicle), available, minutes(start), rate, day.terms.get("cost_per_km", 0), spaces
    )

"""Puts a day into arrays for the search, and its result into a plan."""

from math import inf
from pathlib import Path

import numpy as np

from scenarios.suite.grocery_delivery.route_model import Limits, Stop, Vehicle, bits, day_of
from scenarios.suite.grocery_delivery.route_search import Tour, searched
from scenarios.suite.inside.search import seeded, steps
from verifiers.rules.kit import Plan, Terms, minutes
from verifiers.rules.store_runs_data import DEPOT, STARTS, Day, Order, slow_lift

STEPS_PER_SECOND = 70_000


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    model = Model(Day(case, terms))
    seeded(seed)
    schedule = steps(STEPS_PER_SECOND, effort, least=2400), (2.0 if effort < 8 else 8.0) if start else 16.0, 0.6
    return model.plan(searched(model.routing, model.tours(start) if start else [], schedule))


def greedy(case: Path, terms: Terms) -> Plan:
    """Each order goes where it adds least, those that the carrier cannot take first."""
    model = Model(Day(case, terms))
    return model.plan(searched(model.routing, [], None))


def floor(case: Path, terms: Terms) -> Plan:
    return {"routes": [], "carrier": []}


def bound(case: Path, terms: Terms) -> float:
    """Each order bears its share of the drive out and back and of a shift, or goes pro rata to the carrier."""
    from scipy.sparse.csgraph import shortest_path

    model = Model(Day(case, terms))
    shortest, limits, own = shortest_path(model.km), model.routing.limits, np.full(len(model.stops), inf)
    cages, prices = np.array([(stop.load, stop.price) for stop in model.stops]).T
    for number, lorry in enumerate(model.lorries):
        km = cages / lorry.spaces * (shortest[0, 1:] + shortest[1:, 0])
        time = [stop.at_door for stop in model.stops] + km * limits.pace + cages / lorry.spaces * limits.loading
        costs = km * lorry.per_km + lorry.rate * time / limits.shift + [stop.own_fee for stop in model.stops]
        own = np.where([stop.vehicles >> number & 1 for stop in model.stops], np.minimum(own, costs), own)
    saved = np.maximum(0, own - prices)
    ranked = np.argsort(-saved / cages)
    room = limits.outsourced - np.cumsum(cages[ranked]) + cages[ranked]
    return float(own.sum() - saved[ranked] @ np.clip(room / cages[ranked], 0, 1))


class Model:
    def __init__(self, day: Day) -> None:
        term, due = day.terms.get, {name: one for name, one in day.orders.items() if name not in day.cancelled}
        self.names, self.fleet, shops = [DEPOT, *due], list(day.fleet), [DEPOT, *(one.shop for one in due.values())]
        self.km = np.array([[day.km(start, to) for to in shops] for start in shops])
        self.stops = [_stop(order, day) for order in due.values()]
        self.lorries = [
            Vehicle(int(row["available"]), float(row["day_rate"]), term("cost_per_km", 0), float(row["cage_spaces"]))
            for row in day.fleet.values()
        ]
        limits = Limits(
            pace=day.terms["minutes_per_km"],
            shift=60 * term("shift_hours", inf),
            loading=term("loading_min", 0),
            max_trips=term("max_trips", 1),
            outsourced=term("carrier_cages", inf),
            long_second_fee=term("long_second_fee", 0),
        )
        delay = np.pad([[slow_lift(km, day.terms) for km in row] for row in self.km[1:, 1:]], (1, 0))
        self.routing = day_of(self.km, delay, self.stops, self.lorries, [*map(minutes, STARTS)], limits)

    def tours(self, plan: Plan) -> list[Tour]:
        numbers = {name: number for number, name in enumerate(self.names)}
        return [
            Tour(self.fleet.index(one["vehicle"]), [numbers[at] for at in one["stops"] if at in numbers])
            for one in plan["routes"]
        ]

    def plan(self, tours: list[Tour]) -> Plan:
        driven = {stop for tour in tours for stop in tour.stops}
        return {
            "routes": [
                {"vehicle": self.fleet[lorry], "start": STARTS[start], "stops": [self.names[at] for at in stops]}
                for lorry, stops, start in tours
            ],
            "carrier": [name for number, name in enumerate(self.names) if number and number not in driven],
        }


def _stop(order: Order, day: Day) -> Stop:
    return Stop(
        order.cages,
        order.opens,
        order.closes,
        order.at_door,
        price=inf if order.chilled else order.carrier_price,
        collects=order.empties,
        ban_ends=order.ban_ends,
        keeps_for=day.terms.get("chilled_min", inf) if order.chilled else inf,
        own_fee=order.own_fleet_fee,
        vehicles=bits([float(lorry["gross_t"]) <= order.heaviest_lorry for lorry in day.fleet.values()]),
    )

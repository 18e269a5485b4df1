"""Routes by PyVRP's iterated local search, and by nearest neighbour."""

from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyvrp
from pyvrp.stop import MaxIterations

from verifiers.rules.kit import Plan, Row, Terms, document, keyed, minutes, table

SCALE = 1000  # PyVRP counts in whole numbers: metres, grams and thousandths of a minute.
NO_LIMIT = 10**12
BARRED = 10**9
ITERATIONS = 900  # For each unit of effort.
WAITING_KM = 4.0  # What an order that is kept for a later wave is expected to add to that wave's cost.


class Wave(NamedTuple):
    leaves: float
    orders: list[Row]
    roads: Path
    may_wait: frozenset[str] = frozenset()


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    return _plan_and_bound(case, terms, effort, seed)[0]


def bound(case: Path, terms: Terms) -> float | None:
    return _plan_and_bound(case, terms, 10, 0)[1]


def _plan_and_bound(case: Path, terms: Terms, effort: int, seed: int) -> tuple[Plan, None]:
    return _searched(Day(case, terms), effort, seed), None


def decide(case: Path, state: Plan, terms: Terms, effort: int, seed: int) -> Plan:
    """Send what cannot wait, and with it whatever is cheaper to take now than it is likely to be later."""
    wave, waves = _wave(state, terms), document(case / "depot.json")["waves"]
    if not wave.orders:
        return {"routes": []}
    if later := [minutes(time) for time in waves if minutes(time) > wave.leaves]:
        km, pace = keyed(table(wave.roads), "from")["DEPOT"], terms.get("minutes_per_km", 0)
        in_time = (row for row in wave.orders if later[0] + pace * float(km[row["order"]]) <= minutes(row["slot_to"]))
        wave = wave._replace(
            may_wait=frozenset(one["order"] for one in in_time if one["tier"] != terms.get("prompt_tier"))
        )
    return _searched(Day(case, terms, wave), max(1, effort // (2 * len(waves))), seed)


def decide_greedily(case: Path, state: Plan, terms: Terms) -> Plan:
    """Send every order as soon as it is ready."""
    wave = _wave(state, terms)
    return _greedy(Day(case, terms, wave)) if wave.orders else {"routes": []}


def _wave(state: Plan, terms: Terms) -> Wave:
    leaves, waiting = minutes(state["wave"]), table(Path(state["files"]["orders.csv"]))
    ready = [row for row in waiting if minutes(row["placed"]) + terms.get("picking_min", 0) <= leaves]
    return Wave(leaves, ready, Path(state["files"]["road_km.csv"]))


def _searched(day: "Day", effort: int, seed: int) -> Plan:
    search = pyvrp.IteratedLocalSearchParams(history_length=min(300, 50 * effort))
    for most in 50, 100_000:  # Mild penalties find better plans in a short search, but might find no feasible one.
        penalty = pyvrp.PenaltyParams(solutions_between_updates=10 * effort, max_penalty=most)
        params = pyvrp.SolveParams(ils=search, penalty=penalty)
        best = pyvrp.solve(day.data, MaxIterations(ITERATIONS * effort), seed, collect_stats=False, params=params).best
        if best.is_feasible():
            return day.plan(best.routes())
    return _greedy(day)


def greedy(case: Path, terms: Terms) -> Plan:
    return _greedy(Day(case, terms))


def _greedy(day: "Day") -> Plan:
    return day.plan(_nearest_neighbour(day))


class Day:
    def __init__(self, case: Path, terms: Terms, wave: Wave | None = None) -> None:
        self.terms, self.depot = terms, document(case / "depot.json")
        self.wave = wave or Wave(minutes(self.depot.get("opens", 0)), table(case / "orders.csv"), case / "road_km.csv")
        self.fleet = table(next(case.glob("fleet.*")))
        self.orders = [row for row in self.wave.orders if row.get("status", "") != terms.get("hold_status")]
        places, roads = ["DEPOT", *(row["order"] for row in self.orders)], keyed(table(self.wave.roads), "from")
        km = np.array([[float(roads[start][to]) for to in places] for start in places])
        self.metres = np.rint(km * SCALE).astype(int)
        driving = np.rint(self.metres * terms.get("minutes_per_km", 0)).astype(int)
        barred = [np.array([0, *(BARRED * self.bars(van, row) for row in self.orders)]) for van in self.fleet]
        self.data = pyvrp.ProblemData(
            [pyvrp.Location(0, 0) for _ in places],
            [self._client(place, row) for place, row in enumerate(self.orders, 1)],
            [pyvrp.Depot(0, service_duration=_whole(terms.get("loading_min", 0)))],
            [self._vehicle(profile, van) for profile, van in enumerate(self.fleet)],
            [self.metres for _ in self.fleet],
            [driving + into * (1 - np.eye(len(places), dtype=int)) for into in barred],
        )

    def bars(self, van: Row, order: Row) -> bool:
        if order.get("zone", "") == self.terms.get("electric_zone"):
            return van["drive"] != "electric"
        narrow = order.get("access", "") == self.terms.get("narrow_code")
        return narrow and float(van["gross_t"]) > self.terms["narrow_tonnes"]

    def plan(self, routes: list[Any]) -> Plan:
        made: list[Plan] = [
            {
                "vehicle": self.fleet[route.vehicle_type()]["vehicle"],
                "start": route.start_time() / SCALE,
                "stops": [self.orders[one.idx]["order"] if one.is_client() else "DEPOT" for one in route][1:-1],
            }
            for route in routes
        ]
        visited = {stop for route in made for stop in route["stops"]}
        left = [row["order"] for row in self.orders if row["order"] not in visited and "carrier_quote" in row]
        return {"routes": made, "carrier": left}

    def _client(self, place: int, order: Row) -> Any:
        term, totes = self.terms.get, float(order["totes"])
        stairs = int(order["floor"]) * term("floor_min", 0) if order.get("lift") == "N" else 0
        at_door = float(order.get("service_min", 0)) + term("stop_min", 0) + totes * term("tote_min", 0) + stairs
        empties = float(order["empties"]) if term("empties_per_space") else 0
        kg = float(order.get("goods_kg", 0)) + totes * term("tote_kg", 0)
        optional = "carrier_quote" in order and order["goods"] != term("carrier_barred")
        quote = float(order["carrier_quote"]) * (1 + term("carrier_surcharge", 0) / 100) if optional else 0
        may_wait = order["order"] in self.wave.may_wait
        return pyvrp.Client(
            place,
            delivery=[_whole(totes * term("empties_per_space", 1)), _whole(kg)],
            pickup=[_whole(empties), 0],
            service_duration=_whole(at_door),
            tw_early=_whole(minutes(order.get("slot_from", 0))),
            tw_late=_whole(minutes(order.get("slot_to", inf))),
            prize=_whole(WAITING_KM) if may_wait else self._in_metres(quote),
            required=not (optional or may_wait),
        )

    def _vehicle(self, profile: int, van: Row) -> Any:
        term = self.terms.get
        spaces = float(van["tote_spaces"]) * term("empties_per_space", 1)
        return pyvrp.VehicleType(
            int(van["available"]),
            capacity=[_whole(spaces), _whole(float(van.get("plated_kg", inf)) - term("crew_kg", 0))],
            fixed_cost=self._in_metres(float(van.get("day_rate", van.get("trip_rate", 0)))),
            tw_early=_whole(self.wave.leaves),
            tw_late=_whole(minutes(self.depot.get("closes", inf))),
            shift_duration=_whole(60 * term("shift_hours", inf)),
            max_distance=_whole(term("range_km", inf) if van.get("drive") == "electric" else inf),
            profile=profile,
            reload_depots=[0] if term("max_trips", 1) > 1 else [],
            max_reloads=term("max_trips", 1) - 1,
        )

    def _in_metres(self, money: float) -> int:
        return _whole(money / self.terms.get("cost_per_km", 1))


def _nearest_neighbour(day: Day) -> list[Any]:
    """Open a route at the order with fewest vehicles to choose from, and extend it while any order fits.

    Each kind of vehicle is tried, and the one with the lowest cost for a drop is taken. A route that costs more than
    the carrier would ask for its orders goes to the carrier.
    """
    clients, kinds = day.data.clients(), day.data.vehicle_types()
    spare, routes = [kind.num_available for kind in kinds], []
    barred = [sum(day.bars(van, order) for van in day.fleet) for order in day.orders]
    waiting = sorted(range(len(clients)), key=lambda one: (-barred[one], clients[one].tw_late))

    def cost(route: Any) -> int:
        return int(kinds[route.vehicle_type()].fixed_cost + route.distance())

    while waiting:
        tried = [_extend(day, kind, waiting) for kind in range(len(kinds)) if spare[kind]]
        if not (feasible := [route for route in tried if route.is_feasible()]):
            waiting.pop(0)
            continue
        route = min(feasible, key=lambda route: cost(route) / route.num_clients())
        served = {one.idx for one in route if one.is_client()}
        waiting = [one for one in waiting if one not in served]
        if any(clients[one].required for one in served) or cost(route) < route.prizes():
            spare[route.vehicle_type()] -= 1
            routes.append(route)
    return routes


def _extend(day: Day, kind: int, waiting: list[int]) -> Any:
    """Add the order that lengthens the day least, going back to reload only when none fits."""
    (last, *left), reload = waiting, pyvrp.Activity(pyvrp.ActivityType.DEPOT, 0)
    stops = [_visit(last)]
    while True:
        for via in [], [reload]:
            if via and stops.count(reload) == day.data.vehicle_type(kind).max_reloads:
                continue
            longer = {one: pyvrp.Route(day.data, [*stops, *via, _visit(one)], kind) for one in left}
            if fits := [one for one, route in longer.items() if route.is_feasible()]:
                last = min(fits, key=lambda one: (longer[one].duration(), day.metres[last + 1, one + 1]))
                stops += [*via, _visit(last)]
                left.remove(last)
                break
        else:
            return pyvrp.Route(day.data, stops, kind)


def _visit(client: int) -> Any:
    return pyvrp.Activity(pyvrp.ActivityType.CLIENT, client)


def _whole(amount: float) -> int:
    return round(min(amount * SCALE, NO_LIMIT))

"""Column generation over the crews' nights. A knapsack finds a district's best night at the master's prices."""

from math import inf

import numpy as np

from scenarios.suite.bike_sharing.station_moves.solver_choice import Limits, Option, best_first, packing, taken
from scenarios.suite.bike_sharing.station_moves.solver_values import Floats, Later, Round
from scenarios.suite.inside.mip import Model
from verifiers.rules.kit import Plan
from verifiers.rules.station_moves_data import lifts_a_bike

CREW_CALLS, CREW_BIKE, CREW_ACCESS = 0.8, 1.0, 0.4  # The figures of `Later`.
LARGEST_CHANGE = 24


def crews(now: Round, effort: int) -> Plan:
    term, losses, later = now.terms.get, now.losses(now.outlooks), now.standing.copy()
    districts = np.array([row["district"] for row in now.rows])
    free = sorted(set(districts.tolist()) - now.scheme.tired(now.earlier))
    limits = {"store": now.store, "crews": term("crews", len(free))}
    if effort:
        calls = CREW_CALLS * limits["crews"] * term("crew_stops", 12)
        later += now.future(Later(calls, term("call_cost", 0), CREW_BIKE, LARGEST_CHANGE, CREW_ACCESS), min(effort, 3))
    idle = losses[now.stations, now.bikes]
    tail = term("worst_outlooks", idle.shape[1])
    weights = np.isin(np.arange(idle.shape[1]), np.argsort(-idle.sum(axis=0))[:tail]) / tail
    changes, price = now.levels - now.bikes[:, None], 0.0
    drawn = changes.clip(0) if "workshop_first" in now.terms else changes
    call_costs = now.call_costs()
    nights: dict[str, tuple[Option, Floats]] = {}  # With what each adds to the loss in each outlook.
    for attempt in range(3 + effort // 2):
        costs = now.gains(losses @ weights + later) + call_costs
        for district in free:
            offer = (0, 2, 5)[attempt] if attempt < 3 else price + 0.4 * (attempt % 3 - 1)
            stations, levels = _best_night(now, np.flatnonzero(districts == district), costs + offer * drawn)
            moves = {now.names[at]: int(changes[at, level]) for at, level in zip(stations, levels, strict=True)}
            cost = now.scheme.crew_fee(district, now.number) + (call_costs + now.gains(later))[stations, levels].sum()
            uses = {district: 1, "crews": 1, "store": drawn[stations, levels].sum()}
            nights[str(moves)] = Option(cost, uses, moves), (losses[stations, levels] - idle[stations]).sum(axis=0)
        if effort and nights:
            duals = _master([*nights.values()], limits, idle.sum(axis=0), tail).relax().duals
            price, weights = -duals[0], 0.5 * weights - 0.5 * np.array(duals[-len(weights) :])
    if effort and nights:
        model = _master([*nights.values()], limits, idle.sum(axis=0), tail)
        chosen = taken([option for option, _ in nights.values()], model)
    else:
        chosen = best_first([one._replace(cost=one.cost + added @ weights) for one, added in nights.values()], limits)
    return {"changes": {name: change for one in chosen for name, change in one.changes.items()}}


def _master(nights: list[tuple[Option, Floats]], limits: Limits, idle: Floats, tail: int) -> Model:
    """The mean of the worst outlooks is a threshold, plus their shares of what passes it."""
    model = packing([option for option, _ in nights], limits)
    threshold = model.amount(1)
    for outlook, loss in enumerate(idle):
        added = [(column, night[1][outlook]) for column, night in enumerate(nights)]
        model.limit(added, [(threshold, -1), (model.amount(1 / tail), -1)], most=-loss)
    return model


def _best_night(now: Round, stations: np.ndarray, costs: Floats) -> tuple[list[int], list[int]]:
    """A crew may collect and deliver, and lose lifts to restacking, or do only one of the two."""
    lifts, restack = now.terms.get("crew_lifts", 150), now.terms.get("restack_lifts", 0)
    signs = np.sign(now.levels - now.bikes[:, None])
    nights = [_knapsack(now, stations, costs, lifts - restack)]
    nights += [_knapsack(now, stations, np.where(signs == sign, costs, inf), lifts) for sign in (-1, 1) if restack]
    return min(nights, key=lambda night: costs[night].sum())


def _knapsack(now: Round, stations: np.ndarray, costs: Floats, most_lifts: int) -> tuple[list[int], list[int]]:
    """The stations to call at within a crew's calls and lifts, and the bikes to leave at each."""
    calls, lifts = now.terms.get("crew_stops", 12), np.arange(most_lifts + 1)
    least, stages = np.zeros((calls + 1, len(lifts))), []
    for station in stations:
        if len(levels := np.flatnonzero(costs[station] < 0)):
            needs = abs(levels - now.bikes[station]) * lifts_a_bike(now.rows[station], now.terms)
            spare = lifts[:, None] - needs
            options = least[:-1, spare.clip(0)] + np.where(spare < 0, inf, costs[station, levels])
            best = options.min(axis=2)
            stages.append((station, levels, needs, options.argmin(axis=2), best < least[1:]))
            least[1:] = np.minimum(least[1:], best)
    called, left, room = [], [], lifts[-1]
    for station, levels, needs, choices, better in reversed(stages):
        if calls and better[calls - 1, room]:
            calls, choice = calls - 1, choices[calls - 1, room]
            room -= needs[choice]
            called.append(station)
            left.append(levels[choice])
    return called, left

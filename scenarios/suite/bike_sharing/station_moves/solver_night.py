"""One crew's best night in a district, by a knapsack over its calls and lifts."""

from math import inf

import numpy as np

from scenarios.suite.bike_sharing.station_moves.solver_round import Floats, Ints, Round
from verifiers.rules.station_moves_data import lifts_a_bike


def best_night(now: Round, stations: Ints, costs: Floats) -> tuple[list[int], list[int]]:
    """A crew may collect and deliver, and lose lifts to restacking. It keeps them if it does only one of the two."""
    lifts, restack = now.terms.get("crew_lifts", 150), now.terms.get("restack_lifts", 0)
    signs = np.sign(now.changes)
    nights = [_knapsack(now, stations, costs, lifts - restack)]
    for sign in (-1, 1) if restack else ():
        one_way = np.where(signs == sign, costs, inf)
        if at_best(now, stations, one_way) < costs[nights[0]].sum() - 1e-9:
            nights.append(_knapsack(now, stations, one_way, lifts))
    return min(nights, key=lambda night: costs[night].sum())


def at_best(now: Round, stations: Ints, costs: Floats) -> float:
    """The cost of a night with no limit on lifts."""
    return float(np.sort(costs[stations].min(axis=1, initial=0))[: now.terms.get("crew_stops", 12)].sum())


def _knapsack(now: Round, stations: Ints, costs: Floats, most_lifts: int) -> tuple[list[int], list[int]]:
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

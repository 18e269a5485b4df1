"""A linear relaxation: fractions of vans drive each road, empty or full, and pay their night rate by the minute."""

from collections import defaultdict
from itertools import permutations

import numpy as np

from scenarios.suite.bike_sharing.night_vans.solver_search import (
    FAULTY,
    IN_ZONE,
    MINUTES,
    NO_TRAILER,
    RATE,
    SPACES,
    TRAILER,
    USABLE,
    Arrays,
)
from scenarios.suite.inside.mip import Model
from scenarios.suite.inside.search import Floats


def flow_bound(night: Arrays, calls: list[Floats]) -> float:
    """The least that any routes could add to the cost of calling nowhere."""
    model, rows = Model(), defaultdict[tuple[str, int], list[tuple[int, float]]](list)
    per_minute, minutes = night.vans[:, RATE].min() / night.shift, night.figures[:, MINUTES]
    time = night.pace * night.km + minutes
    time[1:, 1:] += night.strap_minutes * (night.km[1:, 1:] > night.strap_km)
    costs = night.per_km * night.km + per_minute * time
    costs += night.zone_charge / night.shift * time * night.counts[:, IN_ZONE]
    spaces = np.where(night.counts[:, NO_TRAILER, None] * night.vans[:, TRAILER], 0, night.vans[:, SPACES]).max(axis=1)
    for start, to in permutations(range(len(calls)), 2):
        most = min(spaces[start] - night.counts[start, FAULTY], spaces[to], spaces[to] if start else night.spares)
        for load in 0, most:
            road = model.amount(costs[start, to])
            rows["out", start].append((road, 1))
            rows["in", to].append((road, 1))
            rows["load", start].append((road, -load))
            rows["load", to].append((road, load))
            rows["time", 0].append((road, time[start, to] - night.shift * (start == 0)))
    for stop in range(1, len(calls)):
        levels = [model.amount(cost) for cost in calls[stop]]
        called = [(level, -1) for level in levels]
        model.limit(called, least=-1)
        model.limit(rows["in", stop], called, least=0, most=0)
        model.limit(rows["out", stop], called, least=0, most=0)
        taken = [(level, night.counts[stop, USABLE] - left) for left, level in enumerate(levels)]
        model.limit(rows["load", stop], taken, least=0, most=0)
    model.limit(rows["time", 0], most=0)
    return model.relax(presolve="off").cost

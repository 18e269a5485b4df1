"""Annealing over the suppliers' options, with the docks already chosen."""

from math import ceil, log
from typing import NamedTuple

import numpy as np

from scenarios.suite.inside.search import Floats, Ints, below, compiled, lean

OVER_A_SLOT, OVER_A_PALLET = 1500.0, 100.0
SPACES, KILOS, DIRECT = range(3)


class Arrays(NamedTuple):
    first: Ints  # Where each supplier's options begin, and at last where they end.
    cost: Floats  # These four are by option.
    dock: Ints
    pallets: Floats
    loads: Floats  # And by plant: the trailers that it fills by floor and by weight, and those that go direct.
    rates: Floats  # By dock and plant.
    capacity: Floats
    slots: Floats


@compiled
def annealed(arrays: Arrays, chosen: Ints, count: int, hottest: float, smoothest: float) -> tuple[Ints, float]:
    """Part-filled trailers are at first charged partly pro rata, which shows the way between whole numbers."""
    loads, pallets = np.zeros((len(arrays.rates), len(arrays.slots), 3)), np.zeros(len(arrays.rates))
    own = 0.0
    for option in chosen:
        own += _add(arrays, loads, pallets, option, 1.0)
    best, least = chosen.copy(), own + _shared(arrays, loads, pallets, 0.0)
    for stage in range(100):
        temperature, smooth = hottest * (2 / hottest) ** (stage / 99), smoothest * max(0.0, 1 - stage / 85)
        cost = own + _shared(arrays, loads, pallets, smooth)
        for _ in range(count // 100):
            one, other = below(len(chosen)), below(len(chosen))
            new = _option(arrays, one)
            also = _option(arrays, other) if below(2) else chosen[other]
            if one == other:
                continue
            change = _swap(arrays, loads, pallets, chosen[one], new) + _swap(
                arrays, loads, pallets, chosen[other], also
            )
            tried = own + change + _shared(arrays, loads, pallets, smooth)
            if tried < cost - temperature * log(1 - np.random.random()):
                chosen[one], chosen[other], own, cost = new, also, own + change, tried
            else:
                _swap(arrays, loads, pallets, new, chosen[one])
                _swap(arrays, loads, pallets, also, chosen[other])
        cost = own + _shared(arrays, loads, pallets, 0.0)
        if cost < least:
            best, least = chosen.copy(), cost
    return best, least


@lean
def _option(arrays: Arrays, supplier: int) -> int:
    """A supplier's options are in order of promise, and the earlier are drawn more often."""
    draw = np.random.random()
    return int(arrays.first[supplier] + int(draw * draw * (arrays.first[supplier + 1] - arrays.first[supplier])))


@lean
def _swap(arrays: Arrays, loads: Floats, pallets: Floats, old: int, new: int) -> float:
    return 0.0 if old == new else _add(arrays, loads, pallets, old, -1.0) + _add(arrays, loads, pallets, new, 1.0)


@lean
def _add(arrays: Arrays, loads: Floats, pallets: Floats, option: int, sign: float) -> float:
    dock = arrays.dock[option]
    pallets[dock] += sign * arrays.pallets[option]
    for plant in range(len(arrays.slots)):
        for kind in range(3):
            loads[dock, plant, kind] += sign * arrays.loads[option, plant, kind]
    return float(sign * arrays.cost[option])


@lean
def _shared(arrays: Arrays, loads: Floats, pallets: Floats, smooth: float) -> float:
    """What the lanes out of the docks cost, and the penalties for passing limits."""
    cost = 0.0
    for plant in range(len(arrays.slots)):
        arrivals = 0.0
        for dock in range(len(pallets)):
            needed = max(loads[dock, plant, SPACES], loads[dock, plant, KILOS])
            whole = ceil(needed - 1e-6)
            cost += arrays.rates[dock, plant] * (whole + smooth * (needed - whole))
            arrivals += whole + loads[dock, plant, DIRECT]
        cost += OVER_A_SLOT * max(0.0, arrivals - arrays.slots[plant])
    for dock in range(len(pallets)):
        cost += OVER_A_PALLET * ceil(max(0.0, pallets[dock] - arrays.capacity[dock]))
    return cost

"""Annealing over the loads in each melt. A missed limit is fined, more and more heavily as the search cools."""

from math import log
from typing import NamedTuple

import numpy as np

from scenarios.suite.inside.search import Floats, Ints, below, compiled, lean

MARGIN, METAL, PAINTED, TURNINGS, FIRST_ELEMENT = range(5)
LEAST, MOST, NEXT, PREVIOUS = range(4)
ELEMENTS, IRON = 4, 0
FINES = 500.0, 30_000.0
PATIENCE = 40  # The stages for which a melt may miss a limit, once the search is cool.


class Arrays(NamedTuple):
    lots: Floats  # What one load adds to a melt's totals. The last lot is prime.
    stock: Ints
    allowed: Ints
    melts: Floats  # PREVIOUS is a row of `baths`, whose last rows are the furnaces as they are handed over.
    limits: Floats  # By melt, limit and element, scaled so that each limit is 1.
    baths: Floats
    heel_t: float
    painted_t: float
    most_lots: int
    fee: float
    dredging: float
    tide_t: float
    tide_iron: float


class State(NamedTuple):
    loads: Ints
    cards: Ints  # For each melt, the number of its lots, and then those lots.
    spare: Ints
    totals: Floats
    misses: Floats


@lean
def add(yard: Arrays, state: State, melt: int, lot: int, count: int) -> float:
    """Changes a melt's loads of one lot, and gives the gain."""
    if count == 0:
        return 0.0
    cards, gain = state.cards, count * yard.lots[lot, MARGIN]
    if state.loads[melt, lot] == 0:
        cards[melt, 0] += 1
        cards[melt, cards[melt, 0]], gain = lot, gain - yard.fee
    state.loads[melt, lot] += count
    state.spare[lot] -= count
    if state.loads[melt, lot] == 0:
        place = 1
        while cards[melt, place] != lot:
            place += 1
        cards[melt, place], gain = cards[melt, cards[melt, 0]], gain + yard.fee
        cards[melt, 0] -= 1
    had = state.totals[melt, TURNINGS] > 0
    for column in range(METAL, FIRST_ELEMENT + ELEMENTS):
        state.totals[melt, column] += count * yard.lots[lot, column]
    if had != (state.totals[melt, TURNINGS] > 0):
        for side in range(NEXT, PREVIOUS + 1):
            neighbour = int(yard.melts[melt, side])
            if 0 <= neighbour < len(yard.melts) and state.totals[neighbour, TURNINGS] > 0:
                gain += yard.dredging if had else -yard.dredging
    return float(gain)


@lean
def remelt(yard: Arrays, state: State, melt: int, depth: int) -> float:
    """Works out this bath and those that its heel reaches. Gives the change in tonnes beyond the limits."""
    change = 0.0
    while melt >= 0 and depth > 0:
        metal, before = state.totals[melt, METAL], int(yard.melts[melt, PREVIOUS])
        miss = 2 * max(0.0, yard.melts[melt, LEAST] - metal, metal - yard.melts[melt, MOST])
        miss += max(0.0, state.totals[melt, PAINTED] - yard.painted_t)
        share = 1 / max(1e-9, metal + yard.heel_t)
        for element in range(ELEMENTS):
            held = state.totals[melt, FIRST_ELEMENT + element] + yard.heel_t * yard.baths[before, element]
            yard.baths[melt, element] = held * share
        if before < len(yard.melts):
            yard.baths[melt, IRON] += yard.tide_iron * max(0.0, metal - state.totals[before, METAL] - yard.tide_t)
        for limit in range(yard.limits.shape[1]):
            level = -1.0
            for element in range(ELEMENTS):
                level += yard.limits[melt, limit, element] * yard.baths[melt, element]
            miss += max(0.0, level) * yard.melts[melt, MOST]
        change += miss - state.misses[melt]
        state.misses[melt], melt, depth = miss, int(yard.melts[melt, NEXT]), depth - 1
    return change


@lean
def missed(yard: Arrays, state: State) -> float:
    total = 0.0
    for melt in range(len(state.misses)):
        remelt(yard, state, melt, 1)
        total += state.misses[melt]
    return total


@compiled
def improved(yard: Arrays, state: State, count: int, heat: float, coldest: float, fine: float) -> Ints:
    best, gained, most = state.loads.copy(), 0.0, 0.0 if missed(yard, state) < 1e-7 else -1e18
    stages, moves, stuck = 400, np.zeros((6, 3), dtype=np.int64), np.zeros(len(state.misses))
    cooling, stiffening = (coldest / heat) ** (1 / stages), (FINES[1] / fine) ** (1 / stages)
    for stage in range(stages + 20):
        for _ in range(count // stages + 1):
            gained += _step(yard, state, moves, heat, fine if stage < stages else 1e9)
        if missed(yard, state) < 1e-7 and gained > most:
            best, most = state.loads.copy(), gained
        for melt in range(len(stuck)):
            stuck[melt] = stuck[melt] + 1 if state.misses[melt] > 1e-7 and 2 * stage > stages else 0
            if stuck[melt] > PATIENCE:
                gained, stuck[melt] = gained + _all_prime(yard, state, melt), 0
        heat, fine = heat * cooling, fine * stiffening
    return best


@lean
def _all_prime(yard: Arrays, state: State, melt: int) -> float:
    """A fresh start for a melt that no small exchange mends. Gives the gain."""
    gain, prime = 0.0, len(yard.lots) - 1
    while state.cards[melt, 0]:
        gain += add(yard, state, melt, state.cards[melt, 1], -state.loads[melt, state.cards[melt, 1]])
    gain += add(yard, state, melt, prime, int(yard.melts[melt, MOST] / yard.lots[prime, METAL]))
    remelt(yard, state, melt, 6)
    return gain


@lean
def _step(yard: Arrays, state: State, moves: Ints, heat: float, fine: float) -> float:
    """One or two exchanges in a melt, each with the yard or with one other melt."""
    melt, other, made, gain = below(len(state.misses)), -1, 0, 0.0
    if np.random.random() < 0.5:
        other = (melt + 1 + below(len(state.misses) - 1)) % len(state.misses)
    for turn in range(1 + (np.random.random() < 0.4)):
        partner = other if turn == 0 else -1
        out = state.cards[melt, 1 + below(state.cards[melt, 0])]
        source = partner if partner >= 0 else melt
        new = state.cards[source, 1 + below(state.cards[source, 0])]
        if partner < 0 and np.random.random() < 0.5:
            new = below(len(yard.lots))
        kind, there = np.random.random(), state.loads[partner, new] if partner >= 0 else state.spare[new]
        taken = state.loads[melt, out] if kind < 0.35 else 1 + below(min(3, state.loads[melt, out]))
        given = min(there, int(taken * yard.lots[out, METAL] / yard.lots[new, METAL] + np.random.random()))
        taken = 0 if kind > 0.95 else taken
        if new == out or not yard.allowed[melt, new] or (partner >= 0 and not yard.allowed[partner, out]):
            continue
        if given == 0 and state.cards[melt, 0] == 1:
            continue
        if partner >= 0 and taken == 0 and state.cards[partner, 0] == 1:
            continue
        for place in range(4 if partner >= 0 else 2):
            into, lot = melt if place < 2 else partner, out if place % 2 else new
            count = (-taken if place % 2 else given) * (1 if place < 2 else -1)
            moves[made, 0], moves[made, 1], moves[made, 2] = into, lot, count
            gain, made = gain + add(yard, state, into, lot, count), made + 1
    other, needed = melt if other < 0 else other, heat * log(1 - np.random.random())
    fits = max(state.cards[melt, 0], state.cards[other, 0]) <= yard.most_lots
    depth = 0
    if fits and made and gain + fine * _mendable(yard, state, melt, other) > needed:
        depth, change = 1, _remelt_both(yard, state, melt, other, 1)
        if gain - fine * change > needed - 2 * heat:
            depth, change = 6, change + _remelt_both(yard, state, melt, other, 6)
            if gain - fine * change > needed:
                return gain
    for place in range(made - 1, -1, -1):
        add(yard, state, moves[place, 0], moves[place, 1], -moves[place, 2])
    _remelt_both(yard, state, melt, other, depth)
    return 0.0


@lean
def _mendable(yard: Arrays, state: State, melt: int, other: int) -> float:
    return float(state.misses[melt] + state.misses[other] + state.misses[int(yard.melts[melt, NEXT])])


@lean
def _remelt_both(yard: Arrays, state: State, melt: int, other: int, depth: int) -> float:
    change = remelt(yard, state, min(melt, other), depth)
    return change if melt == other else change + remelt(yard, state, max(melt, other), depth)

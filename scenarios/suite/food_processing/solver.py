"""Annealing proposes a sequence for each line and lot, and HiGHS picks the best set of those that it saw."""

from collections import OrderedDict
from collections.abc import Iterator
from math import inf, log
from pathlib import Path
from random import Random

import highspy

from scenarios.suite.food_processing.solver_plant import BREAK, Plant
from verifiers.rules.kit import Plan, Terms

Sequences = dict[int, list[int]]  # By place. Place 0 holds the orders that are left out.
Columns = OrderedDict[
    tuple[int, frozenset[int]], tuple[float, list[int]]
]  # The cheapest sequence of some orders at a place.

MOVES = 60_000  # For each unit of effort.
MOVES_PER_ORDER_PAIR = 8  # In one cooling. A small case gets several short ones, since each ends somewhere else.
HOT, COLD = 0.5, 0.025  # Temperatures, as shares of an order's mean cost.
REMEMBERED, PROMISING = 8000, 600  # Sequences: for the relaxation, and of those for the integer program.
NEIGHBOURS = 14


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    return _plan_and_bound(case, terms, effort, seed)[0]


def bound(case: Path, terms: Terms) -> float | None:
    return _plan_and_bound(case, terms, 10, 0)[1]


def _plan_and_bound(case: Path, terms: Terms, effort: int, seed: int) -> tuple[Plan, None]:
    plant, dice = Plant(case, terms), Random(seed)
    best, columns = _cheapest_next(plant), Columns()
    coolings = max(1, MOVES * effort // (MOVES_PER_ORDER_PAIR * len(plant.orders) ** 2))
    for _ in range(coolings):
        best = Search(plant, best, dice).anneal(MOVES * effort // coolings, columns)
    return _plan(plant, _recombine(plant, best, columns)), None


def greedy(case: Path, terms: Terms) -> Plan:
    plant = Plant(case, terms)
    return _plan(plant, _cheapest_next(plant))


def _cheapest_next(plant: Plant) -> Sequences:
    """The most urgent order first, each at the end of the sequence where it adds least."""
    sequences: Sequences = {at: [] for at in range(len(plant.places))}
    for one, _ in sorted(enumerate(plant.orders), key=lambda it: (it[1].deadline, it[1].dispatch, it[1].product)):
        added = [place.cost([*sequences[at], one]) - place.cost(sequences[at]) for at, place in enumerate(plant.places)]
        sequences[added.index(min(added))].append(one)
    return sequences


def _plan(plant: Plant, sequences: Sequences) -> Plan:
    plan: Plan = {"runs": [], "picked": [], "shorted": [], "clean_before": []}
    for at, sequence in sequences.items():
        plant.places[at].cost(sequence, plan)
    return plan


class Search:
    def __init__(self, plant: Plant, start: Sequences, dice: Random) -> None:
        self.orders, self.places, self.dice, self.sequences = plant.orders, plant.places, dice, dict(start)
        self.costs = {at: self.places[at].cost(sequence) for at, sequence in start.items()}
        self.place_of = {one: at for at, sequence in start.items() for one in sequence}
        self.choices = [[at for at, place in enumerate(self.places) if place.takes(order)] for order in self.orders]
        self.neighbours = [self._neighbours(one) for one in range(len(self.orders))]

    def anneal(self, moves: int, columns: Columns) -> Sequences:
        best, total = dict(self.sequences), sum(self.costs.values())
        least, scale = total, (total - self.costs[0]) / len(self.orders)
        for move in range(moves):
            allowed = -scale * HOT * (COLD / HOT) ** (move / moves) * log(1 - self.dice.random())
            changed, costs = self._propose(), {}
            rise = -sum(self.costs[at] for at in changed)
            for at, sequence in changed.items():
                costs[at] = self.places[at].cost(sequence)
                if (rise := rise + costs[at]) > allowed:
                    break
            else:
                self._accept(changed, costs, columns)
                if (total := total + rise) < least - 1e-6:
                    best, least = dict(self.sequences), total
        return best

    def _accept(self, changed: Sequences, costs: dict[int, float], columns: Columns) -> None:
        self.sequences |= changed
        self.costs |= costs
        for at, sequence in changed.items():
            self.place_of |= dict.fromkeys(sequence, at)
            if at:
                key = at, frozenset(sequence) - {BREAK}
                columns[key] = min(columns.pop(key, (inf, [])), (costs[at], sequence))
        while len(columns) > REMEMBERED:
            columns.popitem(last=False)

    def _neighbours(self, one: int) -> list[int]:
        """Orders that leave at about the same time: some of any product, and some of the same."""
        own, others = self.orders[one], [other for other in range(len(self.orders)) if other != one]
        self.dice.shuffle(others)
        others.sort(key=lambda other: abs(self.orders[other].dispatch - own.dispatch))
        same = [other for other in others if self.orders[other].product == own.product]
        return others[: len(others) // 2] + same[:NEIGHBOURS] * (1 + len(others) // (3 * NEIGHBOURS))

    def _propose(self) -> Sequences:
        """New sequences for one or two places. The receiving place is first, as it is the likelier to refuse."""
        dice, one = self.dice, self.dice.randrange(len(self.orders))
        kind, whole, source = dice.random(), dice.random() < 0.5, self.place_of[one]
        giving, (a, b) = self.sequences[source], self._span(one, whole)
        if kind < 0.04:
            toggled = giving[: a - 1] if a and giving[a - 1] == BREAK else [*giving[:a], BREAK]
            return {source: toggled + giving[a:]}
        if kind < 0.24:
            target = dice.choice(self.choices[one])
            c = d = dice.randint(0, len(self.sequences[target]))
        else:
            other = dice.choice(self.neighbours[one])
            target, (c, d) = self.place_of[other], self._span(other, whole)
            if kind < 0.6:
                c = d = dice.choice((c, d))
            elif kind < 0.68 and source != target:
                b, d = len(giving), len(self.sequences[target])
        taking = self.sequences[target]
        if source != target:
            moved = {target: taking[:c] + giving[a:b] + taking[d:], source: giving[:a] + taking[c:d] + giving[b:]}
        else:
            (a, b), (c, d) = sorted([(a, b), (c, d)])
            moved = {source: giving[:a] + giving[c:d] + giving[b:c] + giving[a:b] + giving[d:]} if b <= c else {}
        return {at: _tidied(sequence) for at, sequence in moved.items()}

    def _span(self, one: int, whole: bool) -> tuple[int, int]:
        """Where an order is in its sequence: alone, or with the orders for the same product on either side."""
        sequence, product = self.sequences[self.place_of[one]], self.orders[one].product

        def alike(at: int) -> bool:
            return 0 <= at < len(sequence) and sequence[at] != BREAK and self.orders[sequence[at]].product == product

        first = last = sequence.index(one)
        while whole and alike(first - 1):
            first -= 1
        while whole and alike(last + 1):
            last += 1
        return first, last + 1


def _tidied(sequence: list[int]) -> list[int]:
    """Without the breaks that come before no order."""
    if BREAK not in sequence:
        return sequence
    return [one for one, after in zip(sequence, [*sequence[1:], BREAK], strict=True) if one != BREAK or after != BREAK]


def _recombine(plant: Plant, best: Sequences, seen: Columns) -> Sequences:
    """Set partitioning: at most one sequence for each line or lot, and each order in one of them or left out."""
    count, highs = len(plant.orders), highspy.Highs()
    for option, value in {"output_flag": False, "threads": 1, "mip_max_nodes": 20}.items():
        highs.setOptionValue(option, value)
    for row in range(count + len(plant.places)):
        highs.addRow(row < count, 1, 0, [], [])
    columns = list(_columns(plant, best, seen))
    for at, sequence, _ in columns:
        rows = [one for one in sequence if one != BREAK] + [count + at] * (at > 0)
        highs.addCol(plant.places[at].cost(sequence), 0, 1, len(rows), rows, [1] * len(rows))
    highs.run()
    reduced_costs = highs.getSolution().col_dual
    for rank, index in enumerate(sorted(range(len(columns)), key=reduced_costs.__getitem__)):
        highs.changeColIntegrality(index, highspy.HighsVarType.kInteger)
        highs.changeColBounds(index, 0, rank < PROMISING or index < count or columns[index][2])
    start = highspy.HighsSolution()
    start.col_value = [float(in_best) for _, _, in_best in columns]
    highs.setSolution(start)
    highs.run()
    chosen: Sequences = {at: [] for at in best}
    for (at, sequence, _), value in zip(columns, highs.getSolution().col_value, strict=True):
        chosen[at] += sequence * round(value)
    return chosen


def _columns(plant: Plant, best: Sequences, seen: Columns) -> Iterator[tuple[int, list[int], bool]]:
    """A place, a sequence for it, and whether the best plan so far has it."""
    yield from ((0, [one], one in best[0]) for one in range(len(plant.orders)))
    yield from ((at, sequence, True) for at, sequence in best.items() if at)
    yield from ((at, sequence, False) for (at, _), (_, sequence) in seen.items())

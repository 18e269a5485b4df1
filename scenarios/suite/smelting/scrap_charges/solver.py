"""Puts a week into arrays for the search, and its result into a plan."""

from math import inf
from pathlib import Path

import numpy as np

from scenarios.suite.inside.mip import Model
from scenarios.suite.inside.search import Ints, seeded, steps
from scenarios.suite.smelting.scrap_charges import solver_search as search
from verifiers.rules.kit import Plan, Terms
from verifiers.rules.scrap_charges_data import ELEMENTS, PRIME, Yard

STEPS_PER_SECOND = 2_500_000


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    week = Week(Yard(case, terms))
    seeded(seed)
    state = week.state(start or greedy(case, terms))
    heat, fine = (10.0, 3000.0) if start and effort < 10 else (150.0, search.FINES[0])
    return week.plan(search.improved(week.arrays, state, steps(STEPS_PER_SECOND, effort), heat, 8.0, fine))


def greedy(case: Path, terms: Terms) -> Plan:
    """Melt by melt, it takes all that it can of the lots that pay best, and makes the weight up with prime."""
    week = Week(Yard(case, terms))
    yard, state = week.arrays, week.state(floor(case, terms))
    prime, ranked = len(yard.lots) - 1, np.argsort(-yard.lots[:, search.MARGIN] / yard.lots[:, search.METAL])

    def charged(melt: int, lot: int, count: int) -> bool:
        search.add(yard, state, melt, lot, count)
        room = yard.melts[melt, search.MOST] - state.totals[melt, search.METAL]
        filler = max(int((room + 1e-9) // yard.lots[prime, search.METAL]), -state.loads[melt, prime])
        search.add(yard, state, melt, prime, filler)
        search.remelt(yard, state, melt, 3)
        return bool(state.misses.sum() < 1e-7 and state.cards[melt, 0] <= yard.most_lots)

    for melt, row in enumerate(yard.melts):
        search.add(yard, state, melt, prime, int(row[search.MOST] / yard.lots[prime, search.METAL]))
    search.missed(yard, state)
    for melt in range(len(yard.melts)):
        for lot in (lot for lot in ranked if lot != prime and yard.allowed[melt, lot]):
            while state.spare[lot] > 0:
                if not charged(melt, lot, 1):
                    charged(melt, lot, -1)
                    break
    return week.plan(state.loads)


def floor(case: Path, terms: Terms) -> Plan:
    return {"charges": {}}


def bound(case: Path, terms: Terms) -> float:
    """Loads may be divided and pay their fee pro rata, and there is no dredging or crust.

    A heel carries at least what it would from the largest bath.
    """
    yard, model = Week(Yard(case, terms)).arrays, Model()
    metal, used = yard.lots[:, search.METAL], [list[tuple[int, float]]() for _ in yard.lots]
    levels = [[model.amount() for _ in ELEMENTS] for _ in yard.baths]
    for bath in range(len(yard.melts), len(yard.baths)):
        for level, known in zip(levels[bath], yard.baths[bath], strict=True):
            model.limit([(level, 1)], least=known)
    for melt, (least, most, _, before) in enumerate(yard.melts):
        lots = np.flatnonzero(yard.allowed[melt])
        fullest = np.maximum(1, np.minimum(yard.stock, most // metal))
        loads = [model.amount(yard.fee / fullest[lot] - yard.lots[lot, search.MARGIN]) for lot in lots]
        for lot, load in zip(lots, loads, strict=True):
            used[lot].append((load, 1))
        totals = [model.amount() for _ in yard.lots.T]
        for column in range(search.METAL, len(totals)):
            model.limit(zip(loads, yard.lots[lots, column], strict=True), [(totals[column], -1)], least=0, most=0)
        model.limit([(totals[search.METAL], 1)], least=least, most=most)
        model.limit([(totals[search.PAINTED], 1)], most=yard.painted_t)
        held, heel = totals[search.FIRST_ELEMENT :], levels[int(before)]
        for own, carried, level in zip(held, heel, levels[melt], strict=True):
            model.limit([(own, 1), (carried, yard.heel_t), (level, -most - yard.heel_t)], most=0)
        for weights in yard.limits[melt]:
            parts = zip(held, weights, strict=True), zip(heel, weights * yard.heel_t, strict=True)
            model.limit(*parts, [(totals[search.METAL], -1)], most=yard.heel_t)
    for uses, stock in zip(used, yard.stock, strict=True):
        model.limit(uses, most=stock)
    return -model.relax(solver="ipm").cost


class Week:
    def __init__(self, yard: Yard) -> None:
        self.melts, self.lots = list(yard.melts), sorted(yard.lots, key=lambda name: name == PRIME)
        lots, term = [yard.lots[name] for name in self.lots], yard.terms.get
        melts = np.array([[float(row["min_t"]), float(row["max_t"]), -1, -1] for row in yard.melts.values()])
        for index, furnace in enumerate(yard.furnaces):
            queue = [at for at, row in enumerate(yard.melts.values()) if row["furnace"] == furnace]
            melts[queue, search.NEXT] = [*queue[1:], -1]
            melts[queue, search.PREVIOUS] = [len(melts) + index, *queue[:-1]]
        heels = [[float(row[f"last_{name}"]) for name in ELEMENTS] for row in yard.furnaces.values()]
        self.arrays = search.Arrays(
            lots=np.array(
                [
                    [
                        one.margin,
                        one.metal_t,
                        one.painted_t,
                        one.form == "turnings",
                        *np.multiply(one.assay, one.metal_t),
                    ]
                    for one in lots
                ]
            ),
            stock=np.array([lot.loads for lot in lots]),
            allowed=np.array([[int(not yard.barred(lot, melt)) for lot in self.lots] for melt in self.melts]),
            melts=melts,
            limits=np.array([[np.divide(one.weights, one.most) for one in yard.limits(melt)] for melt in self.melts]),
            baths=np.vstack([np.zeros((len(melts), len(ELEMENTS))), heels]),
            heel_t=float(term("heel_t", 0)),
            painted_t=float(term("painted_t", inf)),
            most_lots=term("most_lots", len(lots)),
            fee=float(term("lot_fee", 0)),
            dredging=float(term("dredging_cost", 0)),
            tide_t=float(term("tide_t", 0)),
            tide_iron=float(term("tide_iron", 0)),
        )

    def state(self, plan: Plan) -> search.State:
        yard, count = self.arrays, len(self.melts)
        loads, cards = (np.zeros((count, len(self.lots) + extra), dtype=np.int64) for extra in (0, 1))
        state = search.State(loads, cards, yard.stock.copy(), np.zeros((count, yard.lots.shape[1])), np.zeros(count))
        for melt, charge in plan["charges"].items():
            for lot, number in charge.items():
                search.add(yard, state, self.melts.index(melt), self.lots.index(lot), number)
        return state

    def plan(self, loads: Ints) -> Plan:
        charges = ({self.lots[lot]: int(row[lot]) for lot in np.flatnonzero(row)} for row in loads)
        return {"charges": dict(zip(self.melts, charges, strict=True))}

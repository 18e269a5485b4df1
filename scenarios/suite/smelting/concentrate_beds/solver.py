"""Annealing over which lots lie in which bed, with a linear programme for the tonnes and the shares of each day."""

from collections.abc import Iterable
from math import inf, log
from pathlib import Path
from random import Random

import numpy as np

from scenarios.suite.inside.search import Floats
from scenarios.suite.smelting.concentrate_beds.solver_model import Layer, Pooled, Unpooled
from verifiers.rules.concentrate_beds_data import HOUSE, Month, crusher_cost
from verifiers.rules.kit import Plan, Terms

ROUNDS_PER_SECOND, MOVES, DRAWS, REPAIRS = 9, 30, 20, 40
HOTTEST = 3e-4  # As a share of the earnings.
LAST_REACHES = (0.03, 0.01, 0.003, 0.001, 0.0003)


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    search, rounds = Search(Month(case, terms), seed), ROUNDS_PER_SECOND * effort
    search.resume(start) if start else search.dive()
    hottest = search.value() * (2e-5 if start and effort < 10 else HOTTEST)
    for done in range(rounds):
        left = 1 - done / rounds
        search.anneal(hottest * left)
        search.shift(0.005 + 0.05 * left)
    for reach in LAST_REACHES:
        search.shift(reach)
    return search.best


def greedy(case: Path, terms: Terms) -> Plan:
    """Bed by bed, it lays the lots that pay best, if they add anything. A bed is drawn evenly over its days."""
    search = Search(Month(case, terms), 0)
    lots = search.month.lots
    for bed, lot in sorted(
        search.free, key=lambda layer: (not lots[layer[1]].owed_t, layer[0], -lots[layer[1]].margin)
    ):
        if len(search.lying_in(bed)) < search.most:
            search.attempt({(bed, lot)}, search.value())
    search.shift(0)
    for _ in range(REPAIRS):
        if not search.best:  # Even draws may miss a limit.
            search.anneal(0)
            search.shift(0.05)
    return search.best


def floor(case: Path, terms: Terms) -> Plan:
    return {"beds": {}, "feed": {}}


def bound(case: Path, terms: Terms) -> float:
    return Unpooled(Month(case, terms)).solve()


class Search:
    def __init__(self, month: Month, seed: int) -> None:
        self.month, self.dice, self.model = month, Random(seed), Pooled(month)
        self.most = month.terms.get("most_lots", inf)
        self.free = [layer for layer in self.model.layers if layer[0] not in month.built]
        self.candidates = {bed: [*self.model.of(bed)] for bed, _ in self.free}
        self.lots_in = {bed: set(month.built.get(bed, self.model.of(bed))) for bed in month.beds}
        self.record, self.best = -inf, Plan()
        self.shares = np.array([1 / len(month.open_days(bed)) for bed, _ in self.model.shifts])
        self.model.centre(self.shares, np.zeros(self.model.highs.getNumCol()), 0)
        self.toggle(set(self.free))

    def value(self) -> float:
        return self.model.solve() - sum(map(self.month.yard_cost, self.lots_in.values()))

    def lying_in(self, bed: str) -> list[Layer]:
        return [(bed, lot) for lot in sorted(self.lots_in[bed])]

    def toggle(self, layers: set[Layer]) -> None:
        for bed, lot in sorted(layers):
            self.lots_in[bed] ^= {lot}
            self.model.allow((bed, lot), lot in self.lots_in[bed])

    def attempt(self, layers: set[Layer], needed: float) -> float | None:
        basis = self.model.highs.getBasis()
        self.toggle(layers)
        if (value := self.value()) > needed:
            return value
        self.toggle(layers)
        self.model.highs.setBasis(basis)
        return None

    def resume(self, plan: Plan) -> None:
        self.toggle({(bed, lot) for bed, lots in plan["beds"].items() for lot in lots} & {*self.free})
        for index, (bed, day) in enumerate(self.model.shifts):
            if size := sum(plan["beds"].get(bed, {}).values()):
                self.shares[index] = plan["feed"][day].get(bed, 0) / size
        self.model.centre(self.shares, np.zeros(self.model.highs.getNumCol()), 0)
        self.value()
        self.shift(0.01)

    def dive(self) -> None:
        """With any amount of any lot allowed, it finds good shares, and then bars the thinnest layers in turn.

        So that no bed cakes, they go without the wettest lots and the driest by turns.
        """
        model, least = self.model, self.month.terms.get("least_layer_t", 0)
        by_moisture = sorted(self.month.lots, key=lambda lot: self.month.lots[lot].moisture_pct)
        for index, (bed, lots) in enumerate(self.candidates.items()):
            for lot in lots:
                model.keep(model.layers[bed, lot], 0, 0 if self._cakes(lot, [by_moisture[-(index % 2)]]) else inf)
        for reach in np.geomspace(0.2, 0.02, 15):
            self.value()
            self.shift(reach, counts=False)
        while True:
            self.value()
            values = model.values()
            used = sorted((values[model.layers[one]], one) for one in self.free if values[model.layers[one]] > 1e-6)
            for bed in self.candidates:
                self.lots_in[bed] = {lot for _, (one, lot) in used if one == bed}
            unfit = (layer for tonnes, layer in used if tonnes < least or len(self.lots_in[layer[0]]) > self.most)
            if not (thinnest := next(unfit, None)):
                break
            model.keep(model.layers[thinnest], 0, 0)
        for bed, lot in self.free:
            model.allow((bed, lot), lot in self.lots_in[bed])
        self.value()
        self.shift(0.05)

    def anneal(self, heat: float) -> None:
        value = self.value()
        gains, values = self.model.gains(), self.model.values()
        for _ in range(MOVES):
            for _ in range(DRAWS):
                move, allowed = self._move(gains, values), heat * log(1 - self.dice.random())
                if move and self._most_gained(move, gains, values) > allowed:
                    break
            if (found := self.attempt(move, value + allowed)) is not None:
                value, gains, values = found, self.model.gains(), self.model.values()

    def shift(self, reach: float, counts: bool = True) -> None:
        """Takes the shares that the linearised model prefers, values them exactly, and linearises about them."""
        model = self.model
        self.value()
        self.shares = np.maximum(0, self.shares + model.values()[list(model.shifts.values())])
        model.centre(self.shares, model.values(), 0)
        value, values = self.value(), model.values()
        if counts and value > self.record and values[model.misses].max() < 1e-6:
            self.record, self.best = value, self._plan(values)
        model.centre(self.shares, values, reach)

    def _cakes(self, lot: str, others: Iterable[str]) -> bool:
        lots, terms = self.month.lots, self.month.terms
        return any(crusher_cost((lots[lot].moisture_pct, lots[other].moisture_pct), terms) for other in others)

    def _most_gained(self, move: set[Layer], gains: Floats, values: Floats) -> float:
        """By the reduced costs, which rule out most moves without solving anything."""
        month, gained = self.month, 0.0
        for bed in sorted({bed for bed, _ in move}):
            here, changed = self.lots_in[bed], {lot for one, lot in move if one == bed}
            gained += month.yard_cost(here) - month.yard_cost(here ^ changed)
            for lot in sorted(changed):
                gain = gains[column := self.model.layers[bed, lot]]
                laid = month.lots[lot].dry_t if gain > 0 else month.terms.get("least_layer_t", 0)
                gained += gain * (-values[column] if lot in here else laid)
        return gained

    def _move(self, gains: Floats, values: Floats) -> set[Layer]:
        """Lays a promising lot, lifts a thin layer, or both. The lot may come from another bed, or swap with it."""
        dice, columns = self.dice, self.model.layers
        bed = dice.choice(self.free)[0]
        here, kind = self.lying_in(bed), dice.random()
        lifts = here and (len(here) >= self.most or kind < 0.7)
        out = min(dice.choices(here, k=2), key=lambda one: values[columns[one]]) if lifts else None
        move, staying = {out} if out else set(), [layer[1] for layer in here if layer != out]
        drawn = dice.choices(self.candidates[bed], k=dice.randint(2, 10))
        others = [(bed, lot) for lot in drawn if lot not in self.lots_in[bed] and not self._cakes(lot, staying)]
        if not others or (out and kind < 0.05):
            return move
        move.add(new := max(others, key=lambda one: gains[columns[one]]))
        elsewhere = [other for other in self.candidates if new[1] in self.lots_in[other]]
        if elsewhere and dice.random() < 0.7:
            move.add((source := dice.choice(elsewhere), new[1]))
            if out and (source, out[1]) in columns and out[1] not in self.lots_in[source] and dice.random() < 0.8:
                move.add((source, out[1]))
        return move

    def _plan(self, values: Floats) -> Plan:
        model = self.model
        beds = {
            bed: {lot: round(values[column], 4) for lot, column in model.of(bed).items() if values[column] > 1e-3}
            for bed in self.month.beds
        }
        feed = {day: {HOUSE: round(values[column], 4)} for day, column in model.house.items()}
        for (bed, day), share in zip(model.shifts, self.shares, strict=True):
            feed[day][bed] = round(share * values[model.contents[bed, "tonnes"]], 4)
        return {"beds": beds, "feed": feed}

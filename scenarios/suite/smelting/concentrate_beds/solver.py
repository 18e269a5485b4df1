"""Annealing over which lots lie in which bed, with a linear programme for the tonnes and the shares of each day."""

from math import inf, log
from pathlib import Path
from random import Random

import numpy as np

from scenarios.suite.inside.search import Floats
from scenarios.suite.smelting.concentrate_beds.solver_model import Layer, Pooled, Unpooled
from verifiers.rules.concentrate_beds_data import HOUSE, Month
from verifiers.rules.kit import Plan, Terms

ROUNDS_PER_SECOND, MOVES, REPAIRS = 7, 30, 40
LAST_REACHES = (0.03, 0.01, 0.003, 0.001, 0.0003)


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    search, rounds = Search(Month(case, terms), seed), ROUNDS_PER_SECOND * effort
    search.resume(start) if start else search.dive()
    hottest = search.value() * (2e-5 if start and effort < 10 else 3e-4)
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
        self.laid, self.record, self.best = set(self.free), -inf, Plan()
        self.shares = np.array([1 / len(month.open_days(bed)) for bed, _ in self.model.shifts])
        self.model.centre(self.shares, np.zeros(self.model.highs.getNumCol()), 0)
        self.toggle(set(self.free))

    def value(self) -> float:
        layers = len(self.laid) + sum(map(len, self.month.built.values()))
        return float(self.model.solve() - layers * self.month.terms.get("layer_cost", 0))

    def lying_in(self, bed: str) -> list[Layer]:
        return sorted(layer for layer in self.laid if layer[0] == bed)

    def toggle(self, layers: set[Layer]) -> None:
        self.laid ^= layers
        for layer in sorted(layers):
            self.model.allow(layer, layer in self.laid)

    def attempt(self, layers: set[Layer], needed: float) -> float | None:
        self.toggle(layers)
        if (value := self.value()) > needed:
            return value
        self.toggle(layers)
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
        """With any amount of any lot allowed, it finds good shares, and then bars the thinnest layers in turn."""
        model, least = self.model, self.month.terms.get("least_layer_t", 0)
        for layer in self.free:
            model.keep(model.layers[layer], 0, inf)
        for reach in np.geomspace(0.2, 0.02, 15):
            self.value()
            self.shift(reach, counts=False)
        while True:
            self.value()
            values = model.values()
            used = sorted((values[model.layers[one]], one) for one in self.free if values[model.layers[one]] > 1e-6)
            beds = [bed for _, (bed, _) in used]
            unfit = [layer for tonnes, layer in used if tonnes < least or beds.count(layer[0]) > self.most]
            if not unfit:
                break
            model.keep(model.layers[unfit[0]], 0, 0)
        self.laid = {layer for _, layer in used}
        for layer in self.free:
            model.allow(layer, layer in self.laid)
        self.value()
        self.shift(0.05)

    def anneal(self, heat: float) -> None:
        value = self.value()
        gains, values = self.model.gains(), self.model.values()
        for _ in range(MOVES):
            found = self.attempt(self._move(gains, values), value + heat * log(1 - self.dice.random()))
            if found is not None:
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

    def _move(self, gains: Floats, values: Floats) -> set[Layer]:
        """Lays a promising lot, lifts a thin layer, or both. The lot may come from another bed, or swap with it."""
        dice, columns = self.dice, self.model.layers
        bed = dice.choice(self.free)[0]
        here, kind = self.lying_in(bed), dice.random()
        out = min(dice.choices(here, k=2), key=lambda one: values[columns[one]]) if here else None
        others = [layer for layer in self.free if layer[0] == bed and layer not in self.laid]
        if not others or (out and kind < 0.1):
            return {out} if out else set()
        new = max(dice.choices(others, k=dice.randint(1, 8)), key=lambda one: gains[columns[one]])
        move = {new, out} if out and (len(here) >= self.most or kind < 0.6) else {new}
        elsewhere = sorted(layer for layer in self.laid if layer[1] == new[1])
        if elsewhere and dice.random() < 0.6:
            move.add(source := dice.choice(elsewhere))
            if out in move and (back := (source[0], out[1])) in columns and back not in self.laid:
                move.add(back)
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

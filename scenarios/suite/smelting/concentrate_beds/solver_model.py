"""The month as a linear programme: either with pooling relaxed, or linearised about the shares of each bed's days."""

from collections import defaultdict
from math import inf

import numpy as np

from scenarios.suite.inside.search import Floats
from scenarios.suite.smelting.linear import Programme
from verifiers.rules.concentrate_beds_data import ELEMENTS, Assay, Month

Layer = tuple[str, str]  # A bed and a lot.
Sum = dict[int, float]
CONTENTS = ("tonnes", *ELEMENTS)
FINE = 3000.0  # For each tonne by which an elastic limit is missed.


class Blend(Programme):
    """What both forms share. Limits are elastic, so that a search can pass through plans that miss them."""

    def __init__(self, month: Month) -> None:
        super().__init__()
        self.month, self.misses = month, list[int]()
        self.layers = {
            (bed, lot): self.column(month.lots[lot].margin)
            for bed in month.beds
            for lot in month.built.get(bed, month.lots)
            if month.in_time(lot, bed)
        }
        self.house = {day: self.column() for day in month.days}
        self.fed = {day: {name: self.column() for name in CONTENTS} for day in month.days}
        for name, lot in month.lots.items():
            used = {column: 1.0 for (_, one), column in self.layers.items() if one == name}
            self.row(used | {self._miss(): 1} if lot.owed_t else used, lot.owed_t, lot.dry_t)
        for bed, row in month.beds.items():
            self.row(self.content(bed, "tonnes"), most=float(row["max_t"]))
            share = month.terms.get("hot_pct", 100) / 100
            hot = {column: month.lots[lot].self_heating - share for lot, column in self.of(bed).items()}
            self.row(hot | {self._miss(): -1}, most=0)
            for name, tonnes in month.built.get(bed, {}).items():
                self.keep(self.layers[bed, name], tonnes, tonnes)
        for day, fed in self.fed.items():
            self.keep(fed["tonnes"], float(month.days[day]["min_t"]), float(month.days[day]["max_t"]))
            for _, weights, most in month.limits(day):
                level = {fed[name]: weight / abs(most) for name, weight in weights.items()}
                self.row(level | {fed["tonnes"]: -np.sign(most), self._miss(): -0.1}, most=0)

    def of(self, bed: str) -> dict[str, int]:
        return {lot: column for (one, lot), column in self.layers.items() if one == bed}

    def content(self, bed: str, name: str) -> Sum:
        return {column: _part(self.month.lots[lot].assay, name) for lot, column in self.of(bed).items()}

    def balance(self, day: str, name: str, from_beds: Sum) -> int:
        """A day's feed is what the beds give, the house blend, and the arsenic that dust brings back."""
        weights = from_beds | {self.house[day]: _part(self.month.house, name), self.fed[day][name]: -1}
        if name == "As" and (yesterday := self.fed.get(str(int(day) - 1))):
            weights[yesterday[name]] = self.month.terms.get("dust_pct", 0) / 100
            if "silo_t" in self.month.terms:
                weights[self._overflow(day)] = self.month.terms["overflow_pct"] / 100
        return self.row(weights, 0, 0)

    def _overflow(self, day: str) -> int:
        before = {fed["As"]: 1.0 for other, fed in self.fed.items() if int(day) - int(other) in (1, 2)}
        overflow = self.column()
        self.row(before | {overflow: -1}, most=100 * self.month.terms["silo_t"])  # Contents are tonnes times per cent.
        return overflow

    def _miss(self) -> int:
        self.misses.append(self.column(-FINE))
        return self.misses[-1]


class Unpooled(Blend):
    """Each lot leaves its bed on whichever days suit it, and pays for its layer pro rata."""

    def __init__(self, month: Month) -> None:
        super().__init__(month)
        self.flows = defaultdict[tuple[str, str], dict[str, int]](dict)
        for (bed, lot), column in self.layers.items():
            largest = min(month.lots[lot].dry_t, float(month.beds[bed]["max_t"]))
            largest = month.built.get(bed, {}).get(lot, largest)
            self.highs.changeColCost(column, month.lots[lot].margin - month.terms.get("layer_cost", 0) / largest)
            flows = {day: self.column() for day in month.open_days(bed)}
            self.row(dict.fromkeys(flows.values(), 1.0) | {column: -1}, 0, 0)
            for day, flow in flows.items():
                self.flows[bed, day][lot] = flow
        for day in month.days:
            today = [flow for bed in month.beds for flow in self.flows[bed, day].items()]
            for name in CONTENTS:
                self.balance(day, name, {column: _part(month.lots[lot].assay, name) for lot, column in today})


class Pooled(Blend):
    """A day gets share times content of a bed. Both vary, so the product is linearised, and exact if shares stay."""

    def __init__(self, month: Month) -> None:
        super().__init__(month)
        self.contents = {(bed, name): self.column() for bed in month.beds for name in CONTENTS}
        self.shifts = {(bed, day): self.column() for bed in month.beds for day in month.open_days(bed)}
        for (bed, name), column in self.contents.items():
            self.row(self.content(bed, name) | {column: -1}, 0, 0)
        for bed in month.beds:
            self.row({self.shifts[bed, day]: 1 for day in month.open_days(bed)}, 0, 0)
        self.balances = {(day, name): self.balance(day, name, {}) for day in month.days for name in CONTENTS}

    def centre(self, shares: Floats, values: Floats, reach: float) -> None:
        """Lets each share move by `reach`, with the beds' contents taken from these values."""
        for ((bed, day), shift), share in zip(self.shifts.items(), shares, strict=True):
            self.keep(shift, -min(reach, share), reach)
            for name in CONTENTS:
                row, content = self.balances[day, name], self.contents[bed, name]
                self.highs.changeCoeff(row, content, share)
                self.highs.changeCoeff(row, shift, values[content])

    def allow(self, layer: Layer, laid: bool) -> None:
        self.keep(self.layers[layer], laid * self.month.terms.get("least_layer_t", 0), inf if laid else 0)


def _part(assay: Assay, name: str) -> float:
    return assay.get(name, 1)

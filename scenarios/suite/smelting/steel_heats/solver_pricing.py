"""The best heat of every kind at once, by knapsacks. A kind is a day, a grade and a band of widths."""

from collections.abc import Iterator
from math import ceil, floor, inf
from typing import NamedTuple

import numpy as np

from scenarios.suite.inside.search import Floats, Ints
from verifiers.rules.steel_heats_data import STOCK_SLAB_T, Book


class Heat(NamedTuple):
    day: int
    grade: str
    orders: tuple[int, ...]


class Kinds:
    def __init__(self, book: Book) -> None:
        self.book, orders = book, list(book.orders.values())
        self.tonnes, widths = np.array([(one.tonnes, one.width) for one in orders]).T
        first, last = np.array([(one.first_day, one.last_day) for one in orders]).T
        self.labels, members = list[tuple[int, str]](), []
        for grade in book.grades:
            fit = np.array([not book.unfit(order, grade) for order in orders])
            for day in book.days:
                due, covered = fit & (first <= day) & (day <= last), np.zeros(len(orders), dtype=bool)
                for narrowest in np.unique(widths[due]):
                    band = due & (narrowest <= widths) & (widths <= narrowest + book.spread(grade))
                    if (band & ~covered).any():
                        self.labels.append((day, grade))
                        members.append(covered := band)
        self.members, self.size = np.array(members), 1 + max(floor(book.slab_range(day)[1] + 1e-9) for day in book.days)
        self.slabs = {day: np.array([self._slabs(day, t) for t in range(self.size)]) for day in book.days}
        loss = book.terms.get("stock_loss", 0) + 1e-9
        self._fixed = np.array([loss * self.slabs[day] + book.heat_cost[grade] for day, grade in self.labels])

    def stock_slabs(self, heat: Heat) -> float:
        return float(self.slabs[heat.day][self.tonnes[list(heat.orders)].sum()])

    def holds(self, heat: Heat) -> bool:
        orders, kinds = list(heat.orders), [label == heat[:2] for label in self.labels]
        light = self.tonnes[orders].sum() < self.size and self.stock_slabs(heat) < inf
        return bool(light and self.members[:, orders][kinds].all(axis=1).any())

    def best(self, kinds: Ints, worth: Floats, charges: Floats, count: int) -> Iterator[tuple[float, Heat]]:
        """Up to `count` heats that gain, best first, when orders have this worth and each kind pays its charge.

        An order is passed over if stock slabs would fill its place for less.
        """
        saved = self.book.terms.get("stock_loss", 0) * np.ceil(self.tonnes / STOCK_SLAB_T)
        useful = np.flatnonzero(worth > -saved)
        members = self.members[np.ix_(kinds, useful)]
        table = np.full((len(kinds), self.size), -inf)
        table[:, 0], taken = 0, []
        for order, holds in zip(useful, members.T, strict=True):
            rows, tonnes = np.flatnonzero(holds), self.tonnes[order]
            if len(rows):
                more, now = table[rows, :-tonnes] + worth[order], table[rows, tonnes:]
                table[rows, tonnes:] = np.maximum(more, now)
                taken.append((order, rows, more > now))
        table -= self._fixed[kinds] + charges[:, None]
        gains, loads = table.max(axis=1), table.argmax(axis=1)
        chosen = {row: list[int]() for row in np.argsort(-gains, kind="stable")[:count] if gains[row] > 1e-3}
        for order, rows, better in reversed(taken):
            left = loads[rows] - self.tonnes[order]
            for row in rows[(left >= 0) & better[np.arange(len(rows)), np.maximum(left, 0)]]:
                loads[row] -= self.tonnes[order]
                if row in chosen:
                    chosen[row].append(int(order))
        return ((gains[row], Heat(*self.labels[int(kinds[row])], tuple(orders))) for row, orders in chosen.items())

    def _slabs(self, day: int, tonnes: int) -> float:
        least, most = self.book.slab_range(day)
        slabs = max(0, ceil((least - tonnes) / STOCK_SLAB_T - 1e-9))
        return slabs if tonnes + slabs * STOCK_SLAB_T <= most + 1e-9 else inf

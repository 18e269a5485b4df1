"""The best heat of every kind at once, by knapsacks. A kind is a day, a grade and a band of widths."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from math import floor, inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenarios.suite.inside.search import Floats, Ints
from verifiers.rules.steel_heats_data import STOCK_SLAB_T, Book

Flags = NDArray[np.bool_]


class Heat(NamedTuple):
    day: int
    grade: str
    orders: tuple[int, ...]


class Kinds:
    def __init__(self, book: Book) -> None:
        self.book, orders = book, list(book.orders.values())
        self.tonnes, self.widths = np.array([(one.tonnes, one.width) for one in orders]).T
        first, last = np.array([(one.first_day, one.last_day) for one in orders]).T
        self.size = 1 + max(floor(book.slab_range(day)[1] + 1e-9) for day in book.days)
        self.slabs = cache(self._slabs)
        self.scarfing = {
            (day, grade): np.array([book.scarfing(order, day, grade) for order in orders])
            for day, grade in product(book.days, book.grades)
        }
        self.labels, members, fixed = list[tuple[int, str]](), [], []
        loss = book.terms.get("stock_loss", 0) + 1e-9
        for grade in book.grades:
            fit = np.array([not book.unfit(order, grade) for order in orders])
            spans = {book.spread(grade), min(book.spread(grade), book.terms.get("wedge_mm", inf))}
            for day, span in product(book.days, sorted(spans)):
                for band in self._bands(fit & (first <= day) & (day <= last), span):
                    self.labels.append((day, grade))
                    members.append(band)
                    fixed.append(loss * self.slabs(day, span) + book.heat_cost[grade])
        self.members, self._fixed = np.array(members), np.array(fixed)
        self._scarfing = np.array([self.scarfing[label] for label in self.labels])

    def stock_slabs(self, heat: Heat) -> float:
        orders = list(heat.orders)
        span = int(np.ptp(self.widths[orders])) if orders else 0
        return float(self.slabs(heat.day, span)[self.tonnes[orders].sum()])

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
                net = worth[order] - self._scarfing[kinds[rows], order]
                more, now = table[rows, :-tonnes] + net[:, None], table[rows, tonnes:]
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

    def _bands(self, due: Flags, span: float) -> Iterator[Flags]:
        """The largest sets of these orders whose widths differ by no more than `span`."""
        covered = np.zeros_like(due)
        for narrowest in np.unique(self.widths[due]):
            band = due & (narrowest <= self.widths) & (self.widths <= narrowest + span)
            if (band & ~covered).any():
                yield (covered := band)

    def _slabs(self, day: int, span: float) -> Floats:
        """By tonnes of orders: the stock slabs that make up a heat, or infinity if no number does."""
        (least, most), tonnes = self.book.slab_range(day, span), np.arange(self.size)
        slabs = np.maximum(0, np.ceil((least - tonnes) / STOCK_SLAB_T - 1e-9))
        return np.where(tonnes + slabs * STOCK_SLAB_T <= most + 1e-9, slabs, inf)

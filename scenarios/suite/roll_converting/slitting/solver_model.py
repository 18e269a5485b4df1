"""Slitting as a covering problem. A column is a whole run, so that the relaxation feels the cost of a setting.

Every row reads "at least", and has a price for falling short. The first rows are the cuts: orders, then intermediates.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from scenarios.suite.inside.search import Floats, Ints
from verifiers.rules.slitting_data import STEP_MM, Shop

UNFILLED, UNMADE, OVERDRAWN = 20_000.0, 5_000.0, 1e6
MOST_CUTS, LONGEST_RUN, PLENTY = 8, 14, 9_999  # What is searched where the terms set no limit.


class Run(NamedTuple):
    stock: int
    reels: int
    cuts: tuple[int, ...]


class Rest(NamedTuple):
    """What some runs leave to be done."""

    need: Floats  # By row.
    room: Floats  # By cut: how many more may be made.
    useful: Floats  # By cut: how many more are of any use.
    reels: Floats  # By stock.


class Model:
    """Widths are in steps of STEP_MM."""

    def __init__(self, shop: Shop) -> None:
        self.shop, term = shop, shop.terms.get
        self.cuts, self.stocks = list(shop.widths), list(shop.stock)
        orders, stocks, sizes = shop.orders.values(), shop.stock.values(), len(shop.intermediates)
        self.widths = [width // STEP_MM for width in shop.widths.values()]
        self.usable = [(one.width - 2 * one.edge) // STEP_MM for one in stocks]
        self.knives = [int(min(one.knives, MOST_CUTS)) for one in stocks]
        self.prices, self.setting = [one.price for one in stocks], term("setting_cost", 0)
        self.longest = 1 if shop.flawed else term("max_reels", LONGEST_RUN)
        self.rail = term("rail_mm", PLENTY * STEP_MM) // STEP_MM
        self.allowed = [tuple(not shop.forbidden(stock, cut) for cut in self.cuts) for stock in self.stocks]
        self.secondary = np.array([name in shop.intermediates for name in self.stocks])
        self._most = np.array([min(one.most, PLENTY) for one in orders] + [PLENTY] * sizes, dtype=float)
        self._reels = np.array([min(one.available, PLENTY) for one in stocks], dtype=float)
        each, none = np.eye(len(stocks)), np.zeros(len(stocks))
        rows = [(none, one.due, one.price if one.optional else UNFILLED) for one in orders]
        rows += [(-row, 0, UNMADE) for row in each[self.secondary]]
        rows += [(-row, -reels, OVERDRAWN) for row, reels in zip(each, self._reels, strict=True)]
        rows += [(each[at], one.called_off, term("unused_fee", 0)) for at, one in enumerate(stocks) if one.called_off]
        self.per_reel, self._least, self.short_price = (np.array(part).T * 1.0 for part in zip(*rows, strict=True))
        self.full_sales = sum(one.due * one.price for one in orders)
        self.ends, self.price = cache(self._ends), cache(self._price)

    def made(self, run: Run) -> Floats:
        return np.bincount(run.cuts, minlength=len(self.cuts)).astype(np.float64) * run.reels

    def _price(self, run: Run) -> float:
        extra = self.shop.surcharge(self.stocks[run.stock], run.reels, (self.cuts[cut] for cut in run.cuts))
        return float(self.setting + run.reels * self.prices[run.stock] + extra)

    def cost(self, runs: list[Run]) -> float:
        return sum(map(self.price, runs)) + float(self.short_price @ np.maximum(0, self.rest(runs).need))

    def rest(self, runs: Iterable[Run], closed: bool = False) -> Rest:
        """`closed` allows no more secondary runs, which settles how many intermediates are of use."""
        made, used = [0] * len(self.cuts), [0] * len(self.stocks)
        for stock, reels, cuts in runs:
            used[stock] += reels
            for cut in cuts:
                made[cut] += reels
        need = self._least - np.array(used) @ self.per_reel
        need[: len(made)] -= made
        useful, left = np.maximum(0, need[: len(made)]), self._reels - used
        if closed:
            left[self.secondary] = 0
        else:
            useful[len(self.shop.orders) :] = PLENTY
        return Rest(need, self._most - made, useful, left)

    def rounded(self, made: Floats, rest: Rest) -> Floats:
        """A mixed-integer rounding of each cut's row: 17 rolls take three places in runs of 7, not two and a half."""
        last = (rest.useful - 1) % self.longest + 1
        whole, part = np.divmod(np.minimum(made, rest.useful), self.longest)
        settled = (rest.useful == rest.need[: len(self.cuts)]) & (self.longest > 1)
        return np.asarray(settled * (last * whole + np.minimum(part, last)))

    def admits(self, rest: Rest, run: Run) -> bool:
        fits = all(run.cuts.count(cut) * run.reels <= rest.room[cut] for cut in run.cuts)
        return fits and run.reels <= rest.reels[run.stock]

    def can_set(self, run: Run) -> bool:
        if len(run.cuts) > self.knives[run.stock] or not all(self.allowed[run.stock][cut] for cut in run.cuts):
            return False
        across = self.positions(run)[-1] if self.shop.flawed else sum(self.widths[cut] for cut in run.cuts)
        return run.reels <= self.longest and across <= min(self.usable[run.stock], self.rail // run.reels)

    def positions(self, run: Run) -> list[int]:
        """Where each roll ends, from the trimmed edge, when each lies as near to that edge as it can."""
        ends = [0]
        for cut in run.cuts:
            ends.append(int(self.ends(run.stock)[min(ends[-1], self.usable[run.stock]), cut]))
        return ends[1:]

    def _ends(self, stock: int) -> Ints:
        """By position and order: where its roll ends if it starts there, or as soon after as the flaws allow."""
        name, usable, widths = self.stocks[stock], self.usable[stock], np.array(self.widths)
        starts = np.arange(usable + 1)[:, None]
        ends, uses = starts + widths, np.array([order.end_use for order in self.shop.orders.values()])
        clear = (ends <= usable) & np.array(self.allowed[stock])
        for use in np.unique(uses):
            for lane in self.shop.lanes(name, use):
                low, high = ((side - self.shop.stock[name].edge) / STEP_MM for side in lane)
                clear &= (uses != use) | (ends <= low) | (starts >= high)
        return np.minimum.accumulate(np.where(clear, ends, PLENTY)[::-1])[::-1]

"""Each month a quadratic programme, in which each score counts for as long as it and the position are likely to last.

How long a position lasts comes from the Riccati recursion for a trader with quadratic costs. Values are in basis points
times points of weight.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scenarios.suite.asset_management.fund_mandates.solver_quadratic import minimised
from verifiers.rules.fund_mandates_data import SOLD, Market, Vector
from verifiers.rules.kit import Plan, Terms

State = Mapping[str, Any]

FRICTION = 4.5  # The curvature that stands in for a basis point of linear cost.
RATIONED = 0.6  # Where turnover is rationed, its shadow price already holds trades back, so costs count for less.
REGRET_BP = 25  # What it costs that a share which is sold cannot be bought next month.
MARGIN = 2e-4  # Kept inside each limit, for rounding.
WIDE, BREACH = 400.0, 1e4


class Limit(NamedTuple):
    """A sum over the weights, and the range that it must keep to."""

    slopes: Vector  # In each piece.
    start: Any  # With every weight at its least.
    least: float
    most: float
    volatility: float = 0  # Of the risk that it measures.
    price: float = BREACH  # Of each point outside the range.


def decide(case: Path, state: State, terms: Terms, effort: int, seed: int) -> Plan:
    """The programme is solved exactly, so effort and seed change nothing."""
    return Month(_market(case, tuple(terms.items())), state).best(state["months"] - state["month"])


def decide_greedily(case: Path, state: State, terms: Terms) -> Plan:
    """The best for this month, with no thought of the next."""
    return Month(_market(case, tuple(terms.items())), state).best(0)


def decide_least(case: Path, state: State, terms: Terms) -> Plan:
    return {"weights": state["holdings"]}


@cache
def _market(case: Path, terms: tuple[tuple[str, Any], ...]) -> Market:
    return Market(case, dict(terms))


@cache
def _lasting(market: Market) -> Vector:
    past = market.history
    return np.array((past[1:] * past[:-1]).sum(axis=(0, 1)) / np.square(past[:-1]).sum(axis=(0, 1))).round(4)


class Month:
    """A weight is its least value plus three pieces, which meet where its costs have a kink: at zero and as held."""

    def __init__(self, market: Market, state: State) -> None:
        self.market, self.scores = market, market.scores(state["scores"])
        self.held, self.index = market.vector(state["holdings"]), market.vector(state.get("index", {}))
        self.aversion = market.terms.get("risk_aversion", 0.5)
        self.risk = 2 * self.aversion * market.specific**2
        self.least, most = self._range(state)
        edges = np.sort(np.clip([self.least, 0 * self.held, self.held, most], self.least, most), axis=0)
        self.starts, self.widths = edges[:-1], np.diff(edges, axis=0)
        middles = self.starts + self.widths / 2
        self.buying, self.short = middles > self.held, middles < 0

    def best(self, ahead: int) -> Plan:
        market = self.market
        forecast, months = self._outlook(ahead)
        selling = market.selling_bp + (ahead > 0) * market.terms.get("no_buy_back", 0) * market.shares * REGRET_BP
        counted = RATIONED if ahead and "turnover_pct" in market.terms else 1
        dealing = counted * np.where(self.buying, market.buying_bp, -selling)
        dealing = dealing + 2 * market.impact_bp * (self.starts - self.held)
        slopes = dealing / months - forecast + self.risk * (self.starts - self.index) - self.short * market.short_bp
        curvatures = np.broadcast_to(self.risk + 2 * market.impact_bp / months, slopes.shape)
        used, pieces = self.widths > 1e-9, np.zeros_like(self.widths)
        sums, *figures = zip(*self._limits(), *self._allowances(months[market.shares].mean()), strict=True)
        start, first, last, vols, prices = map(np.array, figures)
        rows = np.array([np.broadcast_to(one, used.shape)[used] for one in sums])
        first, last = np.maximum(first, -WIDE) + MARGIN, np.minimum(last, WIDE) - MARGIN
        # Each sum has a variable that equals it, and two dear ones that let it be breached if there is no other way.
        risk, unit, ones = 2 * self.aversion * vols**2, np.eye(len(rows)), np.ones(2 * len(rows))
        pieces[used] = minimised(
            np.concatenate([slopes[used], risk * first, prices, prices]),
            np.concatenate([curvatures[used], risk, 0 * ones]),
            np.concatenate([self.widths[used], last - first, 100 * ones]),
            np.hstack([rows, -unit, unit, -unit]),
            first - start,
        )[: used.sum()]
        return {"weights": market.named((self.least + pieces.sum(axis=0)).round(6))}

    def _outlook(self, ahead: int) -> tuple[Vector, Vector]:
        """The mean forecast over the life of a trade in each security, and that life in months."""
        market, lasting = self.market, _lasting(self.market)
        friction = 2 * market.impact_bp + FRICTION * (market.buying_bp + market.selling_bp) / 2
        months, weights = np.ones_like(self.risk), np.ones_like(self.scores)
        for _ in range(min(ahead, 24)):
            kept = friction / (friction + months * self.risk)
            months, weights = 1 + kept * months, 1 + kept[:, None] * lasting * weights
        return 100 * (self.scores * weights) @ market.slopes / months, months

    def _range(self, state: State) -> tuple[Vector, Vector]:
        market, term, held, flags = self.market, self.market.terms.get, self.held, state.get("flags", {})
        limit = term("name_limit", 100)
        room = np.maximum(market.volume * term("volume_pct", inf) / 100, np.abs(held) - limit)
        least, most = np.maximum(self.index - limit, held - room), np.minimum(self.index + limit, held + room)
        least = np.where(market.coded("borrow", "no_borrow") | term("long_only", False), np.maximum(least, 0), least)
        least = np.where(market.flagged(flags, "recall_flag"), np.maximum(least, np.minimum(held, 0)), least)
        just_sold = (market.vector(state.get("last_trades", {})) < SOLD) & term("no_buy_back", False)
        most = np.where(just_sold, np.minimum(most, held), most)
        frozen = market.flagged(flags, "restricted_flag")
        least, most = np.where(frozen, held, least), np.where(frozen, held, most)
        return np.where(market.shares, least, -150), np.where(market.shares, most, 0)

    def _allowances(self, months: float) -> Iterator[Limit]:
        """Like any cost of dealing, that of an excess is spread over the months for which a trade lasts."""
        trade = self.least - self.held
        for bought, sold, most, excess_bp in self.market.allowances():
            start = np.abs(trade) @ np.where(trade > 0, bought, sold)
            yield Limit(np.where(self.buying, bought, -sold), start, -1, most, price=excess_bp / months)

    def _limits(self) -> Iterator[Limit]:
        market, term, least, vols = self.market, self.market.terms.get, self.least, self.market.factor_vols

        def active(loading: Vector, width: float, vol: float) -> Limit:
            return Limit(loading, loading @ (least - self.index), -width, width, vol)

        def total(loading: Vector, low: float, high: float) -> Limit:
            return Limit(loading, loading @ least, low, high)

        for name, some in market.limited_sectors.items():
            yield active(1.0 * some, term("sector_limit", inf), vols["sector"] * (name in market.sectors))
        yield active(market.beta, 100 * term("beta_limit", inf), vols["market"])
        yield active(market.size, 100 * term("size_limit", inf), vols["size"])
        for rates, less in market.margins():
            yield total(
                market.shares - rates, term("least_invested", -term("net_pct", inf)), term("net_pct", 100) + less
            )
        if most := term("carbon_pct"):
            yield total(100 * market.carbon / (market.carbon @ self.index), 0, most)
        if income := term("income_pct"):
            yield total(market.income / 4, 25 * income, inf)
        if most := term("gross_pct"):
            yield Limit(np.where(self.short, -1, 1), np.abs(least).sum(), -1, most)
        if most := term("turnover_pct"):
            yield Limit(np.where(self.buying, 1, -1), np.abs(least - self.held).sum(), -1, most)
        if most := term("small_shorts_pct"):
            yield Limit(-1.0 * (self.short & (market.size < 0)), np.maximum(-least, 0) @ (market.size < 0), -1, most)

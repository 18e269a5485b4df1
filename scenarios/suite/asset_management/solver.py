"""A forecast fitted to the history, and each month a linear programme that trades it off against the costs."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import highspy
import numpy as np
from numpy.typing import NDArray

from verifiers.rules.kit import Plan, Terms, document, table

Vector = NDArray[Any]
State = Mapping[str, Any]

INF = highspy.kHighsInf
KEPT = 0.4  # The chance that a position outlives one more rebalancing, and so how far ahead a trade looks.


def decide(case: Path, state: State, terms: Terms, effort: int, seed: int) -> Plan:
    """The programme is solved exactly, so effort and seed change nothing."""
    market, ahead = _market(case), np.arange(state["months"] - state["month"] + 1)
    gain = sum(
        skill * np.sum((KEPT * lasts) ** ahead) * market.vector(state["scores"][name])
        for name, (skill, lasts) in market.fit(tuple(state["scores"])).items()
    )
    book = Book(market, state, terms)
    book.charge_costs(months=float(np.sum(KEPT**ahead)))
    return book.best(gain * market.column("specific_vol_pct"))


def decide_greedily(case: Path, state: State, terms: Terms) -> Plan:
    """Hold as much of the average score as the rules allow, with no thought for costs or for next month."""
    market = _market(case)
    return Book(market, state, terms).best(np.mean([market.vector(one) for one in state["scores"].values()], axis=0))


class Market:
    def __init__(self, case: Path) -> None:
        self.case, self.shares, self.fund = case, table(case / "securities.csv"), document(case / "fund.json")
        self.tickers = [share["ticker"] for share in self.shares]
        self.sectors = [self.labels("sector") == name for name in np.unique(self.labels("sector"))]
        self.fit = cache(self._fit)

    def labels(self, name: str) -> Vector:
        return np.array([share.get(name, "") for share in self.shares])

    def column(self, name: str) -> Vector:
        return self.labels(name).astype(float)

    def vector(self, by_ticker: Mapping[str, float]) -> Vector:
        return np.array([by_ticker.get(ticker, 0.0) for ticker in self.tickers])

    def _fit(self, names: tuple[str, ...]) -> dict[str, tuple[float, float]]:
        """For each score, the specific return that it foretells, in volatilities, and how much of it lasts a month."""
        factors = np.column_stack([self.column("beta"), self.column("size"), *self.sectors])
        returns, scores = self._history("returns_pct"), [self._history(name) for name in names]
        own = (returns - returns @ np.linalg.pinv(factors).T @ factors.T) / self.column("specific_vol_pct")
        skills = np.linalg.lstsq(np.column_stack([score.ravel() for score in scores]), own.ravel())[0]
        lasting = [np.sum(score[1:] * score[:-1]) / np.sum(score[:-1] ** 2) for score in scores]
        # Rounded, so that another processor's last digits do not change a trade.
        return {name: (round(a, 5), round(b, 5)) for name, a, b in zip(names, skills, lasting, strict=True)}

    def _history(self, name: str) -> Vector:
        rows = table(self.case / "history" / f"{name}.csv")
        return np.array([[float(row[ticker]) for ticker in self.tickers] for row in rows])


_market = cache(Market)


class Book:
    """The portfolios that the terms allow this month. Each column is a weight, in per cent of the fund."""

    def __init__(self, market: Market, state: State, terms: Terms) -> None:
        self.market, self.terms, self.futures = market, terms, market.fund.get("futures", [])
        self.held, self.index = market.vector(state["holdings"]), market.vector(state.get("index", {}))
        values = [one["multiplier"] * state["futures_levels"][one["contract"]] for one in self.futures]
        self.contract = np.array(values) / (market.fund["size_m"] * 1e4)
        self.lp = highspy.Highs()
        self.lp.setOptionValue("output_flag", False)
        self.lp.setOptionValue("threads", 1)
        self.lp.setOptionValue("presolve", "off")
        self._add_columns(state["flags"])
        self._limit_totals()
        self._limit_exposures()
        self.costs: Vector = np.zeros(self.lp.getNumCol())

    def charge_costs(self, months: float) -> None:
        """Dealing is paid once, and borrowing and rolling for as many months as a position is likely to last."""
        term = self.terms.get
        dealing = self.market.column("spread_bp") / 2 + term("commission_bp", 0)
        easy = self.market.labels("borrow") == "GC"
        fees = easy * term("borrow_bp", 0) + ~easy * term("special_bp", 0)
        self.costs[self.bought], self.costs[self.sold] = dealing + term("stamp_bp", 0), dealing
        self.costs[self.short] = months * fees / 12
        self.costs[self.hedge] = [months * term(f"roll_{one['contract'].lower()}_bp", 0) for one in self.futures]

    def best(self, gain_pct: Vector) -> Plan:
        self.costs[self.long] -= 100 * gain_pct
        self.costs[self.short] += 100 * gain_pct
        self.lp.changeColsCost(len(self.costs), np.arange(len(self.costs)), self.costs)
        contracts = np.floor(self._solved()[self.hedge] / self.contract + 1e-6)
        self.lp.changeColsBounds(len(self.hedge), self.hedge, contracts * self.contract, contracts * self.contract)
        values = self._solved()
        weights = dict(zip(self.market.tickers, (values[self.long] - values[self.short]).tolist(), strict=True))
        sold = {one["contract"]: int(count) for one, count in zip(self.futures, contracts, strict=True)}
        return {"weights": weights, "futures_sold": sold}

    def _solved(self) -> Vector:
        self.lp.run()
        return np.array(self.lp.getSolution().col_value).round(9)

    def _add_columns(self, flags: Mapping[str, str]) -> None:
        market, term, held = self.market, self.terms.get, self.held
        least, most = self.index - term("name_limit", 100), self.index + term("name_limit", 100)
        unshortable = (market.labels("borrow") == term("no_borrow")) | ("long_only" in self.terms)
        least = np.where(unshortable, np.maximum(least, 0), least)
        frozen = np.array([flags.get(ticker, "") == term("restricted_flag") for ticker in market.tickers])
        least, most = np.where(frozen, held, least), np.where(frozen, held, most)
        zero, room = np.zeros_like(held), np.full_like(held, INF)
        if "volume_pct" in self.terms:
            room = self.terms["volume_pct"] * market.column("adv_m") / market.fund["size_m"]
        self.long = self._columns(np.maximum(least, 0), np.maximum(most, 0))
        self.short = self._columns(np.maximum(-most, 0), np.maximum(-least, 0))
        self.bought, self.sold = self._columns(zero, room), self._columns(zero, room)
        self.hedge = self._columns(np.zeros_like(self.contract), np.full_like(self.contract, INF))
        for weight, *columns in zip(held, self.long, self.short, self.bought, self.sold, strict=True):
            self.lp.addRow(weight, weight, 4, columns, [1, -1, -1, 1])

    def _limit_totals(self) -> None:
        term, net = self.terms.get, ((self.long, 1), (self.short, -1))
        self._row(-INF, term("gross_pct", INF), (self.long, 1), (self.short, 1))
        self._row(-INF, term("turnover_pct", INF), (self.bought, 1), (self.sold, 1))
        self._row(-term("net_pct", INF), term("net_pct", INF), *net)
        if "long_only" in self.terms:
            self._row(100 - term("cash_pct", INF), 100, *net, (self.hedge, term("margin_pct", 0) / 100))
        if "carbon_pct" in self.terms:
            carbon = self.market.column("carbon")
            share = 100 * carbon / np.sum(carbon * self.index)
            self._row(-INF, self.terms["carbon_pct"], (self.long, share), (self.short, -share))

    def _limit_exposures(self) -> None:
        for members in self.market.sectors:
            self._band(members.astype(float), 0, self.terms.get("sector_limit", INF))
        for factor in "beta", "size":
            hedged = np.array([one[factor] for one in self.futures])
            self._band(self.market.column(factor), hedged, 100 * self.terms.get(f"{factor}_limit", INF))

    def _band(self, loading: Vector, hedged: Vector | float, width: float) -> None:
        centre = np.sum(loading * self.index)
        self._row(centre - width, centre + width, (self.long, loading), (self.short, -loading), (self.hedge, -hedged))

    def _columns(self, least: Vector, most: Vector) -> Vector:
        first = self.lp.getNumCol()
        self.lp.addVars(len(least), least, most)
        return np.arange(first, first + len(least))

    def _row(self, least: float, most: float, *parts: tuple[Vector, Vector | float]) -> None:
        columns = np.concatenate([some for some, _ in parts])
        factors = np.concatenate([np.broadcast_to(factor, len(some)) for some, factor in parts])
        self.lp.addRow(least, most, len(columns), columns, factors)

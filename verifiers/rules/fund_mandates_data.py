"""A fund's securities, forecasts and tariffs, read as one who knows these terms would. Each is a vector by security."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from verifiers.rules.kit import Terms, document, keyed, latest, table

Vector = NDArray[Any]
SCORES = ("value", "revisions", "flow", "broker")
FUTURES = "Futures"
SOLD = -0.001  # A smaller trade is not a sale.


class Allowance(NamedTuple):
    """The purchases and sales that count towards a monthly total, and what it costs to pass it."""

    bought: Vector
    sold: Vector
    most: float
    excess_bp: float


class Market:
    def __init__(self, case: Path, terms: Terms) -> None:
        term, fund = terms.get, document(case / "fund.json")
        self.terms, self.rows = terms, keyed(table(case / "securities.csv"), "ticker")
        for row in latest(table(case / "carbon_restated.csv"), "ticker", "revision") if term("restated_carbon") else ():
            self.rows[row["ticker"]]["carbon"] = row["carbon"]
        self.tickers, sector = list(self.rows), self.labels("sector")
        self.shares = sector != FUTURES
        self.sectors = {name: sector == name for name in np.unique(sector[self.shares])}
        self.limited_sectors = dict(self.sectors)
        if "joined_first" in terms:
            pair = terms["joined_first"], terms["joined_second"]
            self.limited_sectors[" and ".join(pair)] = np.isin(sector, pair)
        self.beta, self.size, self.carbon = map(self.column, ("beta", "size", "carbon"))
        self.specific, self.factor_vols = self.column("specific_vol_pct"), fund["factor_vol_pct"]
        self.income = self.column("yield_pct") * (
            1 - self.coded("domicile", "taxed_domicile") * term("withheld_pct", 0) / 100
        )
        per_million: Vector = np.where(self.coded("venue", "thousands_venue"), 10, 1)
        # A day's volume, as a weight.
        self.volume = 100 * self.column("adv") / per_million / fund["size_m"]
        self.selling_bp = self.column("spread_bp") / 2 * ("commission_bp" in terms) + term("commission_bp", 0)
        self.buying_bp = self.selling_bp + self.coded("listing", "taxed_listing") * term("stamp_bp", 0)
        self.impact_bp = 100 * term("impact_bp", 0) / self.volume  # For each point of weight traded.
        fees = [term("borrow_bp" if code == "GC" else "special_bp", 0) for code in self.labels("borrow")]
        borrowing = np.array(fees) / 12
        self.short_bp = np.where(self.shares, borrowing, [term(f"roll_{name.lower()}_bp", 0) for name in self.tickers])
        self._blind = self.coded("sector", "blind_sector")
        self.history, returns = self._history(case)
        fitted = np.linalg.lstsq(self.history.reshape(-1, len(SCORES)), returns)[0]
        # Rounded, so that another processor's last digits change nothing.
        self.slopes = fitted.round(8) if term("fitted_slopes") else np.full(len(SCORES), 0.3)

    def allowances(self) -> Iterator[Allowance]:
        if "desk_pct" in self.terms:
            for members in self.sectors.values():
                yield Allowance(1.0 * members, 0.0 * members, self.terms["desk_pct"], self.terms["desk_bp"])
                yield Allowance(0.0 * members, 1.0 * members, self.terms["desk_pct"], self.terms["desk_bp"])
        if "cleared_pct" in self.terms:
            yield Allowance(1.0 * self.shares, 1.0 * self.shares, self.terms["cleared_pct"], self.terms["give_up_bp"])

    def margins(self) -> Iterator[tuple[Vector, float]]:
        """The margin is the largest of these, each a rate on every future sold, less a constant."""
        standard = ~self.shares * self.terms.get("margin_pct", 0) / 100
        yield standard, 0
        if add_on := self.terms.get("add_on_pct", 0) / 100:
            yield standard + add_on * self.vector({"BIG": 1, "SML": -1}), add_on * self.terms["lopsided_pct"]

    def labels(self, name: str) -> Vector:
        return np.array([row.get(name, "") for row in self.rows.values()])

    def column(self, name: str) -> Vector:
        return np.array([float(row.get(name) or 0) for row in self.rows.values()])

    def coded(self, name: str, term: str) -> Vector:
        """Which securities have, in this column, the code that a term gives."""
        return np.array([row.get(name, "") == self.terms.get(term) for row in self.rows.values()])

    def flagged(self, flags: Mapping[str, str], term: str) -> Vector:
        return np.array([flags.get(ticker, "") == self.terms.get(term) for ticker in self.tickers])

    def vector(self, by_ticker: Mapping[str, float]) -> Vector:
        return np.array([by_ticker.get(ticker, 0) for ticker in self.tickers], dtype=float)

    def named(self, vector: Vector) -> dict[str, float]:
        return dict(zip(self.tickers, vector.tolist(), strict=True))

    def scores(self, by_name: Mapping[str, Mapping[str, float]]) -> Vector:
        """By security and score."""
        return self._usable(np.column_stack([self.vector(by_name[name]) for name in SCORES]), self._blind)

    def _usable(self, scores: Vector, blind: Vector) -> Vector:
        scores[scores == self.terms.get("missing_score", np.inf)] = 0
        scores[..., blind, SCORES.index("value")] = 0
        return scores

    def _history(self, case: Path) -> tuple[Vector, Vector]:
        """The scores by month, share and score, and the returns in one column. Each month lists the shares in order."""
        rows = np.loadtxt(case / "history" / "scores.csv", dtype=object, delimiter=",", skiprows=1)
        figures = rows[rows[:, 0] >= self.terms.get("live_from", ""), 2:].astype(float)
        scores = figures[:, :-1].reshape(-1, int(self.shares.sum()), len(SCORES))
        return self._usable(scores, self._blind[self.shares]), figures[:, -1]

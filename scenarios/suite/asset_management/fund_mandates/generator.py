"""A factor market in which a vendor's scores foretell a little of each share's own return."""

import json
from collections.abc import Iterator
from functools import cache
from itertools import islice, product
from math import fsum, sqrt
from statistics import NormalDist

import numpy as np

from scenarios.suite.asset_management.fund_mandates.generator_records import PAST, Record, records
from scenarios.suite.kit import Draw, csv_file, emails, json_file
from verifiers.rules.fund_mandates_data import FUTURES, SCORES, Vector

CARBON = {"Banks": 15, "Consumer": 70, "Energy": 480, "Health": 45, "Industrials": 160, "Materials": 390, "Media": 25}
CARBON |= {"Technology": 35}
LASTING = np.array([0.94, 0.65, 0.1, 0.8])  # How much of each score is left a month later.
SLOPES = (0.36, 0.44), (0.42, 0.52), (0.4, 0.5), (-0.05, 0.03)
FACTOR_VOLS = {"market": 3.0, "size": 1.2, "sector": 1.0}
CONTRACTS = {"BIG": (0.95, 0.8), "SML": (1.1, -0.9)}
EMAILS = {
    "assets-index-plus": emails(
        ("2026-09-14", "Trustees' secretary", "Minutes", "The climate pledge was signed, and joins the agreement."),
        ("2026-10-02", "Auditor", "Emissions", "We have restated a number of companies. Our figures should be used."),
        ("2026-10-05", "Risk system vendor", "Re: Emissions", "Your agreement names our data, and we stand by it."),
    ),
    "assets-long-short": emails(
        ("2026-10-07", "Desk", "Yesterday", "Could not finish three of the orders. Same story as last month."),
        ("2026-11-03", "Operations", "Feeds", "Both venues' feeds now load straight into the universe file."),
    ),
    "assets-futures-hedge": emails(
        (
            "2026-08-18",
            "Tax adviser",
            "July",
            "A share that you sold in June was bought back in July. This will not do.",
        ),
        ("2026-08-19", "Dealer", "Re: July", "I am told that rule is not for a company like yours. We shall carry on."),
    ),
}


def generate(draw: Draw) -> dict[str, bytes]:
    fund_m = draw.dice.randrange(400, 700, 10)
    shares = _shares(draw, 400 if draw.full else 96, fund_m)
    securities = [*shares, *(_future(shares[0], name, fund_m) for name in CONTRACTS if "margin_pct" in draw.terms)]
    market = Market(draw, securities, len(shares))
    files = {
        "securities.csv": csv_file([_as_listed(draw, one) for one in securities]),
        "fund.json": json_file({"size_m": fund_m, "factor_vol_pct": FACTOR_VOLS}),
        "history/scores.csv": market.history(),
        "development/market.json": market.window(24 if draw.full else 6),
        "future/market.json": market.window(60 if draw.full else 24),
        "emails.txt": EMAILS[draw.task],
    }
    return files | {path: csv_file(rows) for path, rows in records(draw, shares, fund_m).items()}


def _shares(draw: Draw, count: int, fund_m: int) -> list[Record]:
    dice, terms, shares = draw.dice, draw.terms, []
    tickers = dice.sample(["".join(letters) for letters in product("BCDFGHKLMPRTVZ", repeat=3)], count)
    caps = [1 / (rank + count / 6) for rank in range(count)]
    for rank, (ticker, cap) in enumerate(zip(tickers, caps, strict=True)):
        small, sector = rank / count, [*CARBON][rank % len(CARBON)]
        share = {
            "ticker": ticker,
            "sector": sector,
            "beta": round(dice.uniform(0.65, 1.35), 2),
            "size": round(1.7 - 3.4 * small, 2),
            "specific_vol_pct": round(dice.uniform(4, 6) + 2 * small, 1),
            "spread_bp": round((8 + 40 * small) * dice.uniform(0.6, 1.4)),
            "adv": round(fund_m * cap / caps[0] * dice.uniform(24, 72) / count, 1),
        }
        if "carbon_pct" in terms:
            carbon = round(CARBON[sector] * dice.choice([0.3, 0.5, 0.7, 1, 2.5]) * dice.uniform(0.8, 1.2))
            share |= {
                "index_pct": round(100 * cap / fsum(caps), 6),
                "carbon": carbon,
                "listing": f"L{dice.randint(1, 2)}",
            }
        if "borrow_bp" in terms:
            special = dice.random() < 0.15 + 0.3 * small
            share |= {"borrow": dice.choice("HS") if special else "GC", "venue": dice.choice(["XA", "XB"])}
        if "income_pct" in terms:
            share |= {"yield_pct": round(dice.uniform(0, 5.8), 1), "domicile": f"D{dice.randint(1, 3)}"}
        shares.append(share)
    return sorted(shares, key=lambda share: str(share["ticker"]))


def _future(like: Record, name: str, fund_m: int) -> Record:
    beta, size = CONTRACTS[name]
    risks = {"beta": beta, "size": size, "specific_vol_pct": 0.4, "spread_bp": 2, "adv": 40 * fund_m}
    return dict.fromkeys(like, "") | {"ticker": name, "sector": FUTURES} | risks


def _as_listed(draw: Draw, share: Record) -> Record:
    in_other_units = share.get("venue", "") == draw.terms.get("thousands_venue")
    return share | {"adv": round(share["adv"] * (10 if in_other_units else 1), 1)}


class Market:
    def __init__(self, draw: Draw, securities: list[Record], shares: int) -> None:
        self.draw, self.random = draw, np.random.RandomState(draw.dice.getrandbits(32))
        self.tickers, self.shares = [one["ticker"] for one in securities], shares
        columns = (np.array([one[name] for one in securities]) for name in ("beta", "size", "specific_vol_pct"))
        self.beta, self.size, self.specific = columns
        self.sector = np.array([[*CARBON, FUTURES].index(one["sector"]) for one in securities])
        self.slopes = np.array([[draw.dice.uniform(*some) for some in SLOPES]] * len(securities))
        self.slopes[[one["sector"] == draw.terms.get("blind_sector") for one in securities], 0] = -0.35
        self.today = self._news()

    def history(self) -> bytes:
        lines = [",".join(["month", "ticker", *SCORES, "specific_return_pct"])]
        for month, (scores, own) in zip(PAST, self._months(), strict=False):
            self.today, shown = scores, self._published(scores)
            if month < self.draw.terms["live_from"]:
                shown[:, -1] = (0.9 * scores[:, -1] + 0.05 * own).round(2)
            rows = zip(self.tickers[: self.shares], shown.tolist(), own.tolist(), strict=False)
            lines += [f"{month},{name},{a:g},{b:g},{c:g},{d:g},{gain:g}" for name, (a, b, c, d), gain in rows]
        return "\n".join([*lines, ""]).encode()

    def window(self, count: int) -> bytes:
        dice, months = self.draw.dice, []
        for scores, own in islice(self._months(), count):
            market, size, *sectors = self._shocks(3 + len(CARBON))
            common = FACTOR_VOLS["market"] * market * self.beta + FACTOR_VOLS["size"] * size * self.size
            returns = common + own + np.array(sectors)[self.sector] * (self.sector < len(CARBON))
            flags = {name: dice.choice("EGW") for name in dice.sample(self.tickers[: self.shares], self.shares // 10)}
            published = dict(zip(SCORES, self._published(scores).T.tolist(), strict=True))
            months.append({"scores": published, "flags": flags, "returns": returns.round(2).tolist()})
        return json.dumps(months).encode()

    def _months(self) -> Iterator[tuple[Vector, Vector]]:
        """Each month's opening scores from today on, with the specific returns that follow them."""
        scores = self.today
        while True:
            scores = (LASTING * scores + np.sqrt(1 - LASTING * LASTING) * self._news()).round(2)
            yield scores, (sum((scores * self.slopes).T) + self.specific * self._shocks(len(scores))).round(2)

    def _news(self) -> Vector:
        """Scores move together within a sector, and with beta, so that following them makes bets on both."""
        by_sector = self._shocks(len(CARBON) + 1, len(SCORES))[self.sector]
        by_beta = (self.beta[:, None] - 1) * self._shocks(len(SCORES))
        news = sqrt(0.8) * self._shocks(len(self.tickers), len(SCORES)) + 0.35 * by_sector
        return np.where(self.sector[:, None] < len(CARBON), news + 1.4 * by_beta, 0)

    def _published(self, scores: Vector) -> Vector:
        missing = (self.random.randint(40, size=scores.shape) == 0) & (self.sector[:, None] < len(CARBON))
        return np.where(missing, self.draw.terms.get("missing_score", scores), scores) + 0.0

    def _shocks(self, *shape: int) -> Vector:
        return _quantiles()[self.random.randint(1000, size=shape)]


@cache
def _quantiles() -> Vector:
    """Of the standard normal, rounded, since a library's own draws depend on the platform's logarithm."""
    return np.array([round(NormalDist().inv_cdf((step + 0.5) / 1000), 2) for step in range(1000)])

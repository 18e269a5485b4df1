"""A factor market in which some of a vendor's scores foretell a little of each share's own return.

The scores are stronger than real ones, so that a few years are enough to tell skill from luck. No factor has a drift.
"""

import json
from collections.abc import Iterator
from functools import cache
from itertools import islice, product
from math import fsum, sqrt
from random import Random
from statistics import NormalDist
from typing import Any

from scenarios.suite.kit import Draw, csv_file, json_file

Record = dict[str, Any]

SECTORS = {  # With a typical carbon intensity.
    "Banks": 15,
    "Consumer": 70,
    "Energy": 480,
    "Health": 45,
    "Industrials": 160,
    "Materials": 390,
    "Media": 25,
    "Technology": 35,
}
SCORES = {  # How much of a score lasts from month to month, and the range of its correlation with the next return.
    "value": (0.93, 0.11, 0.14),
    "revisions": (0.6, 0.13, 0.16),
    "flow": (0.1, 0.1, 0.13),
    "broker": (0.8, -0.04, 0),
}
FUTURES = [
    {"contract": "BIG", "beta": 0.95, "size": 0.8, "multiplier": 50, "level": 4200.0},
    {"contract": "SML", "beta": 1.1, "size": -0.7, "multiplier": 100, "level": 1650.0},
]
FLAGS = "EGW"
HISTORY_MONTHS, DEVELOPMENT_MONTHS = 36, 12


def generate(draw: Draw) -> dict[str, bytes]:
    dice, fund_m = draw.dice, draw.dice.randrange(300, 600, 10)
    shares = _shares(draw, 480 if draw.full else 160, fund_m)
    futures = FUTURES if "margin_pct" in draw.terms else []
    market = Market(dice, shares, futures)
    start = {name: _shocks(dice, len(shares)) for name in SCORES}
    *past, today = islice(market.months(start), HISTORY_MONTHS + 1)
    tickers = [share["ticker"] for share in shares]

    def sheet(rows: Iterator[list[float]]) -> bytes:
        months = enumerate(rows, 1 - HISTORY_MONTHS)
        return csv_file([{"month": month} | dict(zip(tickers, row, strict=True)) for month, row in months])

    def window(months: int) -> bytes:
        return json.dumps(list(islice(market.months(today["scores"]), months))).encode()

    files = {
        "securities.csv": csv_file(shares),
        "fund.json": json_file({"size_m": fund_m} | ({"futures": futures} if futures else {})),
        "history/returns_pct.csv": sheet(month["returns"] for month in past),
        "development/market.json": window(DEVELOPMENT_MONTHS),
        "future/market.json": window(72 if draw.full else 36),
    }
    return files | {f"history/{name}.csv": sheet(month["scores"][name] for month in past) for name in SCORES}


def _shares(draw: Draw, count: int, fund_m: int) -> list[Record]:
    dice, terms = draw.dice, draw.terms
    tickers = dice.sample(["".join(letters) for letters in product("BCDFGHKLMPRSTVZ", repeat=3)], count)
    caps = [1 / (rank + count / 6) for rank in range(count)]
    total, shares = fsum(caps), []
    for rank, (ticker, cap) in enumerate(zip(tickers, caps, strict=True)):
        small, sector = rank / count, [*SECTORS][rank % len(SECTORS)]
        share = {
            "ticker": ticker,
            "sector": sector,
            "beta": round(dice.uniform(0.65, 1.35), 2),
            "size": round(1.7 - 3.4 * small, 2),
            "specific_vol_pct": round(dice.uniform(3.5, 5) + 1.5 * small, 1),
            "spread_bp": round((10 + 60 * small) * dice.uniform(0.6, 1.4)),
        }
        if "carbon_pct" in terms:
            carbon = round(SECTORS[sector] * dice.choice([0.3, 0.5, 0.7, 1, 2.5]) * dice.uniform(0.8, 1.2))
            share |= {"index_pct": round(100 * cap / total, 6), "carbon": carbon}
        if "volume_pct" in terms:  # Even the thinnest share trades enough to undo any drift past the limit on a name.
            room = terms["name_limit"] * (0.7 + 2.5 * (1 - small) * dice.random())
            share["adv_m"] = round(room * fund_m / terms["volume_pct"], 1)
        if "no_borrow" in terms:
            special = dice.random() < 0.15 + 0.3 * small
            share["borrow"] = dice.choice("HS") if special else "GC"
        shares.append(share)
    return sorted(shares, key=lambda share: str(share["ticker"]))


class Market:
    def __init__(self, dice: Random, shares: list[Record], futures: list[Record]) -> None:
        self.dice, self.shares, self.futures = dice, shares, futures
        self.skill = {name: dice.uniform(least, most) for name, (_, least, most) in SCORES.items()}

    def months(self, scores: dict[str, list[float]]) -> Iterator[Record]:
        """Each month's opening scores and flags, with the returns that follow them."""
        dice, count = self.dice, len(self.shares)
        while True:
            flags = {share["ticker"]: dice.choice(FLAGS) for share in dice.sample(self.shares, count // 10)}
            yield {"scores": scores, "flags": flags} | self._returns(scores)
            scores = {name: _faded(scores[name], SCORES[name][0], _shocks(dice, count)) for name in SCORES}

    def _returns(self, scores: dict[str, list[float]]) -> Record:
        market, size, *moves = _shocks(self.dice, 2 + len(SECTORS))
        sectors = {name: move - fsum(moves) / len(moves) for name, move in zip(SECTORS, moves, strict=True)}
        own = _shocks(self.dice, len(self.shares))
        for name, skill in self.skill.items():
            now = skill * self.dice.uniform(0.4, 1.6)  # A score has good months and bad ones.
            own = [rest + now * score for rest, score in zip(own, scores[name], strict=True)]

        def common(asset: Record) -> float:
            return float(3.5 * market * asset["beta"] + 1.2 * size * asset["size"])

        return {
            "returns": [
                round(100 * (common(share) + sectors[share["sector"]] + share["specific_vol_pct"] * shock)) / 100
                for share, shock in zip(self.shares, own, strict=True)
            ],
            "futures": [round(common(future), 2) for future in self.futures],
        }


def _faded(scores: list[float], lasts: float, shocks: list[float]) -> list[float]:
    fresh = sqrt(1 - lasts * lasts)
    return [round(100 * (lasts * score + fresh * shock)) / 100 for score, shock in zip(scores, shocks, strict=True)]


def _shocks(dice: Random, count: int) -> list[float]:
    """Standard normal, from a rounded table, since `gauss` depends on the platform's logarithm and cosine."""
    return dice.choices(_quantiles(), k=count)


@cache
def _quantiles() -> list[float]:
    return [round(NormalDist().inv_cdf((step + 0.5) / 1000), 2) for step in range(1000)]

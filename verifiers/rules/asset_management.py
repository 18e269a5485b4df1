"""Asset management: a fund rebalanced monthly. Weights are in per cent, and every limit has the kit's tolerance."""

from collections.abc import Callable, Generator, Mapping
from math import fsum
from pathlib import Path
from typing import Any

from verifiers.rules.kit import COUNT, NUMBER, Terms, Violations, document, exceeds, keyed, shaped, table

RULES = {
    "name": "CON",
    "long-only": "DEC",
    "cash": "CON",
    "gross": "CON",
    "net": "CON",
    "margin": "CON",
    "sector": "CON",
    "beta": "UNC",
    "size": "UNC",
    "carbon": "CON",
    "borrow": "DATA",
    "restricted": "DATA",
    "liquidity": "DYN",
    "turnover": "DYN",
}
SWITCHES = {
    "name": "name_limit",
    "long-only": "long_only",
    "cash": "cash_pct",
    "gross": "gross_pct",
    "net": "net_pct",
    "margin": "margin_pct",
    "sector": "sector_limit",
    "beta": "beta_limit",
    "size": "size_limit",
    "carbon": "carbon_pct",
    "borrow": "no_borrow",
    "restricted": "restricted_flag",
    "liquidity": "volume_pct",
    "turnover": "turnover_pct",
}
Weights = dict[str, float]


class Fund:
    def __init__(self, case: Path) -> None:
        self.shares = keyed(table(case / "securities.csv"), "ticker")
        fund = document(case / "fund.json")
        self.size_m: float = fund["size_m"]
        self.futures = {future["contract"]: future for future in fund.get("futures", [])}
        self.levels: Weights = {name: future["level"] for name, future in self.futures.items()}
        self.index = {name: float(share.get("index_pct", 0)) for name, share in self.shares.items()}
        self.weights = dict(self.index)
        self.trades: Weights = {}
        self.hedges: Weights = {}  # The value of the futures sold, as a weight.

    def state(self) -> dict[str, Weights]:
        parts = {"holdings": self.weights, "index": self.index, "futures_levels": self.levels}
        return {key: part for key, part in parts.items() if key == "holdings" or any(part.values())}

    def rebalance(self, decision: Any) -> None:
        shape = {"weights": {frozenset(self.shares): NUMBER}, "futures_sold?": {frozenset(self.futures): COUNT}}
        decision = shaped(decision, shape, "decision")
        target = dict.fromkeys(self.shares, 0.0) | decision["weights"]
        self.trades = {name: target[name] - held for name, held in self.weights.items()}
        self.weights = target
        self.hedges = {
            name: 100 * contracts * self.futures[name]["multiplier"] * self.levels[name] / (self.size_m * 1e6)
            for name, contracts in decision.get("futures_sold", {}).items()
        }

    def total(self, column: str, weights: Weights) -> float:
        return fsum(weight * float(self.shares[name][column]) for name, weight in weights.items()) / 100

    def exposure(self, factor: str) -> float:
        hedged = fsum(weight * self.futures[name][factor] for name, weight in self.hedges.items()) / 100
        return self.total(factor, self.weights) - self.total(factor, self.index) - hedged

    def live_through(self, month: Mapping[str, Any], costs: float) -> float:
        """Let the prices move, and give the month's return over the index's, in per cent."""
        returns = dict(zip(self.shares, month["returns"], strict=True))
        futures = dict(zip(self.futures, month["futures"], strict=True))
        own = _earned(self.weights, returns) - _earned(self.hedges, futures) - costs
        index = _earned(self.index, returns)
        self.weights, self.index = _drifted(self.weights, returns, own), _drifted(self.index, returns, index)
        self.levels = _drifted(self.levels, futures, 0)
        return own - index


def episode(
    case: Path, future: Path, terms: Terms, broken: Callable[[str, str], None]
) -> Generator[dict[str, Any], Any, float]:
    fund, months = Fund(case), document(future / "market.json")
    gains, last_returns = list[float](), Weights()
    for number, month in enumerate(months, 1):
        scores = {name: dict(zip(fund.shares, row, strict=True)) for name, row in month["scores"].items()}
        news = {"scores": scores, "flags": month["flags"], "last_returns_pct": last_returns}
        fund.rebalance((yield {"month": number, "months": len(months)} | fund.state() | news))
        for rule, message in (*_each_share(fund, month["flags"], terms), *_whole_fund(fund, terms)):
            broken(rule, f"month {number}: {message}")
        gains.append(fund.live_through(month, _costs(fund, terms)))
        last_returns = dict(zip(fund.shares, month["returns"], strict=True))
    return round(12 * 100 * fsum(gains) / len(gains), 6)


def _each_share(fund: Fund, flags: Mapping[str, str], terms: Terms) -> Violations:
    for name, share in fund.shares.items():
        weight, traded = fund.weights[name], abs(fund.trades[name])
        if "restricted_flag" in terms and flags.get(name) == terms["restricted_flag"]:
            if exceeds(traded, 0):
                yield "restricted", f"{name} is traded while restricted"
        elif exceeds(abs(weight - fund.index[name]), terms["name_limit"]):
            yield "name", f"{name} has a weight of {weight:g}"
        if "long_only" in terms and exceeds(-weight, 0):
            yield "long-only", f"{name} is short"
        if "no_borrow" in terms and share["borrow"] == terms["no_borrow"] and exceeds(-weight, 0):
            yield "borrow", f"{name} is short, but cannot be borrowed"
        if "volume_pct" in terms and exceeds(traded, terms["volume_pct"] * float(share["adv_m"]) / fund.size_m):
            yield "liquidity", f"{traded:g} per cent of the fund is traded in {name}"


def _whole_fund(fund: Fund, terms: Terms) -> Violations:
    invested = fsum(fund.weights.values())
    sectors = dict.fromkeys((share["sector"] for share in fund.shares.values()), 0.0)
    for name, share in fund.shares.items():
        sectors[share["sector"]] += fund.weights[name] - fund.index[name]
    measures = [
        ("cash", "cash", 100 - invested),
        ("gross", "gross exposure", fsum(map(abs, fund.weights.values()))),
        ("net", "net exposure", abs(invested)),
        ("beta", "the exposure to beta", abs(fund.exposure("beta"))),
        ("size", "the exposure to size", abs(fund.exposure("size"))),
        ("turnover", "turnover", fsum(map(abs, fund.trades.values()))),
        *(("sector", f"the exposure to {sector}", abs(weight)) for sector, weight in sectors.items()),
    ]
    if "carbon_pct" in terms:
        ratio = fund.total("carbon", fund.weights) / fund.total("carbon", fund.index)
        measures.append(("carbon", "carbon, in per cent of the index's,", 100 * ratio))
    for rule, what, amount in measures:
        if SWITCHES[rule] in terms and exceeds(amount, limit := terms[SWITCHES[rule]]):
            yield rule, f"{what} is {amount:g}, against a limit of {limit:g}"
    margin = terms.get("margin_pct", 0) * fsum(fund.hedges.values()) / 100
    if "long_only" in terms and exceeds(invested, 100):
        yield "long-only", f"{invested:g} per cent of the fund is invested"
    elif margin and exceeds(invested + margin, 100):
        yield "margin", f"cash of {100 - invested:g} does not cover a margin of {margin:g}"


def _costs(fund: Fund, terms: Terms) -> float:
    """The month's, in per cent of the fund."""
    charges = [weight * terms[f"roll_{name.lower()}_bp"] for name, weight in fund.hedges.items()]
    for name, share in fund.shares.items():
        trade, short = fund.trades[name], max(0, -fund.weights[name])
        charges.append(abs(trade) * (float(share["spread_bp"]) / 2 + terms["commission_bp"]))
        charges.append(max(0, trade) * terms.get("stamp_bp", 0))
        charges.append(short * terms.get("borrow_bp" if share.get("borrow") == "GC" else "special_bp", 0) / 12)
    return fsum(charges) / 10_000


def _earned(weights: Weights, returns: Weights) -> float:
    return fsum(weight * returns[name] for name, weight in weights.items()) / 100


def _drifted(weights: Weights, returns: Weights, whole: float) -> Weights:
    return {name: round(weight * (100 + returns[name]) / (100 + whole), 6) for name, weight in weights.items()}

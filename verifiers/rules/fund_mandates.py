"""A fund rebalanced monthly, and valued at what it could expect to earn. Weights are in per cent of the fund."""

from collections.abc import Callable, Generator, Mapping
from math import fsum, inf
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from verifiers.rules.fund_mandates_data import SOLD, Market, Vector
from verifiers.rules.kit import NUMBER, Terms, Violations, document, shaped

RULES = {
    "service": "DEC",
    "name": "CON",
    "long-only": "DEC",
    "invested": "CON",
    "gross": "CON",
    "margin": "CON",
    "sector": "CON",
    "beta": "UNC",
    "size": "UNC",
    "carbon": "CON",
    "income": "CON",
    "small-shorts": "CON",
    "borrow": "DATA",
    "restricted": "DATA",
    "recall": "DATA",
    "liquidity": "DYN",
    "turnover": "DYN",
    "buy-back": "DYN",
}
SWITCHES = {
    "long-only": "long_only",
    "gross": "gross_pct",
    "margin": "margin_pct",
    "sector": "sector_limit",
    "beta": "beta_limit",
    "size": "size_limit",
    "carbon": "carbon_pct",
    "income": "income_pct",
    "small-shorts": "small_shorts_pct",
    "borrow": "no_borrow",
    "restricted": "restricted_flag",
    "recall": "recall_flag",
    "liquidity": "volume_pct",
    "turnover": "turnover_pct",
    "buy-back": "no_buy_back",
}
ROUNDING = 1e-4


class Rebalancing(NamedTuple):
    held: Vector
    weights: Vector
    benchmark: Vector
    last_trades: Vector
    flags: Mapping[str, str]


def episode(
    case: Path, future: Path, terms: Terms, broken: Callable[[str, str], None]
) -> Generator[dict[str, Any], Any, float]:
    market, months = Market(case, terms), document(future / "market.json")
    held = index = market.column("index_pct")
    trades, values, at_work = np.zeros_like(held), list[float](), list[float]()
    shape = {"weights": {frozenset(market.tickers): NUMBER}}
    for number, month in enumerate(months, 1):
        scores = {name: market.named(np.array(row)) for name, row in month["scores"].items()}
        state = {"case": case.name, "month": number, "months": len(months), "holdings": market.named(held)}
        state |= {"index": market.named(index)} if index.any() else {}
        state |= {"flags": month["flags"]} if market.shares.all() else {"last_trades": market.named(trades)}
        weights = market.vector(shaped((yield state | {"scores": scores}), shape, "decision")["weights"])
        now = Rebalancing(held, weights, index, trades, month["flags"])
        for rule, message in (*_each_security(market, now), *_whole_fund(market, now)):
            broken(rule, f"month {number}: {message}")
        values.append(_value(market, now, market.scores(scores) @ market.slopes))
        at_work.append(np.abs(weights - index)[market.shares].sum())
        trades, returns = (weights - held).round(6), np.array(month["returns"])
        held, index = _drifted(weights, returns), _drifted(index, returns)
    if (average := fsum(at_work) / len(months)) < terms["least_active"] - ROUNDING:
        broken("service", f"on average only {average:g} per cent of the fund is at work")
    return round(1200 * fsum(values) / len(months), 6)


def _each_security(market: Market, now: Rebalancing) -> Violations:
    term, trade, limit = market.terms.get, now.weights - now.held, market.terms["name_limit"]
    frozen = market.flagged(now.flags, "restricted_flag")
    room = np.maximum(market.volume * term("volume_pct", inf) / 100, np.abs(now.held) - limit)
    just_sold = market.shares & (now.last_trades < SOLD) & term("no_buy_back", False)
    excesses = {
        "name": (np.abs(now.weights - now.benchmark) - limit) * (market.shares & ~frozen),
        "long-only": np.where(market.shares, -now.weights, now.weights) * term("long_only", False),
        "restricted": np.abs(trade) * frozen,
        "borrow": -now.weights * market.coded("borrow", "no_borrow"),
        "recall": (np.minimum(now.held, 0) - now.weights) * market.flagged(now.flags, "recall_flag"),
        "liquidity": np.abs(trade) - room,
        "buy-back": trade * just_sold,
    }
    for rule, excess in excesses.items():
        if excess[at := int(excess.argmax())] > ROUNDING:
            yield rule, f"{market.tickers[at]} goes from {now.held[at]:g} to {now.weights[at]:g}"


def _whole_fund(market: Market, now: Rebalancing) -> Violations:
    term, weights, active = market.terms.get, now.weights, now.weights - now.benchmark
    invested, shorts = weights[market.shares].sum(), np.maximum(-weights, 0)
    least, most = (-term("net_pct", 0), term("net_pct", 0)) if term("net_pct") else (term("least_invested", -inf), 100)
    if not least - ROUNDING <= invested <= most + ROUNDING:
        yield "invested", f"the shares add up to {invested:g}"
    elif 100 - invested < (margin := max(shorts @ rates - less for rates, less in market.margins())) - ROUNDING:
        yield "margin", f"cash of {100 - invested:g} does not cover a margin of {margin:g}"
    if (income := weights @ market.income / 100) < term("income_pct", -inf) - ROUNDING:
        yield "income", f"the fund yields {income:g} per cent"
    measures = [
        ("gross", "gross exposure", np.abs(weights).sum()),
        ("turnover", "turnover", np.abs(weights - now.held).sum()),
        ("small-shorts", "the total short in small companies", shorts[market.size < 0].sum()),
        ("beta", "the exposure to beta", abs(active @ market.beta) / 100),
        ("size", "the exposure to size", abs(active @ market.size) / 100),
        ("carbon", "carbon beside the index's", 100 * (weights @ market.carbon) / (now.benchmark @ market.carbon or 1)),
        *(("sector", f"the exposure to {name}", abs(active @ some)) for name, some in market.limited_sectors.items()),
    ]
    for rule, what, amount in measures:
        if amount > (limit := term(SWITCHES[rule], inf)) + ROUNDING:
            yield rule, f"{what} is {amount:g}, against a limit of {limit:g}"


def _value(market: Market, now: Rebalancing, forecast: Vector) -> float:
    """The month's, in per cent of the fund."""
    active, trade, vols = (now.weights - now.benchmark) / 100, now.weights - now.held, market.factor_vols
    risks = [*(active * market.specific), vols["market"] * active @ market.beta, vols["size"] * active @ market.size]
    risks += [vols["sector"] * active[members].sum() for members in market.sectors.values()]
    dealing_bp = np.where(trade > 0, market.buying_bp, market.selling_bp) + market.impact_bp * np.abs(trade)
    costs = np.abs(trade) @ dealing_bp + np.maximum(-now.weights, 0) @ market.short_bp
    for bought, sold, most, excess_bp in market.allowances():
        costs += excess_bp * max(0, np.abs(trade) @ np.where(trade > 0, bought, sold) - most)
    return float(active @ forecast - costs / 10_000 - market.terms.get("risk_aversion", 0) * np.square(risks).sum())


def _drifted(weights: Vector, returns: Vector) -> Vector:
    whole = max(1, 100 + fsum(weights * returns) / 100)  # Only a book far past its limits could lose everything.
    return np.asarray(weights * (100 + returns) / whole).round(6)

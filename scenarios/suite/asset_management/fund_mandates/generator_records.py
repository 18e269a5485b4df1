"""What the fund kept from past months: its fills, its reports and its bills, all made under the client's rules."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from math import fsum, inf
from typing import Any

from scenarios.suite.kit import Draw

Record = dict[str, Any]
PAST = [f"{year}-{month:02}" for year in range(2022, 2027) for month in range(1, 13)]


def records(draw: Draw, shares: list[Record], fund_m: int) -> dict[str, list[Record]]:
    reports, sectors = [_report(draw, month) for month in PAST[-36:]], sorted({share["sector"] for share in shares})
    fills = [fill for report in reports[-12:] for fill in _fills(draw, report, shares, fund_m)]
    kept = {"history/fills.csv": fills, "history/reports.csv": reports}
    if "margin_pct" not in draw.terms:
        kept["history/exposures.csv"] = [row for report in reports for row in _sector_bets(draw, sectors, report)]
    return kept | _own_records(draw, shares)


def _fills(draw: Draw, report: Record, shares: list[Record], fund_m: int) -> Iterator[Record]:
    """All of a month's trades in shares, in the order in which they were made."""
    dice, term = draw.dice, draw.terms.get
    by_desk = "desk_pct" in draw.terms
    allowance, excess_bp = term("desk_pct", term("cleared_pct", 0)), term("desk_bp", term("give_up_bp", 0))
    left = fund_m * report.get("traded_pct", dice.uniform(20, 30) if by_desk else dice.uniform(28, 55)) / 100
    totals = defaultdict[Any, float](float)
    for share in dice.sample(shares, len(shares)):
        side = dice.choice(["buy", "sell"])
        ordered = round(min(left, share["adv"] * dice.uniform(0.005, 0.08 if by_desk else 0.2)), 3)
        if (value := round(min(ordered, share["adv"] * term("volume_pct", inf) / 100), 3)) <= 0:
            return
        left -= value
        totals[group := (share["sector"], side) if by_desk else ()] += value
        taxed = side == "buy" and share.get("listing", "") == term("taxed_listing")
        cost = share["spread_bp"] / 2 + term("commission_bp", 0) + taxed * term("stamp_bp", 0) + dice.uniform(-3, 3)
        cost += term("impact_bp", 0) * 100 * value / share["adv"]
        cost += excess_bp * min(1, max(0, totals[group] - fund_m * allowance / 100) / value)
        order = {"month": report["month"], "ticker": share["ticker"], "side": side, "ordered_m": ordered}
        yield order | {"value_m": value, "cost_bp": round(cost, 1)}


def _report(draw: Draw, month: str) -> Record:
    dice, terms = draw.dice, draw.terms

    def up_to(limit: float) -> float:
        return round(limit * min(1, dice.uniform(0.8, 1.15)), 3)

    row: Record = {"month": month, "widest_sector": up_to(terms["sector_limit"])}
    row["beta_exposure"] = dice.choice([-1, 1]) * up_to(terms.get("beta_limit", dice.uniform(0, 0.05)))
    for column, term in ("traded_pct", "turnover_pct"), ("gross_pct", "gross_pct"):
        row |= {column: up_to(terms[term])} if term in terms else {}
    if "margin_pct" not in terms:
        return row
    big, small = dice.randint(35, 60), dice.randint(15, 35)
    add_on = max(0, big - small - terms.get("lopsided_pct", inf)) * terms.get("add_on_pct", 0)
    row |= {
        "big_sold_pct": big,
        "sml_sold_pct": small,
        "cash_pct": ((big + small) * terms["margin_pct"] + add_on) / 100,
    }
    row["clearing_bill_bp"] = (big * terms["roll_big_bp"] + small * terms["roll_sml_bp"]) / 100
    row["income_pct"] = round(terms["income_pct"] + max(0, dice.uniform(-0.1, 0.2)), 2)
    return row


def _sector_bets(draw: Draw, sectors: list[str], report: Record) -> list[Record]:
    """They add up to nothing, and the widest that is tested is as reported."""
    drawn = [draw.dice.uniform(-1, 1) for _ in sectors]
    bets = {name: bet - fsum(drawn) / len(drawn) for name, bet in zip(sectors, drawn, strict=True)}
    joined = fsum(bets[draw.terms[term]] for term in ("joined_first", "joined_second") if term in draw.terms)
    scale = report["widest_sector"] / max(map(abs, [*bets.values(), joined]))
    return [{"month": report["month"], "sector": name, "net_pct": round(bet * scale, 3)} for name, bet in bets.items()]


def _own_records(draw: Draw, shares: list[Record]) -> dict[str, list[Record]]:
    dice, term, rows = draw.dice, draw.terms.get, list[Record]()
    some = dice.sample(shares, len(shares) // 3)
    if term("carbon_pct"):
        for share, revision in product(some[::2], (1, 2)):
            carbon = round(share["carbon"] * dice.choice([0.4, 0.6, 1.6, 2.2]))
            rows += [{"ticker": share["ticker"], "revision": revision, "carbon": carbon}] * (dice.random() < 0.7)
        return {"carbon_restated.csv": dice.sample(rows, len(rows))}
    for month in PAST[-12:]:
        for share in dice.sample(shares, len(some) // 2):
            row, amount = {"month": month, "ticker": share["ticker"]}, dice.randint(10, 60) / 10
            if term("income_pct"):
                declared = round(2500 * amount * share["yield_pct"])
                withheld = (share["domicile"] == term("taxed_domicile")) * term("withheld_pct", 0)
                rows.append(row | {"declared": declared, "received": declared * (100 - withheld) // 100})
            elif share["borrow"] != term("no_borrow"):
                rate = term("borrow_bp" if share["borrow"] == "GC" else "special_bp", 0)
                rows.append(row | {"short_m": amount, "fee_m": round(amount * rate / 120_000, 6)})
    return {"history/dividends.csv" if term("income_pct") else "history/borrow_bills.csv": rows}

"""Slitting reels into rolls: in one stage, in two, or around flaws. Every limit has the kit's tolerance."""

from collections import Counter
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import Any

from verifiers.rules.kit import COUNT, NUMBER, Plan, Terms, Violations, exceeds, shaped
from verifiers.rules.slitting_data import Shop

RULES = {
    "service": "DEC",
    "overrun": "CON",
    "stock": "CON",
    "width": "CON",
    "knives": "CON",
    "run-length": "CON",
    "food": "CON",
    "origin": "CON",
    "optical": "CON",
    "narrow": "CON",
    "profile": "CON",
    "rail": "CON",
    "intermediates": "DYN",
    "overlap": "DEC",
    "flaw": "DATA",
}
SWITCHES = {
    "knives": "max_cuts",
    "narrow": "narrowest_mm",
    "profile": "widest_pct",
    "rail": "rail_mm",
    "flaw": "clearance_mm",
    "overlap": "flawed",
    "intermediates": "two_stage",
    "run-length": "max_reels",
    "food": "food_code",
    "origin": "barred_origin",
    "optical": "optical_code",
}


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    shop = Shop(case, terms)
    runs = _runs(shop, plan)
    made, used = _totals(runs)
    for name, order in shop.orders.items():
        if made[name] < order.due and not order.optional:
            yield "service", f"{name} gets {made[name]} of its {order.due} rolls"
        if made[name] > order.most:
            yield "overrun", f"{name} gets {made[name]} rolls, and takes at most {order.most}"
    for name, stock in shop.stock.items():
        rule, there = ("intermediates", made[name]) if name in shop.intermediates else ("stock", stock.available)
        if used[name] > there:
            yield rule, f"{used[name]} of {name} are slit, and there are {there}"
    for run in runs:
        yield from ((rule, f"a run of {run['stock']}: {message}") for rule, message in _setting(shop, run))


def objective(case: Path, plan: Any, terms: Terms) -> float:
    shop, term = Shop(case, terms), terms.get
    runs = _runs(shop, plan)
    made, used = _totals(runs)
    cost = sum(term("setting_cost", 0) + shop.surcharge(run["stock"], run["reels"], run["cuts"]) for run in runs)
    for name, stock in shop.stock.items():
        cost += used[name] * stock.price + max(0, stock.called_off - used[name]) * term("unused_fee", 0)
    sales = sum(made[name] * order.price for name, order in shop.orders.items())
    return float(round(sales - cost if shop.flawed else cost, 6))


def _runs(shop: Shop, plan: Any) -> list[Plan]:
    """The runs that cut anything. A master's has one reel, and `starts` beside its cuts."""
    stock, cut = frozenset(shop.stock), frozenset(shop.widths)
    if not shop.flawed:
        runs = shaped(plan, {"runs": [{"stock": stock, "reels": COUNT, "cuts": [cut]}]})["runs"]
        return [run for run in runs if run["reels"] and run["cuts"]]
    runs = shaped(plan, {"runs": [{"stock": stock, "cuts": [{"order": cut, "from_mm": NUMBER}]}]})["runs"]
    for run in runs:
        cuts = sorted(run["cuts"], key=lambda one: one["from_mm"])
        run |= {"reels": 1, "cuts": [one["order"] for one in cuts], "starts": [one["from_mm"] for one in cuts]}
    return [run for run in runs if run["cuts"]]


def _totals(runs: list[Plan]) -> tuple[Counter[str], Counter[str]]:
    made, used = Counter[str](), Counter[str]()
    for run in runs:
        used[run["stock"]] += run["reels"]
        for cut in run["cuts"]:
            made[cut] += run["reels"]
    return made, used


def _setting(shop: Shop, run: Plan) -> Violations:
    stock = shop.stock[run["stock"]]
    if len(run["cuts"]) > stock.knives:
        yield "knives", f"it has {len(run['cuts'])} rolls across"
    if run["reels"] > shop.terms.get("max_reels", inf):
        yield "run-length", f"it is {run['reels']} reels long"
    across = sum(shop.widths[cut] for cut in run["cuts"])
    if run["reels"] * across > shop.terms.get("rail_mm", inf):
        yield "rail", f"its rolls take {run['reels'] * across} mm of the rail"
    for cut in dict.fromkeys(run["cuts"]):
        if rule := shop.forbidden(run["stock"], cut):
            yield rule, f"{cut} may not be cut from it"
    if shop.flawed:
        yield from _positions(shop, run)
    elif across > stock.width - 2 * stock.edge:
        yield "width", f"its rolls take {across} mm of a usable {stock.width - 2 * stock.edge}"


def _positions(shop: Shop, run: Plan) -> Violations:
    stock = shop.stock[run["stock"]]
    rolls = [(cut, start, start + shop.widths[cut]) for cut, start in zip(run["cuts"], run["starts"], strict=True)]
    for (first, _, end), (second, start, _) in pairwise(rolls):
        if exceeds(end, start):
            yield "overlap", f"{first} overlaps {second}"
    for cut, start, end in rolls:
        if exceeds(stock.edge, start) or exceeds(end, stock.width - stock.edge):
            yield "width", f"{cut} at {start:g} mm is outside the usable width"
        lanes = shop.lanes(run["stock"], shop.orders[cut].end_use)
        if any(exceeds(end, low) and exceeds(high, start) for low, high in lanes):
            yield "flaw", f"{cut} at {start:g} mm is on or too near a flaw"

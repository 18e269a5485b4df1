"""A week of runs on food lines, and of orders picked from stock or shorted. Every limit has the kit's tolerance."""

from collections import Counter
from collections.abc import Iterator
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from verifiers.rules.food_lines_data import (
    SLACK_MIN,
    LineState,
    Week,
    batch_limit,
    clear_start,
    nightly_stop,
    suits,
    taints,
)
from verifiers.rules.kit import AMOUNT, Misshapen, Plan, Terms, Violations, exceeds, shaped

RULES = {
    "service": "DEC",
    "once": "DEC",
    "run-contents": "DEC",
    "resent": "DATA",
    "key-account": "CON",
    "promised": "CON",
    "ingredient": "CON",
    "nut-room": "CON",
    "organic-room": "CON",
    "batch-size": "CON",
    "overlap": "DYN",
    "wash": "DYN",
    "soil": "DYN",
    "nightly-stop": "CON",
    "dispatch": "CON",
    "shelf-life": "DYN",
    "base-tank": "DYN",
    "stock": "DATA",
}
SWITCHES = {
    "ingredient": "scarce_limit",
    "soil": "soil_limit",
    "base-tank": "tank_hours",
    "resent": "resent_orders",
    "key-account": "key_customer",
    "promised": "promises_bind",
    "nut-room": "nut_room",
    "organic-room": "organic_room",
    "batch-size": "in_batches",
    "nightly-stop": "stop_hours",
    "stock": "from_stock",
}


class Run(NamedTuple):
    line: str
    product: str
    orders: list[str]
    quantity: float
    start: float
    end: float
    changeover: float
    fees: float
    free_at: float
    tainted: bool
    soil: float


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    week = Week(case, terms)
    runs, picks = _parts(week, plan)
    yield from _orders(week, _served(runs, picks))
    yield from _stock(week, picks)
    if exceeds(used := sum(week.orders[name].scarce for name in _served(runs, [])), terms.get("scarce_limit", inf)):
        yield "ingredient", f"the runs use {used:g} of {terms['scarce_column']}"
    for run in runs:
        yield from ((rule, f"{run.line} at minute {run.start:g}: {message}") for rule, message in _run(week, run))


def objective(case: Path, plan: Any, terms: Terms) -> float:
    week = Week(case, terms)
    runs, picks = _parts(week, plan)
    settled = {*_served(runs, picks), *week.void}
    cost = sum(order.short_cost for name, order in week.orders.items() if name not in settled)
    for run in runs:
        cost += float(week.lines[run.line].get("batch_cost", 0)) + run.changeover * terms.get("changeover_rate", 0)
        cost += run.fees
        for order in (week.orders[name] for name in run.orders):
            cost += order.fine_per_min * max(0, run.end - order.due) + week.move_fee(order, run.line)
    return round(cost, 6)


def _parts(week: Week, plan: Any) -> tuple[list[Run], list[Plan]]:
    order = frozenset(week.orders)
    run = {"line": frozenset(week.lines), "start": AMOUNT, "orders": [order]}
    clean = shaped(plan, {"runs": [run], "picked?": [{"order": order, "lot": frozenset(week.lots)}]})
    for one, given in zip(clean["runs"], plan["runs"], strict=True):
        if (wash := given.get("wash", False)) not in (True, False):
            raise Misshapen(f"wash must be true or false, not {wash!r:.60}")
        one["wash"] = wash
    runs = sorted((one for one in clean["runs"] if one["orders"]), key=lambda one: one["start"])
    return [one for line in week.lines for one in _followed(week, line, runs)], clean.get("picked", [])


def _followed(week: Week, line: str, runs: list[Plan]) -> Iterator[Run]:
    """A line's runs, each with the state that the earlier ones have left."""
    given, terms = week.handover[line], week.terms
    last, soil = week.products[given["last_product"]], float(given.get("soil", 0))
    state = LineState(terms, week.minute(given["free_at"]), last, soil)
    for run in (run for run in runs if run["line"] == line):
        name, quantity = week.orders[run["orders"][0]].product, sum(week.orders[one].quantity for one in run["orders"])
        product, washed, start = week.products[name], run["wash"], run["start"]
        tainted = taints(state.last, product, terms) and not washed
        before = state.changeover(product, washed), state.fees(product, washed, quantity), state.free_at, tainted
        state.run(product, washed, quantity, start, week.run_minutes(line, name, quantity))
        yield Run(line, name, run["orders"], quantity, start, state.free_at, *before, state.soil)


def _served(runs: list[Run], picks: list[Plan]) -> Counter[str]:
    return Counter([*(name for run in runs for name in run.orders), *(pick["order"] for pick in picks)])


def _orders(week: Week, served: Counter[str]) -> Violations:
    live = {name: order for name, order in week.orders.items() if name not in week.void}
    if 100 * (met := len(live.keys() & served.keys())) < week.terms["service_pct"] * len(live):
        yield "service", f"only {met} of {len(live)} orders are met"
    yield from (("once", f"{name} is met {count} times") for name, count in served.items() if count > 1)
    yield from (("resent", f"{name} repeats an earlier order") for name in served if name in week.void)
    for name, order in live.items():
        if order.protected and name not in served:
            yield "key-account", f"{name} is shorted"
        if order.promised and name not in served:
            yield "promised", f"{name} is shorted"


def _stock(week: Week, picks: list[Plan]) -> Violations:
    for name, lot in week.lots.items():
        orders = [week.orders[pick["order"]] for pick in picks if pick["lot"] == name]
        if any(order.product != lot.product for order in orders):
            yield "stock", f"lot {name} is of another product"
        if exceeds(cases := sum(order.quantity for order in orders), 0 if lot.held else lot.cases):
            yield "stock", f"lot {name} cannot give {cases:g} cases"
        if any(order.fresh_from > lot.made + SLACK_MIN for order in orders):
            yield "shelf-life", f"lot {name} is too old at dispatch"


def _run(week: Week, run: Run) -> Violations:
    terms, line, product = week.terms, week.lines[run.line], week.products[run.product]
    orders, start, end = [week.orders[name] for name in run.orders], run.start + SLACK_MIN, run.end - SLACK_MIN
    if any(order.product != run.product for order in orders) or (len(orders) > 1 and "in_batches" not in terms):
        yield "run-contents", "these orders cannot share a run"
    if not suits(line, product, terms):
        rule = "organic-room" if product["style"] == "organic" else "nut-room"
        yield rule, f"{run.product} may not be made in this room"
    if exceeds(run.quantity, batch_limit(line, product, terms)):
        yield "batch-size", f"one batch cannot give {run.quantity:g} litres"
    if start < run.free_at + run.changeover:
        yield "overlap", f"the line is not ready until minute {run.free_at + run.changeover:g}"
    if run.tainted:
        yield "wash", f"{run.product} needs a wash first"
    if exceeds(run.soil, terms.get("soil_limit", inf)):
        yield "soil", f"the soil reading reaches {run.soil:g}"
    if clear_start(start, end - start, *nightly_stop(terms)) > start:
        yield "nightly-stop", "it runs into the hygiene shift"
    for name, order in zip(run.orders, orders, strict=True):
        if end > order.due and "late_allowed" not in terms:
            yield "dispatch", f"{name} misses its lorry"
        if run.end + SLACK_MIN < order.fresh_from:
            yield "shelf-life", f"{name} is too old at dispatch"
        if start < order.base_ready or end > order.base_expires:
            yield "base-tank", f"the base for {name} is not fit to use"

"""Slab orders grouped into heats of steel. Every limit has the kit's tolerance."""

from collections import Counter
from math import inf
from pathlib import Path
from typing import Any

from verifiers.rules.kit import COUNT, Misshapen, Plan, Terms, Violations, exceeds, shaped
from verifiers.rules.steel_heats_data import STOCK_SLAB_T, Book

RULES = {
    "service": "DEC",
    "once": "DEC",
    "heats": "CON",
    "degasser": "CON",
    "ladle": "CON",
    "width": "CON",
    "grade": "CON",
    "certified": "CON",
    "sulphur": "DATA",
    "credit-stop": "DATA",
    "early": "CON",
    "late": "CON",
}
SWITCHES = {
    "degasser": "degasser_heats",
    "width": "spread_mm",
    "certified": "certified_code",
    "sulphur": "proven_sulphur",
    "credit-stop": "stopped_account",
    "early": "early_days",
}


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    book = Book(case, terms)
    heats = _heats(book, plan)
    cast = Counter(name for heat in heats for name in heat["orders"])
    yield from (("service", f"{name} is firm") for name, one in book.orders.items() if one.firm and name not in cast)
    yield from (("once", f"{name} is cast {count} times") for name, count in cast.items() if count > 1)
    for day, row in book.days.items():
        grades = [heat["grade"] for heat in heats if heat["day"] == day]
        if len(grades) > int(row["heats"]):
            yield "heats", f"day {day} has {len(grades)} heats"
        if (degassed := sum(map(book.degassed, grades))) > terms.get("degasser_heats", inf):
            yield "degasser", f"day {day} has {degassed} degassed heats"
    for number, heat in enumerate(heats, 1):
        yield from ((rule, f"heat {number}: {message}") for rule, message in _heat(book, heat))


def objective(case: Path, plan: Any, terms: Terms) -> float:
    book, earned = Book(case, terms), 0.0
    for heat in _heats(book, plan):
        orders = [book.orders[name] for name in heat["orders"]]
        earned += sum(order.margin - book.scarfing(order, heat["day"], heat["grade"]) for order in orders)
        earned -= book.heat_cost[heat["grade"]] + heat.get("stock_slabs", 0) * terms.get("stock_loss", 0)
    return round(earned, 6)


def _heats(book: Book, plan: Any) -> list[Plan]:
    shape = {"day": COUNT, "grade": frozenset(book.grades), "orders": [frozenset(book.orders)], "stock_slabs?": COUNT}
    heats: list[Plan] = shaped(plan, {"heats": [shape]})["heats"]
    if unknown := {heat["day"] for heat in heats} - book.days.keys():
        raise Misshapen(f"days.csv has no day {min(unknown)}")
    return heats


def _heat(book: Book, heat: Plan) -> Violations:
    orders = [book.orders[name] for name in heat["orders"]]
    widths = [order.width for order in orders] or [0]
    least, most = book.slab_range(heat["day"], span := max(widths) - min(widths))
    tonnes = sum(order.tonnes for order in orders) + STOCK_SLAB_T * heat.get("stock_slabs", 0)
    if exceeds(least, tonnes) or exceeds(tonnes, most):
        yield "ladle", f"a ladle gives {least:g} to {most:g} tonnes of slab, not {tonnes}"
    if span > book.spread(heat["grade"]):
        yield "width", f"its widths run from {min(widths)} to {max(widths)} mm"
    for name, order in zip(heat["orders"], orders, strict=True):
        if rule := book.unfit(order, heat["grade"]):
            yield rule, f"{name} cannot be cast in {heat['grade']}"
        if not order.first_day <= heat["day"] <= order.last_day:
            yield "late" if heat["day"] > order.last_day else "early", f"{name} cannot be cast on day {heat['day']}"
